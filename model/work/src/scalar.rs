//! A number that a launch gives a kernel.

use devmap_files::parse_count;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A whole number keeps all its bits, as a mask or a seed of 64 bits needs them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Scalar {
    Whole(i128),
    Real(f64),
}

/// The type of a value that is a part of an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ScalarType {
    Integer(u8),
    Float,
    Double,
}

impl Scalar {
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }

    /// Reads the low `bits` of a whole number, as a cast in C does.
    pub fn low_bits(whole: i128, bits: u8, is_unsigned: bool) -> i128 {
        let unused = 128 - u32::from(bits);
        let shifted = whole << unused;
        if is_unsigned { (shifted as u128 >> unused) as i128 } else { shifted >> unused }
    }

    /// Gives a numerator and the least power of two that make up `real` exactly.
    pub fn fraction(real: f64) -> (f64, f64) {
        let mut denominators = (0..1000).map(|exponent| 2f64.powi(exponent));
        let denominator = denominators.find(|it| (real * it).fract() == 0.0).unwrap_or(1.0);
        ((real * denominator).round(), denominator)
    }
}

impl ScalarType {
    /// Reads a value from the start of `bytes`, in the host's order. An integer is read as signed.
    pub fn read(self, bytes: &[u8]) -> Option<Scalar> {
        Some(match self {
            Self::Float => f64::from(f32::from_ne_bytes(*bytes.first_chunk()?)).into(),
            Self::Double => f64::from_ne_bytes(*bytes.first_chunk()?).into(),
            Self::Integer(..=8) => i64::from(i8::from_ne_bytes(*bytes.first_chunk()?)).into(),
            Self::Integer(..=16) => i64::from(i16::from_ne_bytes(*bytes.first_chunk()?)).into(),
            Self::Integer(..=32) => i64::from(i32::from_ne_bytes(*bytes.first_chunk()?)).into(),
            Self::Integer(_) => i64::from_ne_bytes(*bytes.first_chunk()?).into(),
        })
    }
}

impl From<i64> for Scalar {
    fn from(whole: i64) -> Self {
        Self::Whole(whole.into())
    }
}

impl From<u64> for Scalar {
    fn from(whole: u64) -> Self {
        Self::Whole(whole.into())
    }
}

impl From<f64> for Scalar {
    fn from(real: f64) -> Self {
        let is_whole = real.fract() == 0.0 && real.abs() < 1e30;
        if is_whole { Self::Whole(real as i128) } else { Self::Real(real) }
    }
}

impl FromStr for Scalar {
    type Err = String;

    /// It takes no grouping by commas or spaces, which could as well part two numbers.
    fn from_str(text: &str) -> Result<Self, String> {
        let (sign, digits) =
            text.strip_prefix(['-', '\u{2212}']).map_or((1, text), |rest| (-1, rest));
        if digits.contains(|c: char| c == ',' || c.is_whitespace()) {
            return Err(format!(
                "'{text}' could be read in several ways; write it without commas or spaces, and \
                 with a point before a fraction"
            ));
        }
        let whole = match digits.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok(),
            None if digits.contains('.') => None,
            None => parse_count(digits).ok(),
        };
        let real = || digits.trim_end_matches('f').parse::<f64>().ok();
        match (whole, real().filter(|real| real.is_finite() && *real >= 0.0)) {
            (Some(whole), _) => Ok(Self::Whole(i128::from(sign) * i128::from(whole))),
            (_, Some(real)) => Ok(Self::from(f64::from(sign) * real)),
            _ => Err(format!("'{text}' is not a number")),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            Self::Real(real) => real.fmt(f),
        }
    }
}

#[test]
fn a_number_keeps_its_bits_and_has_one_reading() {
    let read = |text: &str| text.parse::<Scalar>().ok();
    assert_eq!(read("9223372036854775809"), Some(Scalar::Whole((1 << 63) + 1)));
    assert_eq!(read("-0.5f"), Some(Scalar::Real(-0.5)));
    assert_eq!(read("1e3"), Some(Scalar::Whole(1000)));
    assert_eq!([read("512,512"), read("1 000"), read("nan")], [None; 3]);
    assert_eq!(Scalar::low_bits(0x1_ffff_fffe, 32, false), -2);
    assert_eq!(Scalar::fraction(-0.375), (-3.0, 8.0));
}
