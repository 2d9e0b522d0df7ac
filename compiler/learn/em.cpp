#include "compiler/learn/em.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "compiler/graph/probabilities.h"
#include "runtime/random.h"

namespace qbn::learn {
namespace {

struct Point {
  Numbers numbers;
  Numbers next;  ///< After an ordinary round.
  double log_likelihood = 0;
  double objective = 0;
};

/// Nothing if no jump is longer than the two rounds and keeps every number positive.
std::optional<Numbers> jump(const Point& first, const Point& second) {
  const std::size_t size = first.numbers.size();
  const auto step = [&](std::size_t i) { return first.next[i] - first.numbers[i]; };
  const auto bend = [&](std::size_t i) { return second.next[i] - second.numbers[i] - step(i); };
  double steps = 0;
  double bends = 0;
  for (std::size_t i = 0; i < size; ++i) {
    steps += step(i) * step(i);
    bends += bend(i) * bend(i);
  }
  constexpr double longest = 1000;
  Numbers numbers(size);
  for (double length = bends > 0 ? std::min(std::sqrt(steps / bends), longest) : 0; length > 1.1;
       length = (length + 1) / 2) {
    bool positive = true;
    for (std::size_t i = 0; i < size && positive; ++i) {
      numbers[i] = second.next[i] == 0 ? 0 : first.numbers[i] + 2 * length * step(i) + length * length * bend(i);
      positive = second.next[i] == 0 || numbers[i] > second.next[i] / longest;
    }
    if (positive) return numbers;
  }
  return std::nullopt;
}

class Climb {
 public:
  Climb(Parameters& parameters, const Expectation& expectation, const Settings& settings)
      : parameters_(parameters), expectation_(expectation), settings_(settings) {}

  Point here;
  Round round;

  void run(int start, Numbers numbers, const std::function<void(const Round&, double)>& report) {
    round = {start};
    here = visit(std::move(numbers));
    std::vector<double> objectives{here.objective};
    std::optional<Point> before;
    for (double done = 0; round.number < settings_.rounds && !round.converged;) {
      std::optional<Point> landed;
      if (auto far = before ? jump(*before, here) : std::nullopt)
        landed = visit(parameters_.normalised(std::move(*far)));
      const bool jumped = landed && landed->objective >= here.objective;
      Point next = jumped ? std::move(*landed) : visit(here.next);
      // Only rounding can make an ordinary round lose, and then there is nothing left to gain.
      if (round.number > 0 && next.objective < here.objective) {
        round.converged = true;
        break;
      }
      before = before ? std::nullopt : std::optional(std::move(here));
      here = std::move(next);
      objectives.push_back(here.objective);
      const double gain = here.objective - objectives[objectives.size() - std::min<std::size_t>(objectives.size(), 4)];
      const double share = gain / std::max(std::abs(here.objective), 1.0);
      round = {start, round.number + 1, here.log_likelihood, here.objective,
               here.next == here.numbers || share <= settings_.tolerance};
      // Gains fall about geometrically.
      done = std::max({done, static_cast<double>(round.number) / settings_.rounds,
                       round.converged ? 1 : std::log(share) / std::log(settings_.tolerance)});
      report(round, done);
    }
  }

 private:
  Point visit(Numbers numbers) {
    parameters_.set(numbers);
    const Counts counts = expectation_();
    Point point{std::move(numbers), parameters_.maximise(counts.cells, settings_.prior), counts.log_likelihood,
                counts.impossible.empty() ? counts.log_likelihood : -std::numeric_limits<double>::infinity()};
    for (const double number : point.numbers)
      point.objective += settings_.prior > 0 ? settings_.prior * std::log(number) : 0;
    return point;
  }

  Parameters& parameters_;
  const Expectation& expectation_;
  const Settings& settings_;
};

}  // namespace

bool has_hidden_node(const Network& network, std::span<const NodeId> observed) {
  const Network& slice = slice_of(network, 1);
  const std::size_t size = network.nodes.size();
  std::vector<NodeId> seen(observed.begin(), observed.end());
  if (network.is_dynamic()) std::ranges::copy(network.dynamics.front().interface(), std::back_inserter(seen));
  const std::vector<bool> relevant = relevant_nodes(slice, seen);
  std::vector<bool> known(size);
  for (const NodeId node : observed) known[node] = true;
  return std::ranges::any_of(slice.order, [&](NodeId id) {
    const Node& node = slice.nodes[id];
    const auto* noisy = std::get_if<NoisyMax>(&node.distribution);
    const bool follows =
        std::holds_alternative<Function>(node.distribution) || (noisy != nullptr && is_deterministic(*noisy));
    return relevant[id] && !known[id] && !follows && node.states() > 1;
  });
}

Round maximise_likelihood(Parameters& parameters, const Expectation& expectation, const Settings& settings,
                          bool has_hidden, const std::function<void(const Round&, double)>& report) {
  const int starts = settings.starts.value_or(has_hidden ? 5 : 1);
  Climb climb(parameters, expectation, settings);
  Round best;
  Numbers numbers;
  for (int start = 1; start <= starts; ++start) {
    climb.run(start,
              start == 1 && !has_hidden
                  ? parameters.start()
                  : parameters.random_start(runtime::derive_key(settings.seed, start), start == 1),
              [&](const Round& round, double done) { report(round, (start - 1 + done) / starts); });
    // A later start must win by more than convergence leaves open, or rounding would choose among equals.
    if (start > 1 && climb.round.objective <= best.objective + 100 * settings.tolerance * std::abs(best.objective))
      continue;
    best = climb.round;
    numbers = climb.here.numbers;
  }
  parameters.set(numbers);
  return best;
}

}  // namespace qbn::learn
