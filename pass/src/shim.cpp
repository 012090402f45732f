// The plugin's C++ side: pass registration, -mllvm options and diagnostics.

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"

// LLVM 22 moved this header.
#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

#include <atomic>

using namespace llvm;

// These mirror shim.rs.
struct Text {
  const char *Start;
  size_t Size;
  operator StringRef() const { return {Start, Size}; }
};
enum class Action : int {
  Annotate,
  AnnotateUnasked,
  AnnotateAtLink,
  PrintDecisions,
  PrintTokens,
  PrintWork
};
extern "C" bool devmap_run(Module *, Action, Text Parameters);

namespace {

struct DevmapPass : PassInfoMixin<DevmapPass> {
  Action What;
  std::string Parameters;
  // Shared by one PassBuilder's passes: whether its pipeline names `devmap` itself.
  std::shared_ptr<bool> IsNamed;

  DevmapPass(Action What, StringRef Parameters, std::shared_ptr<bool> IsNamed)
      : What(What), Parameters(Parameters), IsNamed(std::move(IsNamed)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    if ((What == Action::AnnotateUnasked || What == Action::AnnotateAtLink) && *IsNamed)
      return PreservedAnalyses::all();
    bool HasChanged = devmap_run(&M, What, {Parameters.data(), Parameters.size()});
    return HasChanged ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

  static StringRef name() { return "devmap"; }
  // Or `optnone` functions, and so all of -O0, would be passed over.
  static bool isRequired() { return true; }
};

// Takes `NAME` or `NAME<PARAMETERS>`.
bool match(StringRef Given, StringRef Name, StringRef &Parameters) {
  Parameters = Given;
  return Parameters.consume_front(Name) &&
         (Parameters.empty() || (Parameters.consume_front("<") && Parameters.consume_back(">")));
}

// Takes `print<NAME>`, `print<NAME;PARAMETERS>` or `print<NAME<PARAMETERS>>`.
bool matchPrinter(StringRef Given, StringRef Name, StringRef &Parameters) {
  StringRef Inner;
  if (!match(Given, "print", Inner))
    return false;
  if (match(Inner, Name, Parameters))
    return true;
  Parameters = Inner.split(';').second;
  return Inner.split(';').first == Name;
}

void registerPasses(PassBuilder &Builder) {
  auto IsNamed = std::make_shared<bool>(false);
  auto HasJoined = std::make_shared<bool>(false);
  Builder.registerPipelineStartEPCallback([=](ModulePassManager &Passes, OptimizationLevel) {
    *HasJoined = true;
    Passes.addPass(DevmapPass(Action::AnnotateUnasked, "", IsNamed));
  });
  // A linker's pipelines have no start. These are the first places in full LTO and in ThinLTO.
  auto JoinLink = [=](ModulePassManager &Passes, auto...) {
    if (!std::exchange(*HasJoined, true))
      Passes.addPass(DevmapPass(Action::AnnotateAtLink, "", IsNamed));
  };
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(JoinLink);
  Builder.registerPipelineEarlySimplificationEPCallback(JoinLink);
  // ThinLTO at -O0 has no such place, and is known by one of the few passes that it runs.
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    Callbacks->registerBeforeNonSkippedPassCallback([=](StringRef Pass, auto) {
      static std::atomic<bool> HasWarned;
      if (!*HasJoined && !*IsNamed && Pass == "LowerTypeTestsPass" && !HasWarned.exchange(true))
        errs() << "warning: devmap: ThinLTO runs no plugin at -O0, so this link judges no kernel; "
                  "load the plugin when you compile them\n";
    });
  Builder.registerPipelineParsingCallback(
      [=](StringRef Name, ModulePassManager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        StringRef Parameters;
        Action What;
        if (match(Name, "devmap", Parameters))
          What = Action::Annotate;
        else if (matchPrinter(Name, "devmap", Parameters))
          What = Action::PrintDecisions;
        else if (matchPrinter(Name, "devmap-tokens", Parameters))
          What = Action::PrintTokens;
        else if (matchPrinter(Name, "devmap-work", Parameters))
          What = Action::PrintWork;
        else
          return false;
        *IsNamed |= What == Action::Annotate;
        Passes.addPass(DevmapPass(What, Parameters, IsNamed));
        return true;
      });
}

struct Message : DiagnosticInfo {
  StringRef Words;

  Message(StringRef Words, DiagnosticSeverity Severity)
      : DiagnosticInfo(kind(), Severity), Words(Words) {}
  void print(DiagnosticPrinter &Printer) const override { Printer << "devmap: " << Words; }
  static int kind() {
    static int Kind = getNextAvailablePluginDiagnosticKind();
    return Kind;
  }
};

using StringOption = cl::list<std::string>;

} // namespace

extern "C" uint32_t devmap_plugin_api_version() { return LLVM_PLUGIN_API_VERSION; }

extern "C" void devmap_register_passes(PassBuilder &Builder) { registerPasses(Builder); }

// Both texts must outlive the process. A second copy of the plugin shares the first one's.
extern "C" void devmap_register_option(Text Name, Text Help, bool IsSwitch) {
  if (!cl::getRegisteredOptions().count(Name))
    new StringOption(StringRef(Name), cl::desc(Help),
                     IsSwitch ? cl::ValueOptional : cl::ValueRequired);
}

extern "C" bool devmap_option_value(Text Name, size_t Occurrence, Text *Value) {
  auto *Option = static_cast<StringOption *>(cl::getRegisteredOptions().lookup(Name));
  if (!Option || Occurrence >= Option->size())
    return false;
  *Value = {(*Option)[Occurrence].data(), (*Option)[Occurrence].size()};
  return true;
}

extern "C" void devmap_diagnose(Module *M, Text Words, bool IsError) {
  M->getContext().diagnose(Message(Words, IsError ? DS_Error : DS_Warning));
}

// `Parts` holds a key and a value for each of `Count` arguments.
static void emit(DiagnosticInfoIROptimization &&Remark, const Text *Parts, size_t Count) {
  for (size_t I = 0; I < Count; ++I)
    Remark << DiagnosticInfoOptimizationBase::Argument(Parts[2 * I], StringRef(Parts[2 * I + 1]));
  Remark.getFunction().getContext().diagnose(Remark);
}

extern "C" void devmap_remark(Value *Place, Text Name, const Text *Parts, size_t Count) {
  auto *Kernel = dyn_cast<Function>(Place);
  emit(Kernel ? OptimizationRemark("devmap", Name, Kernel)
              : OptimizationRemark("devmap", Name, cast<Instruction>(Place)),
       Parts, Count);
}

extern "C" bool devmap_wants_analysis(Module *M) {
  LLVMContext &Context = M->getContext();
  return Context.getLLVMRemarkStreamer() ||
         Context.getDiagHandlerPtr()->isAnalysisRemarkEnabled("devmap");
}

// The line may lie in a callee, and so in another file than the kernel.
extern "C" void devmap_analysis(Value *At, Text File, uint32_t Line, const Text *Parts,
                                size_t Count) {
  auto *Kernel = isa<Function>(At) ? cast<Function>(At) : cast<Instruction>(At)->getFunction();
  DISubprogram *Scope = Kernel->getSubprogram();
  DiagnosticLocation Place(Scope);
  if (Scope && Line) {
    LLVMContext &Context = Kernel->getContext();
    DIFile *Source = DIFile::get(Context, File, Scope->getDirectory());
    auto *In = DILexicalBlockFile::get(Context, Scope, Source, 0);
    Place = DebugLoc(DILocation::get(Context, Line, 1, In));
  }
  emit(OptimizationRemarkAnalysis("devmap", "Cost", Place, &Kernel->getEntryBlock()), Parts, Count);
}
