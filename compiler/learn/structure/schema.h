// Decides what each column of a raw table is: categories, numbers to bin, or something to set aside.
#pragma once

#include "compiler/front/data/raw_table.h"
#include "compiler/learn/structure/sample.h"

namespace qbn::learn {

class Schema {
 public:
  /// The columns that `start` has nodes for get those nodes' states. The table must outlive the Schema.
  Schema(const RawTable& table, const FitOptions& options, std::span<const std::string> ignore, const Network& start);

  struct Aside {
    std::string column;
    std::string reason;
  };
  std::vector<Aside> aside;
  std::optional<NodeId> target;

  [[nodiscard]] std::size_t size() const { return variables_.size(); }
  /// `option` is for the Error.
  [[nodiscard]] NodeId node(std::string_view name, std::string_view option) const;
  /// All rows, with the numbers in up to `bins` intervals. Only the `training` rows have a say in those, unless
  /// they are the target's, whose states must be the same in each fold.
  [[nodiscard]] Sample sample(std::span<const std::size_t> training, int bins) const;

 private:
  struct Variable {
    const RawColumn* raw;
    DomainPtr domain;             ///< Null for numbers that are still to be binned.
    std::vector<State> states;    ///< By value of the column, if there is a domain.
    std::vector<double> numbers;  ///< Likewise, with NaN for a blank. Empty unless all are numbers.
  };

  [[nodiscard]] std::size_t column(std::string_view name, std::string_view option) const;
  /// Returns why it is set aside, or nothing.
  std::string add_variable(const RawColumn& raw, bool is_target);
  void add_variable_like(const RawColumn& raw, const Node& node);
  void bin(Variable& variable, std::span<const std::size_t> rows, int bins) const;

  const RawTable& table_;
  NameIndex names_;
  std::vector<Variable> variables_;
  std::vector<double> weights_;
};

/// How many intervals that many cases can fill, where a table has several such parents.
int bins_for_structure(double cases);

}  // namespace qbn::learn
