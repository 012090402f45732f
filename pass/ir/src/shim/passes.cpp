// Runs LLVM's passes and analyses on a copy of a kernel.

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

// These are in folding.cpp. A C++ name would mention LLVM, and so become a weak reference.
extern "C" bool devmap_fold_aggregates(Function &, FunctionAnalysisManager &);
extern "C" bool devmap_fold_loops(Function &, FunctionAnalysisManager &);

namespace {

struct Folding : PassInfoMixin<Folding> {
  bool (*Fold)(Function &, FunctionAnalysisManager &);

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    return Fold(F, Analyses) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

// With no target, no C library and no instrumentation, the result depends on the IR alone, and the
// user's -print-after-all or -opt-bisect-limit never sees it.
struct Simplifier {
  PassBuilder Builder;
  TargetLibraryInfoImpl NoLibrary{Triple()};
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  ModuleAnalysisManager Modules;

  Simplifier() {
    NoLibrary.disableAllFunctions();
    Functions.registerPass([&] { return TargetLibraryAnalysis(NoLibrary); });
    Functions.registerPass([&] { return ModuleAnalysisManagerFunctionProxy(Modules); });
    Functions.registerPass([&] { return LoopAnalysisManagerFunctionProxy(Loops); });
    Loops.registerPass([&] { return FunctionAnalysisManagerLoopProxy(Functions); });
    Builder.registerLoopAnalyses(Loops);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerModuleAnalyses(Modules);
    Builder.registerPipelineParsingCallback(
        [](StringRef Name, FunctionPassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
          if (Name == "fold-aggregates")
            Passes.addPass(Folding{{}, devmap_fold_aggregates});
          else if (Name == "fold-loops")
            Passes.addPass(Folding{{}, devmap_fold_loops});
          else
            return false;
          return true;
        });
  }
};

// The copy shares the user's context. While this lives, no remark is hot enough to reach it.
class NoRemarks {
public:
  explicit NoRemarks(LLVMContext &Context) : Context(Context) {
    if (!Context.isDiagnosticsHotnessThresholdSetFromPSI())
      Threshold = Context.getDiagnosticsHotnessThreshold();
    Context.setDiagnosticsHotnessThreshold(UINT64_MAX);
  }
  ~NoRemarks() { Context.setDiagnosticsHotnessThreshold(Threshold); }

private:
  LLVMContext &Context;
  std::optional<uint64_t> Threshold;
};

// SROA takes time in proportion to stack slots times blocks. Where that is large, plain slots are
// promoted first, each in time for its own live range. The limit is tuned by judgement.
void promoteManySlots(Function &F) {
  constexpr size_t MaxSlotsTimesBlocks = 1 << 18;
  SmallVector<AllocaInst *> Slots;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Slot = dyn_cast<AllocaInst>(&I))
      Slots.push_back(Slot);
  if (Slots.size() * F.size() <= MaxSlotsTimesBlocks)
    return;
  for (AllocaInst *Slot : Slots) {
    auto IsPlain = [&](Use &U) {
      auto *Access = cast<Instruction>(U.getUser());
      return isa<LoadInst, StoreInst>(Access) && U.getOperandNo() == isa<StoreInst>(Access) &&
             !Access->isVolatile() && getLoadStoreType(Access) == Slot->getAllocatedType();
    };
    if (Slot->use_empty() || !all_of(Slot->uses(), IsPlain))
      continue;
    SmallVector<Instruction *> Accesses;
    for (User *Access : Slot->users())
      Accesses.push_back(cast<Instruction>(Access));
    SSAUpdater Updater;
    LoadAndStorePromoter(Accesses, Updater).run(Accesses);
    Slot->eraseFromParent();
  }
}

// Counts the scalars in a type, up to `Most`.
uint64_t scalars(Type *Whole, uint64_t Most, unsigned Depth = 0) {
  if (Depth > 16)
    return Most;
  if (auto *Array = dyn_cast<ArrayType>(Whole))
    return std::min(Most, std::min(Most, Array->getNumElements()) *
                              scalars(Array->getElementType(), Most, Depth + 1));
  uint64_t Count = !Whole->isStructTy();
  if (auto *Structure = dyn_cast<StructType>(Whole))
    for (Type *Field : Structure->elements())
      if (Count < Most)
        Count += std::max<uint64_t>(1, scalars(Field, Most - Count, Depth + 1));
  return Count;
}

// SROA cuts each copy of an aggregate wherever any other access does, which can make copies times
// fields instructions. Past a budget, which is tuned by judgement, the large copies stay whole.
void keepLargeCopiesWhole(Function &F) {
  constexpr uint64_t SmallCopy = 32, MinBudget = 50'000;
  uint64_t Size = F.getInstructionCount(), Budget = MinBudget + Size, Pieces = 0;
  SmallVector<Instruction *> Large;
  for (Instruction &I : instructions(F)) {
    uint64_t Count = 0;
    if (isa<LoadInst, StoreInst>(I))
      Count = scalars(getLoadStoreType(&I), Budget + 1);
    else if (auto *Copy = dyn_cast<MemIntrinsic>(&I))
      if (auto *Length = dyn_cast<ConstantInt>(Copy->getLength()))
        Count = std::min(Length->getLimitedValue() / 4, Size);
    if (Count > SmallCopy) {
      Large.push_back(&I);
      Pieces += Count;
    }
  }
  if (Pieces <= Budget)
    return;
  // SROA leaves a slot alone once its address is stored, and an aggregate access if it is volatile.
  IRBuilder<> Builder(F.getEntryBlock().getTerminator());
  SmallPtrSet<Value *, 16> Kept;
  for (Instruction *Access : Large) {
    if (auto *Load = dyn_cast<LoadInst>(Access))
      Load->setVolatile(true);
    else if (auto *Store = dyn_cast<StoreInst>(Access))
      Store->setVolatile(true);
    for (Value *Operand : Access->operands())
      if (auto *Slot = dyn_cast<AllocaInst>(getUnderlyingObject(Operand));
          Slot && Slot->isStaticAlloca() && Kept.insert(Slot).second)
        Builder.CreateStore(Slot, Slot, /*isVolatile=*/true);
  }
}

} // namespace

extern "C" bool devmap_run_passes(Function *F, const char *Pipeline) {
  Simplifier Tools;
  FunctionPassManager Passes;
  if (errorToBool(Tools.Builder.parsePassPipeline(Passes, Pipeline)))
    return false;
  NoRemarks Silence(F->getContext());
  keepLargeCopiesWhole(*F);
  promoteManySlots(*F);
  Passes.run(*F, Tools.Functions);
  return true;
}

// Visits the reachable blocks in reverse post-order, each with the header of its
// innermost loop and the header of the loop around that one, or null.
extern "C" void devmap_visit_blocks(Function *F, void *State,
                                    void (*Visit)(void *, BasicBlock *, BasicBlock *,
                                                  BasicBlock *)) {
  DominatorTree Dominators(*F);
  LoopInfo Loops(Dominators);
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(F)) {
    Loop *Inner = Loops.getLoopFor(Block);
    Loop *Outer = Inner ? Inner->getParentLoop() : nullptr;
    Visit(State, Block, Inner ? Inner->getHeader() : nullptr,
          Outer ? Outer->getHeader() : nullptr);
  }
}

extern "C" void devmap_allow_optimisation(Function *Copy, Function *Kernel, const bool *IsConstant) {
  for (Argument &Formal : Copy->args())
    if (unsigned At = Formal.getArgNo(); Formal.getType()->isPointerTy() &&
        (IsConstant[At] || Kernel->getArg(At)->hasNoAliasAttr() || Kernel->getArg(At)->hasByValAttr() ||
         Kernel->getArg(At)->hasByRefAttr()))
      Formal.addAttr(Attribute::NoAlias);
  for (Function &Callee : *Copy->getParent())
    Callee.setNotConvergent();
  for (Instruction &I : instructions(*Copy))
    if (auto *Call = dyn_cast<CallInst>(&I))
      Call->setNotConvergent();
}

extern "C" void devmap_visit_constant_trips(Function *F, void *State,
                                            void (*Visit)(void *, Value *, uint32_t)) {
  Simplifier Tools;
  ScalarEvolution &Evolution = Tools.Functions.getResult<ScalarEvolutionAnalysis>(*F);
  for (Loop *Counted : Tools.Functions.getResult<LoopAnalysis>(*F).getLoopsInPreorder())
    if (unsigned Trips = Evolution.getSmallConstantTripCount(Counted))
      Visit(State, Counted->getHeader(), Trips);
}
