#include "compiler/codegen/object.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/TargetParser/Host.h>

#include <mutex>

#include "compiler/codegen/lower.h"
#include "compiler/support/deferred_start.h"
#include "compiler/support/error.h"
#include "compiler/support/text.h"

// llvm/Support/TargetSelect.h would bring in every target.
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
void LLVMInitializeX86TargetInfo(), LLVMInitializeX86Target(), LLVMInitializeX86TargetMC(),
    LLVMInitializeX86AsmPrinter();
void LLVMInitializeAArch64TargetInfo(), LLVMInitializeAArch64Target(), LLVMInitializeAArch64TargetMC(),
    LLVMInitializeAArch64AsmPrinter();
// NOLINTEND(readability-identifier-naming)
}

namespace qbn {
namespace {

std::unique_ptr<llvm::TargetMachine> make_machine(const std::string& name, std::string cpu) {
  start_targets();
  const llvm::Triple host(llvm::sys::getProcessTriple());
  const llvm::Triple triple = name.empty() ? host : llvm::Triple(llvm::Triple::normalize(name));
  const bool is_x86 = triple.getArch() == llvm::Triple::x86_64;
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple.str(), error);
  if (target == nullptr || (!is_x86 && triple.getArch() != llvm::Triple::aarch64) || triple.isX32() ||
      triple.getEnvironment() == llvm::Triple::GNUILP32 ||
      !(triple.isOSBinFormatELF() || triple.isOSBinFormatMachO() ||
        (triple.isOSBinFormatCOFF() && triple.isOSWindows())))
    wrong_call("--target takes a triple for x86_64 or aarch64, such as aarch64-linux-gnu, not '{}'", name);
  std::string features;
  if (cpu == "native") {
    if (triple.getArch() != host.getArch()) wrong_call("--cpu native is not for another machine's --target");
    cpu = llvm::sys::getHostCPUName();
    for (const auto& feature : llvm::sys::getHostCPUFeatures())
      features += fmt::format("{}{}{}", features.empty() ? "" : ",", feature.second ? '+' : '-', feature.first().str());
  }
  if (cpu.empty()) cpu = is_x86 ? "x86-64" : "generic";
  // LLVM would print a warning, or end the process.
  const auto describe = [&](const std::string& which) {
    return std::unique_ptr<llvm::MCSubtargetInfo>(target->createMCSubtargetInfo(triple.str(), which, features));
  };
  if (const auto any = describe("");
      !any->isCPUStringValid(cpu) || (is_x86 && !describe(cpu)->checkFeatures("+64bit"))) {
    std::vector<std::string_view> known;
    for (const llvm::SubtargetSubTypeKV& each : any->getAllProcessorDescriptions()) known.emplace_back(each.Key);
    wrong_call("{} has no CPU '{}'{}", triple.getArchName().str(), cpu, suggestion(cpu, known));
  }
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple.str(), cpu, features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less));
}

class Exporter {
 public:
  Exporter(const runtime::Program& program, const ObjectPlan& plan, llvm::Module& module)
      : program_(program), plan_(plan), module_(module), ir_(module.getContext()) {
    for (const auto& [buffer, bytes] : plan.constants) {
      auto* data = llvm::ConstantDataArray::getRaw({reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                                                   bytes.size(), ir_.getInt8Ty());
      auto* global = new llvm::GlobalVariable(module, data->getType(), true, llvm::GlobalValue::PrivateLinkage, data);
      global->setAlignment(llvm::Align(64));
      constants_[buffer] = global;
    }
  }

  void add(const ObjectPlan::Export& entry) {
    std::vector<llvm::Type*> types;
    for (const int parameter : entry.parameters)
      types.push_back(parameter == ObjectPlan::count ? static_cast<llvm::Type*>(ir_.getInt64Ty()) : ir_.getPtrTy());
    auto* function = llvm::Function::Create(llvm::FunctionType::get(ir_.getInt32Ty(), types, false),
                                            llvm::Function::ExternalLinkage, entry.name, module_);
    function->addFnAttr(llvm::Attribute::NoUnwind);
    ir_.SetInsertPoint(llvm::BasicBlock::Create(ir_.getContext(), "", function));
    std::map<int, llvm::Value*> bound = constants_;
    for (std::size_t i = 0; i < types.size(); ++i) bound[entry.parameters[i]] = function->getArg(i);
    llvm::Value* buffers = ir_.CreateAlloca(ir_.getPtrTy(), ir_.getInt64(program_.buffers.size()));
    llvm::Value* scratch = ir_.CreateAlloca(ir_.getDoubleTy());
    ir_.CreateStore(ir_.getInt32(0), bound[plan_.result] = ir_.CreateAlloca(ir_.getInt32Ty()));
    const bool makes_workspace = entry.needs_workspace && !bound.contains(ObjectPlan::own_workspace);
    if (makes_workspace) bound[ObjectPlan::own_workspace] = make_workspace(*function);
    for (const auto& [buffer, offset] : plan_.workspace) {
      if (entry.needs_workspace)
        bound[buffer] = ir_.CreateConstGEP1_64(ir_.getInt8Ty(), bound[ObjectPlan::own_workspace], offset);
    }
    for (int buffer = 0; buffer < std::ssize(program_.buffers); ++buffer)
      ir_.CreateStore(bound.contains(buffer) ? bound[buffer] : scratch,
                      ir_.CreateConstGEP1_64(ir_.getPtrTy(), buffers, buffer));
    ir_.CreateCall(module_.getFunction(symbol_of(program_.functions[program_.function(entry.function)])),
                   {buffers, bound.contains(ObjectPlan::count) ? bound[ObjectPlan::count] : ir_.getInt64(1),
                    ir_.getInt64(entry.second_argument), ir_.getInt64(0)});
    if (makes_workspace && !fits_on_stack()) ir_.CreateFree(bound[ObjectPlan::own_workspace]);
    ir_.CreateRet(ir_.CreateLoad(ir_.getInt32Ty(), bound[plan_.result]));
  }

 private:
  [[nodiscard]] bool fits_on_stack() const { return plan_.workspace_bytes <= 16'384; }

  llvm::Value* make_workspace(llvm::Function& function) {
    llvm::Value* bytes = ir_.getInt64(plan_.workspace_bytes);
    if (fits_on_stack()) return ir_.Insert(new llvm::AllocaInst(ir_.getInt8Ty(), 0, bytes, llvm::Align(16)));
    llvm::Value* memory =
        ir_.CreateCall(module_.getOrInsertFunction("malloc", ir_.getPtrTy(), ir_.getInt64Ty()), {bytes});
    auto* failed = llvm::BasicBlock::Create(ir_.getContext(), "", &function);
    auto* allocated = llvm::BasicBlock::Create(ir_.getContext(), "", &function);
    ir_.CreateCondBr(ir_.CreateIsNull(memory), failed, allocated);
    llvm::IRBuilder<>(failed).CreateRet(ir_.getInt32(static_cast<int>(Status::Limit)));
    ir_.SetInsertPoint(allocated);
    return memory;
  }

  const runtime::Program& program_;
  const ObjectPlan& plan_;
  llvm::Module& module_;
  llvm::IRBuilder<> ir_;
  std::map<int, llvm::Value*> constants_;
};

}  // namespace

void start_targets() {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    start_llvm();
    for (void (*const initialise)() :
         {LLVMInitializeX86TargetInfo, LLVMInitializeX86Target, LLVMInitializeX86TargetMC, LLVMInitializeX86AsmPrinter,
          LLVMInitializeAArch64TargetInfo, LLVMInitializeAArch64Target, LLVMInitializeAArch64TargetMC,
          LLVMInitializeAArch64AsmPrinter})
      initialise();
  });
}

std::string compile_object(const runtime::Program& program, const ObjectPlan& plan, const std::string& target,
                           const std::string& cpu) {
  const auto machine = make_machine(target, cpu);
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  const auto module = lower_to_llvm(program, context, *machine, Fusing::WhereNative);
  for (llvm::Function& function : *module) {
    if (!function.isDeclaration()) function.setLinkage(llvm::Function::InternalLinkage);
  }
  Exporter exporter(program, plan, *module);
  for (const ObjectPlan::Export& entry : plan.exports) exporter.add(entry);
  return emit_file(*module, *machine, llvm::CodeGenFileType::ObjectFile);
}

}  // namespace qbn
