//! Reads a kernel's arguments, as its source declares them.

use crate::body::{Space, argument_spaces};
use crate::value::Value;
use devmap_work::program::Parameter;
use devmap_work::{Argument, Sizes};
use inkwell::llvm_sys::LLVMTypeKind::{LLVMPointerTypeKind, LLVMTargetExtTypeKind};
use std::ffi::CStr;

pub(super) struct Signature {
    pub names: Vec<String>,
    pub spaces: Vec<Space>,
    /// Each argument that is an integer has a parameter here.
    pub integers: Vec<Option<Parameter>>,
    pub is_buffer: Vec<bool>,
    pub has_restrict: bool,
    pub required_local: Option<[u64; 3]>,
}

impl Signature {
    pub(super) fn of(kernel: Value) -> Self {
        let arguments: Vec<Value> = kernel.parameters().collect();
        let declared = |kind: &CStr, position: usize| {
            let all = kernel.attached(kind).filter(|all| all.operand_count() == arguments.len());
            all?.operand(position)?.metadata_string().map(|text| text.into_owned())
        };
        let name = |(position, argument): (usize, &Value)| {
            let own = || argument.name().trim_end_matches(".coerce").to_owned();
            let names = declared(c"kernel_arg_name", position).into_iter().chain([own()]);
            let mut names =
                names.chain(std::iter::once_with(|| argument.debug_name().unwrap_or_default()));
            names.find(|name| !name.is_empty()).unwrap_or_else(|| format!("arg{position}"))
        };
        let integer = |(position, argument): (usize, &Value)| {
            let bits = argument.ty().integer_bits().filter(|&bits| bits <= 64)? as u8;
            let is_unsigned = declared(c"kernel_arg_base_type", position)
                .is_some_and(|name| name.starts_with('u'));
            Some(Parameter::Argument { position: position as u32, bits, is_unsigned })
        };
        let spaces = argument_spaces(kernel);
        let is_buffer = |(argument, space): (&Value, &Space)| {
            matches!(argument.ty().kind(), LLVMPointerTypeKind | LLVMTargetExtTypeKind)
                && *space != Space::Uniform
        };
        Self {
            names: arguments.iter().enumerate().map(name).collect(),
            integers: arguments.iter().enumerate().map(integer).collect(),
            is_buffer: arguments.iter().zip(&spaces).map(is_buffer).collect(),
            has_restrict: arguments.iter().any(|argument| argument.is_restrict()),
            spaces,
            required_local: required_local(kernel),
        }
    }

    pub(super) fn scalars(&self) -> Vec<Argument> {
        let scalar = |position: usize| Argument {
            position: position as u32,
            name: self.names[position].clone(),
            bits: match self.integers[position] {
                Some(Parameter::Argument { bits, .. }) => Some(bits),
                _ => None,
            },
        };
        (0..self.names.len()).filter(|&position| !self.is_buffer[position]).map(scalar).collect()
    }
}

fn required_local(kernel: Value) -> Option<[u64; 3]> {
    let sizes = kernel.attached(c"reqd_work_group_size")?.operands();
    let sizes: Option<Vec<u64>> = sizes.map(|size| size.integer()?.try_into().ok()).collect();
    Sizes::new(sizes?.try_into().ok()?).map(Sizes::get)
}
