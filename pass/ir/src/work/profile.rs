//! Gathers what each source line does, and how each address moves.

use super::access::Access;
use super::places::Place;
use crate::body::{Lowered, NodeId, Space};
use devmap_work::algebra::{Expr, Variable, Variables};
use devmap_work::program::Exporter;
use devmap_work::{AccessSite, Counts, LineWork, Profile, SourceLine};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// This many accesses are listed, so that a formula stays small. It is tuned by judgement.
const MAX_ACCESSES: usize = 4096;

#[derive(Default)]
pub(super) struct Profiler<'a> {
    exporter: Exporter<'a>,
    files: Vec<String>,
    lines: Vec<LineWork>,
    numbers: FxHashMap<(Option<SourceLine>, Expr<'a>), usize>,
    accesses: Vec<AccessSite>,
}

impl<'a> Profiler<'a> {
    /// A node has raised a block's amounts from `before` to `after`.
    pub(super) fn add_work(
        &mut self,
        lowered: &Lowered,
        id: NodeId,
        times: Expr<'a>,
        [before, after]: [&Counts<i128>; 2],
    ) {
        let source = self.source(lowered, id);
        let number = *self.numbers.entry((source, times)).or_insert_with(|| {
            self.lines.push(LineWork {
                source,
                times: self.exporter.export(times),
                amounts: BTreeMap::new(),
            });
            self.lines.len() - 1
        });
        for (count, amount) in after.iter().filter(|(count, amount)| **amount > before[*count]) {
            *self.lines[number].amounts.entry(count.name().into()).or_default() +=
                (amount - before[count]) as u64;
        }
    }

    /// `buffer` is an index into the formula's buffers.
    pub(super) fn add_access(
        &mut self,
        (lowered, id): (&Lowered, NodeId),
        access: &Access,
        buffer: Option<usize>,
        offset: Option<Expr<'a>>,
        place: &Place<'a>,
    ) {
        if self.accesses.len() == MAX_ACCESSES {
            return;
        }
        let (algebra, source) = (place.times.algebra(), self.source(lowered, id));
        let times = self.exporter.export(place.times);
        let mut stride = |along: Variables, scale: Option<Expr<'a>>, further: Variables| {
            let offset = offset.filter(|_| !algebra.has_failed())?;
            let slope = |along: Variables| {
                if offset.depends_on(along) {
                    offset.slope(along)
                } else {
                    Some(algebra.constant(0))
                }
            };
            let stride = slope(along)?
                + scale.map_or(Some(algebra.constant(0)), |it| Some(slope(further)? * it))?;
            stride.variables().is_empty().then(|| self.exporter.export(stride))
        };
        let item_strides = [0, 1, 2].map(|at| {
            stride(
                Variables::from(Variable::global_id(at)) | Variable::local_id(at),
                None,
                Variables::NONE,
            )
        });
        let group_strides = [0, 1, 2].map(|at| {
            let size = algebra.parameter(devmap_work::program::Parameter::Local(at));
            stride(Variable::group_id(at).into(), Some(size), Variable::global_id(at).into())
        });
        let loop_strides = (1..=place.depth)
            .map(|it| stride(Variable::counter(it).into(), None, Variables::NONE))
            .collect();
        self.accesses.push(AccessSite {
            source,
            buffer: buffer.map(|at| at as u32),
            is_local: access.space == Space::Local,
            direction: access.direction,
            bytes: Some(access.bytes).filter(|_| access.length.is_none() && offset.is_some()),
            times,
            displacement: offset.map_or(0, |it| (it.constant_term() / it.divisor()) as i64),
            item_strides,
            group_strides,
            loop_strides,
        });
    }

    pub(super) fn finish(self) -> Option<Profile> {
        let Self { exporter, files, lines, accesses, .. } = self;
        Some(Profile { files, lines, accesses, steps: exporter.finish().ok()? })
    }

    fn source(&mut self, lowered: &Lowered, id: NodeId) -> Option<SourceLine> {
        let (name, line) = lowered.sources[id].source_line()?;
        let file = self.files.iter().position(|known| *known == name).unwrap_or_else(|| {
            self.files.push(name);
            self.files.len() - 1
        });
        Some(SourceLine { file: file as u32, line })
    }
}
