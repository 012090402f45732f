use super::flags::{LoadFlags, number_within};
use super::output::{header, note, print_json, print_table};
use anyhow::{Result, ensure};
use clap::Args;
use devmap_interference::cores;
use devmap_interference::stress::{Interferers, ParentWatch};
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// Load the memory from CPU cores, and report the bandwidth reached
///
/// Runs until --seconds have passed, it is interrupted, or the process that started it ends.
#[derive(Args)]
#[command(after_help = "\
Examples:
  devmap interference stress --seconds 5
  devmap interference stress --cores 1,2,3 --pattern memcpy --size 64MiB")]
pub struct Arguments {
    /// One interferer on each of these cores [default: all but the first]
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    cores: Vec<usize>,
    #[command(flatten)]
    load: LoadFlags,
    /// Stop after this long
    #[arg(long, value_parser = number_within(0.001..=1e9))]
    seconds: Option<f64>,
    /// Print JSON, in bytes per second
    #[arg(long)]
    json: bool,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

extern "C" fn interrupt(_signal: libc::c_int) {
    INTERRUPTED.store(true, SeqCst);
}

pub fn run(arguments: Arguments) -> Result<()> {
    let parent = ParentWatch::start();
    ensure!(!parent.has_ended(), "the process that started this one has ended");
    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(signal, interrupt as *const () as libc::sighandler_t) };
    }
    let mut chosen = arguments.cores;
    if chosen.is_empty() {
        chosen = cores::allowed()?;
        chosen.drain(..usize::from(chosen.len() > 1));
    }
    cores::check(&chosen)?;
    let load = arguments.load.load();
    let interferers = Interferers::start(&chosen, load)?;
    interferers.activate(chosen.len());
    let (start, pattern) = (Instant::now(), load.pattern.name());
    note(format_args!("{pattern} over {} bytes on cores {chosen:?}", load.bytes));
    let limit = arguments.seconds.map_or(Duration::MAX, Duration::from_secs_f64);
    while start.elapsed() < limit && !INTERRUPTED.load(SeqCst) && !parent.has_ended() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let rates = interferers.stop();
    let total: f64 = rates.iter().sum();
    let each = chosen.iter().zip(rates);
    if arguments.json {
        let each = each.map(|(core, rate)| json!({"core": core, "bandwidth": rate}));
        return print_json(&json!({
            "format": 1,
            "pattern": pattern,
            "buffer_bytes": load.bytes,
            "seconds": start.elapsed().as_secs_f64(),
            "bandwidth": total,
            "interferers": Vec::from_iter(each),
        }));
    }
    let mut rows = vec![header(&["core", "GB/s"])];
    let named = each.map(|(core, rate)| (core.to_string(), rate)).chain([("all".into(), total)]);
    rows.extend(named.map(|(core, rate)| vec![core, format!("{:.2}", rate / 1e9)]));
    print_table(&rows, 1)
}
