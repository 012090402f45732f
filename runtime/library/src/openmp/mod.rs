//! Chooses between a device and the host version, at each launch of a guarded OpenMP region.
//!
//! The pass has made sure that the host version reaches only what the launch maps, and writes only
//! what it copies back. Only the running program can tell whether that data is on the device.

mod forecast;
mod maps;
mod memory;
mod routines;

use crate::{ErrorKind, Machine, Result, fork, open_machine};
use devmap_files::{printable, show_seconds};
use devmap_model::report::KernelFormula;
use forecast::{Forecast, Forecaster};
pub use maps::KernelArguments;
use maps::Maps;
pub use routines::Routines;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};

/// This variable has each choice written to standard error.
const LOG_VARIABLE: &str = "DEVMAP_LOG";

/// This is the run time's number for `OMP_TARGET_OFFLOAD=MANDATORY`.
const MANDATORY: i32 = 2;

pub struct Region {
    name: String,
    forecaster: Forecaster,
    routines: Routines,
    /// True if it reaches parts of a variable that is in no map clause.
    has_implicit_parts: bool,
    devices: i32,
    is_mandatory: bool,
    is_logged: bool,
}

impl Region {
    /// `stored` is the JSON of a formula, and `machine` is used unless `DEVMAP_MACHINE` names another.
    pub fn new(
        stored: &[u8],
        machine: &str,
        routines: Routines,
        has_implicit_parts: bool,
    ) -> Result<Self> {
        let stored: KernelFormula =
            serde_json::from_slice(stored).map_err(|it| ErrorKind::File.because(it))?;
        let formula = stored.formula().map_err(|it| ErrorKind::Kernel.because(it))?.clone();
        let variable = |name| std::env::var(name).unwrap_or_default();
        fork::watch();
        Ok(Self {
            name: printable(stored.plain_name.as_ref().unwrap_or(&stored.name)),
            forecaster: Forecaster::new(
                shared_machine(machine)?,
                formula,
                (routines.processors)().max(1) as u64,
            ),
            routines,
            has_implicit_parts,
            devices: (routines.devices)(),
            is_mandatory: (routines.offload_policy)() == MANDATORY,
            is_logged: !matches!(&*variable(LOG_VARIABLE), "" | "0"),
        })
    }

    /// # Safety
    /// `arguments` are those that the program is about to give `__tgt_target_kernel`.
    pub unsafe fn prefers_host(&self, arguments: &KernelArguments) -> bool {
        // SAFETY: the caller's promise.
        let maps = unsafe { Maps::new(arguments) };
        let forecast = self.forecaster.forecast(&maps, arguments.trip_count);
        let obstacle = match forecast {
            _ if self.is_mandatory => Some("offloading is mandatory"),
            None => Some("its times cannot be predicted"),
            Some(it) if it.device <= it.host => Some("it is faster"),
            Some(it) if !it.is_sure => Some("the prediction is not sure"),
            Some(_) => self.obstacle(&maps),
        };
        if self.is_logged {
            self.log(forecast, obstacle);
        }
        obstacle.is_none()
    }

    fn obstacle(&self, maps: &Maps) -> Option<&'static str> {
        let device = (self.routines.default_device)();
        match () {
            _ if !(0..self.devices).contains(&device) => {
                Some("OpenMP's run time has no such device, and decides")
            }
            _ if (self.routines.level)() > 0 => Some("the host's threads are in a parallel region"),
            _ if maps.has_empty() => Some("a section is empty, so its data may be there"),
            _ if maps.overlap() => Some("two of its maps overlap"),
            _ if self.any_is_present(maps, device) => Some("its data is there"),
            _ => None,
        }
    }

    fn any_is_present(&self, maps: &Maps, device: i32) -> bool {
        self.routines.enter_variables(device);
        maps.any_is_present(self.has_implicit_parts, |address| {
            self.routines.is_present(address, device)
        })
    }

    #[cold]
    fn log(&self, forecast: Option<Forecast>, obstacle: Option<&str>) {
        let choice = obstacle.map_or("host".into(), |reason| format!("device, as {reason}"));
        let times = forecast
            .map(|it| format!(" (CPU {}, GPU {})", show_seconds(it.host), show_seconds(it.device)));
        let line = format!("devmap: {}: {choice}{}\n", self.name, times.unwrap_or_default());
        // A closed stream must not change the choice.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

/// All regions that name one machine share it.
fn shared_machine(name: &str) -> Result<Arc<Machine>> {
    static OPENED: Mutex<Vec<(String, Result<Arc<Machine>>)>> = Mutex::new(Vec::new());
    fork::undisturbed(|| {
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, machine)) = opened.iter().find(|it| it.0 == name) {
            return machine.clone();
        }
        let is_overridden =
            std::env::var_os(crate::machine::VARIABLE).is_some_and(|it| !it.is_empty());
        let machine = open_machine((!is_overridden).then_some(name));
        opened.push((name.to_owned(), machine.clone()));
        machine
    })
}
