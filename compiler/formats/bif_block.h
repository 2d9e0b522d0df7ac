// What a BIF `probability` block means, once its node and the parents are known.
#pragma once

#include <optional>

#include "compiler/graph/network.h"

namespace qbn {

struct BifBlock {
  struct Entry {
    enum class Kind : std::uint8_t { Labelled, Table, Default } kind;
    Location location;
    std::size_t first_label;
    std::size_t first_number;
  };

  std::vector<Location> names;  ///< The child, then its parents.
  std::vector<Entry> entries;   ///< With one more at the end, to close the last.
  std::vector<Location> labels;
  std::vector<double> numbers;
  std::optional<Location> function;
};

Table table_in(BifBlock block, const Network& network, const Node& node, Report& report);
/// `property` names the function.
NoisyMax noisy_max_in(BifBlock block, const Network& network, const Node& node, Location property);

}  // namespace qbn
