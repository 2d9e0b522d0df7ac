// Kernel IR to LLVM IR, instruction for instruction. Planners have already vectorised, so no
// optimiser runs beyond turning variables into registers.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include <memory>

#include "runtime/program.h"

namespace qbn {

/// Once before any machine is made.
void start_targets();

/// A machine that cannot fuse a multiplication and an addition would call libm for each.
enum class Fusing : std::uint8_t { Always, WhereNative };

/// Each function becomes `void qbn_NAME(void** buffers, int64, int64, int64)`.
std::unique_ptr<llvm::Module> lower_to_llvm(const runtime::Program& program, llvm::LLVMContext& context,
                                            const llvm::TargetMachine& machine, Fusing fusing = Fusing::Always);

std::string emit_file(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type);

std::string symbol_of(const runtime::Function& function);

}  // namespace qbn
