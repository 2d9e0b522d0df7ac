// A planned policy as a file. docs/time.md gives the format.
#pragma once

#include "compiler/infer/decision/value_function.h"

namespace qbn::decision {

/// What every such file starts with, before its version.
constexpr std::string_view policy_mark = "qbnc policy ";

std::string write_policy(const Pomdp& pomdp, const ValueFunction& values);
/// A file that is damaged, or was planned for another model, is an Error. `start` is as for a ValueFunction.
std::shared_ptr<ValueFunction> read_policy(const Pomdp& pomdp, const std::string& path, std::span<const Belief> start);

}  // namespace qbn::decision
