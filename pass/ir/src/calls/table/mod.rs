//! Says what a callee's name means. Each file lists the names of one language.
//!
//! A row is a meaning and its words. A word also matches the names that continue it after a dot,
//! and one that ends in `*` matches any that continue it. The first row that matches wins.

mod amd;
mod llvm;
mod maths;
mod nvidia;
mod opencl;
mod spirv;

use crate::body::*;

pub(super) use nvidia::instruction as ptx_instruction;
pub(super) use spirv::variable as spirv_variable;

type Table = &'static [(Meaning, &'static str)];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// The call is one node, with the call's arguments as its inputs.
    Is(Op),
    /// The same, but a first argument may narrow its scope to the sub-group.
    Scoped(Op),
    /// It is the first on integers, and the second on floats.
    Typed(Op, Op),
    /// It is a cheap function of integers or of floats.
    Simple,
    /// It is a root or a transcendental function.
    Special,
    /// It converts between the types that it takes and gives.
    Conversion,
    /// It combines the lanes of its last argument, as `Typed` does two values.
    Horizontal(Op, Op),
    /// It updates the memory behind its first argument.
    Atomic,
    /// A matrix unit multiplies matrices of the shape in its name.
    Matrix,
    Rewritten(Rewrite),
    /// This keeps a name from a later row.
    Unknown,
}

/// These calls stand for plain IR. A number is the position of an argument.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Rewrite {
    /// It gives its first argument.
    Identity,
    /// It gives these functions of its arguments: first as its result, then through its pointers.
    Results(&'static [&'static str]),
    WithOverflow(Integer),
    /// It truncates or extends an integer.
    Resize,
    /// It loads its result from its first argument.
    Load,
    /// It stores its arguments from this one on at its first.
    Store(usize),
    AtomicLoad,
    AtomicStore(usize),
    /// It reads the expected value through its second argument.
    CompareExchange,
    VectorLoad,
    VectorStore,
    MaskedLoad,
    MaskedStore,
    /// These three take a resource and two offsets in bytes.
    BufferLoad,
    BufferStore,
    BufferAtomic(usize),
    /// A sub-group reads or writes a block, of which each lane takes a part.
    BlockAccess,
    /// A warp reads or writes the matrix that the name describes.
    Fragment,
    /// It copies from global to local memory as many bytes as its name says.
    AsyncCopy,
    /// The same, with the source, the destination and the bytes as its arguments.
    LoadToLocal,
    /// A work-group copies, with the destination, source, length and stride from this argument on.
    StridedCopy(usize),
    TextureRead,
    TextureWrite,
    ImageSizes,
    /// It adds the number of lanes below this one that are in a mask.
    LanesBelow,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Entry {
    pub meaning: Meaning,
    /// This word of the table matched.
    pub word: &'static str,
    /// It trades accuracy for speed.
    pub is_fast: bool,
    /// The name says that its integers have no sign.
    pub is_unsigned: bool,
}

/// It does no work, or its result is the same for all work-items and not known.
const NO_WORK: Meaning = Meaning::Is(Op::Literal);
const CAST: Meaning = Meaning::Is(Op::Copy(Cast::Other));
const IDENTITY: Meaning = Meaning::Rewritten(Rewrite::Identity);
const SHUFFLE: Op = Op::Exchange(Scope::SubGroup, Combine::Nothing);
const ADD: Meaning = Meaning::Typed(Op::Integer(Integer::Add), Op::Float(Float::Add));
const SUBTRACT: Meaning =
    Meaning::Typed(Op::Integer(Integer::Subtract), Op::Float(Float::Subtract));
const MULTIPLY: Meaning =
    Meaning::Typed(Op::Integer(Integer::Multiply), Op::Float(Float::Multiply));
const MULTIPLY_ADD: Meaning =
    Meaning::Typed(Op::Integer(Integer::MultiplyAdd), Op::Float(Float::MultiplyAdd));
const DIVIDE: Meaning =
    Meaning::Typed(Op::Integer(Integer::Divide(Sign::Signed)), Op::Float(Float::Divide));
const MINIMUM: Meaning =
    Meaning::Typed(Op::Merge(Merge::Minimum(Sign::Signed)), Op::Merge(Merge::Float));
const MAXIMUM: Meaning =
    Meaning::Typed(Op::Merge(Merge::Maximum(Sign::Signed)), Op::Merge(Merge::Float));
const ABSOLUTE: Meaning = Meaning::Typed(Op::Integer(Integer::Absolute), Op::Merge(Merge::Float));

const fn id(id: Id) -> Meaning {
    Meaning::Is(Op::Id(id, None))
}

/// A reduction or a scan adds or multiplies if `is_sum`, and otherwise compares or masks.
const fn collective(scope: Scope, is_sum: bool) -> Meaning {
    let cheap = Op::Exchange(scope, Combine::Cheap);
    Meaning::Typed(cheap, if is_sum { Op::Exchange(scope, Combine::Flop) } else { cheap })
}

const fn results(functions: &'static [&'static str]) -> Meaning {
    Meaning::Rewritten(Rewrite::Results(functions))
}

/// Gives `None` for a function whose work is not known.
pub(super) fn look_up(symbol: &str) -> Option<Entry> {
    let (name, parameters) = mangling::split(symbol);
    type LookUp = fn(&str) -> Option<Entry>;
    let languages: [(&str, LookUp); 7] = [
        ("llvm.nvvm.", nvidia::intrinsic),
        ("llvm.amdgcn.", amd::intrinsic),
        ("llvm.", llvm::intrinsic),
        ("__nv_", nvidia::libdevice),
        ("__ocml_", amd::ocml),
        ("__ockl_", amd::ockl),
        ("__spirv_", spirv::function),
    ];
    let own = languages.iter().find_map(|(prefix, find)| Some(find(name.strip_prefix(prefix)?)));
    // OpenCL's built-ins are overloads, so a plain `step` or `length` is the user's own.
    own.unwrap_or_else(|| match parameters {
        "" => llvm::runtime(name),
        _ => opencl::function(name),
    })
    .filter(|entry| entry.meaning != Meaning::Unknown)
}

/// Looks up one of the functions that `Rewrite::Results` names.
pub(super) fn function(name: &str) -> Option<Entry> {
    maths::function(name)
}

fn find(table: Table, name: &str) -> Option<Entry> {
    let matches = |word: &&str| match word.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => {
            name.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        }
    };
    table.iter().find_map(|&(meaning, words)| {
        let word = words.split_ascii_whitespace().find(matches)?;
        Some(Entry { meaning, word, is_fast: false, is_unsigned: false })
    })
}

/// Looks up an id whose name may end in its axis, as `tid.x` and `GlobalSize_y` do.
fn find_id(table: Table, name: &str) -> Option<Entry> {
    let [.., b'.' | b'_', axis @ b'x'..=b'z'] = name.as_bytes() else { return find(table, name) };
    let mut entry = find(table, &name[..name.len() - 2])?;
    if let Meaning::Is(Op::Id(_, dimension)) = &mut entry.meaning {
        *dimension = Some(axis - b'x');
    }
    Some(entry)
}

/// Looks up a name without the first of `prefixes` that it has, which marks a fast function.
fn maybe_fast(name: &str, prefixes: &[&str], find: fn(&str) -> Option<Entry>) -> Option<Entry> {
    let stem = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    find(stem.unwrap_or(name)).map(|entry| entry.fast_if(stem.is_some()))
}

impl Entry {
    pub(super) fn fast_if(self, is_fast: bool) -> Self {
        Self { is_fast: self.is_fast || is_fast, ..self }
    }

    pub(super) fn unsigned_if(self, is_unsigned: bool) -> Self {
        Self { is_unsigned: self.is_unsigned || is_unsigned, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(symbol: &str) -> Option<Meaning> {
        look_up(symbol).map(|entry| entry.meaning)
    }

    #[test]
    fn each_language_spells_the_same_ids() {
        for symbol in [
            "llvm.nvvm.read.ptx.sreg.tid.y",
            "llvm.amdgcn.workitem.id.y",
            "_Z27__spirv_LocalInvocationId_yv",
        ] {
            assert_eq!(meaning(symbol), Some(Meaning::Is(Op::Id(Id::Local, Some(1)))));
        }
        for symbol in ["_Z12get_local_idj", "__ockl_get_local_id", "llvm.spv.thread.id.in.group"] {
            assert_eq!(meaning(symbol), Some(id(Id::Local)));
        }
    }

    #[test]
    fn each_language_spells_the_same_functions() {
        let found = |symbol| look_up(symbol).map(|entry| (entry.word, entry.is_fast));
        for symbol in ["_Z3sinf", "sinf", "__nv_sinf", "__ocml_sin_2f16", "llvm.sin.v4f32"] {
            assert_eq!(found(symbol), Some(("sin", false)), "{symbol}");
        }
        for symbol in [
            "_Z10native_sinf",
            "_Z22__spirv_ocl_native_sinf",
            "__nv_fast_sinf",
            "__ocml_native_sin_f32",
            "llvm.nvvm.sin.approx.f",
            "llvm.amdgcn.sin.f32",
        ] {
            assert_eq!(found(symbol), Some(("sin", true)), "{symbol}");
        }
    }

    #[test]
    fn a_name_that_only_resembles_a_known_one_is_unknown() {
        for symbol in ["step", "_Z7dot_rowPf", "llvm.amdgcn.exp.f32", "__nv_other", "llvm.sinful"] {
            assert_eq!(meaning(symbol), None, "{symbol}");
        }
    }

    #[test]
    fn all_that_clang_declares_for_opencl_is_known() {
        let header = format!("../lib/clang/{}/include/opencl-c.h", crate::LLVM_MAJOR);
        let text = std::fs::read_to_string(format!("{}/{header}", crate::LLVM_BINDIR)).unwrap();
        let declarations =
            text.lines().filter(|line| line.contains("__ovld") && line.ends_with(';'));
        let names: std::collections::BTreeSet<&str> = declarations
            .filter_map(|line| line.split('(').next()?.rsplit([' ', '*']).next())
            .filter(|name| name.starts_with(char::is_alphabetic) && !name.contains("_avc_"))
            .collect();
        let unknown = Vec::from_iter(names.iter().filter(|name| opencl::function(name).is_none()));
        assert!(names.len() > 1000 && unknown.is_empty(), "{unknown:?}");
    }
}
