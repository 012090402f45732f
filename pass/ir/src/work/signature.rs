//! Reads a kernel's arguments, as its source declares them.

use crate::body::{Space, argument_spaces};
use crate::value::Value;
use devmap_work::program::Parameter;
use devmap_work::{Argument, Part, PartPlace, ScalarType, Sizes};
use inkwell::llvm_sys::LLVMTypeKind::*;
use std::ffi::CStr;

pub(super) struct Signature<'m> {
    formals: Vec<Value<'m>>,
    /// OpenCL C declares these integers as signed.
    pub is_signed: Vec<bool>,
    pub names: Vec<String>,
    pub spaces: Vec<Space>,
    /// Each argument that is an integer has a parameter here.
    pub integers: Vec<Option<Parameter>>,
    pub is_buffer: Vec<bool>,
    pub has_restrict: bool,
    pub required_local: Option<[u64; 3]>,
    /// CUDA and HIP round a launch up to whole blocks, so only OpenCL C can forbid this.
    pub allows_partial_groups: bool,
}

impl<'m> Signature<'m> {
    pub(super) fn of(kernel: Value<'m>) -> Self {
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
        let is_signed = |position| {
            let name = declared(c"kernel_arg_base_type", position);
            name.is_some_and(|name| matches!(&*name, "char" | "short" | "int" | "long"))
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
            allows_partial_groups: kernel.string_attribute("uniform-work-group-size").as_deref()
                != Some("true")
                || kernel.attached(c"kernel_arg_type").is_none(),
            is_signed: (0..arguments.len()).map(is_signed).collect(),
            formals: arguments,
        }
    }

    /// A float or a pointer is a part of itself, as a launch need not give it.
    pub(super) fn arguments(&self) -> Vec<Argument> {
        let argument = |(at, formal): (usize, &Value)| {
            let part = |place, ty| Some(Part { of: at as u32, place, ty, alias: None });
            Argument {
                position: at as u32,
                name: self.names[at].clone(),
                bits: match self.integers[at] {
                    Some(Parameter::Argument { bits, .. }) => Some(bits),
                    _ => None,
                },
                is_signed: self.is_signed[at],
                part: match formal.ty().kind() {
                    _ if self.is_buffer[at] => part(PartPlace::Size, ScalarType::Integer(64)),
                    LLVMFloatTypeKind => part(PartPlace::Within(0), ScalarType::Float),
                    LLVMDoubleTypeKind => part(PartPlace::Within(0), ScalarType::Double),
                    _ => None,
                },
            }
        };
        self.formals.iter().enumerate().map(argument).collect()
    }

    /// Names the part of this many bytes, and gives its name without debug information if that
    /// is another.
    pub(super) fn part_names(
        &self,
        of: u32,
        place: PartPlace,
        bytes: u64,
    ) -> (String, Option<String>) {
        let (formal, name) = (self.formals[of as usize], &self.names[of as usize]);
        let (declared, numbered) = match place {
            PartPlace::Behind(offset) => {
                (formal.declared_field(offset, true), format!("[{}]", offset / bytes.max(1)))
            }
            PartPlace::Within(offset) => (
                formal.declared_field(offset, false),
                formal.numbered_field(offset).unwrap_or_default(),
            ),
            _ => (None, String::new()),
        };
        match declared.filter(|declared| *declared != numbered) {
            Some(declared) => (format!("{name}{declared}"), Some(format!("{name}{numbered}"))),
            None => (format!("{name}{numbered}"), None),
        }
    }
}

fn required_local(kernel: Value) -> Option<[u64; 3]> {
    let sizes = kernel.attached(c"reqd_work_group_size")?.operands();
    let sizes: Option<Vec<u64>> = sizes.map(|size| size.integer()?.try_into().ok()).collect();
    Sizes::new(sizes?.try_into().ok()?).map(Sizes::get)
}
