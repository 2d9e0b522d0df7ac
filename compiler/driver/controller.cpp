#include <qbn/compiled.h>

#include <optional>

#include "compiler/driver/by_acting.h"
#include "compiler/driver/model_data.h"
#include "compiler/driver/table.h"
#include "compiler/infer/decision/trials.h"
#include "runtime/random.h"

namespace qbn {

struct Controller::Data {
  Data(Model given, const Request& request)
      : model(std::move(given)),
        request(request),
        pomdp(network_of(model), ending_of(request, network_of(model))),
        policies(make_policies(request, pomdp, decision::starting_beliefs(pomdp))) {}

  Model model;
  Request request;
  decision::Pomdp pomdp;
  decision::Policies policies;
  std::unique_ptr<decision::Policy> policy = policies();
  History history{pomdp};
  State last_action = unobserved;
  std::uint64_t decisions = 0;
};

Controller::Controller(const Model& model, const Request& request) {
  if (!model.is_dynamic() || !network_of(model).dynamics.front().agent) wrong_call("the model has no agent");
  check_options({request}, Command::Control);
  refuse_idle_options(request, {{{find_question({"plan"}, Status::Fault), request.method.value_or(Method::Policy)}}});
  data_ = watched(request.progress, [&] { return std::make_unique<Data>(model, request); });
  restart();
}

Controller::Controller(Controller&&) noexcept = default;
Controller::~Controller() = default;

NodeId Controller::action() const { return data_->pomdp.agent.action; }
const std::vector<NodeId>& Controller::sensors() const { return data_->pomdp.agent.sensors; }

void Controller::restart() {
  data_->history = History(data_->pomdp);
  data_->last_action = unobserved;
  data_->policy->begin_trial();
}

State Controller::act(std::span<const State> shown, std::optional<State> taken) {
  Data& own = *data_;
  const Network& network = network_of(own.model);
  if (shown.size() != sensors().size()) wrong_call("this agent has {} sensors, not {}", sensors().size(), shown.size());
  decision::Step step{taken.value_or(own.last_action), {shown.begin(), shown.end()}};
  check_state(network.nodes[action()], step.action);
  for (std::size_t i = 0; i < shown.size(); ++i) check_state(network.nodes[sensors()[i]], shown[i]);
  own.history.add(std::move(step));
  own.last_action = unobserved;  // In case deciding is cancelled.
  const decision::Situation situation = own.history.situation(runtime::derive_key(own.request.seed, own.decisions++));
  return own.last_action = watched(own.request.progress, [&] { return own.policy->decide(situation).action; });
}

}  // namespace qbn
