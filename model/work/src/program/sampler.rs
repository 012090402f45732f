//! Runs a program over doubles, which are whole up to 2^53, and rounded but finite beyond.

use super::{Allowance, Evaluator, Parameter, Slot, unsigned_term};
use crate::{MAX_SIZE, Number};

/// A rough evaluation adds this many times fewer terms, as a search makes hundreds of them.
const ROUGHNESS: f64 = 16.0;
/// Its multiples spread evenly, and follow no period that a kernel has.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_894_9;

/// A sum that is this small beside its greatest term has lost too many digits to rounding.
const CANCELLED: f64 = 1e-6;

/// Adds up whole terms exactly. They may overflow on the way, as long as their sum fits.
fn whole_sum(terms: &[(f64, Vec<Slot>)], results: &[f64], greatest: f64) -> Option<f64> {
    let whole = |value: f64| (value.fract() == 0.0 && value.abs() < 1e38).then_some(value as i128);
    let total = terms.iter().try_fold(0i128, |sum, (coefficient, factors)| {
        let times =
            |product: i128, it: &Slot| Some(product.wrapping_mul(whole(results[it.index()])?));
        Some(sum.wrapping_add(factors.iter().try_fold(whole(*coefficient)?, times)?))
    });
    total.filter(|_| greatest * CANCELLED < 1e37).map(|total| total as f64)
}

/// How many terms a sum with no closed form gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// This serves the counts themselves, and may take tens of milliseconds.
    Full,
    /// This serves a prediction, which a program may ask for at every launch.
    Quick,
    Rough,
}

/// An evaluator that estimates a sum from a sample of its terms where it has too many.
pub struct Sampler<P> {
    parameter: P,
    /// How many terms the next sum may add, if it is inside another.
    allowance: Option<f64>,
    effort: Effort,
    /// True if some sum was estimated.
    pub has_sampled: bool,
}

impl<P: Fn(Parameter) -> f64> Sampler<P> {
    pub fn new(effort: Effort, parameter: P) -> Self {
        Self { parameter, allowance: None, effort, has_sampled: false }
    }
}

impl<P: Fn(Parameter) -> f64> Evaluator for Sampler<P> {
    type Number = f64;

    fn parameter(&mut self, parameter: Parameter) -> f64 {
        (self.parameter)(parameter)
    }

    #[inline]
    fn polynomial(&mut self, terms: &[(f64, Vec<Slot>)], results: &[f64]) -> f64 {
        if let [(coefficient, factors)] = terms {
            // One term cannot cancel. Adding zero turns -0 into 0.
            return factors.iter().fold(*coefficient, |product, it| product * results[it.index()])
                + 0.0;
        }
        let (sum, greatest) = terms.iter().fold((0.0, 0.0f64), |(sum, greatest), term| {
            let size = unsigned_term(term, results);
            (if term.0 < 0.0 { sum - size } else { sum + size }, greatest.max(size.abs()))
        });
        let has_cancelled = greatest >= MAX_SIZE as f64 && sum.abs() < greatest * CANCELLED;
        has_cancelled.then(|| whole_sum(terms, results, greatest)).flatten().unwrap_or(sum)
    }

    fn sum(
        &mut self,
        from: f64,
        count: f64,
        Allowance { height, full, quick }: Allowance,
        term: &mut dyn FnMut(&mut Self, f64) -> f64,
    ) -> f64 {
        let (outer, count) = (self.allowance, count.max(0.0));
        let allowance = outer.unwrap_or(match self.effort {
            Effort::Full => full,
            Effort::Quick => quick,
            Effort::Rough => quick / ROUGHNESS,
        });
        let samples = count.min(allowance.powf(1.0 / f64::from(height)).round().max(1.0));
        self.has_sampled |= samples < count;
        self.allowance = Some(allowance / samples);
        let (stride, mut total) = (count / samples, 0.0);
        for sample in (0..samples as u32).map(f64::from) {
            let turns = sample * GOLDEN_RATIO;
            let within = turns - Number::floor(turns);
            total += term(self, from + Number::floor((sample + within) * stride));
        }
        self.allowance = outer;
        if samples > 0.0 { total * stride } else { 0.0 }
    }
}
