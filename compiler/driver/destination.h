// Whether a file may take what a command is about to make. A name whose extension is that of the product says that
// the user means to replace it. Under any other name, what is there must be of the product's kind already.
#pragma once

#include <span>

#include "compiler/support/source.h"

namespace qbn {

enum class Product : std::uint8_t { Model, Picture, Header, Object };

/// Refuses a path that cannot be written, is one of the `sources`, or holds something else. Call it before the work.
void check_destination(const std::string& path, Product product, std::span<const SourcePtr> sources = {});

}  // namespace qbn
