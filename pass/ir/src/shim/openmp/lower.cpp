// Rewrites the copy of a region as a GPU would run it. A team becomes a work-group, and a thread a
// work-item.

#include "opencl.h"

namespace {

// LLVM's run time gives a team this many threads on an NVIDIA GPU, unless it is told otherwise.
constexpr uint64_t UsualTeam = 128;
constexpr uint64_t LargestTeam = 1024;

class Lowering : Constructs {
public:
  Lowering(Function &F, bool IsHostLoop) : Constructs(F, IsHostLoop), IsHostLoop(IsHostLoop) {}

  // Gives the threads in a team, or 0 where the launch chooses them.
  uint64_t lower() {
    takeParallelSides();
    bool HasThreads = false, HasOwnThreads = false;
    for (auto [I, Level] : Code)
      if (calleeOf(*I) == "__kmpc_fork_call" && !Level.Parallels) {
        HasThreads = true;
        HasOwnThreads |= !isInCombined(I);
      }
    IsFlat = IsHostLoop || (HasThreads && !HasOwnThreads);
    uint64_t Team = IsFlat ? 0 : HasThreads ? teamSize() : 1;
    if (HasOwnThreads && !IsFlat)
      separateTeamFromThreads();
    // The loops are found by the blocks as they are, so every branch changes at the end.
    SmallVector<std::tuple<Instruction *, BasicBlock *, BasicBlock *>> BackEdges;
    DenseMap<Instruction *, Nesting> Levels(Code.begin(), Code.end());
    for (SharedLoop &Own : Shared)
      for (Loop *Once : shareOut(Own, Levels[Own.Bounds]))
        if (BasicBlock *Exit = exitOf(Once))
          BackEdges.emplace_back(Once->getLoopLatch()->getTerminator(), Once->getHeader(), Exit);
    for (auto [Branch, Header, Exit] : BackEdges)
      Branch->replaceSuccessorWith(Header, Exit);
    for (auto [I, Level] : Code)
      if (auto *Call = dyn_cast<CallInst>(I))
        replaceCall(*Call, Level);
    return Team;
  }

private:
  // An `if` clause chooses between a fork and a serial copy of it. A launch is taken to meet it.
  void takeParallelSides() {
    for (auto [I, Level] : Code) {
      BasicBlock *Serial = I->getParent(), *Test = Serial->getSinglePredecessor();
      auto *Branch = Test ? dyn_cast<BranchInst>(Test->getTerminator()) : nullptr;
      if (calleeOf(*I) == "__kmpc_serialized_parallel" && Branch && Branch->isConditional() &&
          Branch->getSuccessor(1) == Serial && any_of(*Branch->getSuccessor(0), isFork))
        Branch->setCondition(ConstantInt::getTrue(F.getContext()));
    }
  }

  bool isInCombined(Instruction *I) {
    return any_of(Shared, [&](SharedLoop &Own) { return Own.IsCombined && Own.contains(I); });
  }

  // Gives the block that the loop's own test leaves to.
  BasicBlock *exitOf(Loop *Own) {
    BasicBlock *Exit = nullptr;
    for (DomTreeNode *Node = Dominators[Own->getLoopLatch()]; Node && Own->contains(Node->getBlock());
         Node = Node->getIDom())
      for (BasicBlock *Next : successors(Node->getBlock()))
        if (!Own->contains(Next) && !isa<PHINode>(Next->front()))
          Exit = Next;
    return Exit;
  }

  // A size that only the launch knows matters only to code that asks for it.
  uint64_t teamSize() {
    uint64_t Size = UINT64_MAX;
    bool IsOpen = false, IsAsked = false;
    for (auto [I, Level] : Code) {
      StringRef Callee = calleeOf(*I);
      IsAsked |= Callee == "omp_get_thread_num" || Callee == "omp_get_num_threads";
      unsigned At = Callee == "__kmpc_push_num_teams" ? 3 : Callee == "__kmpc_push_num_threads" ? 2 : 0;
      if (!At || At + 1 >= I->getNumOperands() || Level.Parallels)
        continue;
      auto *Limit = dyn_cast<ConstantInt>(I->getOperand(At));
      IsOpen |= !Limit;
      if (Limit && !Limit->isZero())
        Size = std::min({Size, Limit->getLimitedValue(), LargestTeam});
    }
    return Size != UINT64_MAX ? Size : IsOpen && IsAsked ? 0 : UsualTeam;
  }

  // True if a thread writes through this pointer, or through a copy of it.
  static bool isWrittenThrough(Value *Pointer, bool IsCopy, unsigned Depth = 0) {
    return Depth < 8 && any_of(Pointer->users(), [&](User *Using) {
      auto *I = cast<Instruction>(Using);
      if (writtenBy(*I) == Pointer)
        return IsCopy;
      if (isa<GetElementPtrInst>(I))
        return isWrittenThrough(I, IsCopy, Depth + 1);
      return isa<StoreInst>(I) && isa<AllocaInst>(I->getOperand(1)) &&
             any_of(I->getOperand(1)->users(), [&](User *Load) {
               return isa<LoadInst>(Load) && isWrittenThrough(Load, true, Depth + 1);
             });
    });
  }

  // What a team's threads write together lies in local memory. The team's own code is marked, for
  // `team.cpp` to leave to one thread.
  void separateTeamFromThreads() {
    for (auto [I, Level] : Code) {
      if (Level.Parallels)
        continue;
      mark(*I);
      if (calleeOf(*I) != "__kmpc_fork_call")
        continue;
      for (Value *Passed : cast<CallInst>(I)->args())
        if (auto *Slot = dyn_cast<AllocaInst>(Passed);
            Slot && !Slot->isArrayAllocation() && isWrittenThrough(Slot, false)) {
          Constant *Local = localVariable(*F.getParent(), Slot->getAllocatedType());
          // The loops' analysis above holds no such variable.
          Slot->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(Local, Slot->getType()));
        }
    }
  }

  // Starts each work-item at its own iteration, and gives the loops that it then runs only once.
  SmallVector<Loop *> shareOut(SharedLoop &Own, Nesting Level) {
    IRBuilder<> Builder(Own.Bounds);
    Type *Counter = Builder.getIntNTy(calleeOf(*Own.Bounds).contains("_8") ? 64 : 32);
    bool IsThreads = !Own.IsDistribute && Level.Parallels == 1;
    bool IsHandedOn = IsThreads && isInCombined(Own.Bounds);
    bool IsStrided = IsThreads && !IsHandedOn && !IsHostLoop;
    bool IsSerial = !Own.IsDistribute && !IsThreads;
    CallInst *Start = Own.DynamicStart;
    Value *Lower = Start ? Start->getArgOperand(3) : Builder.CreateLoad(Counter, Own.Lower);
    Value *Upper = Start ? Start->getArgOperand(4) : Builder.CreateLoad(Counter, Own.Upper);
    if (!IsHandedOn && !IsSerial) {
      StringRef Name = IsStrided                     ? "get_local_id"
                       : IsThreads || Own.IsCombined ? "get_global_id"
                                                     : "get_group_id";
      Lower = Builder.CreateAdd(Lower, id(Builder, Name, Counter));
    }
    Builder.CreateStore(Lower, Own.Lower);
    Builder.CreateStore(Upper, Own.Upper);
    Value *IsLast = IsSerial ? Builder.getTrue() : Builder.CreateICmpEQ(Lower, Upper);
    Builder.CreateStore(Builder.CreateZExt(IsLast, Builder.getInt32Ty()), Own.IsLast);
    Lowered.insert(Own.Bounds);
    Lowered.insert(Start);

    SmallVector<Loop *> Once;
    for (auto [Each, Increment] : zip(Own.Loops, Own.Increments)) {
      bool IsOverIterations = Increment && match(Increment->getOperand(0), m_Add(m_Value(), m_One()));
      if (!IsOverIterations || !(IsStrided || IsSerial))
        Once.push_back(Each);
      else if (IsStrided)
        cast<Instruction>(Increment->getOperand(0))->setOperand(1, id(Builder, "get_local_size", Counter));
    }
    return Once;
  }

  // The calls that this does not know stay, and leave the region without a formula.
  void replaceCall(CallInst &Call, Nesting Level) {
    IRBuilder<> Builder(&Call);
    StringRef Callee = calleeOf(Call).split('$').first;
    Type *Result = Call.getType()->isIntegerTy() ? Call.getType() : Builder.getInt32Ty();
    auto Number = [&](uint64_t Value) { return ConstantInt::get(Result, Value); };
    auto IdIf = [&](bool Has, StringRef Name, uint64_t Otherwise) {
      return Has ? id(Builder, Name, Result) : Number(Otherwise);
    };
    bool IsThread = Level.Parallels == 1;
    bool IsBarrier = Callee == "__kmpc_barrier" || Callee == "devmap.join" || Callee == "__kmpc_fork_call";
    Value *Answer = Number(0);
    if (Callee == "omp_get_thread_num") {
      Answer = IdIf(IsThread, "get_local_id", 0);
    } else if (Callee == "omp_get_num_threads") {
      Answer = IdIf(IsThread, "get_local_size", 1);
    } else if (Callee == "omp_get_team_num") {
      Answer = IdIf(Level.InTeams, "get_group_id", 0);
    } else if (Callee == "omp_get_num_teams") {
      Answer = Level.InTeams && StatedTeams ? Builder.CreateZExtOrTrunc(StatedTeams, Result)
                                            : IdIf(Level.InTeams, "get_num_groups", 1);
    } else if (isReduction(&Call) || is_contained({"__kmpc_single", "__kmpc_master", "__kmpc_masked"}, Callee)) {
      // As in the run time's own tree, one thread is told to add the parts to the result.
      Value *Own = IsFlat            ? id(Builder, "get_global_id", Result)
                   : Level.Parallels ? IdIf(IsThread, "get_local_id", 0)
                                     : IdIf(Level.InTeams, "get_group_id", 0);
      Answer = Builder.CreateZExt(Builder.CreateIsNull(Own), Result);
      if (isReduction(&Call))
        eraseList(Call.getArgOperand(4));
    } else if (Lowered.contains(&Call)) {
      Answer = Number(1);
    } else if (IsBarrier) {
      if (!IsFlat && Level.Parallels == (Callee != "__kmpc_fork_call"))
        Builder.CreateCall(F.getParent()->getOrInsertFunction("__syncthreads", Builder.getVoidTy()));
    } else if (Callee == "__kmpc_push_num_teams" && Call.arg_size() == 4) {
      stopSurplusTeams(Call);
    } else if (!isFork(Call) && !doesNoWork(Callee)) {
      return;
    }
    if (Call.getType()->isIntegerTy())
      Call.replaceAllUsesWith(Answer);
    if (Call.use_empty())
      Call.eraseFromParent();
  }

  // The list of a reduction's parts would keep them in memory.
  static void eraseList(Value *List) {
    for (User *Entry : List->users())
      for (User *Using : Entry->users())
        if (auto *Store = dyn_cast<StoreInst>(Using); Store && Store->getPointerOperand() == Entry)
          Store->setOperand(0, PoisonValue::get(Store->getOperand(0)->getType()));
  }

  // Where no loop tells how many teams there are, `num_teams` does, as a kernel's guard would.
  void stopSurplusTeams(CallInst &Request) {
    Value *Teams = Request.getArgOperand(2);
    if (match(Teams, m_Zero()) || any_of(Shared, [](SharedLoop &Own) { return Own.IsDistribute; }))
      return;
    // Code that asks for a number that only the launch knows takes it from the launch's size.
    StatedTeams = dyn_cast<ConstantInt>(Teams);
    if (!StatedTeams && any_of(instructions(F), [](Instruction &I) { return calleeOf(I) == "omp_get_num_teams"; }))
      return;
    IRBuilder<> Builder(&Request);
    Value *IsSurplus = Builder.CreateICmpSGE(id(Builder, "get_group_id", Teams->getType()), Teams);
    Instruction *End = SplitBlockAndInsertIfThen(IsSurplus, Request.getIterator(), true);
    ReplaceInstWithInst(End, ReturnInst::Create(F.getContext()));
  }

  static bool doesNoWork(StringRef Callee) {
    return Callee == "omp_is_initial_device" ||
           (Callee.consume_front("__kmpc_") &&
            is_contained({"global_thread_num", "for_static_fini", "dispatch_deinit", "end_reduce",
                          "end_reduce_nowait", "end_single", "end_master", "end_masked", "flush",
                          "serialized_parallel", "end_serialized_parallel", "push_num_threads",
                          "push_proc_bind", "set_thread_limit"},
                         Callee));
  }

  // The region is a plain `parallel` one, which is judged as if it were offloaded.
  bool IsHostLoop;
  // Each work-item runs one iteration, whatever its team.
  bool IsFlat = false;
  Value *StatedTeams = nullptr;
  SmallPtrSet<CallInst *, 4> Lowered;
};

} // namespace

extern "C" uint64_t devmap_openmp_lower(Function *Copy, bool IsHostLoop) {
  return Lowering(*Copy, IsHostLoop).lower();
}
