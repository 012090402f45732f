//! The passes that a warp's access takes through the banks of local memory, or of a near cache.

use super::lanes::{Layout, Scope};
use devmap_work::Number;
use devmap_work::gpu::{Along, Site};
use devmap_work::program::Function;

/// One pass reaches this many bytes, in 32 banks of a word each.
pub(super) const PASS_BYTES: f64 = 128.0;
/// Each address that data chooses adds this many passes. It is fitted to the published times.
const RANDOM_CONFLICT: f64 = 0.04;

pub(super) struct Banks<N> {
    /// The lanes have this many different addresses, which take this many passes.
    pub addresses: N,
    pub passes: N,
}

impl<N: Number> Banks<N> {
    #[inline]
    pub fn of(layout: &Layout<N>, site: &Site) -> Self {
        let (one, width) = (N::from(1.0), f64::from(site.bytes.next_power_of_two().max(4)));
        // A wide access takes neighbouring banks, which then count as one.
        let banks = PASS_BYTES / width;
        // The halves of a warp take turns at the widest accesses, and share no pass.
        let (scope, turns) = match site.bytes {
            ..=8 => (Scope::Warp, one),
            _ => (Scope::HalfWarp, (layout.lanes / (layout.unit.warp / 2.0)).ceil()),
        };
        let (mut addresses, mut reached, mut spacing) = (one, one, N::from(banks));
        let (mut along_row, mut next_row, mut is_by_data) = (None, None, false);
        for axis in &site.axes {
            let Some(extent) = layout.extent(axis, scope) else { continue };
            let Some(stride) = axis.stride.map(|it| layout.grid.size(it) / width) else {
                (addresses, reached, is_by_data) = (addresses * extent, reached * extent, true);
                continue;
            };
            match (axis.along, axis.unit.or(axis.until)) {
                (Along::GlobalId(0) | Along::LocalId(0), None) => along_row = Some(stride),
                (Along::GlobalId(1) | Along::LocalId(1), None) => next_row = Some(stride),
                _ => {}
            }
            // Lanes that share a word share its bank without a conflict.
            let extent = (extent * stride.min(one)).max(one).ceil();
            let shift = modulo(stride.ceil(), banks);
            let step = shift.if_positive(lowest_bit(shift), banks.into());
            let step = (extent - 1.0).if_positive(step, banks.into());
            let own = extent.min(N::from(banks).over(step));
            let overlapping = reached
                + (own - 1.0) * shift.min(N::from(banks) - shift).over(spacing).min(reached);
            reached = (spacing - step).if_positive(reached * own, overlapping);
            spacing = spacing.min(step);
            reached = reached.min(N::from(banks).over(spacing));
            addresses = addresses * extent;
        }
        let addresses = addresses.min(layout.lanes);
        let passes = (addresses.over(reached.min(banks.into())) - 1e-6).ceil();
        let passes = match (along_row, next_row) {
            _ if is_by_data => passes + (addresses - 1.0) * RANDOM_CONFLICT,
            (Some(along), Some(next)) => {
                passes + straddling(layout, next - along * layout.grid.local[0], banks)
            }
            _ => passes,
        };
        Self { addresses: addresses * turns, passes: passes * turns }
    }
}

/// Gives the share of the warps that span the end of a long row, if the next row's `jump` then
/// leads to banks that are in use.
fn straddling<N: Number>(layout: &Layout<N>, jump: N, banks: f64) -> N {
    let ([row, rows, _], warp) = (layout.grid.local, layout.unit.warp);
    let rest = modulo(row, warp);
    let share = rest.if_positive((N::from(warp) - lowest_bit(rest)).over(row), 0.0.into());
    let is_long = (row - warp).min(rows - 1.0);
    is_long.min(modulo(jump, banks)).if_positive(share, 0.0.into())
}

fn modulo<N: Number>(value: N, by: f64) -> N {
    value - (value / by).floor() * by
}

fn lowest_bit<N: Number>(value: N) -> N {
    N::apply(Function::And, [value, value * -1.0, value])
}
