// Gives the lowered copy of a region the arguments and the metadata of an ordinary kernel.

#include "constructs.h"

// Mirrors `Variable` in shim.rs.
struct Variable {
  const char *Name;
  size_t Source;
};

namespace {

// Gives the one type that all users of a value have, if they are all such instructions.
template <typename Kind> Type *typeOfUsers(ArrayRef<Value *> Values) {
  Type *Common = nullptr;
  for (Value *Each : Values)
    for (User *Using : Each->users()) {
      if (!isa<Kind>(Using) || (Common && Common != Using->getType()))
        return nullptr;
      Common = Using->getType();
    }
  return Common;
}

// clang passes a small variable in the bits of an integer, or else by its address.
Type *variableType(Argument &Formal, uint64_t ReferredBytes, bool IsHostLoop) {
  Value *Own = &Formal;
  if (Formal.getType()->isPointerTy()) {
    Type *Held = typeOfUsers<LoadInst>(Own);
    bool IsWhole = Held && Held->isSingleValueType() &&
                   Formal.getParent()->getDataLayout().getTypeAllocSize(Held) == ReferredBytes;
    return IsWhole && (IsHostLoop || !Held->isPointerTy()) ? Held : nullptr;
  }
  Type *Narrow = typeOfUsers<TruncInst>(Own);
  SmallVector<Value *> Bits{Own};
  if (Narrow)
    Bits.assign(Own->user_begin(), Own->user_end());
  Type *Real = typeOfUsers<BitCastInst>(Bits);
  return Real ? Real : Narrow;
}

} // namespace

// Moves a lowered and simplified copy into a function that takes the variables as the source
// declares them. `Declared` is the function that has their types.
extern "C" Function *devmap_openmp_make_kernel(Function *Copy, Function *Region, Function *Declared,
                                               const Variable *Given, size_t Count, uint64_t Team) {
  LLVMContext &Context = Copy->getContext();
  size_t First = Copy->arg_size() - Count;
  SmallVector<Type *> Variables, Types;
  SmallVector<Metadata *> NameNodes;
  for (Argument &Formal : drop_begin(Copy->args(), First)) {
    Variables.push_back(variableType(Formal, Region->getParamDereferenceableBytes(Formal.getArgNo()), First));
    Types.push_back(Variables.back() ? Variables.back() : Formal.getType());
    NameNodes.push_back(MDString::get(Context, Given[Formal.getArgNo() - First].Name));
  }
  Function *Kernel = Function::Create(FunctionType::get(Copy->getReturnType(), Types, false),
                                      Function::ExternalLinkage, "devmap.region", Copy->getParent());
  Kernel->splice(Kernel->end(), Copy);
  IRBuilder<> Builder(&*Kernel->getEntryBlock().getFirstInsertionPt());
  for (Argument &Formal : Copy->args()) {
    Value *Actual = PoisonValue::get(Formal.getType());
    size_t At = Formal.getArgNo() - First;
    if (Formal.getArgNo() >= First)
      Actual = Kernel->getArg(At);
    if (Formal.getArgNo() >= First && Given[At].Source != At && Types[Given[At].Source]->isIntegerTy()) {
      Actual = Builder.CreateSExtOrTrunc(Kernel->getArg(Given[At].Source), Formal.getType());
    } else if (Formal.getArgNo() >= First && Variables[At]) {
      Type *Slot = Formal.getType()->isPointerTy() ? Actual->getType() : Formal.getType();
      Value *Address = Builder.CreateAlloca(Slot);
      Builder.CreateStore(Actual, Address);
      Actual = Formal.getType()->isPointerTy() ? Address : Builder.CreateLoad(Slot, Address);
    }
    Formal.replaceAllUsesWith(Actual);
  }
  Copy->eraseFromParent();

  Kernel->setMetadata("kernel_arg_name", MDNode::get(Context, NameNodes));
  Kernel->setSubprogram(Declared->getSubprogram());
  auto Size = [&](uint64_t Value) { return ConstantAsMetadata::get(Builder.getInt32(Value)); };
  if (Team)
    Kernel->setMetadata("reqd_work_group_size", MDNode::get(Context, {Size(Team), Size(1), Size(1)}));
  return Kernel;
}
