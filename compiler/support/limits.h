// Input past these limits is refused with Status::Limit. docs/limits.md states them for users.
#pragma once

#include <cstdint>

namespace qbn::limits {

constexpr std::uint64_t file_bytes = 1ULL << 30U;    ///< After gunzip.
constexpr std::uint64_t record_bytes = 1ULL << 26U;  ///< In one row of data.
constexpr std::uint64_t state_sets = 100'000;        ///< Different cells such as a|b in one file.
constexpr std::uint64_t nesting = 200;               ///< Of brackets, blocks and conditionals.
constexpr std::uint64_t import_depth = 64;
constexpr std::uint64_t evaluation_depth = 3'000;  ///< Calls and subexpressions in progress.
constexpr std::uint64_t evaluation_steps = 200'000'000;
constexpr std::uint64_t list_length = 10'000'000;
constexpr std::uint64_t formula_depth = 1'000;
constexpr std::uint64_t formula_size = 10'000'000;
constexpr std::uint64_t nodes = 2'000'000;
constexpr std::uint64_t states = 1'000'000;
constexpr std::uint64_t all_states = 10'000'000;  ///< Of all distinct types.
constexpr std::uint64_t table_cells = 100'000'000;
constexpr std::uint64_t all_cells = 400'000'000;
constexpr std::uint64_t reported_errors = 100;

}  // namespace qbn::limits
