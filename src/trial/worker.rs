//! Runs each launch in a process of its own, so that a hang or a crash costs only that launch.

use anyhow::{Context, Result, anyhow, bail};
use devmap_files::{read_bytes, write_atomic};
use devmap_measure::recording::{end_with_this_process, scratch_folder};
use devmap_measure::timing::{Job, Measured};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The hidden command that calls [`serve`].
pub const WORKER_COMMAND: &str = "time-worker";
const JOB: &str = "job.json";
const ANSWER: &str = "answer.json";
const POLL_INTERVAL: Duration = Duration::from_millis(10);

type Answer = std::result::Result<Measured, String>;

pub fn run_apart(job: &Job, limit: Duration) -> Result<Measured> {
    let folder = scratch_folder()?;
    write_atomic(&folder.path().join(JOB), &serde_json::to_vec(job)?)?;
    let mut command = Command::new(std::env::current_exe()?);
    // What a kernel prints is no result of the command.
    command.arg(WORKER_COMMAND).arg(folder.path()).stdin(Stdio::null()).stdout(std::io::stderr());
    end_with_this_process(&mut command);
    let (mut child, start) =
        (command.spawn().context("cannot start a process for it")?, Instant::now());
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        } else if start.elapsed() > limit {
            child.kill().and_then(|()| child.wait())?;
            bail!("it did not end within {} s; --timeout allows more", limit.as_secs());
        }
        std::thread::sleep(POLL_INTERVAL);
    };
    let answer =
        read_bytes(&folder.path().join(ANSWER)).map_err(|_| anyhow!("it crashed ({status})"))?;
    serde_json::from_slice::<Answer>(&answer)?.map_err(|cause| anyhow!(cause))
}

/// Runs the job in a folder from [`run_apart`], and leaves the answer there.
pub fn serve(folder: &Path) -> Result<()> {
    let job: Job = serde_json::from_slice(&read_bytes(&folder.join(JOB))?)?;
    // SAFETY: `prepare` made the inputs for this kernel. Where it had to trust the user's sizes,
    // this process holds nothing that an overrun could spoil.
    let answer: Answer = unsafe { job.run() }.map_err(|error| format!("{error:#}"));
    Ok(write_atomic(&folder.join(ANSWER), &serde_json::to_vec(&answer)?)?)
}
