//! The sectors and lines that a set of accesses reaches, from its strides alone.

use super::lanes::{Layout, Scope};
use devmap_work::Number;
use devmap_work::gpu::{Along, Site};

/// Where data chooses the addresses, this share of them leads to another piece. It is fitted to the published times.
const NEW_PIECES: f64 = 0.35;

/// The accesses reach this many pieces of this many bytes each, with gaps between them.
#[derive(Clone, Copy)]
pub(super) struct Footprint<N> {
    pieces: N,
    bytes: N,
}

/// The loops whose iterations are taken together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Loops {
    Unrolled,
    Inner,
    All,
}

impl<N: Number> Footprint<N> {
    /// Accesses with less than `granule` bytes between them are one piece.
    #[inline]
    pub fn of(layout: &Layout<N>, site: &Site, scope: Scope, loops: Loops, granule: f64) -> Self {
        let (one, width) = (N::from(1.0), N::from(f64::from(site.bytes)));
        let (mut pieces, mut bytes, mut pitch, mut reach) =
            (one, width, N::from(0.0), N::from(0.0));
        for axis in &site.axes {
            let is_taken = match axis.along {
                Along::InnerLoop => loops >= Loops::Inner,
                Along::OuterLoop => loops == Loops::All,
                _ => true,
            };
            let Some(extent) = is_taken.then(|| layout.extent(axis, scope)).flatten() else {
                continue;
            };
            let further = extent - 1.0;
            if further.known() == Some(0.0) {
                continue;
            }
            let Some(stride) = axis.stride.map(|it| layout.grid.size(it)) else {
                pieces = (pieces * (further * NEW_PIECES + 1.0)).min(1e100.into());
                continue;
            };
            let gap = further.if_positive(stride - bytes - (granule - 1.0), 0.0.into());
            if gap.known().is_some_and(|gap| gap <= 0.0) {
                bytes = bytes + further * stride;
                continue;
            }
            // A stride within what the earlier ones span leads mostly to the same pieces again.
            let new = (pitch - stride).if_positive(one, stride.over(reach.max(one)).min(one));
            bytes = gap.if_positive(bytes, bytes + further * stride);
            pieces = gap.if_positive((pieces * (further * new + 1.0)).min(1e100.into()), pieces);
            reach = gap.if_positive(reach.max(stride) + further * stride, reach);
            pitch = gap.if_positive(pitch.max(stride), pitch);
        }
        Self { pieces, bytes }
    }

    /// Counts each piece in whole blocks of this size.
    #[inline]
    pub fn in_blocks(&self, block: f64) -> N {
        self.pieces * (self.bytes / block - 1e-6).ceil() * block
    }

    pub fn bytes(&self) -> N {
        self.pieces * self.bytes
    }
}
