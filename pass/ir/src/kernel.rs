//! Finds a module's kernels, and reads each as a model or the work formula needs it.

use crate::body::{self, Calls, argument_spaces};
use crate::budget::Budget;
use crate::canonical::Canonical;
use crate::module::Module;
use crate::openmp::Region;
use crate::value::Value;
use crate::{features, paper, work};
use devmap_model::{Summary, Tokeniser};
use devmap_work::Formula;
use inkwell::llvm_sys::LLVMCallConv::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::CStr;

/// None of these passes emits remarks. Each is part of the tokenisers' versions.
const PROMOTE: &CStr = c"sroa,early-cse,simplifycfg,sroa";
const COMBINE: &CStr = c"instcombine<no-verify-fixpoint>,simplifycfg";

const KERNEL_CONVENTIONS: [u32; 3] =
    [LLVMSPIRKERNELCallConv as u32, LLVMPTXKernelCallConv as u32, LLVMAMDGPUKERNELCallConv as u32];

#[derive(Clone, Copy)]
pub struct Kernel<'m>(pub(crate) Value<'m>);

/// A token came from this instruction of the canonical copy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    pub instruction: String,
    pub source_line: Option<(String, u32)>,
}

/// A reading is a kernel's summary, with what that summary could not take in.
pub struct Reading {
    pub summary: Summary,
    /// Some calls were not followed, because the module's budget was spent.
    pub over_module_budget: bool,
    /// The kernel calls these functions, of which the module has no body.
    pub missing_bodies: Vec<String>,
}

impl<'m> Module<'m> {
    pub fn kernels(self) -> Vec<Kernel<'m>> {
        let annotated = self.nvvm_kernels();
        let has_openmp = self.has_openmp();
        let is_for_device = has_openmp && self.is_openmp_device();
        let is_kernel = |function: &Value| {
            if has_openmp && self.is_region(*function) {
                return !is_for_device;
            }
            function.calling_convention().is_some_and(|found| KERNEL_CONVENTIONS.contains(&found))
                || annotated.contains(function)
        };
        let definitions = self.functions().filter(|function| function.is_definition());
        // For nvptx, clang 21 gives the body behind a kernel's stub a kernel's convention too.
        let is_own = |function: &Value| {
            !function.name().starts_with("__clang_ocl_kern_imp_") && !function.is_another_modules()
        };
        definitions.filter(is_kernel).filter(is_own).map(Kernel).collect()
    }

    /// Gives the plain name for the symbol of each C++ kernel, unless overloads share it.
    pub fn plain_names(self) -> BTreeMap<String, String> {
        let mut symbols: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for names in self.kernels().into_iter().map(Kernel::names) {
            symbols.entry(names[names.len() - 1].clone()).or_default().push(names[0].clone());
        }
        let unshared =
            symbols.into_iter().filter(|(plain, all)| all.len() == 1 && all[0] != *plain);
        unshared.map(|(plain, mut all)| (all.remove(0), plain)).collect()
    }
}

impl<'m> Kernel<'m> {
    pub fn name(self) -> Cow<'m, str> {
        Region::of(self.0).map_or_else(|| self.0.name(), |it| it.names().swap_remove(0).into())
    }

    /// Gives the symbol, and then for C++ the function's name without its parameters.
    pub fn names(self) -> Vec<String> {
        match Region::of(self.0) {
            Some(region) => region.names(),
            None => [self.name().into_owned()].into_iter().chain(self.0.demangled_name()).collect(),
        }
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0.raw()
    }

    /// Gives the product of `reqd_work_group_size`, if the kernel has it.
    pub fn required_work_group_size(self) -> Option<u64> {
        let sizes = self.0.attached(c"reqd_work_group_size")?;
        let product = sizes.operands().try_fold(1u64, |product, size| {
            product.checked_mul(u64::try_from(size.integer()?).ok()?)
        });
        product.filter(|&size| size > 0 && sizes.operand_count() > 0)
    }

    /// Reads the kernel on its own. Fails, with the reason, if it cannot be judged.
    pub fn summarise(self, tokeniser: Tokeniser) -> Result<Summary, String> {
        self.read(tokeniser, &Budget::unlimited()).map(|reading| reading.summary)
    }

    /// Reads the kernel within its module's budget. Fails, with the reason, if it cannot be judged.
    pub fn read(self, tokeniser: Tokeniser, budget: &Budget) -> Result<Reading, String> {
        self.read_lines(tokeniser, &[], budget).map(|(reading, _)| reading)
    }

    /// Makes the kernel's work formula. Fails, with the reason, if its work cannot be counted.
    pub fn work(self, budget: &Budget, purpose: work::Purpose) -> Result<Formula, String> {
        match Region::of(self.0) {
            Some(region) => region.formula(budget, purpose),
            None => work::formula(self.0, budget, purpose),
        }
    }

    /// Tells where the given lines of `summarise`'s tokens came from.
    pub fn origins(self, tokeniser: Tokeniser, lines: &[usize]) -> Result<Vec<Origin>, String> {
        self.read_lines(tokeniser, lines, &Budget::unlimited()).map(|(_, origins)| origins)
    }

    fn read_lines(
        self,
        tokeniser: Tokeniser,
        lines: &[usize],
        budget: &Budget,
    ) -> Result<(Reading, Vec<Origin>), String> {
        let stand_in = Region::of(self.0).map(|region| region.stand_in(budget)).transpose()?;
        let kernel = stand_in.as_ref().map_or(self.0, |it| it.kernel.function());
        let mut copy = Canonical::new(kernel, !lines.is_empty(), budget)?;
        copy.simplify(PROMOTE);
        let lowered = body::lower(&copy, &argument_spaces(kernel), Calls::AsReleased);
        let missing_bodies = lowered.missing_bodies(self.0)?;
        let (tokens, features, nodes) = features::count(&lowered.body);
        let (tokens, origins) = match tokeniser {
            Tokeniser::Semantic => {
                let sources: Vec<Value> =
                    nodes.into_iter().map(|node| lowered.sources[node]).collect();
                (tokens, describe(&sources, lines))
            }
            Tokeniser::Paper => {
                copy.simplify(COMBINE);
                let (tokens, sources) = paper::tokenise(&copy);
                (tokens, describe(&sources, lines))
            }
        };
        let Canonical { over_budget, over_module_budget, .. } = copy;
        let summary = Summary { tokens, features, over_budget: over_budget || over_module_budget };
        Ok((Reading { summary, over_module_budget, missing_bodies }, origins))
    }
}

fn describe(sources: &[Value], lines: &[usize]) -> Vec<Origin> {
    let origin = |source: &Value| {
        let printed = source.print();
        let instruction = printed.split(", !dbg ").next().unwrap_or_default().to_owned();
        Origin { instruction, source_line: source.source_line() }
    };
    lines.iter().filter_map(|&line| sources.get(line)).map(origin).collect()
}
