//! Gathers one device's launches, over all its runs, by the work that they do.

use super::Side;
use super::compile::{Compiled, Module};
use super::left_out::{Omissions, Reason};
use super::measure::{MeasuredLaunch, Place};
use super::protocol::{Argument, Origin};
use super::row::{DeviceLaunch, LaunchValues, to_milliseconds};
use super::times::Times;
use crate::Range;
use devmap_files::median;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

/// What a launch is, apart from its code.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    pub kernel: Rc<str>,
    pub transfer: u64,
    pub range: Range,
    /// The value of each of the kernel's integer parameters, if it is known.
    pub integers: Box<[Option<u64>]>,
    pub values: LaunchValues,
}

/// Launches of one shape and one IR.
pub struct Work {
    pub shape: Shape,
    pub module: Rc<Module>,
    pub origin: Rc<Origin>,
    /// The round and the place where it was first launched.
    pub first: (usize, Place),
    pub working_set_bytes: u64,
    rounds: Vec<Round>,
}

#[derive(Default)]
struct Round {
    number: usize,
    /// The first launch by the host's clock, which counts only where it is the only one.
    cold: Times,
    warm: Times,
    /// The sum over all launches of their working set's transfers.
    transfer_nanoseconds: f64,
}

impl Round {
    fn launches(&self) -> f64 {
        (self.cold.count + self.warm.count) as f64
    }

    fn kernel(&self) -> Times {
        if self.warm.count == 0 { self.cold } else { self.warm }
    }
}

pub type Compile<'a> = dyn FnMut(Side, &Origin) -> Compiled + 'a;

/// A launch as the program made it, with its kernel's module.
pub struct RecordedLaunch<'a> {
    /// Equal names mean equal IR.
    pub module: &'a str,
    pub ir: &'a str,
    pub kernel: &'a str,
    pub arguments: &'a [Argument],
    pub offset: [u64; 3],
}

/// Only LLVM can tell which values matter, so the caller does.
pub type ReadValues<'a> = dyn FnMut(&RecordedLaunch) -> LaunchValues + 'a;

/// Groups one device's launches by their work, in the order in which each was first launched.
pub fn gather(
    side: Side,
    rounds: Vec<Vec<MeasuredLaunch>>,
    compile: &mut Compile,
    read: &mut ReadValues,
    omissions: &mut Omissions,
) -> Vec<Work> {
    let (mut modules, mut positions, mut works) = (BTreeMap::new(), HashMap::new(), Vec::new());
    for (round, launches) in rounds.into_iter().enumerate() {
        for launch in launches {
            let origin = &launch.origin;
            let module = modules.entry(Rc::clone(origin)).or_insert_with(|| compile(side, origin));
            match module.clone().and_then(|module| Work::new(side, round, &launch, module, read)) {
                Err(reason) => omissions.add(&launch.kernel, launch.transfer, launch.range, reason),
                Ok(work) => {
                    let key = (work.module.name.clone(), work.shape.clone());
                    let position = *positions.entry(key).or_insert(works.len());
                    if position == works.len() {
                        works.push(work);
                    }
                    works[position].add(round, &launch);
                }
            }
        }
    }
    works
}

impl Work {
    fn new(
        side: Side,
        round: usize,
        launch: &MeasuredLaunch,
        module: Rc<Module>,
        read: &mut ReadValues,
    ) -> Result<Self, Reason> {
        if launch.count() == 0 {
            return Err(Reason::Untimed(side));
        }
        let parameters = module.kernels.get(&*launch.kernel).ok_or(Reason::NotInSource)?;
        let integers = parameters.iter().map(|integer| launch.value(integer.position)).collect();
        let (kernel, transfer, range) = (Rc::clone(&launch.kernel), launch.transfer, launch.range);
        let values = read(&RecordedLaunch {
            module: &module.name,
            ir: &module.ir,
            kernel: &kernel,
            arguments: &launch.arguments,
            offset: launch.offset,
        });
        Ok(Self {
            shape: Shape { kernel, transfer, range, integers, values },
            module,
            origin: Rc::clone(&launch.origin),
            first: (round, launch.place),
            working_set_bytes: launch.working_set_bytes,
            rounds: Vec::new(),
        })
    }

    fn add(&mut self, number: usize, launch: &MeasuredLaunch) {
        let mut round = (self.rounds.pop_if(|round| round.number == number))
            .unwrap_or(Round { number, ..Round::default() });
        if round.launches() == 0.0 { &mut round.cold } else { &mut round.warm }.add(launch.cold);
        round.warm.add(launch.times);
        round.transfer_nanoseconds += launch.count() as f64 * launch.transfer_nanoseconds;
        self.rounds.push(round);
    }

    pub fn summary(&self) -> DeviceLaunch {
        let Shape { kernel, transfer, range, integers, values } = &self.shape;
        let arguments = (self.module.kernels[&**kernel].iter().zip(integers))
            .filter_map(|(integer, raw)| Some((integer.name.clone(), integer.value((*raw)?))));
        let mut all = Times::default();
        self.rounds.iter().for_each(|round| all.add(round.kernel()));
        let milliseconds = |time: fn(&Round) -> f64| to_milliseconds(self.median(time));
        DeviceLaunch {
            file: self.module.file(),
            transfer: *transfer,
            range: *range,
            arguments: arguments.collect(),
            values: values.clone(),
            launches: self.median(Round::launches).round() as u64,
            kernel_time: milliseconds(|round| round.kernel().mean()),
            runtime: milliseconds(|round| {
                round.kernel().mean() + round.transfer_nanoseconds / round.launches()
            }),
            spread: all.spread(),
        }
    }

    fn median(&self, of: fn(&Round) -> f64) -> f64 {
        median(&Vec::from_iter(self.rounds.iter().map(of)))
    }
}
