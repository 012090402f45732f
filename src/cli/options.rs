//! Flags that several commands share.

use devmap::Frontend;
use devmap_files::{parse_count, parse_size};
use devmap_judge::{ModelChoice, Options, RECIPES, Settings};
use devmap_work::{LaunchTemplate, LaunchValues};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ModelFlags {
    /// A shipped model: nvidia-gtx970 (the default) or amd-tahiti
    #[arg(long, value_parser = ModelChoice::platform, conflicts_with = "model")]
    platform: Option<ModelChoice>,
    /// Which of the platform's shipped models [default: tuned]
    #[arg(long, value_parser = RECIPES.to_vec(), ignore_case = true, conflicts_with = "model")]
    recipe: Option<String>,
    /// A model folder written by `devmap train`
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
}

/// The plugin's options, as flags of the same names.
#[derive(clap::Args)]
pub struct PluginFlags {
    #[command(flatten)]
    model: ModelFlags,
    /// Decide by time: a folder from `devmap calibrate`, a machine file, or CPU+GPU from `devmap machines`
    #[arg(long, value_name = "MACHINE")]
    pub machine: Option<String>,
    /// Only this kernel
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    launch: LaunchFlags,
    /// The data is where the kernel runs, and stays there
    #[arg(long)]
    resident: bool,
    /// Launches that share one transfer [default: 1]
    #[arg(long, value_name = "N", value_parser = Settings::parse_launch_count)]
    launch_count: Option<u64>,
    /// Cores that load the memory; each device's slowdown model stretches its time
    #[arg(long, value_name = "N", value_parser = parse_count)]
    interferers: Option<u64>,
    /// Bytes moved between host and device, such as 4096 or 64MiB
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    transfer: Option<u64>,
    /// The work-group size
    #[arg(long, value_name = "N", value_parser = parse_count)]
    wgsize: Option<u64>,
    /// A table of kernel,transfer,wgsize or kernel,global,local,args, with an optional file column
    #[arg(long, value_name = "CSV")]
    launches: Option<PathBuf>,
    /// Where to write the JSON report: a file, or a folder for one file per module
    #[arg(long, value_name = "PATH")]
    report: Option<PathBuf>,
    /// JSON from `devmap interference predict`
    #[arg(long, value_name = "JSON")]
    slowdown: Option<PathBuf>,
    /// Give no device where its probability is below this, from 0 to 1
    #[arg(long, value_name = "P", value_parser = Options::parse_confidence)]
    min_confidence: Option<f64>,
}

/// The plugin's options that describe a launch.
#[derive(clap::Args)]
pub struct LaunchFlags {
    /// The launch's global size, such as 1048576 or 1024x1024
    #[arg(long, value_name = "SIZES", value_parser = sizes)]
    global: Option<String>,
    /// Its work-group size, likewise. Without it, the driver chooses
    #[arg(long, value_name = "SIZES", value_parser = sizes)]
    local: Option<String>,
    /// A scalar argument, by its name or its position from 0; once for each that matters
    #[arg(long, value_name = "NAME=VALUE", value_parser = settings)]
    arg: Vec<String>,
    /// The trips to assume for loops that depend on data
    #[arg(long, value_name = "N", value_parser = parse_count)]
    trips: Option<u64>,
}

#[derive(Clone, clap::Args)]
pub struct ClangFlags {
    /// Flags for clang, where an input is source
    #[arg(last = true, value_name = "CLANG_FLAG")]
    flags: Vec<OsString>,
}

impl ModelFlags {
    /// What to tell a user who has named no hardware, and may take the answer to be about theirs.
    pub fn default_note(&self) -> Option<&'static str> {
        (self.platform.is_none() && self.model.is_none()).then_some(
            "note: the default model is of a GTX 970, a GPU of 2014; name your hardware with --machine",
        )
    }
}

impl From<ModelFlags> for Options {
    fn from(flags: ModelFlags) -> Self {
        let mut model = flags.model.map(ModelChoice::Folder).or(flags.platform).unwrap_or_default();
        if let Some(recipe) = flags.recipe {
            model = model.with_recipe(&recipe).expect("clap has checked it");
        }
        Self { model, ..Self::default() }
    }
}

impl PluginFlags {
    pub fn default_note(&self) -> Option<&'static str> {
        self.model.default_note().filter(|_| self.machine.is_none())
    }

    pub fn settings(self) -> Settings {
        let launch = self.launch.values();
        self.settings_at(launch)
    }

    pub fn template(&self) -> LaunchTemplate {
        self.launch.template()
    }

    /// With `launch` in the place of its own.
    pub fn settings_at(self, launch: LaunchValues) -> Settings {
        let Self { model, transfer, wgsize, launches, report, slowdown, min_confidence, .. } = self;
        let min_confidence = min_confidence.unwrap_or_default();
        let mut settings = Settings::default();
        settings.options = Options {
            transfer,
            wgsize,
            launches,
            report,
            slowdown,
            min_confidence,
            ..model.into()
        };
        (settings.machine, settings.kernel, settings.launch) = (self.machine, self.kernel, launch);
        (settings.resident, settings.launch_count) = (self.resident, self.launch_count);
        settings.interferers = self.interferers;
        settings
    }
}

impl LaunchFlags {
    /// A variable is bad usage here.
    pub fn values(&self) -> LaunchValues {
        let template = self.template();
        let fixed = match template.variable() {
            Some(variable) => Err(format!(
                "'{variable}' is no number; only `devmap explain --machine` takes a launch in one variable"
            )),
            None => template.at(1),
        };
        fixed.unwrap_or_else(|cause| {
            clap::Error::raw(clap::error::ErrorKind::InvalidValue, cause + "\n").exit()
        })
    }

    fn template(&self) -> LaunchTemplate {
        let Self { global, local, arg, trips } = self;
        LaunchTemplate {
            global: global.clone(),
            local: local.clone(),
            arguments: arg.clone(),
            trips: *trips,
        }
    }
}

fn sizes(text: &str) -> Result<String, String> {
    LaunchTemplate { global: Some(text.into()), ..Default::default() }.at(2).map(|_| text.into())
}

fn settings(text: &str) -> Result<String, String> {
    LaunchTemplate { arguments: vec![text.into()], ..Default::default() }.at(2).map(|_| text.into())
}

impl From<ClangFlags> for Frontend {
    fn from(ClangFlags { flags }: ClangFlags) -> Self {
        Self { flags }
    }
}
