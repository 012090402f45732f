// Finds OpenMP's constructs in the copy of a region.
//
// The copy is clang's unoptimised host code, in which each fork is followed by its body and a
// `devmap.join`.

#pragma once

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace PatternMatch;

namespace {

// These are the run time's numbers for the two schedules of `distribute`.
constexpr uint64_t DistributeChunked = 91, Distribute = 92;

StringRef calleeOf(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call ? Call->getCalledOperand()->getName() : "";
}

bool isFork(const Instruction &I) {
  return calleeOf(I) == "__kmpc_fork_call" || calleeOf(I) == "__kmpc_fork_teams";
}

bool isReduction(const Value *V) {
  auto *Call = dyn_cast<CallInst>(V);
  return Call && calleeOf(*Call).starts_with("__kmpc_reduce") && Call->arg_size() > 4;
}

bool isPrivate(const Value *Pointer) {
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return all_of(Objects, [](const Value *Object) { return isa<AllocaInst>(Object); });
}

// Gives the pointer that an instruction writes through, or null.
Value *writtenBy(Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Store->getPointerOperand();
  return isa<AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I) ? I.getOperand(0) : nullptr;
}

// Says which constructs an instruction is in.
struct Nesting {
  bool InTeams = false;
  unsigned Parallels = 0;
};

// A loop whose iterations the run time shares out.
struct SharedLoop {
  // This call gives a thread its bounds. A dynamic schedule has its first call too.
  CallInst *Bounds, *DynamicStart;
  Value *IsLast, *Lower, *Upper;
  bool IsDistribute;
  // It is a `distribute` that hands its iterations on to a `parallel for`.
  bool IsCombined = false;
  // The loop over the iterations may lie in one over chunks.
  SmallVector<Loop *, 2> Loops{};
  SmallVector<Instruction *, 2> Increments{};

  bool contains(const Instruction *I) const {
    return any_of(Loops, [&](Loop *Own) { return Own->contains(I); });
  }
};

struct Constructs {
  Constructs(Function &F, bool IsHostLoop) : F(F), Dominators(F), AllLoops(Dominators) {
    DenseMap<BasicBlock *, Nesting> AtStart{{&F.getEntryBlock(), {false, IsHostLoop}}};
    for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F)) {
      Nesting Now = AtStart.lookup(Block);
      for (Instruction &I : *Block) {
        Code.emplace_back(&I, Now);
        StringRef Callee = calleeOf(I);
        if (Callee == "__kmpc_fork_teams")
          Now.InTeams = true;
        else if (Callee == "__kmpc_fork_call" || Callee == "__kmpc_serialized_parallel")
          ++Now.Parallels;
        else if (Callee == "devmap.join" || Callee == "__kmpc_end_serialized_parallel")
          Now = Now.Parallels ? Nesting{Now.InTeams, Now.Parallels - 1} : Nesting{};
      }
      for (BasicBlock *Next : successors(Block))
        AtStart.try_emplace(Next, Now);
    }
    findSharedLoops();
  }

  void findSharedLoops() {
    CallInst *Start = nullptr;
    for (auto [I, Level] : Code) {
      StringRef Callee = calleeOf(*I);
      auto *Call = dyn_cast<CallInst>(I);
      if (Callee.starts_with("__kmpc_dispatch_init_") && Call->arg_size() == 7) {
        Start = Call;
      } else if (Callee.starts_with("__kmpc_dispatch_next_") && Call->arg_size() == 6 && Start) {
        Shared.push_back({Call, Start, I->getOperand(2), I->getOperand(3), I->getOperand(4), false});
      } else if (Callee.starts_with("__kmpc_for_static_init_") && Call->arg_size() == 9) {
        Value *Schedule = I->getOperand(2);
        bool IsDistribute = match(Schedule, m_SpecificInt(Distribute)) ||
                            match(Schedule, m_SpecificInt(DistributeChunked));
        Shared.push_back({Call, nullptr, I->getOperand(3), I->getOperand(4), I->getOperand(5), IsDistribute});
      }
    }
    for (SharedLoop &Own : Shared)
      findLoops(Own);
    // Optimised code has lost the variables that tell the loops. Its calls stay, and are refused.
    erase_if(Shared, [](SharedLoop &Own) { return Own.Increments.empty(); });
  }

  // The counter is a variable that starts at the lower bound, and that the loop's last block sets.
  void findLoops(SharedLoop &Own) {
    SmallPtrSet<Value *, 4> Counters{Own.Lower};
    auto LowerBound = m_Load(m_Specific(Own.Lower));
    for (auto [I, Level] : Code)
      if (Value *Slot; match(I, m_Store(LowerBound, m_Value(Slot))))
        Counters.insert(Slot);
      else if (isFork(*I) && I->getNumOperands() > 4)
        Own.IsCombined |= Own.IsDistribute && match(I->getOperand(3), m_ZExtOrSelf(LowerBound));
    for (Loop *Candidate : AllLoops.getLoopsInPreorder()) {
      BasicBlock *Latch = Candidate->getLoopLatch();
      if (!Latch || isa<PHINode>(Candidate->getHeader()->front()))
        continue;
      Instruction *Increment = nullptr;
      for (Instruction &I : *Latch)
        if (auto *Store = dyn_cast<StoreInst>(&I); Store && Counters.contains(Store->getPointerOperand()))
          Increment = Store;
      if (Increment || (Own.DynamicStart && Candidate->getHeader() == Own.Bounds->getParent())) {
        Own.Loops.push_back(Candidate);
        Own.Increments.push_back(Increment);
      }
    }
  }

  Function &F;
  DominatorTree Dominators;
  LoopInfo AllLoops;
  SmallVector<std::pair<Instruction *, Nesting>, 0> Code;
  SmallVector<SharedLoop, 2> Shared;
};

} // namespace
