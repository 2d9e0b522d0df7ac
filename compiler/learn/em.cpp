#include "compiler/learn/em.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>

#include "compiler/learn/objective.h"
#include "compiler/learn/quasi_newton.h"
#include "compiler/learn/starts.h"

namespace qbn::learn {
namespace {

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

/// The factor by which one plain step would multiply a number.
double growth_of(const Point& point, std::size_t i) {
  if (!point.slope.empty()) return std::exp(point.slope[i] * point.scale[i]);
  return point.numbers[i] > 0 ? point.next[i] / point.numbers[i] : 1;
}

/// The row for a rare combination can still be far from its best when the objective has levelled out.
bool is_moving(const Point& point) {
  constexpr double fast = 1.1;
  for (std::size_t i = 0; i < point.numbers.size(); ++i) {
    if (growth_of(point, i) > fast) return true;
  }
  return false;
}

/// A tiny number that the data favours gains too little to notice, however fast it grows. This lifts all such
/// numbers at once, if that is any better.
std::optional<Point> lift_rare_numbers(const Objective& objective, const Point& here) {
  constexpr double growing = 1.001;  // In one round.
  for (const double floor : {1e-3, 1e-6}) {
    Numbers numbers = here.numbers;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      if (growth_of(here, i) > growing) numbers[i] = std::max(numbers[i], floor);
    }
    if (numbers == here.numbers) break;
    Point lifted = objective.at(objective.parameters.normalised(std::move(numbers)));
    if (lifted.objective > here.objective) return lifted;
  }
  return std::nullopt;
}

class Climb {
 public:
  Climb(const Objective& objective, const Settings& settings, int start, Numbers numbers)
      : here(objective.at_start(std::move(numbers))), round{start}, objective_(objective), settings_(settings) {}

  Point here;
  Round round;

  void run(const std::function<void(const Round&, double)>& report) {
    std::vector<double> objectives{here.objective};
    double done = 0;
    for (bool is_level = false; round.number < settings_.rounds;) {
      const bool has_moved = !is_level && (here.slope.empty() ? take_em_step() : take_gradient_step());
      if (!has_moved && !take_step_from_level()) {
        round.converged = true;
        break;
      }
      objectives.push_back(here.objective);
      const double gain = here.objective - objectives[objectives.size() - std::min<std::size_t>(objectives.size(), 4)];
      const double share = gain / std::max(std::abs(here.objective), 1.0);
      is_level =
          (share <= settings_.tolerance && !is_moving(here)) || (here.slope.empty() && here.next == here.numbers);
      round = {round.start, round.number + 1, here.log_likelihood, here.objective, is_level};
      // Gains fall about geometrically.
      done = std::max({done, static_cast<double>(round.number) / settings_.rounds,
                       is_level || share <= settings_.tolerance ? 1 : std::log(share) / std::log(settings_.tolerance)});
      report(round, done);
    }
  }

 private:
  /// Only rounding can make an ordinary round lose, and then there is nothing left to gain.
  bool move_to(std::optional<Point> next) {
    if (!next || (round.number > 0 && next->objective < here.objective)) return false;
    const bool may_jump = !before_ && here.slope.empty() && next->numbers == here.next;
    before_ = may_jump ? std::optional(std::move(here)) : std::nullopt;
    here = std::move(*next);
    return true;
  }

  bool take_em_step() {
    if (auto far = before_ ? jump(*before_, here) : std::nullopt) {
      if (move_to(objective_.at(objective_.parameters.normalised(std::move(*far))))) return true;
    }
    return move_to(objective_.at(here.next));
  }

  bool take_gradient_step() {
    if (!move_to(quasi_newton_.step(objective_, here))) return false;
    owes_m_step_ = true;
    return true;
  }

  /// Near an edge the remembered curvature can mislead, so steps along the gradient are tried afresh. Last
  /// comes one of EM, which makes the blocks that have a closed form exact.
  bool take_step_from_level() {
    if (move_to(lift_rare_numbers(objective_, here))) return true;
    if (!owes_m_step_) return false;
    quasi_newton_ = {};
    const double enough = here.objective + settings_.tolerance * std::max(std::abs(here.objective), 1.0);
    if (auto next = quasi_newton_.step(objective_, here); next && next->objective > enough)
      return move_to(std::move(next));
    owes_m_step_ = false;
    return move_to(objective_.at(here.next));
  }

  const Objective& objective_;
  const Settings& settings_;
  bool owes_m_step_ = !here.slope.empty();
  std::optional<Point> before_;  ///< Where the last round came from, if it was the first of two ordinary ones.
  QuasiNewton quasi_newton_;
};

}  // namespace

Round maximise_likelihood(Parameters& parameters, const Expectation& expectation, const Settings& settings,
                          const Labels& labels, const std::function<void(const Round&, double)>& report) {
  const Objective objective(parameters, expectation, settings.prior);
  const Starts starts(objective, labels);
  const int count = starts.count(settings.starts);
  Round best;
  Numbers numbers;
  for (int start = 1; start <= count; ++start) {
    Climb climb(objective, settings, start, starts.at(start, settings.seed));
    climb.run([&](const Round& round, double done) { report(round, (start - 1 + done) / count); });
    // A later start must win by more than convergence leaves open, or rounding would choose among equals.
    if (start > 1 && climb.round.objective <= best.objective + 100 * settings.tolerance * std::abs(best.objective))
      continue;
    best = climb.round;
    numbers = std::move(climb.here.numbers);
  }
  parameters.set(numbers);
  return best;
}

}  // namespace qbn::learn
