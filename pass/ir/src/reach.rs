//! Which bytes of its buffers one launch of a kernel can reach, for a host that must make them.
//!
//! A formula's footprints do not serve, as they say how many bytes are reached, and not where.

use crate::Kernel;
use inkwell::llvm_sys::prelude::LLVMValueRef;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum ParameterKind {
    Value,
    Buffer,
    Local,
    /// An image, a sampler or the like.
    Other,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Element {
    #[default]
    None,
    Integer,
    Float,
    Mixed,
}

/// A launch, and then what the analysis finds out about the kernel as a whole.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C)]
pub struct ReachQuestion {
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
    /// Buffers of integers start with values from 0 to below this, and none has its sign bit set.
    /// With 0, they may hold anything.
    pub integers_below: u64,
    pub reads_groups: bool,
    /// True if it follows a pointer that is none of its arguments.
    pub reaches_other_memory: bool,
    pub has_dynamic_shared_memory: bool,
    /// True if a bound lies past the end of a local array that the kernel declares.
    pub overruns_local_array: bool,
    /// True if the reads of such an array end elsewhere than its writes.
    pub reads_other_local_extent: bool,
}

/// What a launch does with one pointer argument.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Reach {
    /// No access begins before this offset, which is at most 0.
    pub first: i64,
    pub end: i64,
    /// True if `first` and `end` mean nothing.
    pub is_unbounded: bool,
    pub is_written: bool,
    pub element: Element,
    pub element_bytes: u8,
}

#[repr(C)]
struct Slice(*const u8, usize);

unsafe extern "C" {
    fn devmap_parameter(argument: LLVMValueRef, bytes: &mut u64) -> ParameterKind;
    fn devmap_reach(
        kernel: LLVMValueRef,
        question: &mut ReachQuestion,
        given: *const Slice,
        buffers: *mut Reach,
    );
}

impl Kernel<'_> {
    /// Gives each parameter's kind, and its own size in bytes.
    pub fn parameters(self) -> Vec<(ParameterKind, u64)> {
        let describe = |argument: crate::value::Value| {
            let mut bytes = 0;
            // SAFETY: it is an argument of a live function.
            (unsafe { devmap_parameter(argument.raw(), &mut bytes) }, bytes)
        };
        self.0.parameters().map(describe).collect()
    }

    /// `given` has each value's bytes, and for each buffer the bytes that it is known to begin with.
    pub fn reach(self, question: &mut ReachQuestion, given: &[Vec<u8>]) -> Vec<Reach> {
        assert!(given.len() == self.0.parameters().count() && !question.local.contains(&0));
        let slices = Vec::from_iter(given.iter().map(|it| Slice(it.as_ptr(), it.len())));
        let mut buffers = vec![Reach::default(); given.len()];
        // SAFETY: the kernel is live, and both lists have an entry for each of its arguments.
        unsafe { devmap_reach(self.raw(), question, slices.as_ptr(), buffers.as_mut_ptr()) };
        buffers
    }
}
