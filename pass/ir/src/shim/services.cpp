// These functions supply what LLVM's C interface lacks.

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

// Unlike LLVMGetMDKindID, this registers no new kind in the user's context.
extern "C" MDNode *devmap_attached_metadata(Function *F, const char *Kind) {
  SmallVector<StringRef, 64> Kinds;
  F->getContext().getMDKindNames(Kinds);
  auto *Found = find(Kinds, StringRef(Kind));
  return Found == Kinds.end() ? nullptr : F->getMetadata(Found - Kinds.begin());
}

// LLVM 22 took the cases out of a switch's operands.
extern "C" Value *devmap_case_value(SwitchInst *Switch, unsigned Case) {
  return (Switch->case_begin() + Case)->getCaseValue();
}

// The C interface aborts on a size that scales with the processor, in both of these.
extern "C" uint64_t devmap_least_size(const DataLayout *Layout, Type *Measured) {
  return Measured->isSized() ? Layout->getTypeAllocSize(Measured).getKnownMinValue() : 0;
}

extern "C" uint64_t devmap_least_offset(const DataLayout *Layout, StructType *Structure,
                                        unsigned Field) {
  return Layout->getStructLayout(Structure)->getElementOffset(Field).getKnownMinValue();
}

// Keeps those of `Count` instructions that lie on every path to `Last`, and makes the others null.
extern "C" void devmap_keep_dominators(Instruction *Last, Instruction **Each, size_t Count) {
  DominatorTree Dominators(*Last->getFunction());
  for (Instruction *&I : MutableArrayRef(Each, Count))
    if (I->getFunction() != Last->getFunction() || !Dominators.dominates(I, Last))
      I = nullptr;
}

extern "C" uint64_t devmap_instruction_count(Module *M) { return M->getInstructionCount(); }

extern "C" bool devmap_is_restrict(Argument *Formal) { return Formal->hasNoAliasAttr(); }

extern "C" bool devmap_is_passed_by_value(Argument *Formal) {
  return Formal->hasByValAttr() || Formal->hasByRefAttr();
}

extern "C" const char *devmap_debug_name(Argument *Formal, size_t *Length) {
  Function &F = *Formal->getParent();
  if (!F.getSubprogram())
    return nullptr;
  for (Instruction &I : F.getEntryBlock())
    for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
      if (DILocalVariable *Variable = Record.getVariable(); Variable->getArg() == Formal->getArgNo() + 1) {
        *Length = Variable->getName().size();
        return Variable->getName().data();
      }
  return nullptr;
}

// Gives `ns::saxpy<float>` from its symbol, for the caller to free, or null if it is not C++.
extern "C" char *devmap_demangled_name(const char *Start, size_t Size) {
  std::string Symbol(Start, Size);
  if (!StringRef(Symbol).starts_with("_Z"))
    return nullptr;
  ItaniumPartialDemangler Demangler;
  return Demangler.partialDemangle(Symbol.c_str()) ? nullptr
                                                   : Demangler.getFunctionName(nullptr, nullptr);
}

// Replaces whatever devmap put in `Section` before.
extern "C" void devmap_embed(Module *M, const char *Name, const char *Section,
                             unsigned AddressSpace, const char *Bytes, size_t Size) {
  auto IsOurs = [&](Constant *C) {
    auto *Variable = dyn_cast<GlobalVariable>(C);
    return Variable && Variable->getSection() == Section;
  };
  if (any_of(make_pointer_range(M->globals()), IsOurs))
    removeFromUsedLists(*M, IsOurs);
  for (GlobalVariable &Variable : make_early_inc_range(M->globals())) {
    Variable.removeDeadConstantUsers();
    if (IsOurs(&Variable) && Variable.use_empty())
      Variable.eraseFromParent();
  }
  Constant *Data = ConstantDataArray::getString(M->getContext(), StringRef(Bytes, Size));
  auto *Variable =
      new GlobalVariable(*M, Data->getType(), true, GlobalValue::InternalLinkage, Data, Name,
                         nullptr, GlobalValue::NotThreadLocal, AddressSpace);
  Variable->setSection(Section);
  Variable->setAlignment(Align(1));
  appendToUsed(*M, {Variable});
}
