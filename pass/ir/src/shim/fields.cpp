// Names a part of a kernel's argument as the source does.

#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Module.h"
#include <cstring>

using namespace llvm;

// Types nest no deeper than this, unless the debug information is damaged.
static constexpr int MaxDepth = 32;

static DIType *withoutAliases(DIType *Type) {
  for (int Depth = 0; Depth < MaxDepth; ++Depth) {
    auto *Derived = dyn_cast_or_null<DIDerivedType>(Type);
    if (!Derived || Derived->getTag() == dwarf::DW_TAG_pointer_type ||
        Derived->getTag() == dwarf::DW_TAG_reference_type)
      break;
    Type = Derived->getBaseType();
  }
  return Type;
}

static std::string element(uint64_t Index, bool IsLane) {
  return IsLane && Index < 4 ? std::string(".") + "xyzw"[Index] : "[" + std::to_string(Index) + "]";
}

static std::string declaredPath(DIType *Type, uint64_t Bit) {
  std::string Path;
  for (int Depth = 0; Depth < MaxDepth; ++Depth) {
    auto *Whole = dyn_cast_or_null<DICompositeType>(withoutAliases(Type));
    if (!Whole || Whole->getTag() == dwarf::DW_TAG_enumeration_type)
      break;
    if (Whole->getTag() == dwarf::DW_TAG_array_type) {
      Type = withoutAliases(Whole->getBaseType());
      if (!Type || !Type->getSizeInBits())
        return "";
      Path += element(Bit / Type->getSizeInBits(), Whole->isVector());
      Bit %= Type->getSizeInBits();
      continue;
    }
    DIDerivedType *Found = nullptr;
    for (DINode *Node : Whole->getElements()) {
      auto *Member = dyn_cast<DIDerivedType>(Node);
      DIType *Own = Member && !Member->isStaticMember() ? withoutAliases(Member) : nullptr;
      if (!Found && Own && Bit - Member->getOffsetInBits() < Own->getSizeInBits())
        Found = Member;
    }
    if (!Found)
      return "";
    if (!Found->getName().empty())
      Path += "." + Found->getName().str();
    Bit -= Found->getOffsetInBits();
    Type = Found->getBaseType();
  }
  return Bit ? "" : Path;
}

// Gives `.n` or `[3]` for the part at `Offset` of an argument, or of what it points to. The text is
// empty without debug information. The caller frees it.
extern "C" char *devmap_declared_field(Argument *Formal, uint64_t Offset, bool IsBehind) {
  DISubprogram *Program = Formal->getParent()->getSubprogram();
  if (!Program || !Program->getType() ||
      Program->getType()->getTypeArray().size() != Formal->getParent()->arg_size() + 1)
    return nullptr;
  DIType *Type = withoutAliases(Program->getType()->getTypeArray()[Formal->getArgNo() + 1]);
  if (!IsBehind)
    return strdup(declaredPath(Type, 8 * Offset).c_str());
  auto *Pointer = dyn_cast_or_null<DIDerivedType>(Type);
  Type = Pointer ? withoutAliases(Pointer->getBaseType()) : nullptr;
  if (!Type || 8 * Offset >= Type->getSizeInBits())
    return nullptr;
  return strdup(declaredPath(Type, 8 * Offset).c_str());
}

// Does the same by the IR's types, in which fields have only numbers, as in `.0`.
extern "C" char *devmap_numbered_field(Argument *Formal, uint64_t Offset) {
  const DataLayout &Layout = Formal->getParent()->getParent()->getDataLayout();
  Type *Whole = Formal->getPointeeInMemoryValueType();
  std::string Path;
  for (Whole = Whole ? Whole : Formal->getType(); Whole->isSized() && !Whole->isScalableTy();) {
    auto *Record = dyn_cast<StructType>(Whole);
    if (Offset >= Layout.getTypeAllocSize(Whole) || !(Whole->isAggregateType() || Whole->isVectorTy()))
      break;
    if (Record) {
      const StructLayout *Fields = Layout.getStructLayout(Record);
      unsigned Index = Fields->getElementContainingOffset(Offset);
      Path += "." + std::to_string(Index);
      Offset -= Fields->getElementOffset(Index);
      Whole = Record->getElementType(Index);
      continue;
    }
    bool IsLane = Whole->isVectorTy();
    Whole = Whole->getContainedType(0);
    uint64_t Size = std::max<uint64_t>(Layout.getTypeAllocSize(Whole), 1);
    Path += element(Offset / Size, IsLane);
    Offset %= Size;
  }
  return strdup((Offset ? Path + "+" + std::to_string(Offset) : Path).c_str());
}
