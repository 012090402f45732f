//! Lists the operations that a node can have.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Constant(i64),
    /// This is a constant that is no integer.
    Literal,
    Undefined,
    Scalar,
    Buffer(Space),
    /// This is a variable or a stack slot.
    Memory(Space),
    /// AMD's kernels read their launch sizes from such a record.
    LaunchRecord(LaunchRecord),
    /// The input, if any, is the dimension.
    Id(Id, Option<u8>),
    Integer(Integer),
    Compare(Comparison, Sign),
    FloatCompare,
    /// Widens with zeros from this many bits.
    ZeroExtend(u8),
    /// Casts its first input, or moves it between lanes.
    Copy(Cast),
    /// Adds the second input, times this scale, to the first.
    Offset(i64),
    /// Gives one of its inputs.
    Merge(Merge),
    /// Its inputs are a condition and two values.
    Select,
    /// Its inputs are the value on entry to a loop, and then the next value.
    HeaderPhi,
    Float(Float),
    /// Loads this many bytes from its input.
    Load(u64),
    /// Its inputs are an address, and a value of this many bytes.
    Store(u64),
    /// Its inputs are the destination, the source and the length.
    CopyMemory,
    /// Its inputs are the destination, the value and the length.
    FillMemory,
    /// A whole work-group makes this copy once. Its inputs are the destination, the source, and the
    /// number of elements of this size.
    GroupCopy(u64),
    ReadImage,
    WriteImage,
    /// Updates this many bytes at its first input.
    Atomic(u64),
    Barrier,
    /// Its work is not known.
    Call,
    Branch,
    // The released features hash an operation, so new variants of it and of its parts go last.
    /// Gives the size of its input, an image, along this axis.
    ImageSize(u8),
    /// Ends the kernel abnormally.
    Trap,
    /// Gives what only the device knows, such as the time, which may differ between work-items.
    Opaque,
    SubGroupBarrier,
    /// Work-items pass values to each other, and may combine them.
    Exchange(Scope, Combine),
    /// A matrix unit does this many flops for each work-item, on operands of this precision.
    Matrix(Precision, u32),
    /// Its inputs are a texture and an index. Lowering makes it a load of the channels in use.
    ReadTexture,
}

impl Op {
    /// Tells whether it matters even if nothing uses its result.
    pub(crate) fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Store(_) | CopyMemory | FillMemory | GroupCopy(_) | WriteImage | Atomic(_) => true,
            op => matches!(op, Barrier | SubGroupBarrier | Call | Branch | Trap),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    SubGroup,
    Group,
}

/// Says what a reduction or a scan does with two values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Combine {
    /// It is a shuffle, a vote or a broadcast.
    Nothing,
    Cheap,
    Flop,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Precision {
    /// This stands for all that is narrower than a `float`.
    Half,
    Single,
    Double,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Global,
    Constant,
    Local,
    Private,
    /// This holds constant tables and arguments passed by value, which an optimiser may fold away.
    Uniform,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum LaunchRecord {
    ImplicitArguments,
    DispatchPacket,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Id {
    Global,
    Local,
    Group,
    GlobalSize,
    LocalSize,
    Groups,
    GlobalLinear,
    LocalLinear,
    /// This is the work-item's place in its sub-group or warp.
    Lane(Width),
    SubGroup,
    SubGroupSize(Width),
    GlobalOffset,
    /// A work-group has this many sub-groups.
    SubGroups,
    /// A work-group has this many work-items, in all its dimensions.
    LocalItems,
}

/// Says how wide a sub-group is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Width {
    /// NVIDIA's warps have 32 lanes.
    Warp,
    OfDevice,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sign {
    Signed,
    Unsigned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Cast {
    /// Casts between pointers and integers, or to a type that is no narrower.
    SameValue,
    Truncate,
    IntegerToFloat(Sign),
    FloatToInteger,
    /// Converts between two precisions.
    Float,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Merge {
    Phi,
    /// Puts a vector or a structure together.
    Parts,
    Minimum(Sign),
    Maximum(Sign),
    Clamp(Sign),
    /// Takes a minimum, a maximum or a clamp of floats.
    Float,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Integer {
    Add,
    Subtract,
    Multiply,
    /// Gives `a * b + c`.
    MultiplyAdd,
    Divide(Sign),
    Remainder(Sign),
    ShiftLeft,
    ShiftRight(Sign),
    And,
    Or,
    /// The operands share no bit, so this is a sum.
    DisjointOr,
    Xor,
    Absolute,
    /// Gives `max(a - b, 0)` of unsigned operands.
    SaturatingSubtract,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Float {
    Add,
    Subtract,
    Multiply,
    MultiplyAdd,
    Divide,
    Simple(Function),
    /// This is a root or a transcendental function.
    Special(Function),
    /// These two are the hardware's approximations.
    Fast(Function),
    FastDivide,
}

/// Names a built-in function of floats.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Function {
    pub name: &'static str,
    /// Its first operand has this many lanes.
    pub lanes: u32,
}

impl Function {
    /// Counts the additions and multiplications in the function's definition.
    pub(crate) fn flops(self) -> u32 {
        match self.name {
            "dot" | "length" => 2 * self.lanes - 1,
            "norm3d*" | "rnorm3d*" | "len3" | "rlen3" => 5,
            "norm4d*" | "rnorm4d*" | "len4" | "rlen4" => 7,
            "distance" | "normalize" => 3 * self.lanes - 1,
            "cross" => 9,
            "mix" => 3 * self.lanes,
            "smoothstep" => 7 * self.lanes,
            "degrees" | "radians" | "fdim" => self.lanes,
            _ => 0,
        }
    }

    pub(crate) fn is_root(self) -> bool {
        let is_length = self.flops() > 0;
        is_length || matches!(self.name, "sqrt" | "rsqrt" | "rsq" | "hypot" | "rhypot")
    }

    /// Tells whether a compiler that may approximate has a faster form of it.
    pub(crate) fn has_fast_form(self) -> bool {
        let names = ["sin", "cos", "tan", "exp", "exp2", "exp10", "log", "log2", "log10"];
        self.is_root() || self.is_power() || names.contains(&self.name)
    }

    pub(crate) fn is_power(self) -> bool {
        matches!(self.name, "pow" | "powr")
    }

    /// Tells whether it takes one root for a whole vector.
    pub(crate) fn is_geometric(self) -> bool {
        matches!(self.name, "length" | "distance" | "normalize")
    }
}
