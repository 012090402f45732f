//! Limits what one analysis may spend on a whole module. It counts steps rather than seconds, so
//! that the same module always gets the same answers.

use crate::module::Module;
use crate::openmp::MappedObjects;
use crate::shim;
use std::cell::Cell;

// The four limits below are tuned by judgement.
/// This many instructions may be inlined into a module's kernels, and more for each of its own.
pub const MODULE_INLINING: u64 = 400_000;
const INLINING_PER_INSTRUCTION: u64 = 4;
/// Counting its kernels' work may make this many terms, and more for each of its instructions.
const MODULE_TERMS: u64 = 16_000_000;
const TERMS_PER_INSTRUCTION: u64 = 200;

pub struct Budget {
    pub(crate) terms: Cell<u64>,
    pub(crate) instructions: Cell<u64>,
    /// This work is done once for the module, rather than for each OpenMP region.
    pub(crate) mapped: MappedObjects,
}

impl Budget {
    pub fn of(module: Module) -> Self {
        // SAFETY: the module is live.
        let size = unsafe { shim::devmap_instruction_count(module.raw()) };
        Self {
            terms: (MODULE_TERMS + TERMS_PER_INSTRUCTION * size).into(),
            instructions: (MODULE_INLINING + INLINING_PER_INSTRUCTION * size).into(),
            mapped: MappedObjects::default(),
        }
    }

    /// Sets no limit on the module. Each kernel's own limits still hold.
    pub fn unlimited() -> Self {
        Self {
            terms: u64::MAX.into(),
            instructions: u64::MAX.into(),
            mapped: MappedObjects::default(),
        }
    }
}
