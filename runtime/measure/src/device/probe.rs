//! What only a small kernel can tell of a device: how its clock runs, and what its compiler
//! defines.

use super::opencl::{OpenCl, time_on_device};
use super::{Driver, Operand};
use crate::Range;
use crate::opencl::Device;
use devmap_files::{Error, Result};
use std::time::{Duration, Instant};

/// True if the device's time for a command agrees with the host's. Some drivers give constants.
///
/// A busy host waits longer than the kernel runs, so one agreement is enough, and only several
/// long launches without one condemn the clock.
pub fn has_sound_clock(device: &Device) -> Result<bool> {
    const SOURCE: &str = "kernel void probe(global uint *words) {
        uint state = 1;
        for (uint trips = words[0]; trips; trips--) state = (state ^ state >> 7) * 69069 + 1;
        words[0] = state;
    }";
    /// A shorter wait is mostly latency. This and the other limits here are tuned by judgement.
    const MEASURABLE: Duration = Duration::from_millis(2);
    const LONG: Duration = Duration::from_millis(100);
    with_probe(device, SOURCE, "", 1, |run| {
        // The first launch may compile.
        run(&mut [1])?;
        let (mut trips, mut long_disagreements) = (1 << 14, 0);
        while long_disagreements < 3 {
            let (on_device, on_host) = run(&mut [trips])?;
            let ratio = on_device.div_duration_f64(on_host);
            if on_host >= MEASURABLE && (0.5..1.1).contains(&ratio) {
                return Ok(true);
            }
            match trips.checked_mul(2) {
                Some(more) if on_host < LONG => trips = more,
                _ => long_disagreements += 1,
            }
        }
        Ok(false)
    })
}

/// Finds the value that the device's compiler gives each of these integer macros, if it defines it.
///
/// Queries do not tell: PoCL reports OpenCL C 1.2, and compiles as 3.0.
pub fn macro_values(device: &Device, options: &str, names: &[&str]) -> Result<Vec<Option<u32>>> {
    const UNDEFINED: u32 = u32::MAX;
    let store = |(at, name)| format!("#ifdef {name}\nwords[{at}] = {name} + 0;\n#endif\n");
    let stores: String = names.iter().enumerate().map(store).collect();
    let source = format!("kernel void probe(global uint *words) {{\n{stores}}}\n");
    let mut words = vec![UNDEFINED; names.len()];
    with_probe(device, &source, options, words.len(), |run| run(&mut words))?;
    Ok(words.into_iter().map(|word| (word != UNDEFINED).then_some(word)).collect())
}

/// Runs the probe on these words. It gives the device's time and the time that the host waited.
type Run<'a> = &'a mut dyn FnMut(&mut [u32]) -> anyhow::Result<(Duration, Duration)>;

/// Builds a kernel named `probe`, of one work-item, whose only argument is a buffer of `words`.
fn with_probe<T>(
    device: &Device,
    source: &str,
    options: &str,
    words: usize,
    work: impl FnOnce(Run) -> anyhow::Result<T>,
) -> Result<T> {
    let probe = || {
        let driver = OpenCl::open(device, true)?;
        let kernel = driver.build(&["probe"], source, options)?.remove(0);
        let mut buffer = driver.allocate(words)?;
        let range = Range { global: [1; 3], local: Some([1; 3]) };
        work(&mut |words| {
            driver.write(&mut buffer, words)?;
            let start = Instant::now();
            // SAFETY: this file's kernels take one buffer, and stay within it.
            let event =
                unsafe { driver.enqueue(&kernel, &range.into(), &[Operand::Buffer(&buffer, 0)]) }?;
            event.wait()?;
            let on_host = start.elapsed();
            driver.read(&buffer, words)?;
            Ok((time_on_device(&event).unwrap_or_default(), on_host))
        })
    };
    let found = probe();
    // A driver's compiler may leave 100 MB of freed memory behind, which large lists never reuse.
    // SAFETY: it only returns free pages to the system.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
    found.map_err(|error| {
        let (name, cause) = (&device.name, error.root_cause());
        Error::new(format!("cannot run a test kernel on the OpenCL device '{name}': {cause}"))
    })
}
