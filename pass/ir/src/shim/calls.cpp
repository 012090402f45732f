// These functions serve `calls/`, which reads and replaces the calls in a copy of a kernel.

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace {

// These two limits are tuned by judgement.
// A lane is followed through this many vector instructions.
constexpr unsigned MaxLaneDepth = 6;
// This many uses of a stack slot are searched for the buffers that it holds.
constexpr unsigned MaxSlotUses = 256;

Value *scalarLane(Value *Vector, unsigned Lane, IRBuilder<> &Builder, unsigned Depth) {
  if (!Vector->getType()->isVectorTy())
    return Vector;
  if (Value *Found = findScalarElement(Vector, Lane))
    return Found;
  auto *Made = dyn_cast<Instruction>(Vector);
  if (!Made || Depth == MaxLaneDepth ||
      !isa<BinaryOperator, ICmpInst, SExtInst, ZExtInst, TruncInst, SelectInst,
           GetElementPtrInst>(Made))
    return nullptr;
  SmallVector<Value *> Operands;
  for (Value *Operand : Made->operands())
    if (!Operands.emplace_back(scalarLane(Operand, Lane, Builder, Depth + 1)))
      return nullptr;
  Instruction *Scalar = Made->clone();
  Scalar->mutateType(Made->getType()->getScalarType());
  for (Use &Operand : Scalar->operands())
    Operand.set(Operands[Operand.getOperandNo()]);
  return Builder.Insert(Scalar);
}

// Lists the kernel's buffers whose addresses are stored in a slot, as a closure's captures are.
SmallVector<Value *> buffersIn(AllocaInst *Slot) {
  SmallVector<Value *> Buffers, Addresses{Slot};
  unsigned Seen = 0;
  while (!Addresses.empty())
    for (User *Access : Addresses.pop_back_val()->users()) {
      if (++Seen > MaxSlotUses)
        return Buffers;
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(Access))
        Addresses.push_back(Access);
      auto *Store = dyn_cast<StoreInst>(Access);
      if (Store && Store->getValueOperand()->getType()->isPointerTy())
        if (auto *Buffer = dyn_cast<Argument>(getUnderlyingObject(Store->getValueOperand())))
          Buffers.push_back(Buffer);
    }
  return Buffers;
}

} // namespace

// Visits each pointer through which LLVM's attributes let a call read or write.
extern "C" void devmap_visit_reached(CallInst *Call, void *State,
                                     void (*Visit)(void *, Value *, bool, bool)) {
  // Assembly often reads memory without saying so.
  MemoryEffects Effects = Call->isInlineAsm() ? MemoryEffects::unknown() : Call->getMemoryEffects();
  for (Use &Passed : Call->args()) {
    unsigned At = Passed.getOperandNo();
    auto *Cast = dyn_cast<PtrToIntInst>(Passed);
    Value *Pointer = Cast ? Cast->getPointerOperand() : Passed.get();
    if (!Pointer->getType()->isPtrOrPtrVectorTy() && !Pointer->getType()->isTargetExtTy())
      continue;
    Value *Object = Pointer->getType()->isPointerTy() ? getUnderlyingObject(Pointer) : Pointer;
    auto *Variable = dyn_cast<GlobalVariable>(Object);
    if (auto *Slot = dyn_cast<AllocaInst>(Object)) {
      ModRefInfo Beyond = Effects.getModRef(IRMemLocation::Other);
      for (Value *Buffer : buffersIn(Slot))
        Visit(State, Buffer, isRefSet(Beyond), isModSet(Beyond));
    } else if (Variable ? !Variable->isConstant() : !isa<Constant>(Object)) {
      ModRefInfo Through = Effects.getModRef(IRMemLocation::ArgMem);
      Visit(State, Pointer, isRefSet(Through) && !Call->onlyWritesMemory(At),
            isModSet(Through) && !Call->onlyReadsMemory(At));
    }
  }
}

// `Effects` mirrors the enum of that name in shim.rs.
extern "C" void devmap_limit_effects(Function *Callee, uint8_t Effects) {
  Callee->setMemoryEffects(Effects ? MemoryEffects::inaccessibleMemOnly() : MemoryEffects::none());
  Callee->setDoesNotThrow();
  Callee->setWillReturn();
}

extern "C" Value *devmap_base_and_offset(Value *Pointer, const DataLayout *Layout, int64_t *Offset) {
  return GetPointerBaseWithConstantOffset(Pointer, *Offset, *Layout);
}

// Gives null for a lane that was not made of scalars.
extern "C" Value *devmap_scalar_lane(Value *Vector, unsigned Lane, Instruction *Before) {
  IRBuilder<> Builder(Before);
  return scalarLane(Vector, Lane, Builder, 0);
}

// Gives the end of a new block that runs where the condition holds.
extern "C" Value *devmap_insert_if(Value *Condition, Instruction *Before) {
  return SplitBlockAndInsertIfThen(Condition, Before->getIterator(), /*Unreachable=*/false);
}

// Gives the counter of a new loop of one block.
extern "C" Value *devmap_insert_loop(Value *First, Value *Step, Value *End, Instruction *Before) {
  IRBuilder<> Builder(Before);
  BasicBlock *Head = Before->getParent();
  auto *Leave = cast<Instruction>(devmap_insert_if(Builder.CreateICmpSLT(First, End), Before));
  BasicBlock *Body = Leave->getParent();
  Builder.SetInsertPoint(Leave);
  PHINode *Counter = Builder.CreatePHI(First->getType(), 2);
  Value *Next = Builder.CreateNSWAdd(Counter, Step);
  Counter->addIncoming(First, Head);
  Counter->addIncoming(Next, Body);
  Builder.CreateCondBr(Builder.CreateICmpSLT(Next, End), Body, Before->getParent());
  Leave->eraseFromParent();
  return Counter;
}

// Names the intrinsic of this number, or gives null past the last.
extern "C" const char *devmap_intrinsic(unsigned Id, size_t *Length, bool *TouchesMemory) {
  if (Id == Intrinsic::not_intrinsic || Id >= Intrinsic::num_intrinsics)
    return nullptr;
  LLVMContext Context;
#if LLVM_VERSION_MAJOR >= 21
  AttributeSet Attributes = Intrinsic::getFnAttributes(Context, Id);
#else
  AttributeSet Attributes = Intrinsic::getAttributes(Context, Id).getFnAttrs();
#endif
  *TouchesMemory = !Attributes.getMemoryEffects().onlyAccessesInaccessibleMem();
  StringRef Name = Intrinsic::getBaseName(Id);
  *Length = Name.size();
  return Name.data();
}
