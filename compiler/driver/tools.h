// The tools that take more than one call to the stages.
#pragma once

#include <functional>
#include <optional>

#include "compiler/driver/api.h"

namespace qbn {

using Warn = std::function<void(const Diagnostic&)>;

/// A dynamic network gives its first two steps, unless the request says how many.
Network as_static(Network network, const Request& request);

/// As DOT.
std::string draw_model(Network network, const Request& request, std::optional<std::uint64_t> solution,
                       const Warn& warn);

BuiltModel build_model(Network network, const BuildOptions& options);

/// The nodes of a question that is compiled ahead of its data. No outputs means all.
struct Ends {
  std::vector<NodeId> inputs;
  std::vector<NodeId> outputs;
};
Ends find_ends(Network& network, std::string_view question, std::span<const std::string> inputs,
               std::span<const std::string> outputs);

}  // namespace qbn
