// Runs a question once, or once for each row of the data.
#pragma once

#include <functional>

#include "compiler/driver/question.h"
#include "compiler/front/data/cases.h"
#include "compiler/infer/logic/conflict.h"

namespace qbn {

class Cases {
 public:
  /// Opens the data, if there is any, and sends the heading.
  explicit Cases(Question& question);

  std::unique_ptr<CaseReader> reader;

  [[nodiscard]] std::span<const NodeId> columns() const { return reader ? reader->nodes() : std::span<const NodeId>{}; }

  /// Calls `solve` with each row's evidence added to the network. It gets the line to start its own
  /// from, and returns false if the evidence is impossible.
  void for_each(const std::function<bool(const Line&)>& solve);

  struct Batch {
    std::span<const Row> rows;
    double rows_left;
  };
  /// Gives `prepare` up to `most` rows at a time, and then calls `solve` for each by its position.
  void for_each_in_batches(std::size_t most, const std::function<void(const Batch&)>& prepare,
                           const std::function<bool(int, Row, const Line&, Page&)>& solve);

  /// For those who read the rows themselves. `finish` throws if any was impossible.
  void note_impossible(const CaseBlock& block, std::size_t row);
  void finish();

 private:
  Question& question_;
  std::uint64_t impossible_ = 0;
  std::size_t first_line_ = 0;
  std::vector<State> first_cells_;
  std::shared_ptr<const StateSets> first_sets_;
};

}  // namespace qbn
