// Finds assignments by going back through a finished forward pass, of elimination or of a circuit.
//
// A walk is called with a function `choose`, and goes through its decisions in order. At each it calls
// `choose(scores)` and takes the option that comes back. `scores()` gives what each option is worth, given the
// decisions before it; it is called only if it is needed.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/interrupt.h"
#include "runtime/random.h"

namespace qbn {

/// Walks to each of the `count` best assignments in turn, and tells `take` how far its logarithm is below the best.
/// That stays under `most_loss`.
///
/// Scores are logarithms and exact, so the next best assignment departs from an earlier one at a single decision
/// and takes the best option at each after it (Lawler's partition).
template <class Walk, class Take>
void trace_best(const Walk& walk, std::uint64_t count, const Take& take,
                double most_loss = std::numeric_limits<double>::infinity()) {
  const auto best_of = [](std::span<const double> scores) -> std::size_t {
    return std::ranges::max_element(scores) - scores.begin();
  };
  if (count == 1) {
    walk([&](const auto& scores) { return best_of(scores()); });
    return take(0.0);
  }
  struct Departure {
    std::shared_ptr<const std::vector<std::uint32_t>> from;  ///< The options that the earlier walk took.
    std::size_t decision = 0;
    std::size_t option = 0;
  };
  std::multimap<double, Departure> waiting{{0, {}}};
  for (std::uint64_t wanted = count; wanted-- > 0 && !waiting.empty();) {
    runtime::poll();
    const double loss = waiting.begin()->first;
    const Departure departure = std::move(waiting.extract(waiting.begin()).mapped());
    const auto taken = std::make_shared<std::vector<std::uint32_t>>();
    walk([&](const auto& get_scores) -> std::size_t {
      const std::size_t decision = taken->size();
      if (departure.from && decision <= departure.decision)
        return taken->emplace_back(decision < departure.decision ? (*departure.from)[decision] : departure.option);
      const std::span<const double> scores = get_scores();
      const std::size_t best = best_of(scores);
      for (std::size_t option = 0; option < scores.size() && wanted > 0; ++option) {
        const double worse = loss + (scores[best] - scores[option]);
        if (option == best || !(worse < most_loss) || (waiting.size() >= wanted && worse >= waiting.rbegin()->first))
          continue;
        waiting.emplace(worse, Departure{taken, decision, option});
        if (waiting.size() > wanted) waiting.erase(std::prev(waiting.end()));
      }
      return taken->emplace_back(best);
    });
    take(loss);
  }
}

/// Walks at random so many times, each option as likely as its score says, and calls `take` after each walk.
template <class Walk, class Take>
void trace_samples(const Walk& walk, bool scores_are_logarithms, std::uint64_t count, std::uint64_t key,
                   const Take& take) {
  std::uint64_t draws = 0;
  for (std::uint64_t sample = 0; sample < count; ++sample) {
    walk([&](const auto& get_scores) -> std::size_t {
      const std::span<double> scores = get_scores();
      if (scores_are_logarithms) {
        const double largest = std::ranges::max(scores);
        for (double& score : scores) score = std::exp(score - largest);
      }
      return runtime::pick(scores, runtime::uniform_at(key, draws++));
    });
    take();
  }
}

}  // namespace qbn
