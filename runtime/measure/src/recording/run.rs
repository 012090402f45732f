//! Runs the program once, with the layer in it.

use super::input::Input;
use super::protocol::{HOST_CLOCK_VARIABLE, SETTINGS_VARIABLE, Settings};
use super::signals::{self, Forwarding};
use super::{Attach, HostProgram, Side};
use crate::opencl::Device;
use devmap_files::{Error, Result, find_library};
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use tempfile::TempDir;

const LIBRARY: &str = "libdevmap_recorder.so";
const LAYERS: &str = "OPENCL_LAYERS";

#[derive(Debug, Clone, Copy)]
pub enum Progress {
    /// A run is about to start; `round` counts from 1.
    Run { round: u32, side: Side },
    /// The layer was not loaded, so the run starts again with preloading.
    Preloading,
}

/// Why a recording ended before its last run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// `seen` says whether the layer saw any OpenCL call before the failure.
    Failed {
        side: Side,
        status: ExitStatus,
        seen: bool,
    },
    Interrupted,
}

pub struct Runner<'a> {
    program: &'a HostProgram,
    library: PathBuf,
    /// It is `None` until a run has shown what reaches the program.
    attach: Option<Attach>,
    input: Input,
    is_output_a_message: bool,
    forwarding: Forwarding,
}

impl<'a> Runner<'a> {
    pub fn new(program: &'a HostProgram) -> Result<Self> {
        let library = find_library(LIBRARY).and_then(|path| path.canonicalize().ok());
        let library = library.ok_or_else(|| {
            Error::new(format!(
                "cannot find {LIBRARY}; install it with scripts/install, \
                 or set DEVMAP_LIB_DIR to its folder"
            ))
        })?;
        let input = if program.silent { Input::Nothing } else { Input::of_this_process() };
        Ok(Self {
            program,
            library,
            attach: program.attach.or(loader_lacks_layers().then_some(Attach::Preload)),
            input,
            is_output_a_message: false,
            forwarding: Forwarding::start(),
        })
    }

    /// Sends the program's standard output to standard error.
    pub fn with_output_as_messages(self) -> Self {
        Self { is_output_a_message: true, ..self }
    }

    /// `read` gets the folder of logs, and gives nothing where the layer saw nothing of the program.
    pub fn run<T>(
        &mut self,
        device: &Device,
        host_clock: bool,
        progress: &mut dyn FnMut(Progress),
        read: &dyn Fn(&Path) -> Result<Option<T>>,
    ) -> Result<(ExitStatus, Option<T>)> {
        let (status, measured) =
            self.run_with(self.attach.unwrap_or(Attach::Layer), device, host_clock, read)?;
        let may_retry =
            status.success() || (self.program.ignore_failure && status.code().is_some());
        if self.attach.is_none() && measured.is_none() && may_retry && signals::received().is_none()
        {
            progress(Progress::Preloading);
            self.attach = Some(Attach::Preload);
            return self.run(device, host_clock, progress, read);
        }
        self.attach.get_or_insert(Attach::Layer);
        Ok((status, measured))
    }

    /// Gives a run's exit code as a shell would, and the reason to stop there, if there is one.
    pub fn outcome(&self, side: Side, status: ExitStatus, seen: bool) -> (u8, Option<Stop>) {
        let received = signals::received();
        let signal = received.or(status.signal());
        let code = signal.map(|signal| 128 + signal).or(status.code()).unwrap_or(1) as u8;
        let has_failed = signal.is_some() || (code != 0 && !self.program.ignore_failure);
        let interrupt = received.map(|_| Stop::Interrupted);
        (code, interrupt.or(has_failed.then_some(Stop::Failed { side, status, seen })))
    }

    /// The error for a run that ended well but left no log.
    pub fn saw_nothing(&self) -> Error {
        let cause = "the recorder saw no OpenCL call; the program makes none, or it clears \
                     its environment, or it uses dlopen on a loader that lacks layers \
                     (put the folder of ocl-icd's libOpenCL.so.1 in LD_LIBRARY_PATH)";
        Error::in_file(&self.program.path, cause)
    }

    fn run_with<T>(
        &self,
        attach: Attach,
        device: &Device,
        host_clock: bool,
        read: &dyn Fn(&Path) -> Result<T>,
    ) -> Result<(ExitStatus, T)> {
        let scratch = scratch_folder()?;
        let unprepared = Error::unwritable(scratch.path());
        let log_folder = scratch.path().join("logs");
        fs::create_dir(&log_folder).map_err(unprepared)?;
        let mut library = self.library.clone();
        if library.to_string_lossy().contains([' ', ':']) {
            // These separate the entries of LD_PRELOAD, and cannot be escaped.
            library = scratch.path().join(LIBRARY);
            std::os::unix::fs::symlink(&self.library, &library).map_err(unprepared)?;
        }

        let settings = Settings {
            log_folder,
            device_index: device.index,
            device_name: device.name.clone(),
            device_type: self.program.device_type.map(|side| match side {
                Side::Cpu => CL_DEVICE_TYPE_CPU,
                Side::Gpu => CL_DEVICE_TYPE_GPU,
            }),
        };
        let variable = if attach == Attach::Layer { LAYERS } else { "LD_PRELOAD" };
        let mut command = Command::new(&self.program.path);
        command
            .args(&self.program.arguments)
            .env(SETTINGS_VARIABLE, serde_json::to_string(&settings).map_err(Error::new)?)
            .env(variable, appended(variable, &library))
            // PyOpenCL's cache would hand the driver binaries in place of source.
            .env("PYOPENCL_NO_CACHE", "1")
            .stdin(self.input.prepare());
        if attach == Attach::Preload && is_this_program(&self.program.path) {
            // devmap opens the loader by name, which would pass a preloaded library by. The empty
            // name has it look among all that is loaded: the hooks first, then the loader.
            let mut libraries = appended(variable, &library);
            libraries.push(":libOpenCL.so.1");
            command.env(variable, libraries).env("OPENCL_DYLIB_PATH", "");
        }
        if host_clock {
            command.env(HOST_CLOCK_VARIABLE, "1");
        }
        if self.program.silent {
            command.stdout(Stdio::null());
        } else if self.is_output_a_message {
            command.stdout(std::io::stderr());
        }

        let program = &self.program.path;
        let unrunnable = |cause| Error::in_file(program, format!("cannot run: {cause}"));
        signals::end_with_this_process(&mut command);
        let _lock = RunLock::take(settings.lock_file());
        let mut child = command.spawn().map_err(unrunnable)?;
        self.input.feed(&mut child);
        let status = self.forwarding.wait(&mut child).map_err(unrunnable)?;
        Ok((status, read(&settings.log_folder)?))
    }
}

/// Tells the layer, in every process of a run, that this one lives: see [`Settings::lock_file`].
struct RunLock {
    path: PathBuf,
    file: Option<File>,
}

impl RunLock {
    fn take(path: PathBuf) -> Option<Self> {
        let file = File::create(&path).and_then(|file| file.lock().map(|()| file)).ok();
        // Dropping one that is not locked removes its file.
        Some(Self { path, file }).filter(|lock| lock.file.is_some())
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// True if the loader that listed the devices, which is most likely the program's too, never
/// mentions the variable. Loaders have no query for this.
fn loader_lacks_layers() -> bool {
    let maps = fs::read_to_string("/proc/self/maps").unwrap_or_default();
    let mut files = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    let loader =
        files.find(|file| file.contains("/libOpenCL.so")).and_then(|file| fs::read(file).ok());
    loader.is_some_and(|code| !code.windows(LAYERS.len()).any(|bytes| bytes == LAYERS.as_bytes()))
}

fn is_this_program(program: &Path) -> bool {
    std::env::current_exe().is_ok_and(|own| program.canonicalize().is_ok_and(|other| other == own))
}

pub fn scratch_folder() -> Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("devmap-record-").tempdir();
    folder.map_err(|cause| Error::new(format!("cannot make a temporary folder: {cause}")))
}

/// The user's own layers and preloaded libraries stay.
fn appended(variable: &str, library: &Path) -> OsString {
    let mut list = match variable {
        LAYERS => crate::opencl::user_layers().unwrap_or_default().into(),
        _ => std::env::var_os(variable).unwrap_or_default(),
    };
    if !list.is_empty() {
        list.push(":");
    }
    list.push(library);
    list
}
