// Programs as object files, with C functions that bind their buffers.
#pragma once

#include <map>
#include <span>
#include <string>

#include "runtime/program.h"

namespace qbn {

/// Buffers go by their positions. One that nothing binds gets a few bytes of scratch.
struct ObjectPlan {
  static constexpr int count = -1;          ///< A size_t, which is the function's first argument; otherwise that is 1.
  static constexpr int own_workspace = -2;  ///< Without this, it comes from the stack or from malloc.

  /// It returns the `result`, or Status::Limit if malloc fails.
  struct Export {
    std::string name;
    std::string function;
    std::vector<int> parameters;  ///< Each is a buffer, or one of the two above.
    std::int64_t second_argument = 0;
    bool needs_workspace = true;
  };

  int result;
  std::size_t workspace_bytes;
  std::map<int, std::size_t> workspace;  ///< Offsets in bytes.
  std::map<int, std::span<const std::byte>> constants;
  std::vector<Export> exports;
};

/// `target` and `cpu` are as in BuildOptions.
std::string compile_object(const runtime::Program& program, const ObjectPlan& plan, const std::string& target,
                           const std::string& cpu);

}  // namespace qbn
