#include "compiler/support/deferred_start.h"

#include <algorithm>
#include <mutex>

using Constructor = void (*)();
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const Constructor qbn_llvm_constructors[],
    qbn_llvm_constructors_end[];
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const Constructor qbn_antlr_constructors[],
    qbn_antlr_constructors_end[];

namespace qbn {
namespace {

void construct(const Constructor* first, const Constructor* end) {
  std::for_each(first, end, [](Constructor each) { each(); });
}

}  // namespace

void start_llvm() {
  static std::once_flag started;
  std::call_once(started, construct, +qbn_llvm_constructors, +qbn_llvm_constructors_end);
}

void start_antlr() {
  static std::once_flag started;
  std::call_once(started, construct, +qbn_antlr_constructors, +qbn_antlr_constructors_end);
}

}  // namespace qbn
