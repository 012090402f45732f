//! Runs the program once, with the layer in it.

use super::input::Input;
use super::protocol::{HOST_CLOCK_VARIABLE, SETTINGS_VARIABLE, Settings};
use super::signals::{self, Forwarding};
use super::{Attach, Claims, HostProgram, Side};
use crate::opencl::Device;
use devmap_files::{Error, Result, find_library};
use std::ffi::OsString;
use std::fs::{self, DirBuilder, File, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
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
    /// The program loaded binaries, so it runs again without them, in the hope that it has source.
    RefusingBinaries,
}

/// Where the program's standard output goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Own,
    /// To standard error.
    Messages,
    /// Nowhere, as it was seen before, unless someone at a terminal has to answer it.
    Repeated,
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
    pub output: Output,
    pub claims: Claims,
    pub other_claims: Option<Claims>,
    /// False if a run that the layer did not reach must not be tried again.
    pub may_repeat: bool,
    pub refuses_unknown_binaries: bool,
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
            output: Output::Own,
            claims: Claims { side: program.device_type, ..Claims::default() },
            other_claims: None,
            may_repeat: true,
            refuses_unknown_binaries: false,
            forwarding: Forwarding::start(),
        })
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
        let has_ended_well =
            status.success() || (self.program.ignore_failure && status.code().is_some());
        let may_retry = self.may_repeat && has_ended_well;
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
        let is_untried = !self.may_repeat && self.attach != Some(Attach::Preload);
        let hint =
            if is_untried { "; if it brings its own loader, try --attach preload" } else { "" };
        Error::in_file(&self.program.path, format!("{cause}{hint}"))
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
        DirBuilder::new().mode(0o700).create(&log_folder).map_err(unprepared)?;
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
            claims: self.claims,
            other_claims: self.other_claims,
            source_cache: self.program.source_cache.clone(),
            refuses_unknown_binaries: self.refuses_unknown_binaries,
        };
        let variable = if attach == Attach::Layer { LAYERS } else { "LD_PRELOAD" };
        let mut command = Command::new(&self.program.path);
        command
            .args(&self.program.arguments)
            .env(SETTINGS_VARIABLE, serde_json::to_string(&settings).map_err(Error::new)?)
            .env(variable, appended(variable, &library))
            // These libraries' caches would hand the driver binaries in place of source.
            .env("PYOPENCL_NO_CACHE", "1")
            .env("OPENCV_OPENCL_CACHE_ENABLE", "false")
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
        let is_unwanted = self.output == Output::Repeated && !matches!(self.input, Input::Terminal);
        if self.program.silent || is_unwanted {
            command.stdout(Stdio::null());
        } else if self.output != Output::Own {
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

/// Only its owner can enter it, as it gets source, build options and arguments.
pub fn scratch_folder() -> Result<TempDir> {
    let private = Permissions::from_mode(0o700);
    let folder = tempfile::Builder::new().prefix("devmap-record-").permissions(private).tempdir();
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
