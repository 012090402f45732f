// Folds what any compiler would, so that it is not counted. These are small parts of LLVM's
// instcombine, indvars and loop-deletion, which whole take long and reshape the arithmetic
// differently for each target. Each tells whether it changed anything.

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include <map>

using namespace llvm;

namespace {

using Path = std::vector<unsigned>;

class Parts {
public:
  // Gives the part of `Whole` at this path, for use at `Before`.
  Value *of(Value *Whole, Path At, Instruction *Before, unsigned Depth = 0) {
    while (!At.empty()) {
      if (auto *Outer = dyn_cast<ExtractValueInst>(Whole)) {
        At.insert(At.begin(), Outer->idx_begin(), Outer->idx_end());
        Whole = Outer->getAggregateOperand();
        continue;
      }
      auto *Insert = dyn_cast<InsertValueInst>(Whole);
      if (!Insert)
        break;
      auto [Own, Other] = std::mismatch(At.begin(), At.end(), Insert->idx_begin(), Insert->idx_end());
      if (Other == Insert->idx_end()) {
        At.erase(At.begin(), Own);
        Whole = Insert->getInsertedValueOperand();
      } else if (Own != At.end()) {
        Whole = Insert->getAggregateOperand();
      } else {
        break;
      }
    }
    if (At.empty())
      return Whole;
    if (isa<PHINode, SelectInst>(Whole) && Depth < MaxDepth)
      return ofChoice(cast<Instruction>(Whole), At, Depth + 1);
    return IRBuilder<>(Before).CreateExtractValue(Whole, At);
  }

private:
  // A part is followed through this many phis and selects, which is tuned by judgement.
  static constexpr unsigned MaxDepth = 32;

  Value *ofChoice(Instruction *Choice, const Path &At, unsigned Depth) {
    Value *&Known = Chosen[{Choice, At}];
    if (Known)
      return Known;
    IRBuilder<> Builder(Choice);
    if (auto *Select = dyn_cast<SelectInst>(Choice)) {
      Value *IfTrue = of(Select->getTrueValue(), At, Select, Depth);
      Value *IfFalse = of(Select->getFalseValue(), At, Select, Depth);
      return Known = Builder.CreateSelect(Select->getCondition(), IfTrue, IfFalse);
    }
    auto *Phi = cast<PHINode>(Choice);
    PHINode *Part = Builder.CreatePHI(ExtractValueInst::getIndexedType(Phi->getType(), At), 2);
    Known = Part;
    for (auto [Whole, From] : zip(Phi->incoming_values(), Phi->blocks())) {
      int Earlier = Part->getBasicBlockIndex(From);
      Part->addIncoming(Earlier < 0 ? of(Whole, At, From->getTerminator(), Depth)
                                    : Part->getIncomingValue(Earlier),
                        From);
    }
    return Part;
  }

  std::map<std::pair<Value *, Path>, Value *> Chosen;
};

bool foldLoop(Loop &L, FunctionAnalysisManager &Analyses) {
  BasicBlock *Preheader = L.getLoopPreheader(), *Exit = L.getUniqueExitBlock();
  if (!Preheader || !Exit || !L.hasDedicatedExits() ||
      !all_of(Exit->phis(), [](PHINode &Phi) { return Phi.hasConstantValue(); }))
    return false;
  auto IsOutside = [&](Use &U) { return !L.contains(cast<Instruction>(U.getUser())); };
  SmallVector<Instruction *> Results;
  bool IsDead = true;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      bool IsResult = any_of(I.uses(), IsOutside), IsCounter = I.getType()->isIntOrPtrTy();
      IsDead &= !I.mayHaveSideEffects() && (IsCounter || !IsResult);
      if (IsResult && IsCounter)
        Results.push_back(&I);
    }
  // A counter that runs on through the loop around this one has a closed form only in this way.
  if (!IsDead && (L.isOutermost() || Results.empty()))
    return false;

  Function &F = *Preheader->getParent();
  ScalarEvolution &Evolution = Analyses.getResult<ScalarEvolutionAnalysis>(F);
#if LLVM_VERSION_MAJOR >= 22
  SCEVExpander Expander(Evolution, "", /*PreserveLCSSA=*/false);
#else
  SCEVExpander Expander(Evolution, F.getParent()->getDataLayout(), "", /*PreserveLCSSA=*/false);
#endif
  SmallVector<std::pair<Instruction *, const SCEV *>> Closed;
  for (Instruction *Result : Results) {
    const SCEV *Last = Evolution.getSCEVAtScope(Result, L.getParentLoop());
    if (Evolution.isLoopInvariant(Last, &L) &&
        Expander.isSafeToExpandAt(Last, Preheader->getTerminator()))
      Closed.emplace_back(Result, Last);
  }
  IsDead &= Closed.size() == Results.size();
  if (!IsDead && L.isOutermost())
    return false;
  for (auto [Result, Last] : Closed) {
    Value *Folded = Expander.expandCodeFor(Last, Result->getType(), Preheader->getTerminator());
    Evolution.forgetValue(Result);
    Result->replaceUsesWithIf(Folded, IsOutside);
  }
  if (IsDead)
    deleteDeadLoop(&L, &Analyses.getResult<DominatorTreeAnalysis>(F), &Evolution,
                   &Analyses.getResult<LoopAnalysis>(F));
  return IsDead || !Closed.empty();
}

} // namespace

// Forwards what is put into an aggregate to where it is taken out.
extern "C" bool devmap_fold_aggregates(Function &F, FunctionAnalysisManager &) {
  SmallVector<ExtractValueInst *> Taken;
  for (Instruction &I : instructions(F))
    if (auto *Part = dyn_cast<ExtractValueInst>(&I))
      if (isa<InsertValueInst, ExtractValueInst, PHINode, SelectInst>(Part->getAggregateOperand()))
        Taken.push_back(Part);
  Parts Finder;
  for (ExtractValueInst *Part : Taken)
    Part->replaceAllUsesWith(Finder.of(Part->getAggregateOperand(), Part->getIndices().vec(), Part));
  return !Taken.empty();
}

// Removes each loop that has no effect, and whose results are unused or have a closed form. Other
// inner loops stay, but their results get that form.
extern "C" bool devmap_fold_loops(Function &F, FunctionAnalysisManager &Analyses) {
  bool Changed = false;
  // Each loop comes after those inside it, and after those that may use its results.
  auto Loops = Analyses.getResult<LoopAnalysis>(F).getLoopsInPreorder();
  for (Loop *L : reverse(Loops))
    Changed |= foldLoop(*L, Analyses);
  return Changed;
}
