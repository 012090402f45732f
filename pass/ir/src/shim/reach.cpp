// Bounds the bytes of each buffer that one launch can reach. A bound may be too wide, but is never
// too narrow.

#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace {

// `reach.rs` documents these types.
enum class Kind : uint8_t { Value, Buffer, Local, Other };
enum class Element : uint8_t { None, Integer, Float, Mixed };

struct Slice {
  const uint8_t *Bytes;
  size_t Size;
};

struct Question {
  uint64_t Global[3], Local[3], Offset[3], IntegersBelow;
  bool ReadsGroups, ReachesOtherMemory, HasDynamicSharedMemory, OverrunsLocalArray, ReadsOtherLocalExtent;
};

struct Reach {
  int64_t First, End;
  bool IsUnbounded, IsWritten;
  Element Holds;
  uint8_t ElementBytes;
};

// It reaches `Bytes` bytes at `Pointer`, after `Skipped` times as many. With a `Length`, that gives
// the bytes. With neither, they are unknown.
struct Access {
  Instruction *At;
  Value *Pointer;
  bool Writes;
  Type *Of = nullptr;
  uint64_t Bytes = 0;
  Value *Skipped = nullptr, *Length = nullptr;
};

// An address is followed through this many operations. The value is tuned by judgement.
constexpr unsigned MaxDepth = 8;

void run(Module &M, const char *Pipeline) {
  LLVMPassBuilderOptionsRef Options = LLVMCreatePassBuilderOptions();
  consumeError(unwrap(LLVMRunPasses(wrap(&M), Pipeline, nullptr, Options)));
  LLVMDisposePassBuilderOptions(Options);
}

void simplify(Module &M) {
  run(M, "function(sroa,instcombine<no-verify-fixpoint>,early-cse,simplifycfg,sroa,"
         "instcombine<no-verify-fixpoint>,loop-simplify)");
}

// Gives `vload4` for `_Z6vload4mPKf`.
StringRef calleeName(CallBase &Call) {
  StringRef Name = Call.getCalledFunction() ? Call.getCalledFunction()->getName() : "";
  unsigned Length;
  return Name.consume_front("_Z") && !Name.consumeInteger(10, Length) ? Name.take_front(Length) : Name;
}

Constant *constantOf(LLVMContext &Context, Slice Given) {
  return ConstantDataArray::get(Context, ArrayRef<uint8_t>(Given.Bytes, Given.Size));
}

void inlineInto(Function &Kernel) {
  for (Function &F : *Kernel.getParent()) {
    F.removeFnAttr(Attribute::OptimizeNone);
    if (&F != &Kernel && !F.isDeclaration()) {
      F.removeFnAttr(Attribute::NoInline);
      F.addFnAttr(Attribute::AlwaysInline);
      F.setComdat(nullptr);
      F.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  Kernel.setLinkage(GlobalValue::ExternalLinkage);
  run(*Kernel.getParent(), "globaldce,always-inline,globaldce,function(sroa,early-cse)");
}

void fixArguments(Function &F, const Slice *Given) {
  Module &M = *F.getParent();
  for (Argument &A : F.args()) {
    Constant *Bytes = constantOf(M.getContext(), Given[A.getArgNo()]);
    if (A.hasByValAttr())
      A.replaceAllUsesWith(new GlobalVariable(M, Bytes->getType(), true, GlobalValue::PrivateLinkage,
                                              Bytes, "", nullptr, GlobalValue::NotThreadLocal,
                                              A.getType()->getPointerAddressSpace()));
    else if (!A.getType()->isPointerTy())
      if (Constant *Known = ConstantFoldLoadFromConst(Bytes, A.getType(), M.getDataLayout()))
        A.replaceAllUsesWith(Known);
  }
}

void confine(Instruction &I, uint64_t First, uint64_t Count) {
  unsigned Bits = I.getType()->getIntegerBitWidth();
  if (Count == 1)
    I.replaceAllUsesWith(ConstantInt::get(I.getType(), First));
  else if (isUIntN(Bits, First + Count))
    I.setMetadata(LLVMContext::MD_range, MDBuilder(I.getContext())
                                             .createRange(APInt(Bits, First), APInt(Bits, First + Count)));
}

void fixId(CallBase &Call, StringRef Name, Question &Q) {
  uint64_t Axis = 3;
  if (Name.consume_front("llvm.nvvm.read.ptx.sreg.")) {
    if (Name == "warpsize")
      return confine(Call, 32, 1);
    Axis = Name.back() - 'x';
    Name = Name.drop_back(2);
  } else if (Name.starts_with("get_") && Call.arg_size() == 1) {
    if (auto *Known = dyn_cast<ConstantInt>(Call.getArgOperand(0)))
      Axis = Known->getZExtValue();
  }
  Q.ReadsGroups |= Name.contains("local_") || Name.contains("group");
  if (Axis >= 3)
    return;
  uint64_t Groups = divideCeil(Q.Global[Axis], Q.Local[Axis]);
  if (Name == "get_global_id")
    confine(Call, Q.Offset[Axis], Q.Global[Axis]);
  else if (Name == "get_global_size")
    confine(Call, Q.Global[Axis], 1);
  else if (Name == "get_global_offset")
    confine(Call, Q.Offset[Axis], 1);
  else if (Name == "get_local_id" || Name == "tid")
    confine(Call, 0, Q.Local[Axis]);
  else if (Name == "get_local_size" || Name == "ntid")
    Q.Global[Axis] % Q.Local[Axis] ? confine(Call, 1, Q.Local[Axis]) : confine(Call, Q.Local[Axis], 1);
  else if (Name == "get_group_id" || Name == "ctaid")
    confine(Call, 0, Groups);
  else if (Name == "get_num_groups" || Name == "nctaid")
    confine(Call, Groups, 1);
}

// Spells out the built-ins that indices are often made with.
void expandArithmetic(CallBase &Call, StringRef Name) {
  IRBuilder<> B(&Call);
  StringRef Symbol = Call.getCalledFunction()->getName();
  bool IsUnsigned = Name.starts_with("__nv_") ? Name.consume_front("__nv_u")
                                              : StringRef("jmth").contains(Symbol.back());
  Name.consume_front("__nv_");
  auto Min = IsUnsigned ? Intrinsic::umin : Intrinsic::smin;
  auto Max = IsUnsigned ? Intrinsic::umax : Intrinsic::smax;
  SmallVector<Value *> X(Call.args());
  if (any_of(X, [&](Value *V) { return V->getType() != Call.getType(); }))
    return;
  if (X.size() == 2 && (Name == "min" || Name == "max"))
    Call.replaceAllUsesWith(B.CreateBinaryIntrinsic(Name == "min" ? Min : Max, X[0], X[1]));
  else if (X.size() == 3 && Name == "clamp")
    Call.replaceAllUsesWith(B.CreateBinaryIntrinsic(Min, B.CreateBinaryIntrinsic(Max, X[0], X[1]), X[2]));
  else if (X.size() == 1 && Name == "abs")
    Call.replaceAllUsesWith(IsUnsigned ? X[0] : B.CreateBinaryIntrinsic(Intrinsic::abs, X[0], B.getFalse()));
  else if (X.size() == 2 && Name == "mul24")
    Call.replaceAllUsesWith(B.CreateMul(X[0], X[1]));
  else if (X.size() == 3 && Name == "mad24")
    Call.replaceAllUsesWith(B.CreateAdd(B.CreateMul(X[0], X[1]), X[2]));
}

Access accessOfCall(CallBase &Call, Value *Pointer, const DataLayout &Layout) {
  StringRef Name = calleeName(Call);
  auto Has = [&](StringRef Word) { return Name.contains(Word); };
  if (auto *Block = dyn_cast<MemIntrinsic>(&Call))
    return {&Call, Pointer, Pointer == Block->getRawDest(), nullptr, 0, nullptr, Block->getLength()};
  if (Call.getCalledFunction() && !Call.getCalledFunction()->isDeclaration())
    return {&Call, Pointer, true};
  if (bool Writes = Name.starts_with("vstore"); Writes || Name.starts_with("vload")) {
    Type *Of = Writes ? Call.getArgOperand(0)->getType() : Call.getType();
    uint64_t Lanes = isa<FixedVectorType>(Of) ? cast<FixedVectorType>(Of)->getNumElements() : 1;
    Of = Has("_half") ? Type::getHalfTy(Call.getContext()) : Of->getScalarType();
    Lanes = Has("a_half") ? PowerOf2Ceil(Lanes) : Lanes;
    return {&Call, Pointer, Writes, Of, Lanes * Layout.getTypeStoreSize(Of), Call.getArgOperand(Writes)};
  }
  if (Has("nvvm.ldg") || Has("nvvm.ldu"))
    return {&Call, Pointer, false, Call.getType(), Layout.getTypeStoreSize(Call.getType())};
  if (auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    // One load or store of PTX with no offset moves no more than its registers hold.
    StringRef Text = StringRef(Assembly->getAsmString()).trim().rtrim(';');
    bool IsLoad = Text.starts_with("ld."), IsOne = Text.find_first_of(";+-") == StringRef::npos;
    uint64_t Held = IsLoad && Call.getType()->isSized() ? Layout.getTypeAllocSize(Call.getType()).getFixedValue() : 0;
    for (Value *Operand : Call.args())
      Held += IsLoad || Operand == Pointer ? 0 : Layout.getTypeAllocSize(Operand->getType()).getFixedValue();
    return {&Call, Pointer, !IsLoad, nullptr, IsOne && (IsLoad || Text.starts_with("st.")) ? Held : 0};
  }
  // These reach one value, which is no wider than their widest operand.
  uint64_t Bytes = Call.getType()->isSized() ? Layout.getTypeAllocSize(Call.getType()).getFixedValue() : 4;
  for (Value *Operand : Call.args())
    if (Operand->getType()->isIntOrIntVectorTy() || Operand->getType()->isFPOrFPVectorTy())
      Bytes = std::max<uint64_t>(Bytes, Layout.getTypeAllocSize(Operand->getType()));
  bool IsSingle = Has("atom") || Has("Atomic") || Has("sincos") || Has("fract") || Has("modf") ||
                  Has("frexp") || Has("remquo") || Has("lgamma_r");
  return {&Call, Pointer, true, nullptr, IsSingle ? Bytes : 0};
}

SmallVector<Access> accessesOf(Function &F) {
  const DataLayout &Layout = F.getParent()->getDataLayout();
  SmallVector<Access> All;
  for (Instruction &I : instructions(F)) {
    auto Add = [&](Value *Pointer, Type *Of) {
      All.push_back({&I, Pointer, !isa<LoadInst>(I), Of, Layout.getTypeStoreSize(Of)});
    };
    if (isa<LoadInst, StoreInst>(I))
      Add(getLoadStorePointerOperand(&I), getLoadStoreType(&I));
    else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
      Add(I.getOperand(0), I.getOperand(1)->getType());
    else if (auto *Call = dyn_cast<CallBase>(&I); Call && !calleeName(*Call).contains("prefetch"))
      for (Value *Operand : Call->args())
        if (Operand->getType()->isPointerTy() && !isa<ConstantData>(Operand))
          All.push_back(accessOfCall(*Call, Operand, Layout));
  }
  return All;
}

SmallVector<const Value *> rootsOf(const Access &It) {
  SmallVector<const Value *> Roots;
  getUnderlyingObjects(It.Pointer, Roots, nullptr, 0);
  return Roots;
}

// Notes which buffers are written, and what they hold.
void survey(Function &F, Question &Q, Reach *Buffers) {
  for (const Access &It : accessesOf(F))
    for (const Value *Root : rootsOf(It)) {
      auto *Variable = dyn_cast<GlobalVariable>(Root);
      Q.HasDynamicSharedMemory |= Variable && Variable->isDeclaration() && Variable->getAddressSpace() == 3;
      Q.ReachesOtherMemory |= !isa<Argument, AllocaInst, GlobalVariable>(Root);
      if (!isa<Argument>(Root))
        continue;
      Reach &R = Buffers[cast<Argument>(Root)->getArgNo()];
      R.IsWritten |= It.Writes;
      if (!It.Of)
        continue;
      uint8_t Bytes = It.Of->getScalarSizeInBits() / 8;
      Element Holds = !isPowerOf2_32(Bytes) || Bytes > 8 ? Element::Mixed
                      : It.Of->isIntOrIntVectorTy()      ? Element::Integer
                                                         : Element::Float;
      bool Agrees = R.Holds == Element::None || (R.Holds == Holds && R.ElementBytes == Bytes);
      R.Holds = Agrees ? Holds : Element::Mixed;
      R.ElementBytes = Bytes;
    }
}

// Tells the loads from buffers that the kernel only reads what the host puts there.
void fixContents(Function &F, const Slice *Given, uint64_t IntegersBelow, const Reach *Buffers) {
  const DataLayout &Layout = F.getParent()->getDataLayout();
  for (const Access &It : accessesOf(F)) {
    auto *Root = dyn_cast<Argument>(getUnderlyingObject(It.Pointer, 0));
    if (!Root || !It.Of || It.Of != It.At->getType() || It.Skipped)
      continue;
    const Reach &R = Buffers[Root->getArgNo()];
    if (R.IsWritten)
      continue;
    Slice Start = Given[Root->getArgNo()];
    int64_t Offset = 0;
    bool IsFixed = GetPointerBaseWithConstantOffset(It.Pointer, Offset, Layout) == Root;
    if (IsFixed && Offset >= 0 && Offset + It.Bytes <= Start.Size) {
      Constant *Bytes = constantOf(F.getContext(), {Start.Bytes + Offset, It.Bytes});
      if (Constant *Known = ConstantFoldLoadFromConst(Bytes, It.Of, Layout))
        It.At->replaceAllUsesWith(Known);
    } else if (IntegersBelow && !Start.Size && R.Holds == Element::Integer && It.Of->isIntegerTy()) {
      confine(*It.At, 0, std::min(IntegersBelow, uint64_t(1) << (8 * It.Bytes - 1)));
    }
  }
}

// ScalarEvolution knows loops, and LazyValueInfo the tests on the way to an instruction.
struct Ranges {
  const DataLayout &Layout;
  ScalarEvolution &Evolution;
  LazyValueInfo &Tests;

  ConstantRange of(Value *V, Instruction *At, unsigned Depth = 0) {
    ConstantRange R = Evolution.getSignedRange(Evolution.getSCEV(V));
    auto Narrow = [&](const ConstantRange &Other) { R = R.intersectWith(Other, ConstantRange::Signed); };
    Narrow(Tests.getConstantRange(V, At, false));
    // A counter in steps of 8 that is below 32 is at most 24.
    if (unsigned Zeros = Evolution.getMinTrailingZeros(Evolution.getSCEV(V)); Zeros && !R.isEmptySet()) {
      APInt Most = R.getSignedMax();
      Most.clearLowBits(Zeros);
      Narrow(ConstantRange::getNonEmpty(APInt::getSignedMinValue(R.getBitWidth()), Most + 1));
    }
    if (Depth == MaxDepth)
      return R;
    if (auto *Op = dyn_cast<BinaryOperator>(V)) {
      auto *Or = dyn_cast<PossiblyDisjointInst>(Op);
      auto Code = Or && Or->isDisjoint() ? Instruction::Add : Op->getOpcode();
      Narrow(of(Op->getOperand(0), At, Depth + 1).binaryOp(Code, of(Op->getOperand(1), At, Depth + 1)));
    } else if (auto *Cast = dyn_cast<CastInst>(V); Cast && isa<SExtInst, ZExtInst, TruncInst>(V))
      Narrow(of(Cast->getOperand(0), At, Depth + 1).castOp(Cast->getOpcode(), R.getBitWidth()));
    return R;
  }

  ConstantRange times(Value *V, uint64_t Bytes, Instruction *At) {
    return V->getType()->isIntegerTy() ? of(V, At).sextOrTrunc(64).multiply(APInt(64, Bytes))
                                       : ConstantRange::getFull(64);
  }

  ConstantRange offset(Value *Pointer, Instruction *At, unsigned Depth = 0) {
    if (isa<Argument, AllocaInst, GlobalVariable>(Pointer))
      return APInt(64, 0);
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Pointer))
      return offset(Cast->getPointerOperand(), At, Depth);
    if (auto *Step = dyn_cast<GEPOperator>(Pointer)) {
      ConstantRange R = offset(Step->getPointerOperand(), At, Depth);
      for (auto It = gep_type_begin(Step); It != gep_type_end(Step); ++It)
        R = R.add(It.isStruct() ? APInt(64, Layout.getStructLayout(It.getStructType())->getElementOffset(
                                                cast<ConstantInt>(It.getOperand())->getZExtValue()))
                                : times(It.getOperand(), It.getSequentialElementStride(Layout), At));
      return R;
    }
    if (Depth == MaxDepth)
      return ConstantRange::getFull(64);
    if (auto *Choice = dyn_cast<SelectInst>(Pointer))
      return offset(Choice->getTrueValue(), At, Depth + 1)
          .unionWith(offset(Choice->getFalseValue(), At, Depth + 1), ConstantRange::Signed);
    const SCEV *Whole = Evolution.getSCEV(Pointer);
    auto *Base = dyn_cast<SCEVUnknown>(Evolution.getPointerBase(Whole));
    if (!Base || Base->getValue() == Pointer)
      return ConstantRange::getFull(64);
    return offset(Base->getValue(), At, Depth + 1)
        .add(Evolution.getSignedRange(Evolution.removePointerBase(Whole)).sextOrTrunc(64));
  }
};

// Gives the local array that the kernel declares, if `Root` is one.
const GlobalVariable *localArray(const Value *Root) {
  auto *Variable = dyn_cast<GlobalVariable>(Root);
  return Variable && !Variable->isDeclaration() && Variable->getAddressSpace() == 3 ? Variable : nullptr;
}

// True if only ids and evenly stepping counters make the address, so that its bound is tight.
bool isPlain(const SCEV *Address) {
  return !SCEVExprContains(Address, [](const SCEV *Part) {
    auto *Unknown = dyn_cast<SCEVUnknown>(Part);
    return Unknown && !isa<Constant>(Unknown->getValue()) && !isa<CallBase>(Unknown->getValue());
  });
}

void bound(Function &F, Question &Q, Reach *Buffers) {
  const DataLayout &Layout = F.getParent()->getDataLayout();
  TargetLibraryInfoImpl NoLibrary{Triple(F.getParent()->getTargetTriple())};
  TargetLibraryInfo Library(NoLibrary);
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  AssumptionCache Assumptions(F);
  ScalarEvolution Evolution(F, Library, Assumptions, Dominators, Loops);
  LazyValueInfo Tests(&Assumptions, &Layout);
  Ranges All{Layout, Evolution, Tests};
  // Each has the reach of its reads, and that of its writes.
  DenseMap<const GlobalVariable *, std::array<Reach, 2>> LocalArrays;
  for (const Access &It : accessesOf(F))
    for (const Value *Root : rootsOf(It)) {
      const GlobalVariable *Array = localArray(Root);
      if (!Array && !isa<Argument>(Root))
        continue;
      ConstantRange First = All.offset(It.Pointer, It.At);
      if (It.Skipped)
        First = First.add(All.times(It.Skipped, It.Bytes, It.At));
      ConstantRange End = First.add(It.Length ? All.times(It.Length, 1, It.At) : APInt(64, It.Bytes));
      // No work-item gets there.
      if (End.isEmptySet())
        continue;
      Reach &R = Array ? LocalArrays[Array][It.Writes] : Buffers[cast<Argument>(Root)->getArgNo()];
      bool IsUnbounded = (!It.Bytes && !It.Length) || End.isFullSet() || End.isSignWrappedSet() ||
                         (Array && !isPlain(Evolution.getSCEV(It.Pointer)));
      R.IsUnbounded |= IsUnbounded;
      if (Array && IsUnbounded)
        continue;
      R.First = std::min(R.First, First.getSignedMin().getSExtValue());
      R.End = std::max(R.End, End.getSignedMax().getSExtValue());
    }
  for (auto &[Array, Reaches] : LocalArrays) {
    auto &[Read, Written] = Reaches;
    int64_t Bytes = Layout.getTypeAllocSize(Array->getValueType());
    Q.OverrunsLocalArray |= std::max(Read.End, Written.End) > Bytes;
    bool AreKnown = !Read.IsUnbounded && !Written.IsUnbounded;
    Q.ReadsOtherLocalExtent |= AreKnown && Read.End && Read.End != Written.End;
  }
}

} // namespace

extern "C" Kind devmap_parameter(Argument *A, uint64_t *Bytes) {
  Type *Of = A->hasByValAttr() ? A->getParamByValType() : A->getType();
  if (Of->isTargetExtTy() || A->hasByRefAttr() || !Of->isSized())
    return Kind::Other;
  *Bytes = A->getParent()->getParent()->getDataLayout().getTypeAllocSize(Of).getKnownMinValue();
  if (A->hasByValAttr() || !Of->isPointerTy())
    return Kind::Value;
  return Of->getPointerAddressSpace() == 3 ? Kind::Local : Kind::Buffer;
}

// `Given` and `Buffers` have an entry for each argument, and the latter start as zeros.
extern "C" void devmap_reach(Function *Kernel, Question *Q, const Slice *Given, Reach *Buffers) {
  ValueToValueMapTy Copies;
  std::unique_ptr<Module> M = CloneModule(*Kernel->getParent(), Copies);
  Function &F = *cast<Function>(Copies[Kernel]);
  Copies.clear();
  inlineInto(F);
  fixArguments(F, Given);
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->getCalledFunction() && I.getType()->isIntegerTy()) {
      fixId(*Call, calleeName(*Call), *Q);
      expandArithmetic(*Call, calleeName(*Call));
    }
  // The types of the loads are those of the source only until instcombine has run.
  survey(F, *Q, Buffers);
  fixContents(F, Given, Q->IntegersBelow, Buffers);
  simplify(*M);
  bound(F, *Q, Buffers);
}
