//! One launch of a kernel: its arguments, and the results that it must give.

use super::bounds::{Bounds, Indices};
use anyhow::{Result, bail};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

pub enum Argument {
    /// Floats and integers alike, as 32-bit words.
    Buffer(Vec<u32>),
    Scalar(u32),
}

/// A caller may change the data in the buffers. After any other change, a device refuses it.
pub struct Workload {
    pub arguments: Vec<Argument>,
    /// Work-items in all, a multiple of `group`.
    pub items: usize,
    pub group: usize,
    /// The second dimension, where there is one. A work-group lies within one row.
    pub rows: Option<usize>,
    /// `-D` flags that turn loop bounds into constants, for static analysis.
    pub defines: Vec<String>,
    expectations: Vec<Expectation>,
    pub(super) indices: Vec<Indices>,
    pub(super) bounds: Option<Bounds>,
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
        let items = items.next_multiple_of(group);
        Self {
            arguments,
            items,
            group,
            rows: None,
            defines: Vec::new(),
            expectations: Vec::new(),
            indices: Vec::new(),
            bounds: None,
        }
    }

    pub(super) fn in_rows(self, rows: usize) -> Self {
        Self { rows: Some(rows), ..self }
    }

    /// Every buffer whose values the kernel uses as addresses must be declared so.
    pub(super) fn with_indices(mut self, argument: usize, below: usize) -> Self {
        self.indices.push(Indices { argument, below });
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

    /// The size of all buffers: the traffic of a launch that touches each byte once.
    pub fn bytes(&self) -> usize {
        let size = |argument: &Argument| match argument {
            Argument::Buffer(words) => size_of_val(words.as_slice()),
            Argument::Scalar(_) => 0,
        };
        self.arguments.iter().map(size).sum()
    }

    /// Checks the results of the first launch. `read` fills a slice from an argument's buffer.
    pub fn check(&self, mut read: impl FnMut(usize, &mut [u32]) -> Result<()>) -> Result<()> {
        self.outputs().try_for_each(|argument| {
            let mut found = vec![0; self.words(argument).len()];
            read(argument, &mut found)?;
            self.check_output(argument, &found)
        })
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

/// `full` times `scale`, as a multiple of `unit`.
pub(super) fn scaled(full: usize, scale: f64, unit: usize) -> usize {
    ((full as f64 * scale / unit as f64).round() as usize).max(1) * unit
}

pub(super) fn random_words(count: usize, seed: u64, shape: impl Fn(u32) -> u32) -> Vec<u32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| shape(random.next_u32())).collect()
}

/// Random floats between 1 and 2, which neither cancel nor underflow.
pub(super) fn floats(count: usize, seed: u64) -> Argument {
    Argument::Buffer(random_words(count, seed, |word| 1f32.to_bits() | word >> 9))
}

pub(super) fn zeros(count: usize) -> Argument {
    Argument::Buffer(vec![0; count])
}

pub(super) fn integer(value: usize) -> Argument {
    Argument::Scalar(value as u32)
}
