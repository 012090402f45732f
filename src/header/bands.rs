//! One kernel's correction as a table over the work-group size.

use devmap_model::PerDevice;
use devmap_work::MAX_SIZE;

/// This is enough for a band at every size that a device allows.
const MAX_BANDS: usize = 1 << 14;

/// Each device's factor holds from a work-group size up to the next band's.
pub(super) type Band = (u64, PerDevice<f64>);

/// Trees make `factors` a staircase. Its steps are found by bisection between the powers of two.
pub(super) fn bands<E>(factors: impl Fn(u64) -> Result<PerDevice<f64>, E>) -> Result<Vec<Band>, E> {
    let mut bands = vec![(0, factors(0)?)];
    let mut same = 0;
    for end in (0..=MAX_SIZE.ilog2()).map(|bits| 1u64 << bits) {
        let at_end = factors(end)?;
        while bands.len() < MAX_BANDS && bands[bands.len() - 1].1 != at_end {
            let mut other = (end, at_end);
            while other.0 - same > 1 {
                let middle = same.midpoint(other.0);
                match factors(middle)? {
                    found if found == bands[bands.len() - 1].1 => same = middle,
                    found => other = (middle, found),
                }
            }
            same = other.0;
            bands.push(other);
        }
        same = end;
    }
    Ok(bands)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_step_is_found() {
        let steps = [0, 1, 23, 24, 31, 64, 5000];
        let factors = |size| [steps.partition_point(|&from| from <= size) as f64, 1.0].into();
        let expected: Vec<Band> = steps.iter().map(|&from| (from, factors(from))).collect();
        assert_eq!(bands(|size| Ok::<_, ()>(factors(size))), Ok(expected));
    }

    #[test]
    fn a_slope_ends_at_the_limit() {
        let found = bands(|size| Ok::<_, ()>(PerDevice::both(size as f64))).unwrap();
        assert_eq!((found.len(), found[8192]), (MAX_BANDS, (8192, PerDevice::both(8192.0))));
    }
}
