//! A launch that was timed on both devices, and what a machine predicts for it.

use crate::Row;
use devmap_files::{Error, Result};
use devmap_machine::{Machine, Predictor, Seconds};
use devmap_model::{Device, PerDevice};
use devmap_work::{Formula, Launch, Work};
use std::sync::Arc;

#[derive(Clone)]
pub struct TimedRow {
    pub row: Row,
    /// The rows of one kernel share one formula.
    pub formula: Arc<Formula>,
    pub work: PerDevice<Work>,
    /// The time of one launch, by each device's clock.
    pub seconds: PerDevice<f64>,
}

/// Gives each row's times as it was measured: with the data in place, and without the dispatch.
pub fn predict(machine: &Machine, rows: &[&TimedRow]) -> Result<Vec<PerDevice<Seconds>>> {
    let mut machine = machine.clone();
    (machine.devices.cpu.dispatch, machine.devices.gpu.dispatch) = (0.0, 0.0);
    let (machine, launch) =
        (Arc::new(machine), Launch { resident: Some(true), ..Launch::default() });
    let times = |row: &&TimedRow| {
        let predictor = Predictor::new(machine.clone(), row.formula.clone());
        let on = |device: Device| {
            let prediction = predictor.predict_work(row.work[device].clone(), &launch);
            prediction.map(|it| it.seconds[device]).map_err(Error::new)
        };
        Ok(PerDevice { cpu: on(Device::Cpu)?, gpu: on(Device::Gpu)? })
    };
    rows.iter().map(times).collect()
}

/// Gives the part of each row that folds are dealt by.
pub fn plain<'r>(rows: &[&'r TimedRow]) -> Vec<&'r Row> {
    rows.iter().map(|timed| &timed.row).collect()
}
