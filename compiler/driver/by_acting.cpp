// `plan` and `simulate`.
#include "compiler/driver/by_acting.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/driver/destination.h"
#include "compiler/driver/each_case.h"
#include "compiler/front/elaborate/conditions.h"
#include "compiler/infer/decision/planner.h"
#include "compiler/infer/decision/policy_file.h"
#include "compiler/infer/decision/trials.h"
#include "compiler/support/output.h"
#include "compiler/support/stopwatch.h"

namespace qbn {
namespace {

using decision::Pomdp;

Pomdp pomdp_for(Question& question) {
  if (question.method == Method::Neural) question.heading.remark = neural_remark;
  return {question.network, ending_of(question.request, question.network)};
}

History read_history(const Question& question, const Pomdp& pomdp) {
  if (has_sequences(question.request)) wrong_call("plan takes one history; leave out --by");
  const Agent& agent = pomdp.agent;
  History history(pomdp);
  const decision::Step blank{unobserved, std::vector(agent.sensors.size(), unobserved)};
  if (has_data(question.request)) {
    CaseReader reader(question.request, question.network);
    for (CaseBlock block; reader.read(block, 1);) {
      decision::Step step = blank;
      const Source place{reader.path(), {}, block.lines[0]};
      for (std::size_t c = 0; c < reader.nodes().size(); ++c) {
        const NodeId node = reader.nodes()[c];
        const auto sensor = std::ranges::find(agent.sensors, node);
        if (is_set(block.cells[c]))
          fail(whole(place), "an agent knows what it did and saw, so {} has one state or none",
               question.network.nodes[node].name);
        if (node == agent.action) step.action = block.cells[c];
        if (sensor != agent.sensors.end()) step.sensors[sensor - agent.sensors.begin()] = block.cells[c];
        if (node != agent.action && sensor == agent.sensors.end() && block.cells[c] != unobserved) {
          fail(whole(place), "the agent cannot see {}; a history has only its action and its sensors",
               question.network.nodes[node].name);
        }
      }
      history.add(std::move(step), whole(place));
    }
  }
  if (history.steps.empty())
    history.belief = pomdp.update(history.belief, history.steps.emplace_back(blank), decision::Reading::AsTrialGoesOn);
  if (history.belief.empty())
    throw Error(Status::Impossible, {}, "acting is impossible: every trial ends at its start");
  return history;
}

decision::Policies plan_policies(const Request& request, const Pomdp& pomdp, const std::vector<decision::Belief>& start,
                                 const std::function<void(double)>& progress) {
  if (!request.save_policy.empty()) check_destination(request.save_policy, Product::Policy, pomdp.network.sources);
  const runtime::Deadline deadline = request.time ? runtime::Deadline(*request.time) : runtime::Deadline();
  const auto values = request.policy.empty()
                          ? std::make_shared<decision::ValueFunction>(pomdp, decision::Blocks(pomdp, start), start)
                          : decision::read_policy(pomdp, request.policy, start);
  if (request.policy.empty() || request.time)
    decision::improve(pomdp, *values, start, deadline, memory_for(request), progress);
  if (!request.save_policy.empty()) write_file(request.save_policy, decision::write_policy(pomdp, *values));
  return decision::planned_policies(pomdp, values);
}

/// The figures of a planned decision, and their names.
std::vector<double> figures_of(const decision::Decision& decision, const Domain& actions, bool says_if_exact,
                               std::vector<std::string>& names) {
  const double value = decision.values[decision.action];
  names = {"value", "upper_bound"};
  std::vector<double> figures{value, decision.upper_bound};
  for (State action = 0; action < actions.size(); ++action) {
    if (std::isnan(decision.values[action])) continue;
    names.push_back(fmt::format("value({})", actions.name(action)));
    figures.push_back(decision.values[action]);
  }
  if (says_if_exact) names.emplace_back(exact_flag);
  if (says_if_exact) figures.push_back(decision::bounds_meet(value, decision.upper_bound) ? 1 : 0);
  return figures;
}

}  // namespace

void answer_plan(Question& question) {
  const Pomdp pomdp = pomdp_for(question);
  const History history = read_history(question, pomdp);
  // A policy that is saved must serve whole trials, and not only the rest of this one.
  std::vector<decision::Belief> start;
  if (!question.request.save_policy.empty()) start = decision::starting_beliefs(pomdp);
  start.push_back(history.belief);
  // Oku's methods infer the actions, and so have their posterior and a likeliest sequence to show.
  const bool infers = question.method != Method::Policy;
  const decision::Decision decision =
      make_policies(question.request, pomdp, start, std::bind_front(&Answers::progress, &question.answers))()->decide(
          history.situation(question.request.seed, true));
  const Domain& actions = *question.network.nodes[pomdp.agent.action].domain;
  Heading& heading = question.heading;
  heading.texts = {"action"};
  heading.nodes = {pomdp.agent.action};
  if (infers) {
    heading.body = Heading::Body::Marginals;
    heading.list = "sequence";
    if (!decision.sequence_is_best)
      heading.remark = "The search for the sequence was cut short, so a likelier one may exist";
    if (std::ranges::max(decision.marginals) == 0)
      heading.remark = "No way to the reward was found, so the action is a random one";
  }
  std::vector<std::string> sequence;
  for (const State action : decision.sequence) sequence.push_back(actions.name(action));
  const std::vector<double> figures =
      infers ? std::vector<double>{}
             : figures_of(decision, actions, question.request.time.has_value(), heading.numbers);
  question.answers.begin(question.network, heading);
  question.answers.add_one({.values = decision.marginals,
                            .numbers = figures,
                            .texts = {&actions.name(decision.action), 1},
                            .list = sequence});
}

void answer_simulate(Question& question) {
  const Pomdp pomdp = pomdp_for(question);
  const Request& request = question.request;
  if (has_data(request)) wrong_call("simulate makes its own history; --data is for plan");
  const Stopwatch watch;
  const decision::Policies policies = make_policies(question.request, pomdp, decision::starting_beliefs(pomdp),
                                                    std::bind_front(&Answers::progress, &question.answers));
  const double planning = watch.seconds();
  constexpr std::uint64_t default_steps = 200;
  const auto [steps, reached, reward] =
      decision::run_trials(pomdp, policies,
                           {request.trials, request.steps.value_or(default_steps), request.seed, request.threads,
                            [&](double done) { question.answers.progress(done); }});
  question.heading.numbers = {"mean_steps",    "mean_steps_error", "reached",
                              "reached_error", "mean_reward",      "mean_reward_error"};
  question.answers.begin(question.network, question.heading);
  question.answers.add_one(
      {.numbers = std::array{steps.value, steps.error, reached.value, reached.error, reward.value, reward.error}});
  question.answers.statistic("planning seconds", fmt::format("{:.6f}", planning));
  question.answers.statistic("trial seconds", fmt::format("{:.6f}", watch.seconds() - planning));
}

ExprPtr ending_of(const Request& request, const Network& network) {
  if (request.until.empty()) return nullptr;
  const Source source{"--until", request.until};
  const Condition ending = elaborate_condition(network, source);
  if (ending.names_steps ||
      std::ranges::any_of(nodes_of(*ending.expr), [&](NodeId node) { return node >= network.nodes.size(); }))
    fail(whole(source), "a trial ends by the nodes of its present step alone");
  return ending.expr;
}

decision::Policies make_policies(const Request& request, const Pomdp& pomdp, const std::vector<decision::Belief>& start,
                                 const std::function<void(double)>& progress) {
  const Method method = request.method.value_or(Method::Policy);
  if (method == Method::Policy) return plan_policies(request, pomdp, start, progress);
  if (method == Method::Exact) return decision::exact_policies(pomdp);
  if (method == Method::Gibbs) wrong_call("an agent cannot use --method gibbs");
  using Kind = decision::SamplingPlan::Kind;
  const Kind kind = method == Method::Ancestral  ? Kind::Ancestral
                    : method == Method::Weighted ? Kind::Weighted
                    : method == Method::Neural   ? Kind::Neural
                                                 : Kind::NeuralWeighted;
  // The goal may be out of reach, so the cycles always have a bound; a far looser one if the samples are what is asked
  // for.
  constexpr std::uint64_t default_cycles = 10'000;
  const std::uint64_t cycles = request.cycles.value_or(default_cycles * (request.samples ? 1000 : 1));
  if (method == Method::NeuralLocal) return decision::local_policies(pomdp, cycles, request.neural.random_order);
  return decision::sampling_policies(
      pomdp, {kind, cycles, request.samples.value_or(~std::uint64_t{0}), request.neural, request.engine});
}

}  // namespace qbn
