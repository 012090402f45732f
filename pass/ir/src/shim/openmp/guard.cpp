// Puts the guard around the launch of a region, in the user's own module.

#include "constructs.h"

// Counts of teams and threads that suit a GPU would crowd the host's processors, or have its run
// time print a warning before it lowers them in this way.
static void limitThreads(Function &HostVersion) {
  for (Instruction &I : instructions(HostVersion)) {
    bool IsForTeams = calleeOf(I) == "__kmpc_push_num_teams";
    if (!IsForTeams && calleeOf(I) != "__kmpc_push_num_threads")
      continue;
    IRBuilder<> Builder(&I);
    Value *Processors = Builder.CreateCall(
        I.getModule()->getOrInsertFunction("omp_get_num_procs", Builder.getInt32Ty()));
    auto Limit = [&](unsigned At, Value *Most) {
      I.setOperand(At, Builder.CreateBinaryIntrinsic(Intrinsic::smin, I.getOperand(At), Most));
    };
    Limit(2, Processors);
    if (IsForTeams) {
      Value *Teams = Builder.CreateBinaryIntrinsic(Intrinsic::smax, I.getOperand(2), Builder.getInt32(1));
      Limit(3, Builder.CreateSDiv(Processors, Teams));
    }
  }
}

// Skips `Launch` where the run-time library prefers the host. It then seems to have failed, on which
// clang's own code calls the region's host version.
extern "C" void devmap_openmp_guard(CallInst *Launch, Function *HostVersion, const char *Formula,
                                    const char *Machine, bool HasImplicitParts) {
  limitThreads(*HostVersion);
  Module &M = *Launch->getModule();
  IRBuilder<> Builder(Launch);
  Type *Int = Builder.getInt32Ty();
  PointerType *Pointer = Builder.getPtrTy();
  auto Routine = [&](StringRef Name, auto... Parameters) {
    return cast<Constant>(M.getOrInsertFunction(Name, Int, Parameters...).getCallee());
  };
  // This mirrors `Descriptor` in the run-time library.
  Constant *Fields = ConstantStruct::getAnon({
      ConstantPointerNull::get(Pointer),
      Builder.CreateGlobalString(Formula, "devmap.formula"),
      Builder.CreateGlobalString(Machine, "devmap.machine"),
      cast<Constant>(M.getOrInsertFunction("__tgt_target_data_update_mapper", Builder.getVoidTy(), Pointer,
                                           Builder.getInt64Ty(), Int, Pointer, Pointer, Pointer,
                                           Pointer, Pointer, Pointer)
                         .getCallee()),
      Routine("__kmpc_get_target_offload"),
      Routine("omp_get_num_procs"),
      Routine("omp_get_num_devices"),
      Routine("omp_get_default_device"),
      Routine("omp_get_level"),
      Routine("omp_target_is_present", Pointer, Int),
      Builder.getInt8(HasImplicitParts),
  });
  auto *Descriptor = new GlobalVariable(M, Fields->getType(), false, GlobalValue::PrivateLinkage,
                                        Fields, "devmap.region");
  CallInst *IsHost =
      Builder.CreateCall(M.getOrInsertFunction("devmap_openmp_prefers_host", Int, Pointer, Pointer),
                         {Descriptor, Launch->getArgOperand(5)});
  IsHost->setDoesNotThrow();
  BasicBlock *Before = Launch->getParent();
  Instruction *End = SplitBlockAndInsertIfThen(Builder.CreateIsNull(IsHost), Launch->getIterator(), false);
  Builder.SetInsertPoint(Launch);
  PHINode *Status = Builder.CreatePHI(Int, 2);
  Launch->replaceAllUsesWith(Status);
  Launch->moveBefore(*End->getParent(), End->getIterator());
  Status->addIncoming(IsHost, Before);
  Status->addIncoming(Launch, End->getParent());
}
