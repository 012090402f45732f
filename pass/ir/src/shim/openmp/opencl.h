// Spells what a kernel has and host code lacks.

#pragma once

#include "constructs.h"

namespace {

Value *id(IRBuilder<> &Builder, StringRef Name, Type *Wanted) {
  std::string Symbol = "_Z" + std::to_string(Name.size()) + Name.str() + "j";
  FunctionCallee Callee = Builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      Symbol, Builder.getInt64Ty(), Builder.getInt32Ty());
  cast<Function>(Callee.getCallee())->setDoesNotThrow();
  return Builder.CreateZExtOrTrunc(Builder.CreateCall(Callee, Builder.getInt32(0)), Wanted);
}

// Marks the code that a team runs outside its parallel parts. A copy has no other annotations.
void mark(Instruction &I) { I.setMetadata(LLVMContext::MD_annotation, MDNode::get(I.getContext(), {})); }

bool isMarked(const Instruction &I) { return I.hasMetadata(LLVMContext::MD_annotation); }

GlobalVariable *localVariable(Module &M, Type *Held) {
  return new GlobalVariable(M, Held, false, GlobalValue::InternalLinkage, UndefValue::get(Held), "",
                            nullptr, GlobalValue::NotThreadLocal, /*AddressSpace=*/3);
}

} // namespace
