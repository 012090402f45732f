//! What formulas compute with. Each formula is stated once: over `f64` it gives counts and seconds,
//! and over the expressions of `devmap header` it gives C.

use crate::program::Function;
use std::fmt::Display;
use std::ops::{Add, Div, Mul, Sub};

/// No count is greater, so that its products with a machine's rates stay finite.
pub const MAX_COUNT: f64 = 1e200;

/// A cube root has this exponent.
pub const THIRD: f64 = 1.0 / 3.0;

/// A number has no comparisons, as an expression has no value to branch on.
pub trait Number: Copy + From<f64> + Arithmetic<Self> + Arithmetic<f64> {
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn powf(self, exponent: Self) -> Self;
    fn ln(self) -> Self;
    fn floor(self) -> Self;
    fn if_positive(self, then: Self, otherwise: Self) -> Self;

    /// Divides with a division's rounding, whereas `/` may multiply by a reciprocal.
    fn over(self, divisor: Self) -> Self;

    /// Operands that the function does not take are ignored.
    fn apply(function: Function, operands: [Self; 3]) -> Self;

    /// Rounds to a whole number from 0 to [`MAX_COUNT`].
    fn to_count(self) -> Self;

    /// Gives the value, unless only a later launch tells it.
    fn known(self) -> Option<f64>;

    fn ceil(self) -> Self {
        (self * -1.0).floor() * -1.0
    }

    /// Gives the number the name under which a header shows it.
    fn named(self, _name: impl Display) -> Self {
        self
    }

    fn sum(terms: impl IntoIterator<Item = Self>) -> Self {
        terms.into_iter().fold(Self::from(0.0), |sum, term| sum + term)
    }
}

pub trait Arithmetic<T>:
    Sized
    + Add<T, Output = Self>
    + Sub<T, Output = Self>
    + Mul<T, Output = Self>
    + Div<T, Output = Self>
{
}

impl<N, T> Arithmetic<T> for N where
    N: Add<T, Output = N> + Sub<T, Output = N> + Mul<T, Output = N> + Div<T, Output = N>
{
}

impl Number for f64 {
    #[inline]
    fn min(self, other: Self) -> Self {
        f64::min(self, other)
    }

    #[inline]
    fn max(self, other: Self) -> Self {
        f64::max(self, other)
    }

    #[inline]
    fn powf(self, exponent: Self) -> Self {
        match exponent {
            2.0 => self * self,
            3.0 => self * self * self,
            THIRD => self.cbrt(),
            4.0 => (self * self) * (self * self),
            0.5 => self.sqrt(),
            0.25 => self.sqrt().sqrt(),
            _ => f64::powf(self, exponent),
        }
    }

    #[inline]
    fn ln(self) -> Self {
        f64::ln(self)
    }

    /// The first x86-64 processors have no instruction for this, and a cast is quicker than a call.
    #[inline]
    fn floor(self) -> Self {
        let whole = self as i64 as f64;
        if self.abs() < 4e15 { whole - f64::from(whole > self) } else { self }
    }

    #[inline]
    fn known(self) -> Option<f64> {
        Some(self)
    }

    #[inline]
    fn if_positive(self, then: Self, otherwise: Self) -> Self {
        if self > 0.0 { then } else { otherwise }
    }

    #[inline]
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }

    #[inline]
    fn apply(function: Function, operands: [Self; 3]) -> Self {
        function.apply(operands)
    }

    #[inline]
    fn to_count(self) -> Self {
        // Doubles from 2^52 on are whole already. A cast is quicker than a call to `round`.
        match self < 4_503_599_627_370_496.0 {
            true => (f64::max(self, 0.0) + 0.499_999_999_999_999_94) as i64 as f64,
            false => f64::min(self, MAX_COUNT),
        }
    }
}
