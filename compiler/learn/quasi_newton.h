// Climbs where the model's own evidence bears on learnt numbers. The likelihood is then a ratio, and
// has no M step in closed form. Counting the cases that the evidence rejects as missing data would
// give one, but it crawls when the evidence is unlikely, as it is over any long sequence.
//
// So this is L-BFGS (Liu and Nocedal, 1989) on the logarithms of the numbers. Its first guess at the
// curvature makes a step one of iterative scaling, and a step is halved until the objective rises.
#pragma once

#include <deque>
#include <optional>

#include "compiler/learn/objective.h"

namespace qbn::learn {

class QuasiNewton {
 public:
  /// A higher point, or nothing if rounding hides what is left to gain.
  std::optional<Point> step(const Objective& objective, const Point& here);

 private:
  struct Step {
    Numbers move;
    Numbers fall;      ///< Of the gradient.
    double curvature;  ///< Their product.
  };

  [[nodiscard]] Numbers direction_from(const Point& here) const;
  std::optional<Point> search(const Objective& objective, const Point& here);

  std::deque<Step> steps_;  ///< The latest first.
};

}  // namespace qbn::learn
