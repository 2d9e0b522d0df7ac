// Lists the posteriors of the cells that are being learnt, for one row of a Plan.
#pragma once

#include <optional>

#include "compiler/infer/elimination/machine.h"

namespace qbn::elimination {

class CountReader {
 public:
  CountReader(const Task& task, const Plan& plan);

  /// A factor with no evidence below it is left out, whichever plan the row has: it would only
  /// repeat the numbers of the round before.
  void read(const Machine& machine, int row, std::span<const State> cells, Result& result) const;

 private:
  struct Family {
    Variable child;
    std::size_t first_place;
    std::vector<std::pair<std::int32_t, std::int32_t>> slices;  ///< A column and its stride.
    std::vector<std::int32_t> offsets{0};                       ///< Of each cell of its result.
    std::optional<std::size_t> first_result;                    ///< With none, its one cell is certain.
  };

  const Task& task_;
  const Plan& plan_;
  std::vector<Family> families_;
  std::size_t cells_ = 0;
  bool has_blanks_;
};

}  // namespace qbn::elimination
