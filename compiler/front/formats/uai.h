// The model and evidence files of the UAI competitions. Nodes and states are named by their numbers.
#pragma once

#include "compiler/ir/network.h"

namespace qbn {

Network read_uai(const SourcePtr& source, Report& report);
std::string write_uai(const Network& network);

struct UaiCase {
  Location location;
  std::vector<std::pair<NodeId, State>> findings;
};

/// The locations lie in `source`.
std::vector<UaiCase> read_uai_evidence(const Source& source, const Network& network);

}  // namespace qbn
