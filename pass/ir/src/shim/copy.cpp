// Copies one kernel into a module of its own, with its callees inlined and nothing
// that depends on -g or -O. No LLVM inliner runs, so the user's remarks gain no lines.

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

// Mirrors `CopyRequest` in shim.rs.
struct CopyRequest {
  uint64_t MaxInstructions, MaxRepeated, MaxDepth, InliningLeft;
  bool IsForWork, IsOpenMP;
  bool OverBudget, OverModuleBudget, TooLarge, Unsupported;
};

namespace {

bool carriesNoWork(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && Call->isAssumeLikeIntrinsic() && Call->use_empty();
}

// Vendor libraries are judged by name, whether or not their bodies were linked in.
bool isDeviceLibrary(StringRef Name) {
  return Name.starts_with("__nv_") || Name.starts_with("__ocml_") ||
         Name.starts_with("__ockl_");
}

// Keeps a request to unroll. A request not to is dropped, as clang adds one to every loop at -O1.
// A volatile variable is a register all the same on a GPU, so it must not hide its value.
void prepareForWork(const Instruction &Old, Instruction &New) {
  MDNode *Loop = Old.isTerminator() ? Old.getMetadata(LLVMContext::MD_loop) : nullptr;
  auto Asks = [&](StringRef Option) { return findOptionMDForLoopID(Loop, Option); };
  if (Loop && (Asks("llvm.loop.unroll.enable") || Asks("llvm.loop.unroll.full") ||
               Asks("llvm.loop.unroll.count"))) {
    LLVMContext &Context = New.getContext();
    MDNode *Hint = MDNode::get(Context, MDString::get(Context, "llvm.loop.unroll.enable"));
    MDNode *Own = MDNode::getDistinct(Context, {nullptr, Hint});
    Own->replaceOperandWith(0, Own);
    New.setMetadata(LLVMContext::MD_loop, Own);
  }
  if (!isa<LoadInst, StoreInst>(New) || !New.isVolatile() ||
      !isa<AllocaInst>(getUnderlyingObject(getLoadStorePointerOperand(&New))))
    return;
  if (auto *Load = dyn_cast<LoadInst>(&New))
    Load->setVolatile(false);
  else
    cast<StoreInst>(New).setVolatile(false);
}

// Finds the blocks that run only after an exception.
SmallPtrSet<BasicBlock *, 8> handlers(Function &F) {
  SmallPtrSet<BasicBlock *, 8> Blocks;
  for (BasicBlock &Block : F)
    Blocks.insert(&Block);
  for (SmallVector<BasicBlock *> Pending{&F.getEntryBlock()}; !Pending.empty();)
    if (BasicBlock *Block = Pending.pop_back_val(); !Block->isEHPad() && Blocks.erase(Block))
      append_range(Pending, successors(Block));
  return Blocks;
}

class Copier final : ValueMaterializer {
public:
  Copier(Module &Into, CopyRequest &Request) : Into(Into), Request(Request) {}

  Function *copy(Function &Kernel) {
    if (!canCopy(Kernel)) {
      Request.Unsupported = true;
      return nullptr;
    }
    Copy = Function::Create(Kernel.getFunctionType(), Function::ExternalLinkage,
                            Kernel.getAddressSpace(), "devmap.copy", &Into);
    SmallVector<Value *> Arguments(make_pointer_range(Copy->args()));
    Entry = newBlock();
    BasicBlock *Start = newBlock(), *End = Start;
    Value *Result = expand(Kernel, Arguments, End);
    IRBuilder<>(Entry).CreateBr(Start);
    ReturnInst::Create(Into.getContext(), Result, End);
    return Request.TooLarge || Request.Unsupported ? nullptr : Copy;
  }

private:
  using Locals = DenseMap<const Value *, Value *>;

  BasicBlock *newBlock() { return BasicBlock::Create(Into.getContext(), "", Copy); }

  // Appends F's body at `At`, leaves `At` at its one exit and returns its result.
  Value *expand(Function &F, ArrayRef<Value *> Arguments, BasicBlock *&At) {
    Request.TooLarge |= (Copied += size(F)) > Request.MaxInstructions;
    Type *ResultType = F.getReturnType();
    if (Request.TooLarge)
      return ResultType->isVoidTy() ? nullptr : PoisonValue::get(ResultType);
    Stack.push_back(&F);
    Locals Map;
    for (Argument &Formal : F.args())
      Map[&Formal] = Arguments[Formal.getArgNo()];
    SmallVector<BasicBlock *> Order;
    append_range(Order, ReversePostOrderTraversal<Function *>(&F));
    if (F.hasPersonalityFn())
      erase_if(Order, [Left = handlers(F)](BasicBlock *Block) { return Left.contains(Block); });
    for (BasicBlock *Block : Order)
      Map[Block] = Block->isEntryBlock() ? At : newBlock();

    DenseMap<const BasicBlock *, BasicBlock *> Tails;
    SmallVector<std::pair<Value *, BasicBlock *>> Returns;
    for (BasicBlock *Block : Order) {
      At = cast<BasicBlock>(Map[Block]);
      for (Instruction &I : *Block) {
        if (auto *Return = dyn_cast<ReturnInst>(&I)) {
          Value *Result = Return->getReturnValue();
          Returns.emplace_back(Result ? map(Result, Map) : nullptr, At);
        } else if (auto *Invoke = dyn_cast<InvokeInst>(&I)) {
          CallInst *Call = createCallMatchingInvoke(Invoke);
          Value *Result = copyInstruction(*Call, Map, At);
          Map[&I] = Result;
          Call->deleteValue();
          IRBuilder<>(At).CreateBr(cast<BasicBlock>(Map[Invoke->getNormalDest()]));
        } else if (!carriesNoWork(I)) {
          Value *Result = copyInstruction(I, Map, At);
          Map[&I] = Result;
        }
      }
      Tails[Block] = At;
    }
    for (BasicBlock *Block : Order)
      for (PHINode &Phi : Block->phis())
        for (Use &Incoming : Phi.incoming_values())
          if (BasicBlock *Tail = Tails.lookup(Phi.getIncomingBlock(Incoming)))
            cast<PHINode>(Map[&Phi])->addIncoming(map(Incoming, Map), Tail);
    Stack.pop_back();
    return join(Returns, ResultType, At);
  }

  Value *join(ArrayRef<std::pair<Value *, BasicBlock *>> Returns, Type *ResultType,
              BasicBlock *&At) {
    if (Returns.size() == 1) {
      At = Returns[0].second;
      return Returns[0].first;
    }
    At = newBlock();
    for (auto [Result, From] : Returns)
      IRBuilder<>(From).CreateBr(At);
    if (ResultType->isVoidTy())
      return nullptr;
    if (Returns.empty())
      return PoisonValue::get(ResultType);
    PHINode *Phi = PHINode::Create(ResultType, Returns.size(), "", At);
    for (auto [Result, From] : Returns)
      Phi->addIncoming(Result, From);
    return Phi;
  }

  Value *copyInstruction(Instruction &I, const Locals &Map, BasicBlock *&At) {
    if (auto *Phi = dyn_cast<PHINode>(&I))
      return PHINode::Create(I.getType(), Phi->getNumIncomingValues(), "", At);
    auto *Call = dyn_cast<CallInst>(&I);
    if (Function *Callee = Call ? inlinable(*Call) : nullptr) {
      SmallVector<Value *> Arguments;
      for (Argument &Formal : Callee->args()) {
        Value *Actual = map(Call->getArgOperand(Formal.getArgNo()), Map);
        Arguments.push_back(Formal.hasByValAttr() ? byValue(Formal, Actual, At) : Actual);
      }
      return expand(*Callee, Arguments, At);
    }
    Instruction *New = I.clone();
    if (New->hasMetadata()) {
      SmallVector<std::pair<unsigned, MDNode *>> Attached;
      New->getAllMetadata(Attached);
      for (auto [Kind, Node] : Attached)
        if (Kind != LLVMContext::MD_dbg || !Request.IsForWork)
          New->setMetadata(Kind, nullptr);
    }
    for (Use &Operand : New->operands())
      Operand.set(map(Operand, Map));
    if (Request.IsForWork)
      prepareForWork(I, *New);
    if (Call) {
      cast<CallInst>(New)->setCallingConv(CallingConv::C);
      cast<CallInst>(New)->setTailCallKind(CallInst::TCK_None);
    }
    auto *Slot = dyn_cast<AllocaInst>(&I);
    BasicBlock *Home = Slot && Slot->isStaticAlloca() ? Entry : At;
    New->insertInto(Home, Home->end());
    if (Call && Request.IsOpenMP && is_contained({"__kmpc_fork_call", "__kmpc_fork_teams"},
                                                 Call->getCalledOperand()->getName()))
      expandFork(*Call, *cast<CallInst>(New), At);
    return New;
  }

  // The function that OpenMP's run time would call goes between the fork and a `devmap.join`.
  void expandFork(CallInst &Fork, CallInst &Copied, BasicBlock *&At) {
    auto *Body = Fork.arg_size() < 3 ? nullptr : dyn_cast<Function>(Fork.getArgOperand(2));
    IRBuilder<> Builder(Entry);
    SmallVector<Value *> Arguments(2, Builder.CreateAlloca(Builder.getInt32Ty()));
    if (Body)
      append_range(Arguments, drop_begin(Copied.args(), 3));
    auto Fits = [](Value *Actual, Argument &Formal) { return Actual->getType() == Formal.getType(); };
    if (!Body || Body->isDeclaration() || is_contained(Stack, Body) || !canCopy(*Body) ||
        !std::equal(Arguments.begin(), Arguments.end(), Body->arg_begin(), Body->arg_end(), Fits)) {
      Request.Unsupported = true;
      return;
    }
    expand(*Body, Arguments, At);
    IRBuilder<>(At).CreateCall(Into.getOrInsertFunction("devmap.join", Builder.getVoidTy()));
  }

  Value *byValue(Argument &Formal, Value *Actual, BasicBlock *At) {
    Type *Pointee = Formal.getParamByValType();
    Value *Slot = IRBuilder<>(Entry).CreateAlloca(Pointee);
    IRBuilder<> Builder(At);
    Builder.CreateMemCpy(Slot, Align(1), Actual, Align(1),
                         Into.getDataLayout().getTypeAllocSize(Pointee).getKnownMinValue());
    return Builder.CreatePointerBitCastOrAddrSpaceCast(Slot, Actual->getType());
  }

  // A function's first copy is free, as the input paid for it. Further ones use the kernel's
  // budget. Every copy uses the module's.
  Function *inlinable(CallInst &Call) {
    auto *Callee = dyn_cast<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases());
    if (!Callee || Callee->isDeclaration() || Callee->isVarArg() ||
        Callee->getFunctionType() != Call.getFunctionType() ||
        isDeviceLibrary(Callee->getName()) || is_contained(Stack, Callee))
      return nullptr;
    // The device may have another variant of this function, and the linker another body.
    if (Request.IsOpenMP && (Callee->getName().contains("$ompvariant") || Callee->isInterposable()))
      return nullptr;
    uint64_t Cost = Sizes.lookup(Callee);
    if (Stack.size() > Request.MaxDepth || Repeated + Cost > Request.MaxRepeated) {
      Request.OverBudget = true;
      return nullptr;
    }
    if (!Request.InliningLeft) {
      Request.OverModuleBudget = true;
      return nullptr;
    }
    Repeated += Cost;
    Request.InliningLeft -= std::min(Request.InliningLeft, Cost ? Cost : Callee->getInstructionCount());
    return Cost || canCopy(*Callee) ? Callee : nullptr;
  }

  uint64_t size(Function &F) {
    uint64_t &Size = Sizes[&F];
    if (!Size)
      for (BasicBlock &Block : F)
        Size += count_if(Block, [](Instruction &I) { return !carriesNoWork(I); });
    return Size;
  }

  // No exception may leave an OpenMP region, so its handlers only end the program.
  bool canCopy(Function &F) {
    return none_of(F, [&](BasicBlock &Block) {
      return (Block.isEHPad() && !Request.IsOpenMP) || Block.hasAddressTaken() ||
             isa<CallBrInst, IndirectBrInst>(Block.getTerminator());
    });
  }

  Value *map(Value *V, const Locals &Map) {
    if (isa<ConstantData, MetadataAsValue, InlineAsm>(V))
      return V;
    if (isa<Constant>(V))
      return MapValue(V, Globals, RF_None, nullptr, this);
    Value *Mapped = Map.lookup(V);
    return Mapped ? Mapped : PoisonValue::get(V->getType());
  }

  // The copy refers to nothing in the user's module, so it adds no use there.
  Value *materialize(Value *V) override {
    if (isa<BlockAddress>(V))
      return PoisonValue::get(V->getType());
    if (auto *F = dyn_cast<Function>(V)) {
      Function *Declaration = Into.getFunction(F->getName());
      if (Declaration && F->isIntrinsic())
        return Declaration;
      Declaration = Function::Create(F->getFunctionType(), Function::ExternalLinkage,
                                     F->getAddressSpace(), F->getName(), &Into);
      Declaration->setAttributes(F->getAttributes());
      return Declaration;
    }
    auto *Global = dyn_cast<GlobalValue>(V);
    if (!Global)
      return nullptr;
    auto *Variable = dyn_cast<GlobalVariable>(V);
    Constant *Initial =
        Variable && Variable->hasDefinitiveInitializer()
            ? dyn_cast<ConstantData>(Variable->getInitializer())
            : nullptr;
    return new GlobalVariable(
        Into, Variable ? Variable->getValueType() : Type::getInt8Ty(Into.getContext()),
        Variable && Variable->isConstant(), GlobalValue::ExternalLinkage, Initial,
        Global->getName(), nullptr, GlobalValue::NotThreadLocal, Global->getAddressSpace());
  }

  Module &Into;
  CopyRequest &Request;
  Function *Copy = nullptr;
  BasicBlock *Entry = nullptr;
  ValueToValueMapTy Globals;
  DenseMap<const Function *, uint64_t> Sizes;
  SmallVector<const Function *> Stack;
  uint64_t Copied = 0, Repeated = 0;
};

} // namespace

// The caller owns the module of the function returned.
extern "C" Function *devmap_copy_kernel(Function *Kernel, CopyRequest *Request) {
  auto Into = std::make_unique<Module>("devmap", Kernel->getContext());
  Into->setDataLayout(Kernel->getParent()->getDataLayout());
  Function *Copy = Copier(*Into, *Request).copy(*Kernel);
  if (Copy)
    Into.release();
  return Copy;
}
