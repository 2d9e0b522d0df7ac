// Numbers that are still to be learnt, and the places in a model's text where they belong.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/domain.h"
#include "compiler/support/source.h"

namespace qbn {

/// `offset + slope * x`, where x is a named number that rows may share. With no name it is its row's own.
struct Unknown {
  std::int32_t name = -1;
  double offset = 0;
  double slope = 1;

  [[nodiscard]] bool is_named() const { return name >= 0; }
};

struct OpenCell {
  State state;
  Unknown number;
  Location location;  ///< Null unless the cell is written by itself.
};

/// A row of a Table, or a Cause, with numbers to learn. Its other cells stay as they are.
struct OpenRow {
  std::size_t row;
  std::vector<OpenCell> cells;
};

struct NamedUnknown {
  Location location;
  /// For a written number that is being refitted: the constant that has it.
  Location holder;
  /// A `?` that stands for a whole distribution has a name for each state.
  std::vector<std::int32_t> parts;
  std::int32_t whole = -1;  ///< Of such a part.
};

/// Thrown while refitting, when a constant is used in a way that cannot be learnt. It then stays as written.
struct Unlearnable {
  std::string file;
  std::uint32_t offset;

  explicit Unlearnable(Location holder) : file(holder.source->name), offset(holder.offset) {}
  friend auto operator<=>(const Unlearnable&, const Unlearnable&) = default;
};

/// What it takes to write numbers into a .qbn or .dbn.
struct SourceMap {
  const Source* main = nullptr;  ///< Null for a model in another format.
  std::vector<NamedUnknown> names;
  std::vector<Location> fitted_blocks;
  /// What -D put in the place of a param's value.
  struct Override {
    std::string name;
    Location written;
    std::string text;
  };
  std::vector<Override> overrides;
  std::vector<std::pair<Location, std::string>> imports;  ///< A path in quotes, and the file that it names.
};

}  // namespace qbn
