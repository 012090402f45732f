//! Predicts a region's times from the trip count, the sizes and the values of one launch.

use super::maps::Maps;
use super::memory::Memory;
use crate::{Device, Machine, fork};
use devmap_machine::{Prediction, Predictor};
use devmap_work::{
    Argument, ArgumentKey, ArgumentValue, Formula, IdSpan, Launch, MAX_SIZE, PartPlace, Scalar,
    Sizes,
};
use std::sync::Arc;

pub(super) struct Forecaster {
    predictor: Predictor,
    /// The values that the formula needs, and the sizes of the buffers that data indexes.
    needed: Vec<Argument>,
    /// The threads of a team, where each iteration of the outer loop has a team.
    team: Option<u64>,
    /// True if the launch's trip count tells the number of work-items or of teams.
    has_trips: bool,
    cores: u64,
    forecasts: Memory<Forecast>,
}

#[derive(Clone, Copy)]
pub(super) struct Forecast {
    pub host: f64,
    pub device: f64,
    pub is_sure: bool,
}

impl Forecaster {
    pub(super) fn new(machine: Arc<Machine>, formula: Arc<Formula>, cores: u64) -> Self {
        let open = formula.buffers.iter().filter(|it| it.is_reached_anywhere);
        let sizes = open.filter_map(|it| formula.part(it.position, PartPlace::Size));
        let mut needed =
            Vec::from_iter(formula.needed_arguments().into_iter().chain(sizes).cloned());
        needed.sort_by_key(|it| it.position);
        needed.dedup_by_key(|it| it.position);
        Self {
            needed,
            team: formula.required_local.map(|local| local[0]),
            has_trips: formula.id_spans()[0] == IdSpan::Launch,
            predictor: Predictor::new(machine, formula),
            cores,
            forecasts: Memory::default(),
        }
    }

    pub(super) fn forecast(&self, maps: &Maps, trip_count: u64) -> Option<Forecast> {
        let (trips, transfer) = (if self.has_trips { trip_count } else { 1 }, maps.transfer());
        let mut key = Vec::with_capacity(2 + self.needed.len());
        key.extend([trips, transfer]);
        for argument in &self.needed {
            key.push(match maps.value(argument)? {
                Scalar::Whole(whole) => whole as u64,
                Scalar::Real(real) => real.to_bits(),
            });
        }
        self.forecasts.recall(key, || {
            let prediction = self.predict(maps, trips, transfer)?;
            let totals = prediction.totals();
            // The host's run time makes one team, which takes the outer loop's iterations in turn.
            let turns = self.team.map_or(1, |_| trips.min(self.cores));
            let host = totals.cpu + (turns - 1) as f64 * prediction.seconds[Device::Cpu].kernel;
            Some(Forecast { host, device: totals.gpu, is_sure: prediction.is_sure() })
        })
    }

    fn predict(&self, maps: &Maps, trips: u64, transfer: u64) -> Option<Prediction> {
        let items = trips.checked_mul(self.team.unwrap_or(1)).filter(|&items| items <= MAX_SIZE)?;
        let given = |argument: &Argument| {
            Some(ArgumentValue {
                key: ArgumentKey::Position(argument.position),
                value: maps.value(argument)?,
            })
        };
        let launch = Launch {
            global: Some(Sizes::new([items, 1, 1])?),
            arguments: self.needed.iter().map(given).collect::<Option<_>>()?,
            transfer: Some(transfer),
            ..Launch::default()
        };
        fork::undisturbed(|| self.predictor.predict(&launch)).ok()
    }
}
