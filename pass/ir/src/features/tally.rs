//! Adds up a work-item's work as features, and spells it as tokens.

use super::sample::{Flags, id_flags};
use super::trips::Trips;
use crate::body::{Id, NodeId, Op, Space};
use devmap_model::{Feature, Features, Tokens, TokensBuilder};
use rustc_hash::FxHashSet;

/// Deep nests of loops count no more often than this, which is tuned by judgement.
const MAX_WEIGHT: f64 = 1e12;

/// A weight says how often a piece of work is done.
#[derive(Clone, Copy)]
pub struct Weight {
    times: f64,
    /// It would be done this often if loops of unknown length ran once.
    fixed_times: f64,
    unknown_loops: u32,
    long_loops: u32,
    /// These are the trips of the innermost loop alone.
    pub trips: Trips,
}

impl Weight {
    pub const ONCE: Self = Self {
        times: 1.0,
        fixed_times: 1.0,
        unknown_loops: 0,
        long_loops: 0,
        trips: Trips::constant(1.0),
    };

    pub fn times(self, trips: Trips) -> Self {
        Self {
            times: (self.times * trips.count).min(MAX_WEIGHT),
            fixed_times: (self.fixed_times * trips.fixed_count).min(MAX_WEIGHT),
            trips,
            unknown_loops: self.unknown_loops + u32::from(!trips.is_constant),
            long_loops: self.long_loops + u32::from(trips.is_long()),
        }
    }
}

/// A pattern says how far apart neighbouring work-items' addresses are.
#[derive(Clone, Copy, PartialEq)]
pub enum Pattern {
    Uniform,
    Coalesced,
    Near,
    Far,
    Indirect,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Flop,
    Divide,
    Special,
    Integer,
    Test,
    Load(Pattern),
    Store(Pattern),
    Local,
    Barrier,
    Atomic,
    Call,
}

impl Pattern {
    fn describe(self) -> (&'static str, Feature) {
        match self {
            Self::Uniform => (".uniform", Feature::UniformBytes),
            Self::Coalesced => (".coalesced", Feature::CoalescedBytes),
            Self::Near => (".near", Feature::NearBytes),
            Self::Far => (".far", Feature::FarBytes),
            Self::Indirect => (".indirect", Feature::IndirectBytes),
        }
    }
}

impl Work {
    fn describe(self) -> (&'static str, Feature) {
        match self {
            Self::Flop => ("flop", Feature::Flops),
            Self::Divide => ("divide", Feature::SlowOps),
            Self::Special => ("special", Feature::SlowOps),
            Self::Integer => ("integer", Feature::IntegerOps),
            Self::Test => ("test", Feature::DataTests),
            Self::Load(_) => ("load", Feature::LoadBytes),
            Self::Store(_) => ("store", Feature::StoreBytes),
            Self::Local => ("local", Feature::LocalBytes),
            Self::Barrier => ("barrier", Feature::Barriers),
            Self::Atomic => ("atomic", Feature::Atomics),
            Self::Call => ("call", Feature::Calls),
        }
    }
}

#[derive(Default)]
pub struct Tally {
    features: Features,
    tokens: TokensBuilder,
    sources: Vec<NodeId>,
    last_token: Option<(Work, u32)>,
    written: FxHashSet<u64>,
    long_loops: u32,
}

impl Tally {
    /// `amount` is in bytes for memory, and in operations otherwise.
    pub fn add(&mut self, node: NodeId, work: Work, amount: f64, weight: Weight) {
        if amount * weight.times == 0.0 {
            return;
        }
        // A loop over tiles that are wider than the assumed size still runs once.
        let weight = Weight { times: weight.times.max(1.0), ..weight };
        let (name, feature) = work.describe();
        let pattern = match work {
            Work::Load(pattern) | Work::Store(pattern) => Some(pattern.describe()),
            _ => None,
        };
        let units = if pattern.is_some() || work == Work::Local { amount / 4.0 } else { amount };
        self.features[feature] += amount * weight.times;
        if let Some((_, feature)) = pattern {
            self.features[feature] += amount * weight.times;
        }
        self.features[Feature::Work] += units * weight.times;
        self.features[Feature::FixedWork] += units * weight.fixed_times;
        self.long_loops = self.long_loops.max(weight.long_loops);
        self.raise(Feature::LoopDepth, f64::from(weight.unknown_loops));

        // A run counts once, so that unrolled and vector code reads like the loop it came from.
        let depth = weight.long_loops.min(2);
        if self.last_token.replace((work, depth)) != Some((work, depth)) {
            let suffix = ["", "@loop", "@nest"][depth as usize];
            self.tokens.start_line();
            self.tokens.push(&[name, pattern.map_or("", |pattern| pattern.0), suffix].concat());
            self.sources.push(node);
        }
    }

    pub fn argument(&mut self, op: Op) {
        match op {
            Op::Buffer(Space::Global | Space::Constant) => self.features[Feature::Buffers] += 1.0,
            _ => self.features[Feature::Scalars] += 1.0,
        }
    }

    pub fn id(&mut self, id: Id, dimension: i64) {
        if id_flags(id).contains(Flags::ITEM) {
            self.raise(Feature::Dimensions, dimension.clamp(0, 2) as f64 + 1.0);
            self.raise(
                Feature::UsesGroups,
                f64::from(!matches!(id, Id::Global | Id::GlobalLinear)),
            );
        }
    }

    pub fn precision(&mut self, is_double: bool) {
        self.raise(Feature::UsesDouble, f64::from(is_double));
    }

    pub fn reached(&mut self, memory: u64, axes: u32, is_store: bool) {
        self.written.extend(is_store.then_some(memory));
        self.raise(Feature::DataAxes, axes.into());
    }

    fn raise(&mut self, feature: Feature, value: f64) {
        self.features[feature] = self.features[feature].max(value);
    }

    pub fn finish(self) -> (Tokens, Features, Vec<NodeId>) {
        use Feature::*;
        let mut all = self.features;
        let bytes = (all[LoadBytes] + all[StoreBytes]).max(1.0);
        all[BuffersWritten] = self.written.len() as f64;
        all[Reuse] = (all[Dimensions] + f64::from(self.long_loops) - all[DataAxes]).max(0.0);
        all[SerialAxes] = (all[DataAxes] - all[Dimensions]).max(0.0);
        all[Intensity] = (all[Flops] + all[IntegerOps] + 8.0 * all[SlowOps]) / bytes;
        all[CoalescedShare] = (all[UniformBytes] + all[CoalescedBytes]) / bytes;
        all[FarShare] = (all[FarBytes] + all[IndirectBytes]) / bytes;
        all[StoreShare] = all[StoreBytes] / bytes;
        (self.tokens.finish(), all, self.sources)
    }
}
