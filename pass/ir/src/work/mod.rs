//! Makes a kernel's work formula.
//!
//! Each integer becomes an expression in ids, loop counters and arguments, and each block gets
//! the condition under which it runs. A count is a sum over the points where that holds.
//!
//! Each file uses only those before it, so they can be read in this order:
//!
//! 1. `signature` reads the arguments, `origins` traces pointers and fields to them, and
//!    `launch_values` lists what a launch can tell. `assumptions` names what may have to be guessed.
//! 2. `values` is the table of expressions. `readings`, `arithmetic`, `floats` and `operations` give an
//!    operation's value from its inputs, and `recurrence` solves a loop's phis.
//! 3. `exit_tests`, `branches` and `short_loops` read single tests. `flow` is the table of conditions,
//!    `evaluate` gives any node its value, `iterations` settles which iterations of a loop run, and
//!    `follow` is the walk that fills both tables.
//! 4. `cost`, `fields`, `access` and `choices` say what one run of a node does, and `outline` spells
//!    that as tokens. `places` says how often each block runs, and `streams` how much of each buffer
//!    is reached. `sub_groups` and `provisos` say where the counts may fail.
//! 5. `tally` multiplies and adds them up, `profile` keeps them by source line, and `gpu` counts what
//!    a GPU's compiler leaves. This file stores the sums as a formula.

mod access;
mod arithmetic;
mod assumptions;
mod branches;
mod choices;
mod cost;
mod evaluate;
mod exit_tests;
mod fields;
mod floats;
mod flow;
mod follow;
mod gpu;
mod iterations;
mod launch_values;
mod operations;
mod origins;
mod outline;
mod places;
mod profile;
mod provisos;
mod readings;
mod recurrence;
mod short_loops;
mod signature;
mod streams;
mod sub_groups;
mod tally;
mod values;

use crate::body::{self, Calls, Lowered, Space};
use crate::budget::Budget;
use crate::calls;
use crate::canonical::{Canonical, MAX_OPTIMISED_INSTRUCTIONS};
use crate::value::{Layout, Value};
use assumptions::{Guess, assumption, assumptions, leeway};
use devmap_model::Feature;
use devmap_work::algebra::{Algebra, MAX_LOOP_DEPTH};
use devmap_work::gpu::GpuCode;
use devmap_work::program::{Exporter, Parameter, Taken};
use devmap_work::{Buffer, Count, Counts, FORMULA_FORMAT, Formula, Proviso, Traffic};
use flow::Flow;
use signature::Signature;
use std::ffi::CStr;
use values::Values;

/// Nothing is run that the source would skip, so a guard keeps its meaning.
const PROMOTE: &CStr = c"sroa,early-cse,simplifycfg<no-speculate-blocks>,sroa";
/// Like any driver's compiler, these hoist what a loop repeats, and remove loads of known values and
/// loops with a closed form. The two that fold are in `shim/folding.cpp`.
const OPTIMISE: &CStr = c"fold-aggregates,jump-threading,\
    loop-mssa(loop-rotate,licm<no-allowspeculation>),gvn,dce,loop-simplify,fold-loops";
/// The algebra may make this many terms for a kernel, and more for each of its nodes. Both numbers
/// are tuned by judgement.
const FUEL: u64 = 3_000_000;
const FUEL_PER_NODE: u64 = 40;
/// A plain kernel gets by on this, however much its neighbours have spent.
const LEAST_FUEL: u64 = 40_000;

/// Says what a formula is made for. A compile pays only for what it needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Decision,
    /// It has a profile too.
    Storage,
    /// It also holds at any global offset, which leaves fewer of its sums a closed form.
    Offsets,
}

pub(crate) fn formula(kernel: Value, budget: &Budget, purpose: Purpose) -> Result<Formula, String> {
    let signature = Signature::of(kernel);
    let mut copy = Canonical::new(kernel, true, budget)?;
    let is_constant = signature.spaces.iter().map(|&space| space == Space::Constant);
    copy.allow_optimisation(kernel, &Vec::from_iter(is_constant));
    let mut known = calls::expand(&mut copy, kernel);
    copy.simplify(PROMOTE);
    if copy.instruction_count() <= MAX_OPTIMISED_INSTRUCTIONS {
        copy.simplify(OPTIMISE);
    }
    calls::add_new_intrinsics(&copy, &mut known);
    let lowered = body::lower(&copy, &signature.spaces, Calls::Known(&known));
    let missing_bodies = lowered.missing_bodies(kernel)?;
    if lowered.body.loops.iter().any(|inner| inner.depth > MAX_LOOP_DEPTH) {
        return Err(format!("its loops nest deeper than {MAX_LOOP_DEPTH}"));
    }
    let own_limit = FUEL + FUEL_PER_NODE * lowered.body.nodes.len() as u64;
    let least = LEAST_FUEL + FUEL_PER_NODE * lowered.body.nodes.len() as u64;
    let fuel = own_limit.min(budget.terms.get().max(least));
    Algebra::with(fuel, |algebra| {
        let formula = count(algebra, &copy, &lowered, &signature, purpose)
            .map(|it| Formula { missing_bodies, ..it });
        budget.terms.set(budget.terms.get().saturating_sub(fuel - algebra.fuel()));
        formula.filter(|_| !algebra.has_failed()).ok_or(match fuel < own_limit {
            true => "the module's budget for counting work is spent; split the module".to_owned(),
            false => "its control is too intricate to count within the budget".to_owned(),
        })
    })
}

fn count<'a>(
    algebra: &'a Algebra<'a>,
    copy: &Canonical,
    lowered: &Lowered,
    signature: &Signature,
    purpose: Purpose,
) -> Option<Formula> {
    let (layout, is_stored) = (copy.function().layout()?, purpose != Purpose::Decision);
    let follows_offset = purpose == Purpose::Offsets;
    if let Some(sizes) = signature.required_local.filter(|_| !signature.allows_partial_groups) {
        algebra.fix_group(sizes);
    }
    let mut flow =
        Flow::new(Values::new(algebra, lowered, layout, signature, follows_offset), copy);
    flow.follow();
    sub_groups::note_guesses(&mut flow.values);
    let mut totals = tally::tally(&mut flow, is_stored)?;
    if algebra.has_failed() {
        return None;
    }
    let mut exporter = Exporter::default();
    let counts = Counts::from_fn(|count: Count| exporter.export(totals.counts[count]));
    let named = flow.values.launch.buffers.iter().zip(&totals.buffers);
    let mut buffers = Vec::from_iter(named.map(|(buffer, used)| Buffer {
        position: buffer.position,
        name: buffer.name.clone(),
        read_bytes: exporter.export(used.read),
        written_bytes: exporter.export(used.written),
        least_written_bytes: None,
        is_estimated: used.is_estimated,
        is_reached_anywhere: used.is_reached_anywhere,
        span: used.span.map(|span| exporter.export(span)),
        map: None,
    }));
    let traffic =
        Vec::from_iter(totals.traffic.into_iter().map(|((buffer, pattern), accesses)| Traffic {
            buffer: buffer.map(|at| at as u32),
            pattern,
            accesses: exporter.export(algebra.combination(accesses)),
        }));
    // What no count depends on cannot spoil one, and must not become a value that a launch needs.
    let mut relevant =
        Vec::from_iter(totals.provisos.into_iter().filter(|it| exporter.has_values_of(it.2)));
    for (buffer, used) in buffers.iter_mut().zip(&mut totals.buffers) {
        let bounds = used.least.iter_mut().flatten();
        bounds
            .filter(|it| !exporter.has_values_of(it.bytes))
            .for_each(|it| it.bytes = algebra.constant(0));
        buffer.least_written_bytes = used.least[1].map(|it| exporter.export(it.bytes));
        relevant.extend(used.provisos());
    }
    let provisos =
        Vec::from_iter(provisos::joined(relevant).into_iter().map(|(node, guess, violation)| {
            Proviso {
                violation: exporter.export(violation),
                assumption: assumption(node, guess, lowered),
            }
        }));
    let ((steps, exporter), guesses) =
        (exporter.finish_and_continue().ok()?, &mut flow.values.guesses);
    if guesses.is_empty() && steps.parameters().any(|it| matches!(it, Parameter::Taken(_))) {
        guesses.insert((lowered.body.terminator(body::BlockId::new(0)), Guess::Share(Taken::HALF)));
    }
    let (_, features, _) = crate::features::count(&lowered.body);
    let features = Feature::ALL
        .iter()
        .filter(|&&feature| features[feature] != 0.0)
        .map(|&feature| (feature.name().to_owned(), features[feature] as f32));
    // What only the GPU's code has to guess says nothing of the counts.
    let (assumptions, leeway) = (assumptions(guesses, lowered), leeway(guesses));
    let gpu = algebra.attempt(u64::MAX, || {
        gpu::gpu_code(&mut flow, totals.places, layout, exporter, totals.profiler.as_mut())
    });
    let mut formula = Formula {
        ids: Some(flow.values.id_spans),
        declared_local_bytes: declared_local_bytes(layout, lowered),
        format: FORMULA_FORMAT,
        dimensions: flow.values.dimensions,
        required_local: signature.required_local,
        allows_partial_groups: signature.allows_partial_groups,
        follows_offset,
        arguments: flow.values.launch.arguments,
        counts,
        traffic,
        buffers,
        outline: totals.outline,
        features: features.collect(),
        assumptions,
        leeway,
        provisos,
        profile: totals.profiler.and_then(|it| it.finish(gpu.is_some())),
        missing_bodies: Vec::new(),
        steps,
        gpu: Default::default(),
        needs: Default::default(),
    };
    formula.gpu = gpu.unwrap_or_else(|| GpuCode::approximate(&formula)).into();
    Some(formula)
}

/// Adds up the local arrays that the kernel uses.
fn declared_local_bytes(layout: Layout, lowered: &Lowered) -> u64 {
    let nodes = lowered.body.nodes.iter().zip(&lowered.sources);
    let arrays = nodes.filter(|(node, _)| node.op == body::Op::Memory(Space::Local));
    arrays
        .filter_map(|(_, array)| Some(layout.bytes(array.initialiser()?.ty())))
        .fold(0, u64::saturating_add)
}
