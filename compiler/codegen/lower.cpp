#include "compiler/codegen/lower.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <bit>
#include <stdexcept>

#include "compiler/codegen/lookup.h"

namespace qbn {
namespace {

using runtime::Element;
using runtime::Instruction;
using runtime::Op;

class FunctionLowering {
 public:
  FunctionLowering(const runtime::Program& program, const runtime::Function& source, llvm::Function& target,
                   Permutes permutes, Fusing fusing)
      : program_(program),
        body_(source.body),
        target_(target),
        permutes_(permutes),
        fusing_(fusing),
        ir_(llvm::BasicBlock::Create(target.getContext(), "entry", &target)),
        buffers_(program.buffers.size()) {}

  void run() {
    for (const Instruction& instruction : body_) {
      const int id = instruction.buffer;
      if (id < 0 || buffers_[id] != nullptr) continue;
      llvm::Value* address = ir_.CreateConstInBoundsGEP1_64(ir_.getPtrTy(), target_.getArg(0), id);
      buffers_[id] = ir_.CreateLoad(ir_.getPtrTy(), address, program_.buffers[id].name);
    }
    for (const Instruction& instruction : body_) values_.push_back(lower(instruction));
    ir_.CreateRetVoid();
    llvm::DominatorTree dominators(target_);
    llvm::PromoteMemToReg(variables_, dominators);
  }

 private:
  struct Block {
    llvm::BasicBlock* after = nullptr;
    llvm::PHINode* counter = nullptr;  ///< Null for an If.
    llvm::Value* end = nullptr;
    std::int64_t step = 0;
  };

  llvm::Type* type_of(runtime::Type type) {
    llvm::Type* element = type.element == Element::F64    ? ir_.getDoubleTy()
                          : type.element == Element::Bool ? ir_.getInt1Ty()
                                                          : ir_.getIntNTy(8 * size_of(type.element));
    return type.lanes == 1 ? element : llvm::FixedVectorType::get(element, type.lanes);
  }

  llvm::Value* read(runtime::ValueId id) {
    if (id == runtime::no_value) return nullptr;
    if (body_[id].op != Op::Variable) return values_[id];
    llvm::Value* held = ir_.CreateLoad(llvm::cast<llvm::AllocaInst>(values_[id])->getAllocatedType(), values_[id]);
    return body_[id].type.lanes == 1 ? held : piece_of(ir_, held, 0, body_[id].type.lanes);
  }

  /// LLVM carries a vector round a loop lane by lane unless its length is a power of two.
  llvm::Value* widened(llvm::Value* value) {
    const unsigned lanes = value->getType()->isVectorTy() ? lanes_of(value) : 1;
    return std::has_single_bit(lanes)
               ? value
               : ir_.CreateShuffleVector(value, llvm::createSequentialMask(0, lanes, std::bit_ceil(lanes) - lanes));
  }

  llvm::Value* lower(const Instruction& instruction) {
    const auto& [op, type, operands, buffer, immediate] = instruction;
    if (op == Op::Assign) return ir_.CreateStore(widened(read(operands[1])), values_[operands[0]]);
    llvm::Value* a = read(operands[0]);
    llvm::Value* b = read(operands[1]);
    llvm::Value* c = read(operands[2]);
    llvm::Type* result = type_of(type);
    if (buffer >= 0) return access(instruction, a, b, c);
    if (op >= Op::Variable) return control(instruction, a, b, c);
    switch (op) {
      case Op::Constant:
        return type.element == Element::F64 ? llvm::ConstantFP::get(result, std::bit_cast<double>(immediate))
                                            : llvm::ConstantInt::get(result, immediate);
      case Op::Argument:
        return target_.getArg(1 + immediate);
      case Op::Iota:
        return ir_.CreateStepVector(result);
      case Op::Broadcast:
        return ir_.CreateVectorSplat(type.lanes, a);
      case Op::Convert:
        return ir_.CreateCast(llvm::CastInst::getCastOpcode(a, !a->getType()->isIntOrIntVectorTy(1), result, true), a,
                              result);
      case Op::Bitcast:
        return ir_.CreateBitCast(a, result);
      case Op::Fma:
        return ir_.CreateIntrinsic(fusing_ == Fusing::Always ? llvm::Intrinsic::fma : llvm::Intrinsic::fmuladd,
                                   {result}, {a, b, c});
      case Op::Floor:
        return ir_.CreateUnaryIntrinsic(llvm::Intrinsic::floor, a);
      case Op::ShiftLeft:
        return ir_.CreateShl(a, immediate);
      case Op::ShiftRight:
        return ir_.CreateLShr(a, immediate);
      case Op::Rotate:
        return ir_.CreateIntrinsic(llvm::Intrinsic::fshl, {result}, {a, a, llvm::ConstantInt::get(result, immediate)});
      case Op::Select:
        return ir_.CreateSelect(a, b, c);
      case Op::FoldAdd:
        return fold(Op::Add, a, type.lanes);
      case Op::FoldMin:
        return fold(Op::Min, a, type.lanes);
      case Op::FoldMax:
        return fold(Op::Max, a, type.lanes);
      default:
        return binary(op, a, b);
    }
  }

  llvm::Value* binary(Op op, llvm::Value* a, llvm::Value* b) {
    const bool real = a->getType()->isFPOrFPVectorTy();
    switch (op) {
      case Op::Add:
        return real ? ir_.CreateFAdd(a, b) : ir_.CreateAdd(a, b);
      case Op::Subtract:
        return real ? ir_.CreateFSub(a, b) : ir_.CreateSub(a, b);
      case Op::Multiply:
        return real ? ir_.CreateFMul(a, b) : ir_.CreateMul(a, b);
      case Op::Divide:
        return ir_.CreateFDiv(a, b);
      case Op::Min:
        return ir_.CreateSelect(binary(Op::Less, a, b), a, b);
      case Op::Max:
        return ir_.CreateSelect(binary(Op::Less, b, a), a, b);
      case Op::And:
        return ir_.CreateAnd(a, b);
      case Op::Or:
        return ir_.CreateOr(a, b);
      case Op::Xor:
        return ir_.CreateXor(a, b);
      case Op::Equal:
        return real ? ir_.CreateFCmpOEQ(a, b) : ir_.CreateICmpEQ(a, b);
      case Op::Less:
        return real ? ir_.CreateFCmpOLT(a, b) : ir_.CreateICmpSLT(a, b);
      case Op::LessEqual:
        return real ? ir_.CreateFCmpOLE(a, b) : ir_.CreateICmpSLE(a, b);
      default:
        throw std::logic_error("not a binary op");
    }
  }

  llvm::Value* fold(Op op, llvm::Value* vector, unsigned lanes) {
    llvm::Value* total = piece_of(ir_, vector, 0, lanes);
    for (unsigned first = lanes; first < lanes_of(vector); first += lanes) {
      total = binary(op, total, piece_of(ir_, vector, first, lanes));
    }
    return total;
  }

  llvm::Value* access(const Instruction& instruction, llvm::Value* base, llvm::Value* index, llvm::Value* value) {
    llvm::Type* element = type_of({instruction.type.element, 1});
    const llvm::Align alignment(size_of(instruction.type.element));
    llvm::Value* start = ir_.CreateGEP(element, buffers_[instruction.buffer], base);
    if (instruction.op == Op::Gather) {
      return look_up(ir_, permutes_, element, start, index, instruction.immediate);
    }
    llvm::Value* address = ir_.CreateGEP(element, start, index);
    if (instruction.op == Op::Load) return ir_.CreateAlignedLoad(type_of(instruction.type), address, alignment);
    if (instruction.op == Op::Store) return ir_.CreateAlignedStore(value, address, alignment);
    return ir_.CreateMaskedScatter(value, address, alignment);
  }

  llvm::Value* control(const Instruction& instruction, llvm::Value* a, llvm::Value* b, llvm::Value* c) {
    if (instruction.op == Op::Variable) {
      a = widened(a);
      llvm::IRBuilder<> at_entry(&target_.getEntryBlock(), target_.getEntryBlock().begin());
      variables_.push_back(at_entry.CreateAlloca(a->getType()));
      ir_.CreateStore(a, variables_.back());
      return variables_.back();
    }
    if (instruction.op == Op::Call) {
      const auto or_zero = [&](llvm::Value* value) { return value != nullptr ? value : ir_.getInt64(0); };
      return ir_.CreateCall(target_.getParent()->getFunction(symbol_of(program_.functions[instruction.immediate])),
                            {target_.getArg(0), or_zero(a), or_zero(b), or_zero(c)});
    }
    if (instruction.op == Op::End) return close(open_.pop_back_val());
    const bool is_loop = instruction.op == Op::Loop;
    llvm::BasicBlock* before = ir_.GetInsertBlock();
    auto* inside = llvm::BasicBlock::Create(ir_.getContext(), is_loop ? "loop" : "then", &target_);
    Block block{llvm::BasicBlock::Create(ir_.getContext(), "after"), nullptr, b, instruction.immediate};
    ir_.CreateCondBr(is_loop ? ir_.CreateICmpSLT(a, b) : a, inside, block.after);
    ir_.SetInsertPoint(inside);
    if (is_loop) {
      block.counter = ir_.CreatePHI(a->getType(), 2);
      block.counter->addIncoming(a, before);
    }
    open_.push_back(block);
    return block.counter;
  }

  llvm::Value* close(const Block& block) {
    if (block.counter == nullptr) {
      ir_.CreateBr(block.after);
    } else {
      llvm::Value* next = ir_.CreateNSWAdd(block.counter, llvm::ConstantInt::get(block.end->getType(), block.step));
      block.counter->addIncoming(next, ir_.GetInsertBlock());
      ir_.CreateCondBr(ir_.CreateICmpSLT(next, block.end), block.counter->getParent(), block.after);
    }
    block.after->insertInto(&target_);
    ir_.SetInsertPoint(block.after);
    return nullptr;
  }

  const runtime::Program& program_;
  const std::vector<Instruction>& body_;
  llvm::Function& target_;
  Permutes permutes_;
  Fusing fusing_;
  llvm::IRBuilder<> ir_;
  std::vector<llvm::Value*> buffers_;
  std::vector<llvm::Value*> values_;
  std::vector<llvm::AllocaInst*> variables_;
  llvm::SmallVector<Block> open_;
};

}  // namespace

std::string symbol_of(const runtime::Function& function) { return "qbn_" + function.name; }

std::unique_ptr<llvm::Module> lower_to_llvm(const runtime::Program& program, llvm::LLVMContext& context,
                                            const llvm::TargetMachine& machine, Fusing fusing) {
  auto module = std::make_unique<llvm::Module>("qbn", context);
  module->setDataLayout(machine.createDataLayout());
  module->setTargetTriple(machine.getTargetTriple().str());
  llvm::Type* integer = llvm::Type::getInt64Ty(context);
  auto* signature = llvm::FunctionType::get(llvm::Type::getVoidTy(context),
                                            {llvm::PointerType::get(context, 0), integer, integer, integer}, false);
  const Permutes permutes = permutes_of(machine);
  for (const runtime::Function& source : program.functions) {
    auto* target = llvm::Function::Create(signature, llvm::Function::ExternalLinkage, symbol_of(source), *module);
    target->setDSOLocal(true);
    target->addFnAttr(llvm::Attribute::NoUnwind);
    target->addFnAttr("min-legal-vector-width", "512");
    target->addFnAttr("prefer-vector-width", "512");
    FunctionLowering(program, source, *target, permutes, fusing).run();
  }
  return module;
}

std::string emit_file(llvm::Module& module, llvm::TargetMachine& machine, llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  {
    llvm::raw_svector_ostream stream(bytes);
    llvm::legacy::PassManager passes;
    if (machine.addPassesToEmitFile(passes, stream, nullptr, type))
      throw std::runtime_error("LLVM cannot write code for this machine");
    passes.run(module);
  }
  return std::string(bytes);
}

}  // namespace qbn
