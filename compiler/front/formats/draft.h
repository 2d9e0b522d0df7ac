// A network as a file lists it, by names, until everything is declared and they can be resolved.
#pragma once

#include <functional>

#include "compiler/ir/cell_budget.h"
#include "compiler/ir/network.h"

namespace qbn {

/// Text with its escapes undone, and where it is written.
struct Word {
  std::string text;
  Location location;
};

/// What a file's numbers are. Rows of weights may have any sum above 0.
enum class Rows : std::uint8_t { Probabilities, Weights };

/// Other tools write rounded numbers, so a row may add up to within this of 1, as in bnlearn.
constexpr double imported_row_tolerance = 0.01 + 1e-12;
/// A cell that was computed as 1 minus the others may be this far below 0.
constexpr double imported_cell_tolerance = 1e-4;

/// Takes a cell that rounding has left just below 0 for 0, and scales the row to add up to 1.
void normalise_imported_row(std::span<double> row, Location location, Rows kind = Rows::Probabilities);

class Draft {
 public:
  struct Definition {
    /// Is called once, and gets the node with its parents set. A Table's rows are as written: Draft normalises them.
    std::function<Distribution(const Network&, const Node&)> make;
    bool is_full_table = false;
    Rows rows = Rows::Probabilities;
  };

  Draft(const SourcePtr& source, Report& report) : report_(report) { network_.sources.push_back(source); }

  /// The file refers to it as `id`. That is its name too, unless another is given.
  void declare(const Word& id, std::span<const Word> states, Notes notes, const std::string& name = {},
               Intervals intervals = {});
  void define(Word child, std::vector<Word> parents, Definition definition);
  /// Replaces a node's definition from step 2 on. Its parents are the same, and then the `earlier` ones.
  void define_later(Word child, std::vector<Word> earlier, Definition definition);
  Network finish(bool dynamic = false);

 private:
  struct Family {
    Word child;
    std::vector<Word> parents;
    Definition definition;
  };

  [[nodiscard]] DomainPtr domain_for(std::span<const Word> states, Intervals intervals) const;
  void build(const Definition& definition, const Network& slice, Node& node);
  void apply(std::span<const Family> families, const NameIndex& index, Network& slice, bool is_later);

  Report& report_;
  Network network_;
  std::vector<std::string> ids_;
  std::vector<Family> families_;
  std::vector<Family> later_;
  CellBudget cells_;
};

/// The numbers have the last parent fastest, and the child either faster still or slowest.
Draft::Definition table_of(std::vector<double> numbers, Location location, bool child_slowest = false);

/// Empty unless the words are the rising edges of that many intervals.
Intervals intervals_of(std::span<const Word> edges, std::size_t states);

/// Reads "label = text", "position = (x, y)" and the like, as BIF and XMLBIF have them.
void read_note(std::string_view property, Notes& notes);

}  // namespace qbn
