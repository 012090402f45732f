//! What is known of an expression's value, so that tests which cannot fail are not written.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Interval {
    pub least: f64,
    pub most: f64,
    pub is_whole: bool,
}

impl Interval {
    pub(crate) const ANY: Self =
        Self { least: f64::NEG_INFINITY, most: f64::INFINITY, is_whole: false };

    pub(crate) fn whole(least: f64, most: f64) -> Self {
        Self { least, most, is_whole: true }
    }

    pub(crate) fn of(value: f64) -> Self {
        Self { least: value, most: value, is_whole: value.fract() == 0.0 }
    }

    /// Of an operation that has its extremes at the corners, and keeps whole numbers whole.
    pub(crate) fn combine(self, other: Self, operation: impl Fn(f64, f64) -> f64) -> Self {
        let corners =
            [self.least, self.most].map(|a| [other.least, other.most].map(|b| operation(a, b)));
        let corners = corners.as_flattened();
        if corners.iter().any(|corner| corner.is_nan()) {
            return Self::ANY;
        }
        Self {
            least: corners.iter().copied().fold(f64::INFINITY, f64::min),
            most: corners.iter().copied().fold(f64::NEG_INFINITY, f64::max),
            is_whole: self.is_whole && other.is_whole,
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            is_whole: self.is_whole && other.is_whole,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_takes_both_signs_and_an_unknown_stays_unknown() {
        let product = |a: Interval, b| a.combine(b, |a, b| a * b);
        let signed = Interval::whole(-2.0, 3.0);
        assert_eq!(product(signed, Interval::whole(-5.0, 1.0)), Interval::whole(-15.0, 10.0));
        assert_eq!(product(Interval::ANY, Interval::whole(0.0, 1.0)), Interval::ANY);
        assert!(!product(signed, Interval::of(0.5)).is_whole);
    }
}
