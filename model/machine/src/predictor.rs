//! The one path from a formula and a launch to a prediction.

use crate::history::History;
use crate::{Adjustment, Copies, Doubles, Machine, Prediction, Spread};
use devmap_files::printable;
use devmap_model::{Device, PerDevice};
use devmap_work::program::Effort;
use devmap_work::{Count, Formula, Launch, LaunchError, Work};
use std::sync::{Arc, OnceLock};

/// A predictor keeps the correction for this many work-group sizes, and computes others each time.
const KEPT_SIZES: usize = 64;

/// Times one kernel on one machine. Threads may share it.
pub struct Predictor {
    machine: Arc<Machine>,
    formula: Arc<Formula>,
    /// These are in the order of first use.
    corrections: [OnceLock<Kept>; KEPT_SIZES],
    histories: OnceLock<Box<PerDevice<History>>>,
}

/// The adjustments at one work-group size, for launches that are exact or for those that are not.
type Kept = ((u64, bool), Box<PerDevice<Adjustment>>);

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum PredictionError {
    #[error(transparent)]
    Launch(#[from] LaunchError),
    /// The machine lacks a figure, or its correction or its slowdown model could not be used.
    #[error("{0}")]
    Machine(String),
}

impl Predictor {
    pub fn new(machine: Arc<Machine>, formula: Arc<Formula>) -> Self {
        let corrections = [const { OnceLock::new() }; KEPT_SIZES];
        Self { machine, formula, corrections, histories: OnceLock::new() }
    }

    pub fn machine(&self) -> &Arc<Machine> {
        &self.machine
    }

    pub fn formula(&self) -> &Arc<Formula> {
        &self.formula
    }

    pub fn predict(&self, launch: &Launch) -> Result<Prediction, PredictionError> {
        self.measured(self.work(launch)?, launch, true)
    }

    /// Predicts with fewer terms of any sum that has no closed form, for a search over launches.
    pub fn estimate(&self, launch: &Launch) -> Option<Prediction> {
        self.predict_work(self.formula.work(launch, Effort::Rough).ok()?, launch).ok()
    }

    /// Predicts from work that was counted before, at this launch.
    pub fn predict_work(&self, work: Work, launch: &Launch) -> Result<Prediction, PredictionError> {
        self.measured(work, launch, false)
    }

    fn work(&self, launch: &Launch) -> Result<Work, LaunchError> {
        self.formula.validate(launch)?;
        self.formula.work(launch, Effort::Quick)
    }

    fn measured(
        &self,
        work: Work,
        launch: &Launch,
        with_ranges: bool,
    ) -> Result<Prediction, PredictionError> {
        let mut prediction = self.unmeasured(work, launch, with_ranges)?;
        let Some(histories) = self.histories.get() else { return Ok(prediction) };
        let devices = &self.machine.devices;
        let factors = PerDevice::from_fn(|device| {
            histories[device].factor(devices[device].busy_time(prediction.seconds[device].kernel))
        });
        for device in Device::BOTH {
            // Counts that were guessed wrong are as wrong on the other device.
            let borrowed = factors[device.other()].filter(|_| !prediction.work.is_close);
            if let Some(factor) = factors[device].or(borrowed) {
                let launches = launch.launches() as f64;
                prediction.seconds[device].rescale(&devices[device], launches, factor);
            }
            if factors[device].is_some() {
                prediction.seconds[device].narrow();
            }
        }
        prediction.is_measured = factors.into_iter().all(|factor| factor.is_some());
        Ok(prediction)
    }

    /// Corrects later predictions by the time of one such launch, by the device's clock.
    pub fn observe(
        &self,
        launch: &Launch,
        device: Device,
        seconds: f64,
    ) -> Result<(), PredictionError> {
        let predicted = self.unmeasured(self.work(launch)?, launch, false)?.seconds[device];
        let histories =
            self.histories.get_or_init(|| PerDevice::from_fn(|_| History::new()).into());
        let processor = &self.machine.devices[device];
        histories[device]
            .record(processor.busy_time(predicted.kernel), processor.busy_time(seconds));
        Ok(())
    }

    /// Gives what the machine's correction says of launches with work-groups of this size. Size 0
    /// leaves them to the driver.
    pub fn adjustments(
        &self,
        group_size: u64,
        is_exact: bool,
    ) -> Result<PerDevice<Adjustment>, PredictionError> {
        let Machine { correction, devices, .. } = &*self.machine;
        let reads_size = correction.as_ref().is_some_and(|it| !it.has_spread());
        let key = (if reads_size { group_size } else { 0 }, is_exact);
        if let Some(kept) = self.corrections.iter().map_while(OnceLock::get).find(|it| it.0 == key)
        {
            return Ok(*kept.1);
        }
        let found = match correction {
            Some(it) => it
                .adjustments(devices, &self.formula, key.0, is_exact)
                .map_err(PredictionError::Machine)?,
            None => devices
                .each_ref()
                .map(|it| Adjustment { factor: 1.0, spread: Spread::of(it, is_exact, None) }),
        };
        self.corrections.iter().find(|slot| slot.get_or_init(|| (key, found.into())).0 == key);
        Ok(found)
    }

    /// Fails where a device's description lacks the rate of doubles, for a kernel that uses them.
    pub fn check_doubles(&self) -> Result<(), PredictionError> {
        let unknown =
            self.machine.devices.iter().find(|it| it.1.limits.doubles == Doubles::Unknown);
        let Some((device, _)) = unknown.filter(|_| self.formula.has(Count::DoubleFlops)) else {
            return Ok(());
        };
        let place = self
            .machine
            .files
            .first()
            .map_or(self.machine.name.clone(), |it| it.display().to_string());
        Err(PredictionError::Machine(format!(
            "it uses doubles, whose rate {} does not give; under [{}], write 'fp64_gflops', or \
             'doubles = false' for a device that has none",
            printable(&place),
            device.name().to_lowercase()
        )))
    }

    fn unmeasured(
        &self,
        work: Work,
        launch: &Launch,
        with_ranges: bool,
    ) -> Result<Prediction, PredictionError> {
        self.check_doubles()?;
        let (demand, launches) = (&work.demand, launch.launches() as f64);
        let (devices, copies) = (&self.machine.devices, Copies::of(launch, demand));
        let mut adjustments = self.adjustments(demand.group_size as u64, work.is_close)?;
        // The counts' ranges say nothing of a buffer whose size is unknown.
        if with_ranges && !work.is_close && !work.lacks_sizes {
            let ranges = self.formula.ranges(launch, &work);
            for at in Device::BOTH {
                adjustments[at].spread =
                    adjustments[at].spread.within(&devices[at], &demand.counts, &ranges);
            }
        }
        let correction = adjustments.map(|it| it.factor);
        let mut seconds =
            PerDevice::from_fn(|at| devices[at].seconds(demand, copies, launches, adjustments[at]));
        let stretch = |interferers| match self.machine.contention_at(interferers) {
            Ok(contention) => Ok(contention.stretch(&mut seconds, demand, launches, interferers)),
            Err(cause) => Err(PredictionError::Machine(cause.to_string())),
        };
        let load = launch.interferers.map(stretch).transpose()?;
        let obstacles =
            self.machine.devices.each_ref().map(|it| it.obstacle(&self.formula, demand));
        Ok(Prediction { seconds, work, copies, correction, load, obstacles, is_measured: false })
    }
}
