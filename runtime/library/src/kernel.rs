//! One kernel on one machine.

use crate::{Access, Buffer, Call, Device, Error, ErrorKind, Machine, Result, Task, fork};
use devmap_machine::{Prediction, PredictionError, Predictor};
use devmap_model::report::KernelFormula;
use devmap_work::{FIRST_PART, Formula, Launch};
use std::fmt::Display;
use std::sync::Arc;

/// No launch is measured to take longer.
const MAX_SECONDS: f64 = 1e9;

pub struct Kernel {
    name: String,
    predictor: Predictor,
    /// It times the launches that have a global offset.
    with_offset: Option<Predictor>,
}

impl Kernel {
    pub(crate) fn new(machine: &Arc<Machine>, stored: &KernelFormula) -> Result<Self> {
        let name = stored.name.clone();
        let formula = stored.formula().map_err(|reason| {
            ErrorKind::Kernel.because(format!("kernel '{name}' cannot be counted: {reason}"))
        })?;
        let predictor = |formula: &Arc<Formula>| Predictor::new(machine.clone(), formula.clone());
        let with_offset = stored.offset_formula.as_ref().map(predictor);
        Ok(Self { name, predictor: predictor(formula), with_offset })
    }

    pub fn formula(&self) -> &Formula {
        self.predictor.formula()
    }

    pub fn machine(&self) -> &Arc<Machine> {
        self.predictor.machine()
    }

    /// Gives the times that the command gives, until [`Self::observe`] corrects them.
    pub fn predict(&self, call: &Call) -> Result<Prediction> {
        let launch = self.launch(call)?;
        fork::undisturbed(|| self.predictor(call).predict(&launch)).map_err(|it| self.failure(it))
    }

    /// Takes the time of one such launch, by the device's clock.
    pub fn observe(&self, call: &Call, device: Device, seconds: f64) -> Result<()> {
        if !(0.0..=MAX_SECONDS).contains(&seconds) {
            return Err(self.error(ErrorKind::Usage, format!("{seconds} is no time in seconds")));
        }
        let launch = self.launch(call)?;
        let observed = fork::undisturbed(|| self.predictor(call).observe(&launch, device, seconds));
        observed.map_err(|cause| self.failure(cause))
    }

    /// Gives the launch as a step of a plan, and its times with the data in place. A negative index
    /// stands for memory that never moves.
    pub fn task(&self, call: &Call, buffers: &[Buffer]) -> Result<(Task, Prediction)> {
        let prediction = self.predict(&Call { resident: true, ..*call })?;
        let demand = &prediction.work.demand;
        let mut accesses = Vec::new();
        let buffers_used = self.predictor(call).formula().buffers.iter().zip(&demand.buffers);
        for (used, bytes) in buffers_used.filter(|it| it.0.position < FIRST_PART) {
            let fault = |cause: String| {
                let (position, name) = (used.position, &used.name);
                self.error(ErrorKind::Launch, format!("argument {position}, '{name}', {cause}"))
            };
            let index = (call.arguments.get(used.position as usize))
                .ok_or_else(|| fault("is a buffer, whose index was not given".into()))?;
            let Ok(index) = usize::try_from(*index) else { continue };
            let buffer = buffers.get(index).ok_or_else(|| {
                fault(format!("is buffer {index}, but the plan has only {}", buffers.len()))
            })?;
            let is_replaced = bytes.least_written >= buffer.bytes as f64;
            let access = match (bytes.read > 0.0, bytes.written > 0.0) {
                (false, false) => continue,
                (true, false) => Access::Read,
                // Guessed counts may take a store for certain that data decides.
                (false, true) if is_replaced && demand.is_exact => Access::Overwrite,
                (_, true) => Access::Update,
            };
            accesses.push((index, access));
        }
        Ok((Task { seconds: prediction.totals(), accesses }, prediction))
    }

    fn predictor(&self, call: &Call) -> &Predictor {
        self.with_offset.as_ref().filter(|_| call.offset != [0; 3]).unwrap_or(&self.predictor)
    }

    fn launch(&self, call: &Call) -> Result<Launch> {
        call.launch(self.predictor(call).formula())
            .map_err(|cause| self.error(ErrorKind::Launch, cause))
    }

    fn failure(&self, cause: PredictionError) -> Error {
        match cause {
            PredictionError::Launch(_) => self.error(ErrorKind::Launch, cause),
            PredictionError::Machine(_) => self.error(ErrorKind::Machine, cause),
        }
    }

    fn error(&self, kind: ErrorKind, cause: impl Display) -> Error {
        kind.because(format!("kernel '{}': {cause}", self.name))
    }
}
