//! Says what a call means to the released tokenisers and features. Models were trained on this
//! reading, so it must not change. The work formula has its own, in `calls`.

use super::mangling::{self, Operand};
use super::op::*;

const SPECIAL: &[&str] = &[
    "acos",
    "acosh",
    "acospi",
    "asin",
    "asinh",
    "asinpi",
    "atan",
    "atan2",
    "atan2pi",
    "atanh",
    "atanpi",
    "cbrt",
    "cos",
    "cosh",
    "cospi",
    "distance",
    "erf",
    "erfc",
    "ex2",
    "exp",
    "exp10",
    "exp2",
    "expm1",
    "fmod",
    "hypot",
    "length",
    "lg2",
    "lgamma",
    "log",
    "log10",
    "log1p",
    "log2",
    "normalize",
    "pow",
    "powi",
    "pown",
    "powr",
    "rcp",
    "recip",
    "remainder",
    "remquo",
    "rootn",
    "rsq",
    "rsqrt",
    "sin",
    "sincos",
    "sinh",
    "sinpi",
    "sqrt",
    "tan",
    "tanh",
    "tanpi",
    "tgamma",
];
const SIMPLE: &[&str] = &[
    "abs",
    "abs_diff",
    "add_sat",
    "all",
    "any",
    "bitselect",
    "ceil",
    "clz",
    "copysign",
    "cross",
    "degrees",
    "dot",
    "fabs",
    "fdim",
    "floor",
    "fract",
    "frexp",
    "hadd",
    "isfinite",
    "isinf",
    "isnan",
    "ldexp",
    "mad_hi",
    "mix",
    "modf",
    "mul_hi",
    "popcount",
    "radians",
    "rhadd",
    "rint",
    "rotate",
    "round",
    "select",
    "sign",
    "smoothstep",
    "step",
    "sub_sat",
    "trunc",
    "upsample",
];
/// The names of OpenCL's other built-ins start with these.
const OTHER_OVERLOADS: &[&str] = &[
    "amd_",
    "arm_",
    "intel_",
    "async_work_group_",
    "bit_reverse",
    "bitfield_",
    "capture_event",
    "create_user_event",
    "ctz",
    "dot_acc_",
    "enqueue_marker",
    "get_default_queue",
    "get_enqueued_",
    "get_fence",
    "get_image_",
    "get_num_sub_groups",
    "get_sub_group_",
    "ilogb",
    "isequal",
    "isgreater",
    "isless",
    "isnormal",
    "isnotequal",
    "isordered",
    "isunordered",
    "is_valid_",
    "lgamma_r",
    "logb",
    "mad_sat",
    "maxmag",
    "minmag",
    "nan",
    "ndrange_",
    "nextafter",
    "prefetch",
    "release_event",
    "retain_event",
    "set_user_event",
    "shuffle",
    "signbit",
    "sub_group_",
    "wait_group_events",
    "work_group_",
];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Builtin {
    Op(Op),
    /// `vloadN(index, pointer)` loads the first number of bytes, and its index steps by the second.
    VectorLoad(u64, u64),
    /// `vstoreN(value, index, pointer)` stores the first number of bytes, and its index steps by
    /// the second.
    VectorStore(u64, u64),
}

/// The type of a call's result tells apart built-ins whose names do not.
#[derive(Clone, Copy)]
pub(super) struct ResultType {
    pub is_float: bool,
    pub is_integer: bool,
    pub lanes: u32,
    pub bytes: u64,
}

/// Gives the call's meaning, and the type that it works on lane by lane if the name tells that.
pub(super) fn classify(symbol: &str, result: ResultType) -> (Builtin, Option<Operand>) {
    let (name, parameters) = mangling::split(symbol);
    let operand = mangling::first_operand(parameters);
    if let Some((bytes, step)) = mangling::vector_access(name, parameters) {
        let access =
            if name.starts_with("vload") { Builtin::VectorLoad } else { Builtin::VectorStore };
        return (access(bytes, step), None);
    }
    if let Some(op) = work_item(name).or_else(|| memory(name, operand, result)) {
        return (Builtin::Op(op), None);
    }
    match arithmetic(name, operand, result) {
        Some(op) => (Builtin::Op(op), operand.filter(|_| is_lane_by_lane(op))),
        None => (Builtin::Op(Op::Call), None),
    }
}

/// Tells whether a driver or a vendor's library provides the function, so that it needs no body.
pub(super) fn is_builtin(symbol: &str) -> bool {
    let (name, parameters) = mangling::split(symbol);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    starts(&["__", "llvm."])
        || ["free", "malloc", "printf", "vprintf"].contains(&name)
        || !parameters.is_empty() && starts(OTHER_OVERLOADS)
}

fn is_lane_by_lane(op: Op) -> bool {
    match op {
        // The first three give a scalar, and the others may take one first.
        Op::Float(Float::Simple(function) | Float::Special(function)) => {
            !["dot", "length", "distance", "step", "smoothstep"].contains(&function.name)
        }
        _ => true,
    }
}

fn work_item(name: &str) -> Option<Op> {
    let (name, dimension) = match name.as_bytes() {
        [.., b'.' | b'_', axis @ b'x'..=b'z'] => (&name[..name.len() - 2], Some(axis - b'x')),
        _ => (name, None),
    };
    let prefixes =
        ["__ockl_", "llvm.nvvm.read.ptx.sreg.", "llvm.amdgcn.", "__spirv_BuiltIn", "__spirv_"];
    let id = match without_prefixes(name, &prefixes) {
        "get_global_id" | "GlobalInvocationId" => Id::Global,
        "get_local_id" | "tid" | "workitem.id" | "LocalInvocationId" => Id::Local,
        "get_group_id" | "ctaid" | "workgroup.id" | "WorkgroupId" => Id::Group,
        "get_global_size" | "GlobalSize" => Id::GlobalSize,
        "get_local_size" | "get_enqueued_local_size" | "ntid" | "WorkgroupSize" => Id::LocalSize,
        "get_num_groups" | "nctaid" | "NumWorkgroups" => Id::Groups,
        "get_global_linear_id" => Id::GlobalLinear,
        "get_local_linear_id" => Id::LocalLinear,
        "laneid" => Id::Lane(Width::Warp),
        "warpsize" => Id::SubGroupSize(Width::Warp),
        "get_sub_group_local_id" => Id::Lane(Width::OfDevice),
        "get_sub_group_size" | "get_max_sub_group_size" | "wavefrontsize" => {
            Id::SubGroupSize(Width::OfDevice)
        }
        "get_sub_group_id" => Id::SubGroup,
        "get_global_offset" => return Some(Op::Constant(0)),
        "get_work_dim" | "__translate_sampler_initializer" => return Some(Op::Literal),
        "implicitarg.ptr" => return Some(Op::LaunchRecord(LaunchRecord::ImplicitArguments)),
        "dispatch.ptr" => return Some(Op::LaunchRecord(LaunchRecord::DispatchPacket)),
        _ => return None,
    };
    Some(Op::Id(id, dimension))
}

fn memory(name: &str, operand: Option<Operand>, result: ResultType) -> Option<Op> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    if starts(&["llvm.memcpy", "llvm.memmove"]) {
        Some(Op::CopyMemory)
    } else if starts(&["llvm.memset", "memset_pattern"]) {
        Some(Op::FillMemory)
    } else if matches!(name, "async_work_group_copy" | "async_work_group_strided_copy") {
        operand.map(|element| Op::GroupCopy(element.stored_bytes()))
    } else if matches!(name, "barrier" | "work_group_barrier" | "__syncthreads")
        || starts(&["llvm.nvvm.bar", "llvm.amdgcn.s.barrier", "__spirv_ControlBarrier"])
    {
        Some(Op::Barrier)
    } else if name.ends_with("mem_fence") || name == "atomic_work_item_fence" {
        Some(Op::Literal)
    } else if starts(&["atom_", "atomic_", "llvm.nvvm.atomic", "__spirv_Atomic"]) {
        Some(Op::Atomic(result.bytes.max(4)))
    } else if starts(&["read_image"]) {
        Some(Op::ReadImage)
    } else if starts(&["write_image"]) {
        Some(Op::WriteImage)
    } else if starts(&["llvm.expect"]) {
        Some(Op::Copy(Cast::SameValue))
    } else if starts(&["convert_"]) {
        let is_plain = !name.contains("_sat") && !name.contains("_rt");
        Some(Op::Copy(match operand.filter(|from| from.lanes == 1 && is_plain) {
            Some(Operand { sign: Some(sign), .. }) if result.is_float => Cast::IntegerToFloat(sign),
            Some(Operand { sign: Some(_), bytes: 4.., .. }) => Cast::Truncate,
            Some(Operand { sign: None, .. }) if result.is_integer => Cast::FloatToInteger,
            _ => Cast::Other,
        }))
    } else {
        starts(&["llvm.vector.reduce"]).then_some(Op::Copy(Cast::Other))
    }
}

fn arithmetic(name: &str, operand: Option<Operand>, result: ResultType) -> Option<Op> {
    let prefixes = [
        "llvm.",
        "nvvm.",
        "amdgcn.",
        "__nv_",
        "__ocml_",
        "__spirv_ocl_",
        "native_",
        "half_",
        "fast_",
    ];
    let stem = without_prefixes(name, &prefixes).split('.').next().unwrap_or_default();
    let stem = stem.trim_end_matches("_f32").trim_end_matches("_f64");
    // C spells the single-precision `exp` as `expf`.
    let among = |names: &[&'static str]| {
        let mut spellings = [Some(stem), stem.strip_suffix('f')].into_iter().flatten();
        spellings.find_map(|spelling| names.iter().copied().find(|&name| name == spelling))
    };
    let function =
        |name| Function { name, lanes: operand.map_or(result.lanes, |first| first.lanes) };
    let is_float = operand.map_or(result.is_float, |first| first.sign.is_none());
    let sign = match stem {
        "umin" | "umax" | "ullmin" | "ullmax" => Sign::Unsigned,
        _ => operand.and_then(|first| first.sign).unwrap_or(Sign::Signed),
    };
    Some(match stem {
        "mul24" | "umul24" => Op::Integer(Integer::Multiply),
        "mad24" => Op::Integer(Integer::MultiplyAdd),
        "divide" | "fdividef" => Op::Float(Float::Divide),
        "min" | "smin" | "umin" | "llmin" | "ullmin" if !is_float => {
            Op::Merge(Merge::Minimum(sign))
        }
        "max" | "smax" | "umax" | "llmax" | "ullmax" if !is_float => {
            Op::Merge(Merge::Maximum(sign))
        }
        "clamp" if !is_float => Op::Merge(Merge::Clamp(sign)),
        "abs" if !is_float && sign == Sign::Signed => Op::Integer(Integer::Absolute),
        "usub" if name.starts_with("llvm.usub.sat") => Op::Integer(Integer::SaturatingSubtract),
        _ if among(&["fmuladd", "fma", "mad"]).is_some() => Op::Float(Float::MultiplyAdd),
        _ if among(&[
            "clamp", "fmax", "fmin", "max", "maximum", "maxnum", "min", "minimum", "minnum",
        ])
        .is_some() =>
        {
            Op::Merge(Merge::Float)
        }
        _ if among(SPECIAL).is_some() => Op::Float(Float::Special(function(among(SPECIAL)?))),
        _ if among(SIMPLE).is_none() && !name.starts_with("llvm.") => return None,
        _ if result.is_float && is_float => {
            Op::Float(Float::Simple(function(among(SIMPLE).unwrap_or(""))))
        }
        _ => Op::Integer(Integer::Other),
    })
}

fn without_prefixes<'a>(name: &'a str, prefixes: &[&str]) -> &'a str {
    prefixes.iter().fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(symbol: &str, is_float: bool) -> Builtin {
        let result = ResultType { is_float, is_integer: !is_float, lanes: 1, bytes: 4 };
        classify(symbol, result).0
    }

    #[test]
    fn each_language_spells_the_same_ids() {
        for symbol in ["llvm.nvvm.read.ptx.sreg.tid.y", "llvm.amdgcn.workitem.id.y"] {
            assert_eq!(meaning(symbol, false), Builtin::Op(Op::Id(Id::Local, Some(1))));
        }
        for symbol in ["_Z12get_local_idj", "__ockl_get_local_id"] {
            assert_eq!(meaning(symbol, false), Builtin::Op(Op::Id(Id::Local, None)));
        }
    }

    #[test]
    fn a_vector_access_has_the_size_of_its_name() {
        assert_eq!(meaning("_Z6vload3mPU3AS1Kf", true), Builtin::VectorLoad(12, 12));
        assert_eq!(meaning("_Z12vloada_half3mPU3AS1KDh", true), Builtin::VectorLoad(6, 8));
        assert_eq!(meaning("_Z7vstore8Dv8_dmPU8CLglobald", false), Builtin::VectorStore(64, 64));
        assert_eq!(meaning("_Z15vstore_half_rtefmPU3AS1Dh", false), Builtin::VectorStore(2, 2));
    }

    #[test]
    fn a_minimum_has_its_operands_sign() {
        let minimum = |sign| Builtin::Op(Op::Merge(Merge::Minimum(sign)));
        assert_eq!(meaning("_Z3minii", false), minimum(Sign::Signed));
        assert_eq!(meaning("_Z3minmm", false), minimum(Sign::Unsigned));
        assert_eq!(meaning("llvm.umin.i32", false), minimum(Sign::Unsigned));
        assert_eq!(meaning("_Z3minff", true), Builtin::Op(Op::Merge(Merge::Float)));
    }

    #[test]
    fn a_users_function_is_no_builtin() {
        assert!(is_builtin("_Z15get_image_width14ocl_image2d_ro") && is_builtin("printf"));
        assert!(!is_builtin("dot_row") && !is_builtin("get_value") && !is_builtin("_Z6helperPf"));
    }
}
