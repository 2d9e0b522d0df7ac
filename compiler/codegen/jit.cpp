#include "compiler/codegen/jit.h"

#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/EPCDynamicLibrarySearchGenerator.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>

#include <stdexcept>

#include "compiler/codegen/lower.h"

namespace qbn {
namespace {

namespace orc = llvm::orc;

void check(llvm::Error error) {
  if (error) throw std::runtime_error("LLVM: " + llvm::toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> expected) {
  check(expected.takeError());
  return std::forward<T>(*expected);
}

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& cpu) {
  start_targets();
  auto description = checked(orc::JITTargetMachineBuilder::detectHost());
  if (!cpu.empty()) description.setCPU(cpu).setFeatures("");
  description.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
  description.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  description.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return checked(description.createTargetMachine());
}

class NativeCode final : public runtime::Executable {
 public:
  NativeCode()
      : session_(checked(orc::SelfExecutorProcessControl::Create())),
        linker_(session_, [] { return std::make_unique<llvm::SectionMemoryManager>(); }) {}

  ~NativeCode() override { llvm::consumeError(session_.endSession()); }

  void link(const runtime::Program& program, std::unique_ptr<llvm::MemoryBuffer> object) {
    orc::JITDylib& library = session_.createBareJITDylib("qbn");
    // On a CPU without such instructions, fma and floor are calls to libm.
    library.addGenerator(checked(orc::EPCDynamicLibrarySearchGenerator::GetForTargetProcess(session_)));
    check(linker_.add(library, std::move(object)));
    for (const runtime::Function& function : program.functions) {
      entries_.push_back(checked(session_.lookup({&library}, symbol_of(function))).getAddress().toPtr<Entry>());
    }
  }

  void call(std::size_t function, const void* const* buffers, const runtime::Arguments& arguments,
            runtime::Frame& /*frame*/) const override {
    entries_[function](buffers, arguments[0], arguments[1], arguments[2]);
  }

 private:
  using Entry = void (*)(const void* const*, std::int64_t, std::int64_t, std::int64_t);

  orc::ExecutionSession session_;
  orc::RTDyldObjectLinkingLayer linker_;
  std::vector<Entry> entries_;
};

}  // namespace

std::unique_ptr<runtime::Executable> compile_native(const runtime::Program& program, const std::string& cpu) {
  const auto machine = make_machine(cpu);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  const auto module = lower_to_llvm(program, context, *machine);
  auto code = std::make_unique<NativeCode>();
  code->link(program, checked(orc::SimpleCompiler(*machine)(*module)));
  return code;
}

std::string llvm_text(const runtime::Program& program) {
  const auto machine = make_machine({});
  llvm::LLVMContext context;
  std::string text;
  llvm::raw_string_ostream(text) << *lower_to_llvm(program, context, *machine);
  return text;
}

std::string assembly_text(const runtime::Program& program) {
  const auto machine = make_machine({});
  llvm::LLVMContext context;
  return emit_file(*lower_to_llvm(program, context, *machine), *machine, llvm::CodeGenFileType::AssemblyFile);
}

}  // namespace qbn
