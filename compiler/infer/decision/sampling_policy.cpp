// Oku's experiment: sample the window, and take the most frequent first action.
#include <algorithm>
#include <map>
#include <optional>

#include "compiler/infer/decision/window.h"
#include "compiler/infer/sampling/forward.h"
#include "compiler/infer/sampling/neural.h"
#include "compiler/infer/sampling/neural_proposal.h"
#include "compiler/infer/sampling/trial_run.h"
#include "compiler/ir/findings.h"
#include "compiler/support/stopwatch.h"
#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn::decision {
namespace {

using Kind = SamplingPlan::Kind;

class Votes {
 public:
  Votes(const Pomdp& pomdp, const Situation& situation)
      : situation_(situation), decision_{.marginals = std::vector<double>(pomdp.actions)} {}

  /// `action_at` gives each of the `length` planned actions.
  template <class ActionAt>
  void add(double weight, std::size_t length, ActionAt action_at) {
    decision_.marginals[action_at(0)] += weight;
    if (!situation_.wants_detail) return;
    std::vector<State> sequence(length);
    for (std::size_t step = 0; step < length; ++step) sequence[step] = action_at(step);
    sequences_[std::move(sequence)] += weight;
  }

  Decision count() {
    choose_likeliest(situation_, decision_);
    if (!sequences_.empty())
      decision_.sequence =
          std::ranges::max_element(sequences_, {}, [](const auto& entry) { return entry.second; })->first;
    return std::move(decision_);
  }

 private:
  const Situation& situation_;
  Decision decision_;
  std::map<std::vector<State>, double> sequences_;
};

/// A sampler for every history of one shape: its length, and which of its cells are known.
struct Compiled {
  Compiled(const Pomdp& pomdp, const SamplingPlan& plan, std::span<const Step> history)
      : window(make_window(pomdp, history)),
        sampler(make_sampler(pomdp, plan, history)),
        code(plan.engine, [this](bool native) { return write(native); }, {"draw"}, sampler->native_speedup) {}

  [[nodiscard]] std::unique_ptr<sampling::Sampler> make_sampler(const Pomdp& pomdp, const SamplingPlan& plan,
                                                                std::span<const Step> history) const {
    sampling::Model model = sampling::make_model(window.network, false);
    const std::vector<State> findings = findings_of(pomdp, history);
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (findings[i] != unobserved) model.fixed[window.past[i]] = sampling::given;
    }
    if (plan.kind == Kind::Neural) return sampling::make_neural_sampler(std::move(model), plan.neural, 1);
    return std::make_unique<sampling::ForwardSampler>(std::move(model), window.actions, false);
  }

  [[nodiscard]] runtime::Program write(bool native) const {
    runtime::Builder b;
    sampler->write_draw(b, sampling::Buffers(b), sampling::lanes_for(native));
    return b.finish();
  }

  Window window;
  std::unique_ptr<sampling::Sampler> sampler;
  Code code;
  std::atomic<double> interpreted_seconds = 0;
};

struct Shared {
  const Pomdp& pomdp;
  SamplingPlan plan;
  std::mutex mutex;
  std::map<std::vector<bool>, Compiled> by_shape;

  Compiled& compiled_for(std::span<const Step> history, std::span<const State> findings) {
    std::vector<bool> shape{std::ssize(history) > pomdp.agent.memory};
    for (const State finding : findings) shape.push_back(finding != unobserved);
    const std::scoped_lock lock(mutex);
    return by_shape.try_emplace(std::move(shape), pomdp, plan, history).first->second;
  }
};

class RejectingPolicy final : public Policy {
 public:
  explicit RejectingPolicy(std::shared_ptr<Shared> shared) : shared_(std::move(shared)) {}

  Decision decide(const Situation& situation) override {
    const SamplingPlan& plan = shared_->plan;
    const std::vector<State> findings = findings_of(shared_->pomdp, situation.history);
    Compiled& compiled = shared_->compiled_for(situation.history, findings);
    const sampling::Sampler& sampler = *compiled.sampler;
    sampling::Workspace& workspace = workspaces_[&compiled];
    if (workspace.states.empty()) sampler.set_up(workspace);
    runtime::seed_streams(workspace.carried.random, runtime::derive_key(situation.key, 1));
    sampler.start_chains(workspace.carried);
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (findings[i] != unobserved) sampler.give(workspace, compiled.window.past[i], findings[i]);
    }
    Votes votes(shared_->pomdp, situation);
    const std::vector<NodeId>& actions = compiled.window.actions;
    for (std::uint64_t done = 0, kept = 0; done < plan.cycles && kept < plan.samples; done += sampling::batch_size) {
      runtime::poll();
      draw(compiled, workspace, static_cast<double>(plan.cycles - done));
      for (std::uint64_t i = 0;
           i < std::min<std::uint64_t>(sampling::batch_size, plan.cycles - done) && kept < plan.samples; ++i) {
        if (workspace.weights[sampling::LogWeights + i] != 0) continue;
        ++kept;
        votes.add(1, actions.size(),
                  [&](std::size_t step) { return workspace.states[sampling::column_of(actions[step]) + i]; });
      }
    }
    return votes.count();
  }

 private:
  static void draw(Compiled& compiled, sampling::Workspace& workspace, double cycles_left) {
    if (!compiled.code.undecided()) return compiled.sampler->call(compiled.code, 0, workspace);
    const Stopwatch watch;
    compiled.sampler->call(compiled.code, 0, workspace);
    const double seconds = watch.seconds();
    compiled.code.foresee(
        std::max(compiled.interpreted_seconds += seconds, seconds * cycles_left / sampling::batch_size));
  }

  std::shared_ptr<Shared> shared_;
  std::map<const Compiled*, sampling::Workspace> workspaces_;
};

/// Weights depend on the evidence through and through, so each decision makes its own sampler.
class WeighingPolicy final : public Policy {
 public:
  WeighingPolicy(const Pomdp& pomdp, const SamplingPlan& plan) : pomdp_(pomdp), plan_(plan) {}

  Decision decide(const Situation& situation) override {
    Window window = make_window(pomdp_, situation.history);
    add_findings(window.network, {window.past, findings_of(pomdp_, situation.history)});
    const sampling::Run run{.samples = plan_.samples,
                            .cycles = plan_.cycles,
                            .seed = runtime::derive_key(situation.key, 1),
                            .engine = plan_.engine,
                            .targets = window.actions};
    std::optional<sampling::Model> model =
        plan_.kind == Kind::Weighted ? sampling::make_model(window.network, true)
                                     : sampling::make_neural_proposal(window.network, run, plan_.neural.epsilon);
    Votes votes(pomdp_, situation);
    if (!model) return votes.count();
    const sampling::WeightedSamples samples = sampling::collect_samples(std::move(*model), run);
    const std::size_t length = window.actions.size();
    for (std::size_t i = 0; i < samples.weights.size(); ++i) {
      votes.add(samples.weights[i], length, [&](std::size_t step) { return samples.states[i * length + step]; });
    }
    return votes.count();
  }

 private:
  const Pomdp& pomdp_;
  SamplingPlan plan_;
};

}  // namespace

Policies sampling_policies(const Pomdp& pomdp, const SamplingPlan& plan) {
  if (plan.kind == Kind::Weighted || plan.kind == Kind::NeuralWeighted)
    return [&pomdp, plan] { return std::make_unique<WeighingPolicy>(pomdp, plan); };
  return [shared = std::make_shared<Shared>(pomdp, plan)] { return std::make_unique<RejectingPolicy>(shared); };
}

}  // namespace qbn::decision
