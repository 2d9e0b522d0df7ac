// Counting, listing and drawing the solutions of a circuit, in exact big integers.
#pragma once

#include <boost/multiprecision/cpp_int.hpp>

#include <functional>

#include "compiler/infer/circuit/circuit.h"

namespace qbn::circuit {

using Count = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

/// Takes the states of the targets, which are shown and outer nodes. False means stop.
using Visit = std::function<bool(std::span<const State>)>;

Count count_solutions(const Circuit& circuit, Row row = {});
/// It meets no dead end, so the time between two solutions is bounded.
void list_solutions(const Circuit& circuit, std::span<const NodeId> targets, Row row, const Visit& visit);
/// Each solution is exactly as likely as any other. It draws none if there are none. A hidden target is
/// `unobserved`.
void draw_solutions(const Circuit& circuit, std::span<const NodeId> targets, Row row, std::uint64_t key,
                    const Visit& visit);

}  // namespace qbn::circuit
