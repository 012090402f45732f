// Leaves the code that a team runs between its parallel parts to one work-item.
//
// `lower.cpp` has marked that code. Its integers stay with every work-item, as the bounds and the
// addresses of the parallel parts need them. Its floats reach them through local memory.

#include "opencl.h"

namespace {

Value *isFirst(Instruction *Before) {
  IRBuilder<> Builder(Before);
  return Builder.CreateIsNull(id(Builder, "get_local_id", Builder.getInt64Ty()));
}

bool isFloat(const Value &V) { return V.getType()->isFPOrFPVectorTy(); }

// Stores a value before `Writer`, and has the `Wanted` uses take a load from before `Reader`.
StoreInst *handOver(Instruction &Handed, Instruction *Writer, Instruction *Reader,
                    function_ref<bool(Instruction *)> Wanted) {
  Value *Local = localVariable(*Handed.getModule(), Handed.getType());
  StoreInst *Store = IRBuilder<>(Writer).CreateStore(&Handed, Local);
  Handed.replaceUsesWithIf(IRBuilder<>(Reader).CreateLoad(Handed.getType(), Local), [&](Use &Own) {
    return Own.getUser() != Store && Wanted(cast<Instruction>(Own.getUser()));
  });
  return Store;
}

// Fails where the loop has several ways out, or leaves an integer.
bool leaveLoopToFirst(Loop &Own) {
  BasicBlock *Before = Own.getLoopPreheader(), *Exit = Own.getExitBlock();
  if (!Before || !Exit || !Exit->getSinglePredecessor() || isa<PHINode>(Exit->front()))
    return false;
  auto IsOutside = [&](User *Using) { return !Own.contains(cast<Instruction>(Using)); };
  SmallVector<Instruction *> Results;
  for (BasicBlock *Block : Own.blocks())
    for (Instruction &I : *Block)
      if (any_of(I.users(), IsOutside))
        Results.push_back(&I);
  if (!all_of(make_pointee_range(Results), isFloat))
    return false;
  BasicBlock *After = Exit->splitBasicBlock(Exit->begin());
  for (Instruction *Result : Results)
    handOver(*Result, Exit->getTerminator(), &After->front(), IsOutside);
  Value *IsFirst = isFirst(Before->getTerminator());
  ReplaceInstWithInst(Before->getTerminator(), BranchInst::Create(Own.getHeader(), After, IsFirst));
  for (BasicBlock *Block : Own.blocks())
    for (Instruction &I : *Block)
      I.setMetadata(LLVMContext::MD_annotation, nullptr);
  return true;
}

// Gives false if a loop that has no parallel part stays with every work-item.
bool leaveLoopsToFirst(ArrayRef<Loop *> Loops) {
  bool AreLeft = true;
  for (Loop *Own : Loops) {
    auto HasBarrier = [](BasicBlock *Block) {
      return any_of(*Block, [](Instruction &I) { return calleeOf(I) == "__syncthreads"; });
    };
    if (isMarked(*Own->getHeader()->getTerminator()))
      AreLeft &= any_of(Own->blocks(), HasBarrier) ? leaveLoopsToFirst(Own->getSubLoops())
                                                   : leaveLoopToFirst(*Own);
  }
  return AreLeft;
}

// The write takes along what is computed only for it, in the same loop.
void leaveWriteToFirst(Instruction &Write, const DenseMap<Instruction *, Loop *> &LoopOf) {
  Instruction *End = SplitBlockAndInsertIfThen(isFirst(&Write), Write.getIterator(), false);
  BasicBlock &Own = *End->getParent();
  auto IsInside = [&](User *Using) { return cast<Instruction>(Using)->getParent() == &Own; };
  for (SmallVector<Value *> Pending{&Write}; !Pending.empty();) {
    auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
    if (!I || !isMarked(*I) || isa<AllocaInst, PHINode>(I) || !all_of(I->users(), IsInside) ||
        (I != &Write && writtenBy(*I)) || LoopOf.lookup(I) != LoopOf.lookup(&Write))
      continue;
    I->moveBefore(Own, Own.begin());
    I->setMetadata(LLVMContext::MD_annotation, nullptr);
    append_range(Pending, I->operand_values());
  }
}

// True for more than the arithmetic of bounds and addresses.
bool isWork(Instruction &I) {
  Value *Pointer = isa<LoadInst>(I) ? I.getOperand(0) : writtenBy(I);
  return Pointer ? !isPrivate(Pointer) : isFloat(I) || isa<CallInst>(I);
}

} // namespace

// Gives false if some of the team's work is still done by every work-item.
extern "C" bool devmap_openmp_leave_to_first(Function *Copy) {
  if (none_of(instructions(*Copy), isMarked))
    return true;
  DominatorTree Dominators(*Copy);
  LoopInfo Loops(Dominators);
  DenseMap<Instruction *, Loop *> LoopOf;
  SmallVector<Instruction *> OfTeam;
  for (Instruction &I : instructions(*Copy))
    if (isMarked(I)) {
      OfTeam.push_back(&I);
      LoopOf[&I] = Loops.getLoopFor(I.getParent());
    }
  erase_if(OfTeam, [](Instruction *I) { return I->isTerminator(); });
  bool AreLoopsLeft = leaveLoopsToFirst(Loops.getTopLevelLoops());
  SmallVector<Instruction *> Writes;
  for (Instruction *I : OfTeam) {
    auto IsOfThreads = [](User *Using) { return !isMarked(*cast<Instruction>(Using)); };
    if (isMarked(*I) && writtenBy(*I) && I->use_empty() && isWork(*I)) {
      Writes.push_back(I);
    } else if (isMarked(*I) && isFloat(*I) && !isa<PHINode>(I) && any_of(I->users(), IsOfThreads)) {
      Instruction *Next = I->getNextNode();
      Writes.push_back(handOver(*I, Next, Next, IsOfThreads));
      mark(*Writes.back());
      LoopOf[Writes.back()] = LoopOf.lookup(I);
    }
  }
  for (Instruction *Write : Writes)
    leaveWriteToFirst(*Write, LoopOf);
  return AreLoopsLeft && none_of(OfTeam, [](Instruction *I) { return isMarked(*I) && isWork(*I); });
}
