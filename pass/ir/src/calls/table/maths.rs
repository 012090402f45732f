//! Lists the mathematical functions, which all languages name alike.

use super::Meaning::*;
use super::*;

const C: Table = &[
    (Is(Op::Float(Float::MultiplyAdd)), "fma"),
    (Is(Op::Merge(Merge::Float)), "fmin fmax"),
    (ABSOLUTE, "abs labs llabs"),
    (
        Special,
        "sqrt exp log pow sin cos tan tanh exp2 exp10 expm1 log2 log10 log1p acos acosh asin asinh
         atan atan2 atanh cbrt cosh sinh erf erfc fmod hypot lgamma tgamma remainder j0 j1 y0 y1",
    ),
    (
        Simple,
        "fabs floor ceil trunc round rint nearbyint roundeven copysign fdim ldexp scalbn scalbln
         ilogb logb nextafter lrint llrint lround llround",
    ),
    (results(&["sin", "cos"]), "sincos"),
    (results(&["trunc", "trunc"]), "modf"),
    (results(&["logb", "ilogb"]), "frexp"),
    (results(&["remainder", "ilogb"]), "remquo"),
    (results(&["lgamma", "ilogb"]), "lgamma_r"),
];

/// The languages of devices add these.
const DEVICE: Table = &[
    (Is(Op::Float(Float::MultiplyAdd)), "mad fmuladd"),
    (MINIMUM, "min"),
    (MAXIMUM, "max"),
    (Typed(Op::Merge(Merge::Clamp(Sign::Signed)), Op::Merge(Merge::Float)), "clamp"),
    (Is(Op::Integer(Integer::Multiply)), "mul24"),
    (Is(Op::Integer(Integer::MultiplyAdd)), "mad24"),
    (Is(Op::Float(Float::Divide)), "divide recip rcp"),
    (
        Special,
        "rsqrt powr pown powi rootn length distance normalize sinpi cospi tanpi acospi asinpi atanpi
         atan2pi rcbrt rhypot erfinv erfcinv erfcx",
    ),
    (
        Simple,
        "dot cross mix step smoothstep sign degrees radians maxmag minmag nan saturate select
         bitselect any all isfinite isinf isnan isnormal signbit abs_diff add_sat sub_sat mad_sat
         hadd rhadd mul_hi mad_hi clz ctz popcount rotate upsample",
    ),
    (results(&["sinpi", "cospi"]), "sincospi"),
    (results(&["floor", "floor"]), "fract"),
];

pub(super) fn function(name: &str) -> Option<Entry> {
    find(C, name).or_else(|| find(DEVICE, name))
}

/// C spells the single-precision `exp` as `expf`.
pub(super) fn c_function(name: &str) -> Option<Entry> {
    find(C, name).or_else(|| find(C, name.strip_suffix('f')?))
}
