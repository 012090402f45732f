//! One launch of a kernel: its arguments, and the results that it must give.

use crate::{Argument, Range};
use anyhow::{Result, bail};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

/// A device runs only the workloads that a kernel has just made, so no caller's change can make
/// the kernel overrun its buffers.
pub struct Workload {
    pub arguments: Vec<Argument>,
    pub range: Range,
    /// `-D` flags that turn loop bounds into constants, for static analysis.
    pub defines: Vec<String>,
    expectations: Vec<Expectation>,
}

struct Expectation {
    argument: usize,
    /// Where the reference is costly, only every so many elements are checked, and the last.
    step: usize,
    values: Values,
    /// The share of elements that may differ, where rounding decides a branch.
    mismatch_share: f64,
}

type Reference<T> = Box<dyn Fn(&Workload, usize) -> T>;

enum Values {
    Floats(Reference<f64>),
    Integers(Reference<u32>),
}

impl Workload {
    pub(super) fn new(items: usize, group: usize, arguments: Vec<Argument>) -> Self {
        let global = [items.next_multiple_of(group) as u64, 1, 1];
        let range = Range { global, local: Some([group as u64, 1, 1]) };
        Self { arguments, range, defines: Vec::new(), expectations: Vec::new() }
    }

    /// Adds a second dimension. A work-group lies within one row.
    pub(super) fn in_rows(mut self, rows: usize) -> Self {
        self.range.global[1] = rows as u64;
        self
    }

    pub(super) fn define(mut self, name: &str, value: usize) -> Self {
        self.defines.push(format!("-D{name}={value}"));
        self
    }

    pub(super) fn expect_floats(
        self,
        argument: usize,
        step: usize,
        value: impl Fn(&Self, usize) -> f64 + 'static,
    ) -> Self {
        self.expect(argument, step, Values::Floats(Box::new(value)))
    }

    pub(super) fn expect_integers(
        self,
        argument: usize,
        step: usize,
        value: impl Fn(&Self, usize) -> u32 + 'static,
    ) -> Self {
        self.expect(argument, step, Values::Integers(Box::new(value)))
    }

    pub(super) fn allow_mismatches(mut self, share: f64) -> Self {
        self.expectations.iter_mut().for_each(|expectation| expectation.mismatch_share = share);
        self
    }

    fn expect(mut self, argument: usize, step: usize, values: Values) -> Self {
        self.expectations.push(Expectation { argument, step, values, mismatch_share: 0.0 });
        self
    }

    pub(super) fn words(&self, argument: usize) -> &[u32] {
        match &self.arguments[argument] {
            Argument::Buffer(words) => words,
            Argument::Scalar(word) => std::slice::from_ref(word),
        }
    }

    pub(super) fn float(&self, argument: usize, index: usize) -> f64 {
        f32::from_bits(self.words(argument)[index]).into()
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = usize> {
        self.expectations.iter().map(|expectation| expectation.argument)
    }

    pub(crate) fn check_output(&self, argument: usize, found: &[u32]) -> Result<()> {
        let expectations = self.expectations.iter().filter(|it| it.argument == argument);
        for Expectation { step, values, mismatch_share, .. } in expectations {
            let mut mismatches_left = (mismatch_share * (found.len() / step) as f64) as usize;
            for index in (0..found.len()).step_by(*step).chain([found.len() - 1]) {
                let (actual, expected, tolerance) = match values {
                    Values::Floats(value) => {
                        (f32::from_bits(found[index]).into(), value(self, index), 1e-3)
                    }
                    Values::Integers(value) => {
                        (f64::from(found[index]), value(self, index).into(), 0.0)
                    }
                };
                if (actual - expected).abs() <= tolerance * expected.abs().max(1.0) {
                    continue;
                }
                if mismatches_left == 0 {
                    bail!("element {index} of argument {argument} is {actual}, not {expected}");
                }
                mismatches_left -= 1;
            }
        }
        Ok(())
    }
}

/// Multiplies `full` by `scale`, and rounds to a multiple of `unit`.
pub(super) fn scaled(full: usize, scale: f64, unit: usize) -> usize {
    ((full as f64 * scale / unit as f64).round() as usize).max(1) * unit
}

pub(super) fn random_words(count: usize, seed: u64, shape: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| shape(random.next_u32())).collect()
}

/// Draws floats between 1 and 2, which neither cancel nor underflow.
pub(super) fn floats(count: usize, seed: u64) -> Argument {
    Argument::Buffer(random_words(count, seed, |word| 1f32.to_bits() | word >> 9))
}

pub(super) fn zeros(count: usize) -> Argument {
    Argument::Buffer(vec![0; count])
}

pub(super) fn integer(value: usize) -> Argument {
    Argument::Scalar(value as u32)
}
