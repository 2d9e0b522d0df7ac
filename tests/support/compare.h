// Exact answers beside the oracle's.
#pragma once

#include "tests/support/check.h"

namespace qbn::test {

bool is_log_of(double logarithm, oracle::Real value);
bool nearly(double actual, double expected);
void check_marginals(const oracle::Model& model, const oracle::Worlds& worlds, const Reply& line);
void check_best(const oracle::Worlds& worlds, std::span<const Reply> lines, std::size_t top);
void check_joint(oracle::Worlds worlds, std::span<const Reply> lines);
void check_samples(const Trial& trial, const oracle::Worlds& worlds, std::span<const Reply> lines);

}  // namespace qbn::test
