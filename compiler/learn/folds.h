// Splits data for cross-validation. Cases and whole sequences are dealt out at random; where there are
// fewer sequences than folds, each fold is one stretch of the steps.
#pragma once

#include "compiler/front/data/cases.h"

namespace qbn::learn {

class Folds {
 public:
  Folds(const CaseTable& data, bool is_series, int count, std::uint64_t seed);

  struct Part {
    std::shared_ptr<CaseTable> table;
    std::vector<std::size_t> rows;  ///< Where each is in the data.
  };

  /// The cases or sequences that have rows outside the fold, with its rows blank.
  [[nodiscard]] Part training(int fold) const { return select(fold, false, true, true); }
  /// Those that have rows in it, whole.
  [[nodiscard]] Part test(int fold) const { return select(fold, true, false, false); }
  /// What the training has seen of those.
  [[nodiscard]] Part context(int fold) const { return select(fold, true, true, true); }

  [[nodiscard]] int fold_of(std::size_t row) const { return folds_[row]; }

 private:
  [[nodiscard]] Part select(int fold, bool needs_inside, bool needs_outside, bool blanks) const;

  const CaseTable& data_;
  bool is_series_;
  std::vector<std::size_t> edges_;
  std::vector<int> folds_;
};

}  // namespace qbn::learn
