// The functions that need no declaring.
#pragma once

#include <optional>

#include "compiler/front/elaborate/value.h"

namespace qbn::elaborate {

class Evaluator;

struct Call {
  std::string_view name;
  std::vector<Value> arguments;
  std::size_t controllers = 0;
  Location location;
};

/// Nothing if there is no built-in function of that name.
std::optional<Value> call_builtin(const Call& call, Evaluator& evaluator);
std::vector<std::string_view> builtin_names();

}  // namespace qbn::elaborate
