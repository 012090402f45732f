//! The project's one median. It is here because every crate that needs it uses this one.

/// Interpolates between the two nearest values. `values` must not be empty.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let position = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// An even number of values gives the midpoint of the middle two.
pub fn median(values: &[f64]) -> f64 {
    quantile(values, 0.5)
}

#[test]
fn quantiles_interpolate() {
    let values = [4.0, 2.0, 9.0, 4.0, 5.0, 4.0, 7.0, 5.0];
    assert_eq!([median(&values), median(&values[..3]), quantile(&values, 0.75)], [4.5, 4.0, 5.5]);
}
