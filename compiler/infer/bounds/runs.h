// Pools independent runs of particles, each by the evidence that it found, and tells errors from their spread.
#pragma once

#include "compiler/infer/bounds/log_table.h"

namespace qbn::bounds {

inline double log_sum(double a, double b) { return power_sum(std::array{a, b}, 1); }

/// What one run says, or several together.
struct Finding {
  double log_evidence = impossible;
  std::vector<double> values;
  std::size_t width = 0;  ///< Of a sample.
  std::vector<State> samples;

  /// Takes in another run, or a disjoint part of the same. Returns that one's share of the evidence.
  double add(const Finding& more, std::uint64_t key);
};

class Runs {
 public:
  void add(const Finding& run, std::uint64_t key);

  /// Its evidence is the sum of theirs.
  [[nodiscard]] const Finding& pooled() const { return pooled_; }
  [[nodiscard]] double count() const { return count_; }
  /// How many of equal evidence they are worth.
  [[nodiscard]] double effective() const { return 1 / squares_; }
  [[nodiscard]] double log_evidence_error() const;
  [[nodiscard]] double error(std::size_t value) const;

 private:
  Finding pooled_;
  double count_ = 0;
  /// For the delta method: with each run's share of the evidence squared, the sums of 1, and of each value and its
  /// square.
  double squares_ = 0;
  std::vector<std::pair<double, double>> moments_;
};

}  // namespace qbn::bounds
