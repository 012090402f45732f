//! The sizes of one kernel. Each is chosen from the time that the one before took.

use crate::plan::Limits;
use anyhow::Result;

/// A kernel with fewer rows was cut short. The value is tuned by judgement.
pub const FEWEST_SIZES: usize = 3;
/// A step that aims at the limit of time grows by at most this factor, as leaving a cache can cost
/// as much again. The value is tuned by judgement.
const LAST_STEP: f64 = 10.0;

/// Gives the work of the next size, if there is one. `within` rounds work down to a size that fits.
/// The numbers here are tuned by judgement, to give about four sizes.
pub fn next_work(
    limits: &Limits,
    sizes_done: usize,
    (work, seconds): (f64, f64),
    within: impl Fn(f64) -> Result<f64>,
) -> Result<Option<f64>> {
    let is_short = sizes_done < FEWEST_SIZES && seconds < 4.0 * limits.seconds;
    let time_left = limits.seconds / seconds.max(1e-6);
    // A cube that keeps to powers of two grows eightfold.
    let room = within(work * if is_short { time_left.max(8.0) } else { time_left })? / work;
    if room < if is_short { 1.1 } else { 2.0 } {
        return Ok(None);
    }
    let is_last = room <= LAST_STEP && sizes_done + 1 >= FEWEST_SIZES;
    let mut step = if is_last { room } else { room.powf(0.55) }.min(limits.growth);
    while step < room && within(work * step)? <= work {
        step *= 2.0;
    }
    within(work * step.min(room) * (1.0 + 1e-9)).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits { first_work: 1e3, seconds: 0.1, bytes: 0, growth: 64.0 };

    /// Gives the time of each size that the ladder visits.
    fn climb(time: fn(f64) -> f64, within: fn(f64) -> f64) -> Vec<f64> {
        let (mut times, mut next) = (Vec::new(), Some(within(LIMITS.first_work)));
        while let Some(work) = next {
            times.push(time(work));
            next =
                next_work(&LIMITS, times.len(), (work, time(work)), |it| Ok(within(it))).unwrap();
        }
        times
    }

    #[test]
    fn about_four_sizes_lead_from_the_latency_to_the_limit() {
        let cubes = |work: f64| 8f64.powf(work.log(8.0).floor());
        for within in [|work| work, cubes] {
            let times = climb(|work| 1e-5 + 1e-8 * work, within);
            assert!((4..=5).contains(&times.len()), "{times:?}");
            assert!((0.012..=0.101).contains(times.last().unwrap()), "{times:?}");
        }
    }

    #[test]
    fn memory_ends_the_growth_of_a_quick_kernel() {
        assert_eq!(climb(|work| 1e-12 * work, |work| work.min(1e7)).last(), Some(&(1e-12 * 1e7)));
    }

    #[test]
    fn a_sudden_slowdown_is_not_followed_further() {
        let times = climb(|work| work * if work > 2e6 { 1e-7 } else { 1e-8 }, |work| work);
        assert_eq!(times.iter().filter(|&&time| time > 0.1).count(), 1, "{times:?}");
        assert_eq!(climb(|_| 5.0, |work| work), [5.0]);
    }
}
