#include "compiler/learn/em.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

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

/// A rare cause that the data favours gains little at first, however fast it grows.
bool is_growing(const Point& point) {
  constexpr double fast = 1.1;
  return !std::ranges::equal(point.next, point.numbers, [](double next, double now) { return next <= fast * now; });
}

class Climb {
 public:
  Climb(const Objective& objective, const Settings& settings, int start, Numbers numbers)
      : here(objective.at_start(std::move(numbers))), round{start}, objective_(objective), settings_(settings) {}

  Point here;
  Round round;

  void run(const std::function<void(const Round&, double)>& report) {
    std::vector<double> objectives{here.objective};
    for (double done = 0; round.number < settings_.rounds && !round.converged;) {
      if (!(here.slope.empty() ? take_em_step() : take_gradient_step())) {
        round.converged = true;
        break;
      }
      objectives.push_back(here.objective);
      const double gain = here.objective - objectives[objectives.size() - std::min<std::size_t>(objectives.size(), 4)];
      const double share = gain / std::max(std::abs(here.objective), 1.0);
      is_level_ = share <= settings_.tolerance;
      const bool is_at_rest = here.next == here.numbers;
      round = {round.start, round.number + 1, here.log_likelihood, here.objective,
               here.slope.empty() ? is_at_rest || (is_level_ && !is_growing(here))
                                  : is_level_ && (is_at_rest || has_taken_m_step_)};
      // Gains fall about geometrically.
      done = std::max({done, static_cast<double>(round.number) / settings_.rounds,
                       round.converged || is_level_ ? 1 : std::log(share) / std::log(settings_.tolerance)});
      report(round, done);
    }
  }

 private:
  /// False if the objective would fall. Only rounding can make an ordinary round do that, and then there is
  /// nothing left to gain.
  [[nodiscard]] bool may_move_to(const Point& next) const {
    return round.number == 0 || next.objective >= here.objective;
  }

  bool take_em_step() {
    std::optional<Point> landed;
    if (auto far = before_ ? jump(*before_, here) : std::nullopt)
      landed = objective_.at(objective_.parameters.normalised(std::move(*far)));
    const bool jumped = landed && landed->objective >= here.objective;
    Point next = jumped ? std::move(*landed) : objective_.at(here.next);
    if (!may_move_to(next)) return false;
    before_ = before_ ? std::nullopt : std::optional(std::move(here));
    here = std::move(next);
    return true;
  }

  /// The last step is one of EM, which makes the blocks that have a closed form exact.
  bool take_gradient_step() {
    std::optional<Point> next = is_level_ ? std::nullopt : quasi_newton_.step(objective_, here);
    has_taken_m_step_ = !next;
    if (!next) next = objective_.at(here.next);
    if (!may_move_to(*next)) return false;
    here = std::move(*next);
    return true;
  }

  const Objective& objective_;
  const Settings& settings_;
  std::optional<Point> before_;
  QuasiNewton quasi_newton_;
  bool is_level_ = false;  ///< The last three rounds gained less than the tolerance.
  bool has_taken_m_step_ = false;
};

}  // namespace

Round maximise_likelihood(Parameters& parameters, const Expectation& expectation, const Settings& settings,
                          const Labels& labels, const std::function<void(const Round&, double)>& report) {
  const Objective objective(parameters, expectation, settings.prior);
  const Starts starts(parameters, labels);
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
