//! Which rows are held out together.

use crate::{Row, Seed};
use devmap_files::{Error, Result, Table};
use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::path::Path;

/// Cross-validation is tenfold, as in the paper.
pub(crate) const FOLDS: usize = 10;
const DEFAULT_REPEATS: usize = 3;

/// What of a test row must be absent from training.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    Rows,
    Kernels,
    Programs,
    Suites,
}

impl Protocol {
    pub const ALL: [Self; 4] = [Self::Rows, Self::Kernels, Self::Programs, Self::Suites];

    pub fn name(self) -> &'static str {
        ["rows", "kernels", "programs", "suites"][self as usize]
    }
}

/// A protocol's repeats, each a fold number for every row.
#[derive(Debug, Clone, PartialEq)]
pub struct Folds {
    pub protocol: Protocol,
    pub repeats: Vec<Vec<usize>>,
}

/// The folds that a user asks for.
pub struct FoldRequest<'a> {
    /// The table that the rows are from.
    pub data: &'a Path,
    /// A file of fold numbers. Without one, the folds come from the seed.
    pub file: Option<&'a Path>,
    /// An empty list asks for every protocol that the rows allow.
    pub protocols: &'a [Protocol],
    pub repeats: Option<usize>,
    pub seed: Seed,
}

impl FoldRequest<'_> {
    /// A protocol that cannot be had is an error if it was named. Otherwise it goes to `note`.
    pub fn folds(&self, rows: &[&Row], note: impl Fn(Error)) -> Result<Vec<Folds>> {
        let repeats = self.repeats.unwrap_or(DEFAULT_REPEATS);
        let from_seed = |protocol| Folds::from_seed(rows, protocol, repeats, self.seed);
        let (mut all, origin, cause) = match self.file {
            Some(path) => (Folds::read(path, rows)?, path, "it has no such column"),
            None => {
                let all = Protocol::ALL.into_iter().filter_map(from_seed).collect();
                (all, self.data, "all rows are in one group")
            }
        };
        let is_wanted = |it: &Protocol| self.protocols.is_empty() || self.protocols.contains(it);
        all.retain(|folds| is_wanted(&folds.protocol));
        let is_lacking = |&it: &Protocol| all.iter().all(|folds| folds.protocol != it);
        for protocol in Protocol::ALL.into_iter().filter(is_wanted).filter(is_lacking) {
            let lack =
                Error::in_file(origin, format!("no protocol '{}', as {cause}", protocol.name()));
            if self.protocols.is_empty() { note(lack) } else { return Err(lack) }
        }
        all.iter_mut().for_each(|it| it.repeats.truncate(self.repeats.unwrap_or(usize::MAX)));
        Ok(all)
    }
}

impl Folds {
    /// Makes ten folds, or one for each suite. It gives `None` if the rows make only one group.
    pub fn from_seed(
        rows: &[&Row],
        protocol: Protocol,
        repeats: usize,
        seed: Seed,
    ) -> Option<Self> {
        let (folds, repeats) =
            if protocol == Protocol::Suites { (rows.len(), 1) } else { (FOLDS, repeats) };
        let repeats: Vec<_> = (0..repeats)
            .map(|repeat| deal_folds(rows, protocol, folds, seed.part(repeat)))
            .collect();
        repeats.first()?.iter().any(|&fold| fold > 0).then_some(Self { protocol, repeats })
    }

    /// Reads columns such as `rows_0`, with a line for each row of the data, in the same order.
    pub fn read(path: &Path, rows: &[&Row]) -> Result<Vec<Self>> {
        let table = Table::read(path, &["rows_0", "kernels_0", "programs_0", "suites_0"])?;
        if table.records().len() != rows.len() {
            let cause = format!("{} rows, but the data has {}", table.records().len(), rows.len());
            return Err(Error::in_file(path, cause));
        }
        let (benchmark, size) = (table.optional("benchmark")?, table.optional("dataset")?);
        for (record, Row { entry, .. }) in
            table.records().zip(rows).filter(|(_, row)| row.entry.size.is_some())
        {
            let differs = |column, ours: Option<&str>| {
                record.filled(column).is_some_and(|theirs| Some(theirs) != ours)
            };
            if differs(benchmark, Some(&entry.name)) || differs(size, entry.size.as_deref()) {
                return Err(record.error(format!("not the data's row, which is {}", entry.name)));
            }
        }
        let mut all = Vec::new();
        for protocol in Protocol::ALL {
            let mut repeats = Vec::new();
            while let Some(column) =
                table.optional(&format!("{}_{}", protocol.name(), repeats.len()))?
            {
                let folds = table.records().map(|record| Ok(record.count(column)? as usize));
                let folds = folds.collect::<Result<Vec<_>>>()?;
                if folds.iter().all(|&fold| fold == folds[0]) {
                    let cause =
                        format!("column '{}_{}' has only one fold", protocol.name(), repeats.len());
                    return Err(Error::in_file(path, cause));
                }
                repeats.push(folds);
            }
            all.extend((!repeats.is_empty()).then_some(Self { protocol, repeats }));
        }
        Ok(all)
    }
}

/// Deals whole groups, in random order, each to the fold that has the fewest rows.
pub(crate) fn deal_folds(
    rows: &[&Row],
    protocol: Protocol,
    folds: usize,
    seed: Seed,
) -> Vec<usize> {
    let group_of = groups(rows, protocol);
    let mut members = vec![Vec::new(); rows.len()];
    group_of.iter().enumerate().for_each(|(row, &group)| members[group].push(row));
    members.retain(|group| !group.is_empty());
    members.shuffle(&mut seed.stream());
    // A group larger than a fair share goes first, or it would swell a fold that is full.
    members.sort_by_key(|group| group.len() * folds * 2 < rows.len());
    let (mut sizes, mut fold_of) = (vec![0; folds.min(members.len())], vec![0; rows.len()]);
    for group in members {
        let fold = (0..sizes.len()).min_by_key(|&fold| sizes[fold]).unwrap_or(0);
        sizes[fold] += group.len();
        group.into_iter().for_each(|row| fold_of[row] = fold);
    }
    fold_of
}

/// Gives each row the index of one row that stands for its group. Kernels with the same name,
/// source or summary count as one.
pub(crate) fn groups(rows: &[&Row], protocol: Protocol) -> Vec<usize> {
    fn root(leader: &mut [usize], mut row: usize) -> usize {
        while leader[row] != row {
            leader[row] = leader[leader[row]];
            row = leader[row];
        }
        row
    }
    let mut leader: Vec<usize> = (0..rows.len()).collect();
    let mut first_with: FxHashMap<(usize, String), usize> = FxHashMap::default();
    for (at, Row { entry, summary, sequence }) in rows.iter().enumerate() {
        let keys = match protocol {
            Protocol::Rows => Vec::new(),
            Protocol::Kernels => {
                let same_work = format!("{sequence} {:?}", summary.features);
                [entry.name.clone(), same_work].into_iter().chain(entry.source.clone()).collect()
            }
            Protocol::Programs => vec![entry.program.clone()],
            Protocol::Suites => vec![entry.suite.clone()],
        };
        for key in keys.into_iter().enumerate() {
            let other = *first_with.entry(key).or_insert(at);
            let (ours, theirs) = (root(&mut leader, at), root(&mut leader, other));
            leader[ours] = theirs;
        }
    }
    (0..rows.len()).map(|row| root(&mut leader, row)).collect()
}

/// Gives the items of one fold, and then all the others.
pub(crate) fn split<T: Copy>(items: &[T], fold_of: &[usize], fold: usize) -> (Vec<T>, Vec<T>) {
    let side = |is_held: bool| {
        let side = items.iter().zip(fold_of).filter(|(_, of)| (**of == fold) == is_held);
        side.map(|(item, _)| *item).collect()
    };
    (side(true), side(false))
}
