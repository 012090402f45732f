use devmap_files::Table;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use tempfile::TempDir;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn built(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("record-{name}"))
}

/// A command that sees PoCL's two devices and no others. `DEVMAP_TEST_POCL` names the `.icd` file
/// of another PoCL than the system's.
pub fn on_pocl(program: impl AsRef<Path>) -> Command {
    let icd = std::env::var_os("DEVMAP_TEST_POCL").unwrap_or("/etc/OpenCL/vendors/pocl.icd".into());
    let mut command = Command::new(program.as_ref());
    command
        .env("OCL_ICD_VENDORS", icd)
        .env("POCL_DEVICES", "basic pthread")
        .env("POCL_MAX_PTHREAD_COUNT", "2")
        .env("POCL_CACHE_DIR", built("pocl-cache"))
        .env("DEVMAP_CACHE_DIR", built("devmap-cache"))
        .stdin(Stdio::null());
    command
}

pub fn devmap() -> Command {
    on_pocl(env!("CARGO_BIN_EXE_devmap"))
}

/// The names of the two devices, which differ between PoCL's releases.
pub static DEVICES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let listing = Ran::of(devmap().args(["devices", "--json"])).exits(0).out;
    let listing: serde_json::Value = serde_json::from_str(&listing).unwrap();
    [0, 1].map(|index| listing["devices"][index]["name"].as_str().unwrap().to_owned())
});

pub fn compile(source: &str, name: &str, flags: &[&str]) -> String {
    let output = built(name);
    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-O1"]).arg(repository(source));
    Ran::of(cc.arg("-o").arg(&output).args(flags)).exits(0);
    output.to_str().unwrap().to_owned()
}

pub static CASES: LazyLock<String> =
    LazyLock::new(|| compile("tests/record/programs/cases.c", "cases", &["-lOpenCL", "-pthread"]));

pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub messages: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            out: text(&output.stdout),
            messages: text(&output.stderr),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}")).into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.messages);
        self
    }

    #[track_caller]
    pub fn says(self, part: &str) -> Self {
        assert!(self.messages.contains(part), "no '{part}' in:\n{}", self.messages);
        self
    }
}

/// A working directory, with the output folder `runs`.
pub struct Scene(TempDir);

impl Scene {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        devmap_files::write_atomic(&self.path(name), text.as_bytes()).unwrap();
    }

    /// Runs once on each of the two devices, unless the flags say otherwise.
    pub fn command(&self, flags: &[&str], program: &[&str]) -> Command {
        let mut command = devmap();
        command.current_dir(&self.0).arg("record").args(flags);
        for default in [["--cpu", "0"], ["--gpu", "1"], ["--repeat", "1"], ["-o", "runs"]] {
            if !flags.contains(&default[0]) {
                command.args(default);
            }
        }
        command.arg("--").args(program);
        command
    }

    pub fn record(&self, flags: &[&str], program: &[&str]) -> Ran {
        Ran::of(&mut self.command(flags, program))
    }

    #[track_caller]
    pub fn case(&self, name: &str) -> Ran {
        self.record(&[], &[&CASES, name]).exits(0)
    }

    pub fn column(&self, name: &str) -> Vec<String> {
        let table = Table::read(&self.path("runs/dataset.csv"), &[name]).unwrap();
        let column = table.column(name).unwrap();
        table.records().map(|record| record.text(column).to_owned()).collect()
    }

    /// Gives each row as `kernel transfer wgsize`, once its times and its IR are checked.
    pub fn rows(&self) -> Vec<String> {
        for time in [self.column("runtime_cpu"), self.column("runtime_gpu")].concat() {
            assert!((1e-6..60_000.0).contains(&time.parse::<f64>().unwrap()), "{time}");
        }
        let [kernels, transfers, wgsizes] =
            ["kernel", "transfer", "wgsize"].map(|c| self.column(c));
        let row = |(at, kernel)| {
            assert!(self.beside_ir(at, "ll").contains(&format!("spir_kernel void @{kernel}(")));
            format!("{kernel} {} {}", transfers[at], wgsizes[at])
        };
        kernels.iter().enumerate().map(row).collect()
    }

    /// Reads the file that is named like a row's IR, but has this extension.
    pub fn beside_ir(&self, row: usize, extension: &str) -> String {
        let ir = self.path("runs").join(&self.column("file")[row]);
        fs::read_to_string(ir.with_extension(extension)).unwrap()
    }
}
