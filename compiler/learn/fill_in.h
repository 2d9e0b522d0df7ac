// Writes learnt numbers into the model's own text. A place that would need two different texts, as in
// a loop, or that lies in another file, is left alone, and its rows go in a `fitted` block.
#pragma once

#include <functional>

#include "compiler/learn/parameters.h"

namespace qbn::learn {

/// How a model's text begins to say which of its nodes the data could not determine.
constexpr std::string_view undetermined_remark = "The data cannot determine the numbers of ";

/// `path` is where the text will be kept, which imports are relative to. Any `remark` ends it, as a comment.
/// `read` builds a model from a text; each attempt is read back, and numbers that did not arrive go in the block.
/// The last that it reads is the result.
void fill_in(const Parameters& parameters, bool refit, const std::string& path, std::string_view remark,
             const std::function<const Network&(const SourcePtr&)>& read);

}  // namespace qbn::learn
