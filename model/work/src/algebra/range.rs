//! A range is the least and the greatest value that an expression can have.

use crate::program::Function;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub least: f64,
    pub most: f64,
}

pub(super) const ANY: Range = Range::new(f64::NEG_INFINITY, f64::INFINITY);

impl Range {
    pub const fn new(least: f64, most: f64) -> Self {
        Self { least, most }
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.most.min(other.most))
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    pub(crate) fn times(self, other: Self) -> Self {
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let [a, b] = [self.least, self.most].map(|a| product(a, other.least));
        let [c, d] = [self.least, self.most].map(|a| product(a, other.most));
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    pub(super) fn of_bits(bits: u8) -> Self {
        let values = f64::from(bits).exp2();
        Self::new(-values / 2.0, values - 1.0)
    }

    pub(crate) fn of_function(function: Function, [a, b, c]: [Self; 3]) -> Self {
        let monotone = || {
            Self::new(
                function.apply([a.least, b.least, 0.0]),
                function.apply([a.most, b.most, 0.0]),
            )
        };
        match function {
            Function::Holds => Self::new(0.0, 1.0),
            Function::Select | Function::Mean => b.union(c),
            Function::Minimum
            | Function::Maximum
            | Function::Power(_)
            | Function::Digits(_)
            | Function::SquareRoot => monotone(),
            Function::Quotient => {
                let (least, most) = (b.least.max(1.0), b.most.max(1.0));
                let by = |divisor: f64| {
                    let [least, most] = [a.least, a.most].map(|end| (end / divisor).floor());
                    Self::new(least, most)
                };
                by(least).union(by(most.min(f64::MAX)))
            }
            Function::Modulo => {
                let most = (b.most - 1.0).max(0.0);
                Self::new(0.0, if a.least >= 0.0 { most.min(a.most) } else { most })
            }
            Function::Unsigned(_) if a.least >= 0.0 => a,
            Function::Unsigned(bits) => Self::new(0.0, a.most.max(Self::of_bits(bits).most)),
            Function::And if a.least >= 0.0 && b.least >= 0.0 => Self::new(0.0, a.most.min(b.most)),
            Function::And if a.least >= 0.0 || b.least >= 0.0 => {
                Self::new(0.0, if a.least >= 0.0 { a.most } else { b.most })
            }
            Function::Or | Function::Xor if a.least >= 0.0 && b.least >= 0.0 => {
                Self::new(0.0, a.most + b.most)
            }
            Function::And | Function::Or | Function::Xor => ANY,
        }
    }
}
