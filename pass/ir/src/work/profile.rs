//! Gathers what each source line does.

use crate::body::{Lowered, NodeId};
use devmap_work::algebra::Expr;
use devmap_work::gpu::Mix;
use devmap_work::program::Exporter;
use devmap_work::{Counts, LineInstructions, LineWork, Profile, SourceLine};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Profiler<'a> {
    exporter: Exporter<'a>,
    files: Vec<String>,
    lines: Vec<LineWork>,
    numbers: FxHashMap<(Option<SourceLine>, Expr<'a>), usize>,
    mixes: BTreeMap<(Option<SourceLine>, u32), Mix>,
    sites: Vec<Option<SourceLine>>,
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

    /// Each run of the passage of this number has these instructions of a node.
    pub(super) fn add_instructions(
        &mut self,
        lowered: &Lowered,
        id: NodeId,
        passage: u32,
        mix: &Mix,
    ) {
        let source = self.source(lowered, id);
        self.mixes.entry((source, passage)).or_default().add(mix, 1.0);
    }

    /// These nodes are the first accesses of the GPU code's sites.
    pub(super) fn set_sites(&mut self, lowered: &Lowered, firsts: &[NodeId]) {
        self.sites = firsts.iter().map(|&id| self.source(lowered, id)).collect();
    }

    /// `has_gpu_code` is false where that could not be finished.
    pub(super) fn finish(self, has_gpu_code: bool) -> Option<Profile> {
        let Self { exporter, files, lines, mixes, mut sites, .. } = self;
        let mixes = mixes.into_iter().filter(|_| has_gpu_code);
        let instructions =
            mixes.map(|((source, passage), mix)| LineInstructions { source, passage, mix });
        sites.retain(|_| has_gpu_code);
        Some(Profile {
            files,
            lines,
            instructions: instructions.collect(),
            sites,
            steps: exporter.finish().ok()?,
        })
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
