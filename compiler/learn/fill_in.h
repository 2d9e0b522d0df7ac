// Writes learnt numbers into the model's own text. A place that would need two different texts, as in
// a loop, or that lies in another file, is left alone, and its rows go in a `fitted` block.
#pragma once

#include <functional>

#include "compiler/learn/parameters.h"

namespace qbn::learn {

/// `path` is where the text will be kept, which imports are relative to. `read` builds a model from
/// a text; each attempt is read back, and numbers that did not arrive go in the block.
std::string fill_in(const Parameters& parameters, bool refit, const std::string& path,
                    const std::function<Network(const std::string& text)>& read);

}  // namespace qbn::learn
