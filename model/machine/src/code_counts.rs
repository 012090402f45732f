//! The counts of a work formula that a correction's trees read, besides its static features.

use devmap_model::trees::CODE_COUNTS;
use devmap_work::{Construct, Formula};

/// Gives a value for each of `CODE_COUNTS`. `is_exact` is that of a launch, which may leave values to
/// be assumed that the formula does not.
pub fn code_counts(formula: &Formula, is_exact: bool) -> [f64; CODE_COUNTS.len()] {
    let guessed = |wanted| formula.assumptions.iter().filter(|it| it.construct == wanted).count();
    let gathers =
        formula.gpu.sites.iter().filter(|it| it.axes.iter().any(|axis| axis.stride.is_none()));
    [
        formula.gpu.length as usize,
        formula.gpu.registers as usize,
        formula.gpu.scratch_bytes as usize,
        gathers.count(),
        usize::from(!is_exact),
        guessed(Construct::Loop),
        guessed(Construct::Branch),
        guessed(Construct::Call),
        formula.buffers.iter().filter(|it| it.is_reached_anywhere).count(),
        usize::from(!is_exact && formula.is_exact()),
    ]
    .map(|count| count as f64)
}
