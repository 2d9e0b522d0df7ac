#include "compiler/front/formats/uai_agrum.h"

#include <algorithm>
#include <sstream>

namespace qbn {
namespace {

std::string_view rest_of_line(Location place) {
  const auto rest = std::string_view(place.source->text).substr(place.offset + place.length);
  return rest.substr(0, rest.find_first_of("\r\n"));
}

}  // namespace

// It writes a scope for each variable in turn, with the fastest parent first, then three spaces and the name.
void reorder_agrum_parents(Network& network, std::span<const Location> scopes, Report& report) {
  if (scopes.size() != network.nodes.size()) return;
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    if (!rest_of_line(scopes[i]).starts_with("   # ") || network.potentials[i].scope.back() != i) return;
  }
  const auto order_matters = [](const Potential& factor) { return factor.scope.size() > 2; };
  const std::size_t first = std::ranges::find_if(network.potentials, order_matters) - network.potentials.begin();
  if (first == scopes.size()) return;
  for (Potential& factor : network.potentials) std::reverse(factor.scope.begin(), factor.scope.end() - 1);
  report.warn(scopes[first],
              "these comments are pyAgrum's, so the first parent is taken to vary fastest, as it writes them; "
              "without the comments the last does");
}

// It writes a scope in no order. The true one, with the fastest first, follows the number of cells: "6 # {0, 1}".
void reorder_agrum_factors(Network& network) {
  if (network.sources[0]->text.find(" # nbr Nodes") == std::string::npos) return;
  for (Potential& factor : network.potentials) {
    const std::string_view comment = rest_of_line(factor.location);
    std::istringstream list(std::string(comment.substr(comment.find('{') + 1)));
    std::vector<NodeId> scope;
    for (std::uint32_t node = 0; list >> node; list.ignore()) scope.emplace_back(node);
    if (!std::ranges::is_permutation(scope, factor.scope))
      fail(factor.location, "pyAgrum wrote this file, but no comment here gives the order of the factor's variables");
    factor.scope.assign(scope.rbegin(), scope.rend());
  }
}

}  // namespace qbn
