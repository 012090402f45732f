//! Which test rows a given model met in its own training. Its score on those says nothing.

use super::Scores;
use crate::Row;
use crate::folds::{Protocol, groups};
use crate::recipes::known::rounded_transfer;
use devmap_model::{Known, KnownKernel};
use rustc_hash::FxHashSet;
use serde::Serialize;

#[derive(Debug, Clone, Serialize)]
pub struct Seen {
    pub seen_rows: usize,
    /// The score on the other rows, if there are any.
    pub unseen: Option<Scores>,
}

impl Seen {
    /// A row is seen if the model knows what the protocol holds out: the row, or its kernel, its
    /// program or its suite. Each repeat has a `p_gpu` for every row.
    pub(super) fn new(
        known: &Known,
        rows: &[&Row],
        protocol: Option<Protocol>,
        repeats: &[Vec<f64>],
    ) -> Self {
        let protocol = protocol.unwrap_or(Protocol::Rows);
        let group_of = groups(rows, protocol);
        let met = rows.iter().zip(&group_of).filter(|(row, _)| has_met(known, row, protocol));
        let met: FxHashSet<usize> = met.map(|(_, &group)| group).collect();
        let unseen: Vec<usize> =
            (0..rows.len()).filter(|&at| !met.contains(&group_of[at])).collect();

        let answers: Vec<Vec<f64>> =
            repeats.iter().map(|repeat| unseen.iter().map(|&at| repeat[at]).collect()).collect();
        let unseen: Vec<&Row> = unseen.into_iter().map(|at| rows[at]).collect();
        Self {
            seen_rows: rows.len() - unseen.len(),
            unseen: (!unseen.is_empty()).then(|| Scores::new("unseen rows", &unseen, &answers)),
        }
    }
}

/// A model keeps names, rounded features and rounded launches. Files get renamed and features
/// mended, so either the name or the features identify a kernel.
fn has_met(known: &Known, Row { entry, summary, .. }: &Row, protocol: Protocol) -> bool {
    let (point, transfer) =
        (known.point(&summary.features), rounded_transfer(entry.launch.transfer));
    // Training gives a size to a row that has none.
    let is_launch =
        |launch: &[u64; 2]| launch[0] == transfer && [launch[1], 0].contains(&entry.launch.wgsize);
    let is_met = |kernel: &KnownKernel| {
        let is_within = |whole: &str| {
            kernel.name.strip_prefix(whole).is_some_and(|rest| rest.starts_with([':', '-']))
        };
        let is_named = kernel.name == entry.name;
        let is_row = (is_named || kernel.point == point) && kernel.launches.iter().any(is_launch);
        is_row
            || match protocol {
                Protocol::Rows => false,
                Protocol::Kernels => is_named,
                Protocol::Programs => is_within(&entry.program),
                Protocol::Suites => is_within(&entry.program) || is_within(&entry.suite),
            }
    };
    known.kernels.iter().any(is_met)
}
