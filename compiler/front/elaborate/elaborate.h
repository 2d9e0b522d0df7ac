// From the text of a .qbn or .dbn file to a Network.
#pragma once

#include <functional>
#include <set>

#include "compiler/ir/network.h"

namespace qbn {

struct Loading {
  std::vector<std::string> definitions;  ///< "name=expression", each replacing a param.
  std::function<SourcePtr(const std::string& path, Location named_at)> read_import = read_source;
  /// Otherwise what no longer fits the model is left out of a `fitted` block, with a warning.
  bool fitted_blocks_must_fit = true;
  /// If set, written fractions are open to learning, except in these constants, and no block is applied.
  const std::set<Unlearnable>* refit = nullptr;
};

/// Faults go to `report`, and if there are any the Network is incomplete.
Network elaborate_model(SourcePtr source, const Loading& loading, bool dynamic, Report& report);

}  // namespace qbn
