//! What the table and the page both say.

use devmap::advice::{Advice, CopyTotals, KernelAdvice, Skipped};
use devmap_files::{show_seconds, show_size};
use devmap_model::{Device, PerDevice};

pub const HEADINGS: [&str; 8] =
    ["kernel", "launches", "CPU", "bound by", "GPU", "bound by", "best split", "measured"];

/// A row for each kernel, then the transfers, and the sum.
pub fn rows(advice: &Advice) -> Vec<[String; HEADINGS.len()]> {
    let kernel = |kernel: &KernelAdvice| {
        let [cpu, gpu] = kernel.seconds.map(show_seconds).into();
        let is_used = |device: Device| kernel.device_launches[device] > 0;
        let bound =
            |device| if is_used(device) { kernel.bound[device].name() } else { "" }.to_owned();
        let [cpu_bound, gpu_bound] = PerDevice::from_fn(bound).into();
        let name = kernel.name.clone() + if kernel.exact { "" } else { " *" };
        let split = kernel.split.map(placement).unwrap_or_default();
        // The launches of a command buffer have no times of their own.
        let measured = Some(kernel.measured_seconds).filter(|&seconds| seconds > 0.0);
        let measured = measured.map(show_seconds).unwrap_or_default();
        [name, launches(kernel.device_launches), cpu, cpu_bound, gpu, gpu_bound, split, measured]
    };
    let sum =
        |name: &str, count: Option<PerDevice<u64>>, seconds: PerDevice<f64>, split: Option<f64>| {
            let ([cpu, gpu], none) = (seconds.map(show_seconds).into(), String::new);
            let count = count.map(launches).unwrap_or_default();
            let split = split.map(show_seconds).unwrap_or_default();
            [name.to_owned(), count, cpu, none(), gpu, none(), split, none()]
        };
    let count =
        PerDevice::from_fn(|at| advice.kernels.iter().map(|it| it.device_launches[at]).sum());
    let split = advice.split.as_ref();
    let sums = [
        sum("transfers", None, advice.transfers.seconds, split.map(|it| it.transfer_seconds)),
        sum("whole program", Some(count), advice.seconds, split.map(|it| it.seconds)),
    ];
    advice.kernels.iter().map(kernel).chain(sums).collect()
}

fn launches(PerDevice { cpu, gpu }: PerDevice<u64>) -> String {
    if cpu == gpu { cpu.to_string() } else { format!("{cpu} CPU, {gpu} GPU") }
}

fn placement(launches: PerDevice<u64>) -> String {
    match <[u64; 2]>::from(launches) {
        [0, 0] => String::new(),
        [_, 0] => "CPU".into(),
        [0, _] => "GPU".into(),
        [cpu, gpu] => format!("{cpu} CPU, {gpu} GPU"),
    }
}

/// The choice of device, and then what a split would gain.
pub fn answer(advice: &Advice) -> Vec<String> {
    let Some(chosen) = advice.device else {
        return vec!["There is no verdict from this one run.".into()];
    };
    let (least, most) = (advice.seconds[chosen], advice.seconds[chosen.other()]);
    let device = chosen.name();
    let choice = match &advice.obstacles[chosen.other()] {
        Some(obstacle) => format!("Only the {device} can run the program: {obstacle}."),
        None => format!("The {device} is {:.2} times as fast.", most / least),
    };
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
    let (on_device, on_host) = (transfers.within_device, transfers.within_host);
    let on_device = (on_device.count > 0).then(|| {
        format!("The transfers include {} within the device, fills among them.", copies(on_device))
    });
    let on_host = (on_host.count > 0).then(|| {
        format!(
            "Left out are {} of buffers that no kernel uses, and that stay on the host.",
            copies(on_host)
        )
    });
    let guessed = advice.kernels.iter().filter(|kernel| !kernel.exact).flat_map(|kernel| {
        let reasons = kernel.assumptions.iter();
        reasons.map(|reason| format!("* The counts of {} are guessed: {reason}", kernel.name))
    });
    general.into_iter().chain(on_device).chain(on_host).chain(guessed).collect()
}

pub fn warnings(advice: &Advice) -> Vec<String> {
    let skipped = |Skipped { name, measured_seconds, reason, .. }: &Skipped| {
        let measured = show_seconds(*measured_seconds);
        format!("left out {name}, which took {measured} in this run: {reason}")
    };
    advice.skipped.iter().map(skipped).chain(advice.warnings.iter().cloned()).collect()
}
