//! Times a program's kernels on one device, as often as the caller likes.

use crate::opencl::has_sound_clock;
use crate::recording::compile::{Compiler, Module};
use crate::recording::measure::{MeasuredLaunch, read_logs};
use crate::recording::protocol::{Argument, Origin, Range};
use crate::recording::run::Runner;
use crate::recording::{Request, Side, note_ignored_signals, signals};
use devmap_files::{Error, Result};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

/// Runs the request's program on its `cpu`. It writes nothing to its `output`.
pub struct Observer<'a> {
    request: &'a Request,
    runner: Runner<'a>,
    compiler: Compiler<'a>,
    pub uses_host_clock: bool,
}

/// A kernel with its sizes and arguments, which a loop may have launched many times.
pub struct Observed {
    pub kernel: Rc<str>,
    pub range: Range,
    pub count: u64,
    /// The mean of those launches.
    pub nanoseconds: f64,
    /// The size of the buffers that it takes.
    pub bytes: u64,
    launch: MeasuredLaunch,
    module: std::result::Result<Rc<Module>, String>,
}

impl<'a> Observer<'a> {
    pub fn new(request: &'a Request) -> Result<Self> {
        note_ignored_signals();
        let compiler = Compiler::new(&request.clang, [&request.cpu; 2])?;
        let uses_host_clock = !has_sound_clock(&request.cpu).map_err(Error::new)?;
        let runner = Runner::new(request, [uses_host_clock; 2])?;
        Ok(Self { request, runner, compiler, uses_host_clock })
    }

    /// Whether a signal came while the last observer lived.
    pub fn was_interrupted() -> bool {
        signals::received().is_some()
    }

    /// The launches of one run that were seen to finish. A run that fails is an error.
    pub fn run(&mut self) -> Result<Vec<Observed>> {
        let read = |logs: &Path| read_logs(logs, &self.request.cpu.name, self.uses_host_clock);
        let (status, measured) = self.runner.run(Side::Cpu, &mut |_| {}, &read)?;
        if Self::was_interrupted() {
            return Err(Error::new("interrupted"));
        } else if !status.success() {
            let cause = format!("it failed ({status}) on the device '{}'", self.request.cpu.name);
            return Err(Error::in_file(self.request.program.as_ref(), cause));
        }
        let mut modules = BTreeMap::new();
        let observed = |launch: MeasuredLaunch| {
            let module = modules.entry(Rc::clone(&launch.origin)).or_insert_with(|| {
                let Origin::Source(units) = &*launch.origin else {
                    return Err("it was not built from source".to_owned());
                };
                self.compiler.compile(Side::Cpu, units).map_err(|error| error.to_string())
            });
            let buffers = launch.arguments.iter().filter_map(|argument| match argument {
                Argument::Memory(memory) => Some(memory.bytes),
                _ => None,
            });
            Observed {
                kernel: Rc::clone(&launch.kernel),
                range: launch.range,
                count: launch.count(),
                nanoseconds: if launch.times.count == 0 { launch.cold } else { launch.times }
                    .mean(),
                bytes: buffers.fold(0, u64::saturating_add),
                module: module.clone(),
                launch,
            }
        };
        let launches = measured.unwrap_or_default().launches.into_iter();
        Ok(launches.filter(|launch| launch.count() > 0).map(observed).collect())
    }
}

impl Observed {
    /// Its program as LLVM's text, or why there is none.
    pub fn ir(&self) -> std::result::Result<&str, &str> {
        self.module.as_ref().map(|module| module.ir.as_str()).map_err(String::as_str)
    }

    /// The position and value of each integer argument.
    pub fn integers(&self) -> impl Iterator<Item = (usize, i128)> {
        let parameters = self.module.iter().filter_map(|module| module.kernels.get(&*self.kernel));
        parameters.flatten().filter_map(|integer| {
            Some((integer.position, integer.value(self.launch.value(integer.position)?)))
        })
    }
}
