// Imports of models in other tools' formats, whose nodes arrive finished.
#pragma once

#include "compiler/front/elaborate/time.h"

namespace qbn::elaborate {

struct ForeignModel {
  Network network;
  std::size_t first_node;  ///< Among the declared ones.
};

/// Gives its nodes their distributions, and adds its evidence.
void add_foreign_model(const ForeignModel& model, bool dynamic, Slices& slices);

}  // namespace qbn::elaborate
