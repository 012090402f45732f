//! A whole launch as a function of one size.

use super::extents::{Extent, needed_work_items};
use super::roles::{Role, roles};
use crate::program::Effort;
use crate::values::Values;
use crate::{
    ANY_SIZE, ArgumentKey, ArgumentValue, Demand, Formula, IdSpan, Launch, MAX_SIZE, PartPlace,
    Scalar, ScalarType, Sizes,
};

// The usual launch is a convention, which docs/machines.md states.
/// It has the greatest power of two for its size that stays within these three limits.
const USUAL_SIZE: u64 = 1 << 20;
const USUAL_WORK_ITEMS: u64 = 1 << 21;
const USUAL_BYTES: f64 = (256 << 20) as f64;
/// Where the work depends on the work-group, that has this many work-items.
const USUAL_GROUP: u64 = 256;
/// The extents are fitted at this size and at twice that, where a group is small beside them.
const FITTED_SIZE: u64 = 1024;
/// No size is greater, so that it fits an `int`.
const LARGEST_SIZE: u64 = i32::MAX as u64;

/// The given values of a launch, and how the missing ones follow from one size.
#[derive(Debug, Clone)]
pub struct Scaling {
    given: Launch,
    arguments: Vec<Missing>,
    extents: [Extent; 3],
    /// The work-group, where it is assumed or `wgsize` leaves its shape open.
    shaped_local: Option<[u64; 3]>,
    required_local: Option<[u64; 3]>,
    /// The size that the given values fix, or else the usual one.
    pub size: u64,
    pub source: SizeSource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SizeSource {
    /// The global size or an argument tells it, or the kernel has no size.
    Given,
    Transfer,
    Usual,
}

#[derive(Debug, Clone)]
struct Missing {
    position: u32,
    name: String,
    role: Role,
    /// The greatest value that it may take.
    most: u64,
    /// True if it is the size of a buffer whose pointer is tested, and taken not to be null.
    is_pointer: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AssumedArgument<'s> {
    pub position: u32,
    pub name: &'s str,
    pub value: f64,
    /// True if it repeats work and nothing fixes it, as with an iteration count.
    pub is_open: bool,
    pub is_size: bool,
}

impl Scaling {
    /// Gives `None` where the launch has every value that the formula needs.
    pub fn new(formula: &Formula, given: &Launch) -> Option<Self> {
        let needed = formula.needed_arguments();
        let value_of = |at: usize| given.argument(needed[at]).map(Scalar::to_f64);
        if given.global.is_some() && (0..needed.len()).all(|at| value_of(at).is_some()) {
            return None;
        }
        let stated = formula.stated_local(given).map(Sizes::get);
        let shaped_local = (stated.is_none() && given.global.is_none())
            .then(|| shaped_group(formula, given.wgsize))
            .flatten();
        let local = stated.or(shaped_local).unwrap_or([1; 3]);
        let positions = Vec::from_iter(needed.iter().map(|argument| argument.position));
        let roles = roles(formula, &needed, local, given.trips);
        let bits = |at: usize| match needed[at].part.as_ref().map(|part| part.ty) {
            Some(ScalarType::Integer(bits)) => bits,
            _ => needed[at].bits.unwrap_or(64),
        };
        let missing = |at: usize| Missing {
            position: positions[at],
            name: needed[at].name.clone(),
            role: roles[at],
            most: (1 << (bits(at).max(2) - 1)) - 1,
            is_pointer: needed[at].part.as_ref().is_some_and(|part| {
                matches!(
                    part.place,
                    PartPlace::Size | PartPlace::SizeWithin(_) | PartPlace::SizeBehind(_)
                )
            }),
        };
        let given_sizes =
            (0..needed.len()).filter(|&at| roles[at] == Role::Size).filter_map(value_of);
        let given_size = given_sizes.reduce(f64::max).map(|size| (size as u64).clamp(1, MAX_SIZE));
        let mut scaling = Self {
            given: given.clone(),
            arguments: (0..needed.len())
                .filter(|&at| value_of(at).is_none())
                .map(missing)
                .collect(),
            extents: local.map(Extent::fixed),
            shaped_local,
            required_local: formula.required_local,
            size: 1,
            source: SizeSource::Given,
        };
        let probe = |size: u64| {
            let usual = |at: usize| missing(at).value(size);
            let argument =
                |at: usize| (positions[at], value_of(at).unwrap_or_else(|| usual(at)).into());
            let arguments = (0..needed.len()).map(argument).collect();
            Values {
                formula,
                launch: given,
                global: local.map(|it| it.max(FITTED_SIZE)),
                local,
                arguments,
            }
        };
        let has_size_argument = scaling.arguments.iter().any(|it| it.role == Role::Size);
        for at in (0..3).filter(|&at| formula.id_spans()[at] == IdSpan::Launch) {
            let needed = |size| needed_work_items(probe(size), at);
            let fitted = || match given_size {
                Some(size) if given.global.is_none() => needed(size).map(Extent::fixed),
                _ if !has_size_argument => needed(1).map(Extent::fixed),
                _ => Some(Extent::through(
                    FITTED_SIZE,
                    [needed(FITTED_SIZE)?, needed(2 * FITTED_SIZE)?],
                )),
            };
            scaling.extents[at] = fitted().unwrap_or(Extent::UNBOUNDED);
        }
        scaling.choose_size(formula, given_size);
        Some(scaling)
    }

    /// Gives the whole launch at another size.
    pub fn at(&self, size: u64) -> Launch {
        let wanted = self.extents.map(|extent| extent.at(size).clamp(1, MAX_SIZE / 2));
        let shaped = self.shaped_local.map(|local| [0, 1, 2].map(|at| local[at].min(wanted[at])));
        let local = shaped.and_then(Sizes::new).or(self.given.local);
        let group = self.required_local.or(local.map(Sizes::get)).unwrap_or([1; 3]);
        let global =
            Sizes::new([0, 1, 2].map(|at| wanted[at].next_multiple_of(group[at]).min(MAX_SIZE)));
        let assumed = self.arguments.iter().map(|missing| ArgumentValue {
            key: ArgumentKey::Position(missing.position),
            value: missing.value(size).into(),
        });
        Launch {
            global: self.given.global.or(global),
            local,
            wgsize: self.given.wgsize.filter(|_| shaped.is_none()),
            arguments: self.given.arguments.iter().cloned().chain(assumed).collect(),
            // The buffers come to those bytes at this size, and tell which way they go.
            transfer: self.given.transfer.filter(|_| self.source != SizeSource::Transfer),
            ..self.given.clone()
        }
    }

    /// Gives the same launches in work-groups of this size. The work must not depend on that.
    pub fn with_wgsize(&self, formula: &Formula, wgsize: u64) -> Self {
        Self { shaped_local: shaped_group(formula, Some(wgsize)), ..self.clone() }
    }

    pub fn arguments(&self) -> impl Iterator<Item = AssumedArgument<'_>> {
        self.arguments.iter().filter(|it| !it.is_pointer).map(|missing| AssumedArgument {
            position: missing.position,
            name: &missing.name,
            value: missing.value(self.size),
            is_size: missing.role == Role::Size,
            is_open: matches!(missing.role, Role::Repeats(_)),
        })
    }

    /// The name of an argument that equals the size.
    pub fn size_name(&self) -> Option<&str> {
        self.arguments.iter().find(|it| it.role == Role::Size).map(|it| &*it.name)
    }

    /// The greatest size that the kernel's arguments can hold.
    pub fn largest_size(&self) -> u64 {
        let sizes = self.arguments.iter().filter(|it| it.role == Role::Size);
        sizes.map(|it| it.most).fold(LARGEST_SIZE, u64::min)
    }

    /// The bytes that the kernel reads and writes of its buffers at this size.
    pub fn transfer_at(&self, formula: &Formula, size: u64) -> u64 {
        let demand = self.demand_at(formula, size);
        demand.map_or(0.0, |it| it.buffers.iter().map(|it| it.read + it.written).sum()) as u64
    }

    /// True if the buffers grow with the size, so that a transfer can tell it.
    pub fn follows_transfer(&self, formula: &Formula) -> bool {
        self.transfer_at(formula, self.largest_size()) > 2 * self.transfer_at(formula, 1)
    }

    fn demand_at(&self, formula: &Formula, size: u64) -> Option<Demand> {
        formula.work(&self.at(size), Effort::Rough).ok().map(|work| work.demand)
    }

    fn choose_size(&mut self, formula: &Formula, given_size: Option<u64>) {
        let global = self.given.global.map(Sizes::get);
        let of_global = |at: usize| self.extents[at].size_for(global?[at]);
        let by_dimension = Vec::from_iter((0..3).filter_map(of_global));
        let has_size = self.size_name().is_some()
            || global.is_none() && self.extents.iter().any(|extent| extent.power > 0);
        (self.size, self.source) = match (by_dimension.iter().copied().max(), given_size) {
            (Some(size), _) | (_, Some(size)) => (size, SizeSource::Given),
            _ if !has_size => (1, SizeSource::Given),
            _ => match self.given.transfer.filter(|_| self.follows_transfer(formula)) {
                Some(bytes) => (self.size_for_transfer(formula, bytes), SizeSource::Transfer),
                None => (self.usual_size(formula), SizeSource::Usual),
            },
        };
        if let Some(least) = by_dimension.into_iter().min().filter(|&least| least < self.size) {
            self.shrink_sizes_to(formula, least);
        }
    }

    fn usual_size(&self, formula: &Formula) -> u64 {
        let is_usual = |&size: &u64| {
            let items = self.at(size).global.map_or(u64::MAX, Sizes::product);
            (self.given.global.is_some() || items <= USUAL_WORK_ITEMS)
                && self.demand_at(formula, size).is_some_and(|it| it.footprint() <= USUAL_BYTES)
        };
        let most = USUAL_SIZE.min(self.largest_size()).ilog2();
        (0..=most).rev().map(|bits| 1 << bits).find(is_usual).unwrap_or(1)
    }

    fn size_for_transfer(&self, formula: &Formula, bytes: u64) -> u64 {
        let (mut too_small, mut enough) = (0, self.largest_size());
        while enough - too_small > 1 {
            let middle = too_small.midpoint(enough);
            *(if self.transfer_at(formula, middle) >= bytes {
                &mut enough
            } else {
                &mut too_small
            }) = middle;
        }
        enough
    }

    /// In an oblong launch, an argument that bounds the short side takes that side's size.
    fn shrink_sizes_to(&mut self, formula: &Formula, least: u64) {
        let written = |scaling: &Self| {
            let demand = scaling.demand_at(formula, scaling.size);
            demand.map_or(0.0, |it| it.buffers.iter().map(|it| it.written).sum::<f64>())
        };
        let whole = written(self);
        for at in 0..self.arguments.len() {
            if self.arguments[at].role == Role::Size {
                self.arguments[at].role = Role::Fixed(least as f64);
                if written(self) < 0.98 * whole {
                    self.arguments[at].role = Role::Size;
                }
            }
        }
    }
}

impl Formula {
    /// Gives the launch with every value that it lacks worked out.
    pub fn complete(&self, given: &Launch) -> Launch {
        Scaling::new(self, given).map_or_else(|| given.clone(), |scaling| scaling.at(scaling.size))
    }
}

impl Missing {
    fn value(&self, size: u64) -> f64 {
        match self.role {
            _ if self.is_pointer => ANY_SIZE as f64,
            Role::Size => size.min(self.most) as f64,
            Role::Repeats(value) | Role::Fixed(value) => value.min(self.most as f64),
        }
    }
}

/// Shares out `wgsize`, or a usual group if the work depends on it, over the kernel's dimensions.
fn shaped_group(formula: &Formula, wgsize: Option<u64>) -> Option<[u64; 3]> {
    let usual = formula.uses_local().then_some(USUAL_GROUP);
    let mut left = wgsize.filter(|&size| size > 0).or(usual)?.min(MAX_SIZE / 2);
    let read = Vec::from_iter((0..3).filter(|&at| formula.id_spans()[at] != IdSpan::None));
    let mut group = [1; 3];
    for (count, &at) in read.iter().enumerate().rev() {
        let even_share = ((left as f64).powf(1.0 / (count + 1) as f64) + 1e-9) as u64;
        let divisors = (1..=even_share.min(1024)).rev();
        let side = divisors.into_iter().find(|&side| left.is_multiple_of(side)).unwrap_or(1);
        group[at] = if count == 0 { left } else { side };
        left /= group[at];
    }
    Some(group)
}
