//! The functions that a formula has besides sums and products.

use crate::Number;
use serde::{Deserialize, Serialize};

/// No power is greater, so that every result stays finite.
pub const MAX_POWER: f64 = (1u128 << 100) as f64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Function {
    /// 1 where `a >= 0`, and otherwise 0.
    Holds,
    /// `b` where `a >= 0`, and otherwise `c`.
    Select,
    Minimum,
    Maximum,
    /// `a / b`, rounded down; 0 unless `b > 0`.
    Quotient,
    /// The remainder of that division; 0 unless `b > 0`.
    Modulo,
    /// `a` as an unsigned integer of this many bits.
    Unsigned(u8),
    /// This base to the power of `a`.
    Power(u32),
    /// How many powers of this base are at most `a`.
    Digits(u32),
    /// The square root of `a`, rounded down; -1 where `a` is negative.
    SquareRoot,
    /// `b` for the share `a` of the time, and `c` for the rest.
    Mean,
    And,
    Or,
    Xor,
}

impl Function {
    /// Operands that the function does not take are ignored.
    #[inline]
    pub fn apply(self, [a, b, c]: [f64; 3]) -> f64 {
        match self {
            Self::Holds => (a >= 0.0).into(),
            Self::Select => {
                if a >= 0.0 {
                    b
                } else {
                    c
                }
            }
            Self::Minimum => a.min(b),
            Self::Maximum => a.max(b),
            Self::Quotient if b > 0.0 => Number::floor(a / b),
            Self::Modulo if b > 0.0 => a - Number::floor(a / b) * b,
            Self::Quotient | Self::Modulo => 0.0,
            Self::Unsigned(bits) if a < 0.0 => a + (1u128 << bits) as f64,
            Self::Unsigned(_) => a,
            Self::Power(base) => f64::from(base).powi(a.clamp(0.0, 100.0) as i32).min(MAX_POWER),
            Self::Digits(base) => {
                (a as u128).checked_ilog(base.into()).map_or(0, |log| log + 1).into()
            }
            Self::SquareRoot if a < 0.0 => -1.0,
            Self::SquareRoot => a.sqrt().floor(),
            Self::Mean => a * b + (1.0 - a) * c,
            Self::And => (a as i64 & b as i64) as f64,
            Self::Or => (a as i64 | b as i64) as f64,
            Self::Xor => (a as i64 ^ b as i64) as f64,
        }
    }

    pub(super) fn takes(self, operands: usize) -> bool {
        match self {
            Self::Holds | Self::SquareRoot => operands == 1,
            Self::Unsigned(bits) => operands == 1 && bits <= 100,
            Self::Power(base) | Self::Digits(base) => operands == 1 && base > 1,
            Self::Select | Self::Mean => operands == 3,
            _ => operands == 2,
        }
    }

    pub(crate) fn is_extreme(self) -> bool {
        matches!(self, Self::Minimum | Self::Maximum)
    }

    pub(crate) fn is_piecewise(self) -> bool {
        self.is_extreme() || matches!(self, Self::Holds | Self::Select | Self::Unsigned(_))
    }

    /// Whether it never falls as an operand rises, but for a wrap-around.
    pub(crate) fn is_rising(self) -> bool {
        use Function::*;
        matches!(self, Holds | Minimum | Maximum | Unsigned(_) | Power(_) | Digits(_) | SquareRoot)
    }
}
