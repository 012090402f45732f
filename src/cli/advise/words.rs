//! What the table and the page both say.

use devmap::advice::{Advice, CopyTotals, KernelAdvice, Skipped};
use devmap_files::{show_seconds, show_size};
use devmap_model::PerDevice;

pub const HEADINGS: [&str; 8] =
    ["kernel", "launches", "CPU", "bound by", "GPU", "bound by", "best split", "measured"];

/// A row for each kernel, then the transfers, and the sum.
pub fn rows(advice: &Advice) -> Vec<[String; HEADINGS.len()]> {
    let kernel = |kernel: &KernelAdvice| {
        let [cpu, gpu] = kernel.seconds.map(show_seconds).into();
        let [cpu_bound, gpu_bound] = kernel.bound.map(|bound| bound.name().to_owned()).into();
        let name = kernel.name.clone() + if kernel.exact { "" } else { " *" };
        let split = kernel.split.map(placement).unwrap_or_default();
        let measured = show_seconds(kernel.measured_seconds);
        [name, kernel.launches.to_string(), cpu, cpu_bound, gpu, gpu_bound, split, measured]
    };
    let sum = |name: &str, count: Option<u64>, seconds: PerDevice<f64>, split: Option<f64>| {
        let ([cpu, gpu], none) = (seconds.map(show_seconds).into(), String::new);
        let count = count.map(|count| count.to_string()).unwrap_or_default();
        let split = split.map(show_seconds).unwrap_or_default();
        [name.to_owned(), count, cpu, none(), gpu, none(), split, none()]
    };
    let (launches, split) =
        (advice.kernels.iter().map(|it| it.launches).sum(), advice.split.as_ref());
    let sums = [
        sum("transfers", None, advice.transfers.seconds, split.map(|it| it.transfer_seconds)),
        sum("whole program", Some(launches), advice.seconds, split.map(|it| it.seconds)),
    ];
    advice.kernels.iter().map(kernel).chain(sums).collect()
}

fn placement(launches: PerDevice<u64>) -> String {
    match <[u64; 2]>::from(launches) {
        [_, 0] => "CPU".into(),
        [0, _] => "GPU".into(),
        [cpu, gpu] => format!("{cpu} CPU, {gpu} GPU"),
    }
}

/// The choice of device, and then what a split would gain.
pub fn answer(advice: &Advice) -> Vec<String> {
    let [cpu, gpu] = advice.seconds.into();
    let (least, device) = (cpu.min(gpu), advice.device.name());
    let choice = format!("The {device} is {:.2} times as fast.", cpu.max(gpu) / least);
    let split = advice.split.as_ref().map(|split| match <[u64; 2]>::from(split.launches) {
        [_, 0] | [0, _] => "No split between the devices is faster.".to_owned(),
        _ => format!(
            "The best split is {:.2} times as fast as the {device} alone.",
            least / split.seconds
        ),
    });
    [choice].into_iter().chain(split).collect()
}

pub fn notes(advice: &Advice) -> Vec<String> {
    let Advice { device_names: PerDevice { cpu, gpu }, transfers, measured_on, .. } = advice;
    let copies = |CopyTotals { count, bytes }| {
        format!("{} in {count} {}", show_size(bytes), if count == 1 { "copy" } else { "copies" })
    };
    let (sent, fetched) = (copies(transfers.to_device), copies(transfers.to_host));
    let general = [
        format!("The CPU is {cpu}, and the GPU is {gpu}."),
        format!("The program sends {sent}, and fetches {fetched}."),
        format!("Times leave out the host's own work. 'measured' is this run's, on {measured_on}."),
    ];
    let guessed = advice.kernels.iter().filter(|kernel| !kernel.exact).map(|kernel| {
        let first = kernel.assumptions.first().map(|text| format!(": {text}")).unwrap_or_default();
        format!("* The counts of {} are guessed{first}", kernel.name)
    });
    general.into_iter().chain(guessed).collect()
}

pub fn warnings(advice: &Advice) -> Vec<String> {
    let skipped = |Skipped { name, measured_seconds, reason, .. }: &Skipped| {
        let measured = show_seconds(*measured_seconds);
        format!("left out {name}, which took {measured} in this run: {reason}")
    };
    advice.skipped.iter().map(skipped).chain(advice.warnings.iter().cloned()).collect()
}
