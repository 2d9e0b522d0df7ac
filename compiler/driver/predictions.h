// How well one node is predicted from the other columns.
#pragma once

#include <qbn/request.h>

#include "compiler/infer/answers.h"
#include "compiler/learn/expectation.h"

namespace qbn {

class Predictions {
 public:
  explicit Predictions(const Node& target);

  /// Predicts `target` in the rows of `cases` that are `scored`, with its cells there blanked. Returns the loss of
  /// each.
  std::vector<double> add(Network network, NodeId target, CaseTable cases, const std::vector<bool>& scored,
                          const learn::Resources& resources);

  /// Appends log-loss, accuracy and the rest, with their names.
  void add_figures(Heading& heading, std::vector<double>& numbers) const;
  void report_confusion(const Network& network, Answers& answers) const;

 private:
  double score(State actual, std::span<const double> probabilities, double weight);
  [[nodiscard]] double area_under_curve() const;

  DomainPtr domain_;
  std::size_t states_;
  std::vector<double> confusion_;
  std::vector<double> actual_;  ///< By state.
  double loss_ = 0;
  /// For each tenth of confidence: the right answers, less those that it promised.
  std::array<double, 10> surplus_{};
  struct Case {
    State actual;
    double weight;
  };
  std::vector<Case> cases_;
  std::vector<double> probabilities_;  ///< By case and then state.
};

}  // namespace qbn
