// What a model leaves to learn.
//
// The parameters come in blocks that each add up to 1. A learnt cell of a row is a constant times at
// most two of them, so the expected counts of the cells give the best parameters in closed form.
//
// Each block has a centre: the numbers that the model gave it, or else even ones. That is the mode of
// its Dirichlet prior, and what it keeps if the data says nothing of it.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "compiler/ir/network.h"

namespace qbn::learn {

using Numbers = std::vector<double>;

class Parameters {
 public:
  /// To refit, `known` is the model with all the numbers that it has. Every row with more than one
  /// possible state is then open, and centred on those.
  explicit Parameters(Network model, const Network* known = nullptr);

  /// Pattern tables are spread out where combinations learn their own numbers. No node is quasi.
  Network network;

  /// A constant times the parameters that are not -1: a shared one, and one of the row's own.
  struct Cell {
    double factor = 0;
    std::array<std::int32_t, 2> parameters{-1, -1};
  };
  /// What rows that are written alike have in common. It is kept once, because they may be millions.
  struct Form {
    std::size_t slice;
    NodeId node;
    bool is_at_first_too;        ///< Of a later slice, and the first has the same rows.
    std::vector<OpenCell> open;  ///< The cells to learn.
    std::vector<Cell> cells;     ///< By state. A row's own parameters count from 0.
    std::int32_t own = 0;        ///< How many of those it has.
  };
  struct Row {
    std::uint32_t form;
    std::uint32_t position;
    std::uint32_t pattern;  ///< The row of the written table that it comes from.
    std::int32_t first_own;
  };
  struct Block {
    std::int32_t first;
    std::int32_t size;

    template <class Items>
    [[nodiscard]] auto of(Items& items) const {
      return std::span(items).subspan(first, size);
    }
  };
  /// A name is `range` times its parameter. The others in its block are the same in every row.
  struct Name {
    std::size_t block;
    std::int32_t parameter;
    double range;
    bool has_rest;  ///< The last of the block is for what the names leave.
  };

  /// In the order of the counts, with each node's together.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] const Form& form_of(const Row& row) const { return forms_[row.form]; }
  [[nodiscard]] const Node& node_of(const Row& row) const;
  [[nodiscard]] Cell cell_of(const Row& row, std::size_t state) const {
    Cell cell = forms_[row.form].cells[state];
    if (cell.parameters[1] >= 0) cell.parameters[1] += row.first_own;
    return cell;
  }
  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  /// The positions in `blocks` of those that a row uses.
  [[nodiscard]] std::vector<std::size_t> blocks_of(const Row& row) const;
  /// Null if no row has that named unknown.
  [[nodiscard]] const Name* find_name(std::int32_t name) const {
    const auto known = names_.find(name);
    return known != names_.end() ? &known->second : nullptr;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  /// How many can vary freely.
  [[nodiscard]] std::size_t freedom() const { return size() - blocks_.size(); }
  /// The length of the counts; see Node::learnt.
  [[nodiscard]] std::size_t cell_count() const { return cell_count_; }

  // estimates.cpp
  [[nodiscard]] const Numbers& centre() const { return centre_; }
  /// Whether the model gave a number for the parameter.
  [[nodiscard]] bool is_written(std::size_t parameter) const { return is_written_[parameter]; }
  /// The centre, but with no zero, which EM could never leave.
  [[nodiscard]] Numbers start() const;
  /// How often each parameter is used, from the counts of the cells. The prior adds `prior` times a
  /// block's size, shared out as its centre is.
  [[nodiscard]] Numbers tally(std::span<const double> counts, double prior) const;
  [[nodiscard]] double log_prior(const Numbers& numbers, double prior) const;
  /// Scales each block to add up to 1. One of zeros, or within rounding of its centre, becomes the centre.
  [[nodiscard]] Numbers normalised(Numbers numbers) const;
  /// Writes the cells of `network`.
  void set(const Numbers& numbers);
  [[nodiscard]] const Numbers& current() const { return current_; }
  /// A named number's value as last set, or nothing if no row has it.
  [[nodiscard]] std::optional<double> value_of(std::int32_t name) const;
  /// Whether it still has the numbers that the model gave it.
  [[nodiscard]] bool is_unchanged(const Row& row) const;
  [[nodiscard]] bool is_unchanged(std::int32_t name) const;

 private:
  void add_node(std::size_t slice, NodeId id, const Network* known, bool is_at_first_too);
  void fill_form(Form& form, std::span<const double> written, Location location);
  std::int32_t add_block(std::size_t size);
  /// Returns the parameter for the rest of the row.
  std::int32_t bind_names(const std::map<std::int32_t, double>& ranges, bool has_rest, const Form& form,
                          Location location);
  [[noreturn]] void refuse(const Form& form, Location location, std::string_view why) const;
  void find_centre(const Network* known);
  [[nodiscard]] bool has_written_value(std::int32_t parameter) const;

  std::vector<Form> forms_;
  std::vector<Row> rows_;
  std::vector<Block> blocks_;
  std::map<std::int32_t, Name> names_;
  std::size_t size_ = 0;
  std::size_t cell_count_ = 0;
  Numbers centre_;
  std::vector<bool> is_written_;
  Numbers current_;
};

}  // namespace qbn::learn
