#include "compiler/infer/bounds/incumbents.h"

#include "compiler/infer/traceback.h"

namespace qbn::bounds {
namespace {

/// A walk as traceback.h takes it, through the variables that have gone.
struct TrailWalk {
  TrailWalk(const LogNetwork& network, std::span<const State> states, Incumbents::World& world)
      : trail(network.trail.get()), world(world) {
    for (Variable v = 0; v < network.size(); ++v) {
      if (network.is_summed[v] == 0) world[network.axes[v].variable] = network.axes[v].states[states[v]];
    }
  }

  template <class Choose>
  void operator()(const Choose& choose) const {
    Logs scores;
    for (const Trail* part = trail; part != nullptr; part = part->earlier.get()) {
      for (auto record = part->records.rbegin(); record != part->records.rend(); ++record) {
        if (record->is_summed) continue;
        const Axis& own = record->axes[0];
        world[own.variable] = own.states[record->logs.empty() ? 0 : choose([&] { return score(*record, scores); })];
      }
    }
  }

  std::span<const double> score(const Trail::Record& record, Logs& scores) const {
    std::size_t cell = 0;
    for (const auto& [variable, states] : std::span(record.axes).subspan(1))
      cell = cell * states.size() + (std::ranges::lower_bound(states, world[variable]) - states.begin());
    scores.resize(record.axes[0].states.size());
    for (std::size_t i = 0; i < scores.size(); ++i)
      scores[i] = record.logs[i * (record.logs.size() / scores.size()) + cell];
    return scores;
  }

  const Trail* trail;
  Incumbents::World& world;
};

}  // namespace

double Incumbents::threshold() const {
  if (ranked_.size() < count_) return impossible;
  const double last = ranked_.rbegin()->first;
  return last + 1e-10 * std::max(1.0, std::abs(last));
}

Incumbents::World Incumbents::best_extension(const LogNetwork& network, std::span<const State> states) const {
  World world(variables_);
  trace_best(TrailWalk(network, states, world), 1, [](double) {});
  return world;
}

void Incumbents::offer(const LogNetwork& network, std::span<const State> states, double log_weight) {
  if (log_weight <= threshold()) return;
  World world(variables_);
  const auto take = [&](double loss) {
    if (log_weight - loss <= threshold()) return;
    const auto [own, is_new] = worlds_.insert(world);
    if (is_new) ranked_.emplace(log_weight - loss, &*own);
    if (ranked_.size() > count_) worlds_.erase(worlds_.find(*ranked_.extract(std::prev(ranked_.end())).mapped()));
  };
  trace_best(TrailWalk(network, states, world), count_, take, log_weight - threshold());
}

}  // namespace qbn::bounds
