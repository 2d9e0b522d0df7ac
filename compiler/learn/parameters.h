// What a model leaves to learn.
//
// The parameters come in blocks that each add up to 1. A learnt cell of a row is a constant times at
// most two of them, so the expected counts of the cells give the best parameters in closed form.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "compiler/graph/network.h"

namespace qbn::learn {

using Numbers = std::vector<double>;

class Parameters {
 public:
  /// With `refit`, every row with more than one possible state is open.
  Parameters(Network model, bool refit);

  /// Pattern tables are spread out where combinations learn their own numbers. No node is quasi.
  Network network;

  struct Row {
    std::size_t slice;
    NodeId node;
    std::size_t position;
    std::size_t pattern;          ///< The row of the written table that it comes from.
    std::vector<OpenCell> cells;  ///< Those to learn.
    bool is_at_first_too;         ///< Of a later slice, and the first has the same row.
  };
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] const Node& node_of(const Row& row) const;

  [[nodiscard]] std::size_t size() const { return start_.size(); }
  /// How many can vary freely.
  [[nodiscard]] std::size_t freedom() const { return size() - blocks_.size(); }
  /// The length of the counts; see Node::learnt.
  [[nodiscard]] std::size_t cell_count() const { return cells_.size(); }

  /// The written numbers, and even ones where there are none.
  [[nodiscard]] const Numbers& start() const { return start_; }
  /// With `keeps_written`, only the numbers that were not written are random.
  [[nodiscard]] Numbers random_start(std::uint64_t key, bool keeps_written) const;
  /// The mode of the posterior, where each parameter has been seen `prior` times before the data.
  [[nodiscard]] Numbers maximise(std::span<const double> counts, double prior) const;
  /// Scales each block to add up to 1, and makes one of zeros even.
  [[nodiscard]] Numbers normalised(Numbers numbers) const;
  /// Writes the cells of `network`.
  void set(const Numbers& numbers);
  [[nodiscard]] const Numbers& current() const { return current_; }
  /// A named number's value as last set, or nothing if no row has it.
  [[nodiscard]] std::optional<double> value_of(std::int32_t name) const;

 private:
  struct Block {
    std::int32_t first;
    std::int32_t size;
    bool is_written;
  };
  struct Cell {
    double factor = 0;
    std::array<std::int32_t, 2> parameters{-1, -1};
  };
  /// A name is `range` times its parameter. The others in its block are the same in every row.
  struct Name {
    std::size_t block;
    std::int32_t parameter;
    double range;
    bool has_rest;
  };

  void add_node(std::size_t slice, NodeId id, bool refit, bool is_at_first_too);
  void add_row(const Row& row, bool is_written);
  std::int32_t add_block(std::size_t size, bool is_written);
  /// Returns the parameter for the rest of the row.
  std::int32_t bind_names(const std::map<std::int32_t, double>& ranges, bool has_rest, const Row& row, bool is_written);
  [[noreturn]] void refuse(const Row& row, std::string_view why) const;

  std::vector<Row> rows_;
  std::vector<Block> blocks_;
  std::vector<Cell> cells_;
  std::map<std::int32_t, Name> names_;
  Numbers start_;
  Numbers current_;
};

}  // namespace qbn::learn
