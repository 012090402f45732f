use devmap::{Frontend, data};
use devmap_files::Result;
use devmap_model::Tokeniser;
use devmap_trainer::{DataTable, Dataset};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn from_script(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("run scripts/test, which sets {variable}"))
        .into()
}

/// The public data's folder; without it the test says that it is skipped.
pub fn public_data() -> Option<PathBuf> {
    let folder = std::env::var_os("DEVMAP_DATA").map(|data| Path::new(&data).join("devmap"));
    if folder.is_none() {
        println!("skipped: {} (DEVMAP_DATA is not set)", std::thread::current().name().unwrap());
    }
    folder
}

pub fn dataset(table: &Path, tokeniser: Tokeniser) -> Result<Dataset> {
    data::load(DataTable::read(table)?, tokeniser, &Frontend::default(), &|| {})
}

pub fn devmap(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_devmap"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

/// Standard output and standard error of a command that must exit with `code`.
#[track_caller]
pub fn exits(command: &mut Command, code: i32) -> (String, String) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, messages] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(output.status.code(), Some(code), "{command:?}\n{out}{messages}");
    (out, messages)
}

#[track_caller]
pub fn json(command: &mut Command) -> Value {
    serde_json::from_str(&exits(command, 0).0).unwrap()
}

/// Invented times for the example kernels: the GPU wins large launches, and matmul's sooner.
pub fn invented_table(folder: &Path) -> String {
    let mut table = "file,kernel,transfer,wgsize,runtime_cpu,runtime_gpu\n".to_owned();
    for (kernel, cost) in [("saxpy", 1.0), ("matmul", 64.0), ("blur", 2.0)] {
        let source = repository(&format!("examples/kernels/{kernel}.cl"));
        exits(devmap(folder, &format!("annotate -o {kernel}.bc")).arg(source), 0);
        for octave in (10..30).step_by(2) {
            let transfer = 1u64 << octave;
            table += &format!(
                "{kernel}.bc,{kernel},{transfer},{},{},5.5\n",
                32 << (octave % 3),
                cost * transfer as f64 / 1e6
            );
        }
    }
    std::fs::write(folder.join("data.csv"), &table).unwrap();
    table
}
