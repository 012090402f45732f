// Tells whether a region's results depend on the number of its threads, which differs on the host.

#include "constructs.h"

namespace {

// True if every thread or team does something that shows.
bool writesOutsideLoops(Constructs &Found) {
  SmallVector<BasicBlock *> Combiners;
  SmallPtrSet<const Value *, 4> Lists, Reduced;
  for (auto [I, Level] : Found.Code)
    if (isReduction(I))
      Lists.insert(I->getOperand(4));
    else if (auto *Switch = dyn_cast<SwitchInst>(I); Switch && isReduction(Switch->getCondition()))
      for (auto &Case : Switch->cases())
        Combiners.push_back(Case.getCaseSuccessor());
  DenseMap<const Value *, unsigned> Writes;
  for (auto [I, Level] : Found.Code) {
    Value *Pointer = writtenBy(*I);
    auto Holds = [I = I](const SharedLoop &Shared) { return Shared.contains(I); };
    auto Combines = [&, I = I](BasicBlock *Case) { return Found.Dominators.dominates(Case, I->getParent()); };
    if (!Pointer || count_if(Found.Shared, Holds) >= Level.InTeams + Level.Parallels ||
        any_of(Combiners, Combines))
      continue;
    if (!isPrivate(Pointer))
      return true;
    ++Writes[getUnderlyingObject(Pointer)];
    if (Lists.contains(getUnderlyingObject(Pointer)) && isa<StoreInst>(I))
      Reduced.insert(getUnderlyingObject(I->getOperand(0)));
  }
  // The one write that a thread's part of a reduction may have there gives its first value.
  return any_of(Reduced, [&](const Value *Part) { return Writes.lookup(Part) > 1; });
}

// True if the variable has a value before its loop. Otherwise a correct program assigns it in each
// iteration that reads it.
bool isInitialised(PHINode &Variable, Loop &Own) {
  SmallPtrSet<Value *, 8> Seen{&Variable};
  SmallVector<Value *> Pending;
  for (Use &Incoming : Variable.incoming_values())
    if (!Own.contains(Variable.getIncomingBlock(Incoming)))
      Pending.push_back(Incoming);
  while (!Pending.empty()) {
    Value *Next = Pending.pop_back_val();
    auto *Phi = dyn_cast<PHINode>(Next);
    if (!Phi && !isa<UndefValue>(Next))
      return true;
    if (Phi && Seen.insert(Phi).second)
      append_range(Pending, Phi->incoming_values());
  }
  return false;
}

bool carriesScalar(Loop &Own) {
  auto IsInside = [&](User *Using) { return Own.contains(cast<Instruction>(Using)); };
  return any_of(Own.getHeader()->phis(), [&](PHINode &Variable) {
    return any_of(Variable.users(), IsInside) && isInitialised(Variable, Own);
  });
}

// The step of a shared loop is made volatile. That marks it, and keeps its counter in memory, apart
// from the program's variables.
bool isStep(const Instruction &I) { return isa<StoreInst>(I) && I.isVolatile() && isa<AllocaInst>(I.getOperand(1)); }

} // namespace

// Erases the forks, whose arguments would keep variables in memory, and marks the steps of the shared
// loops. Tells whether the region writes outside those loops.
extern "C" bool devmap_openmp_join_forks(Function *Copy) {
  Constructs Found(*Copy, false);
  bool Writes = writesOutsideLoops(Found);
  for (SharedLoop &Own : Found.Shared)
    for (Instruction *Increment : Own.Increments)
      if (Increment)
        cast<StoreInst>(Increment)->setVolatile(true);
  for (auto [I, Level] : Found.Code)
    if (isFork(*I) || calleeOf(*I) == "devmap.join")
      I->eraseFromParent();
  return Writes;
}

// True if a thread's variable may keep a value for the thread's next iteration. The copy has been
// through the function above, and has had its variables promoted.
extern "C" bool devmap_openmp_carries_state(Function *Copy) {
  DominatorTree Dominators(*Copy);
  LoopInfo Loops(Dominators);
  SmallVector<Loop *> Shared;
  // The run time is given the loops' bounds, and a list of the reductions' parts.
  SmallPtrSet<const Value *, 16> OfRunTime;
  DenseMap<const Value *, SmallVector<Instruction *>> Writes;
  for (Instruction &I : instructions(*Copy)) {
    if (Loop *Own = isStep(I) ? Loops.getLoopFor(I.getParent()) : nullptr)
      Shared.push_back(Own);
    if (isStep(I) || calleeOf(I).starts_with("__kmpc_"))
      OfRunTime.insert(I.value_op_begin(), I.value_op_end());
    else if (isa<StoreInst>(I) && I.getOperand(0)->getType()->isPointerTy())
      OfRunTime.insert(getUnderlyingObject(I.getOperand(0)));
    SmallVector<const Value *> Objects;
    if (Value *Pointer = writtenBy(I))
      getUnderlyingObjects(Pointer, Objects, nullptr, /*MaxLookup=*/0);
    for (const Value *Object : Objects)
      if (isa<AllocaInst>(Object))
        Writes[Object].push_back(&I);
  }
  return any_of(Shared, [&](Loop *Own) {
    auto IsInside = [&](Instruction *Write) { return Own->contains(Write); };
    return carriesScalar(*Own) || any_of(Writes, [&](auto &Slot) {
             return !OfRunTime.contains(Slot.first) && any_of(Slot.second, IsInside) &&
                    !all_of(Slot.second, IsInside);
           });
  });
}
