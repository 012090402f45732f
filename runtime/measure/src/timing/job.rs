//! One launch of a user's kernel, as plain data, so that a process of its own can run it.

use crate::device::{Cuda, Dispatch, Driver, OpenCl, Operand, Target};
use anyhow::{Context, Result, bail, ensure};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, RngExt, SeedableRng};
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// A buffer ends in this many words that the kernel must leave alone. What lies before its start is
/// padded to a multiple of them too, which is aligned for every device.
const MARGIN_WORDS: usize = 1024;
const MARGIN_PATTERN: u32 = 0xA5C3_3C5A;
const WORD: usize = size_of::<u32>();

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// This is what [`Target::select`] takes.
    pub device: String,
    pub uses_host_clock: bool,
    pub code: Code,
    pub kernel: String,
    pub dispatch: Dispatch,
    pub inputs: Vec<Input>,
    pub repeat: u32,
    /// After one timed launch, none starts that would end later than this.
    pub budget: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Code {
    OpenCl { source: String, options: String },
    Ptx(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Input {
    Value(Vec<u8>),
    Local(usize),
    Buffer(BufferPlan),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BufferPlan {
    pub name: String,
    pub bytes: usize,
    /// The kernel may reach this many bytes before the pointer that it gets.
    pub bytes_before: usize,
    pub fill: Fill,
    /// These take the place of its first bytes.
    pub start: Vec<u8>,
    pub is_written: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Fill {
    Zeros,
    /// Random numbers from 1 to 2, of this many bytes each.
    Floats(u8),
    /// Random numbers, or ones that rise evenly. None has its sign bit set.
    Integers {
        bytes: u8,
        below: u64,
        rise: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Measured {
    pub launches: Vec<Duration>,
    /// The bytes and the time of writing every buffer, and of reading those that the kernel writes.
    pub transfers: (u64, Duration),
}

impl Job {
    /// # Safety
    /// The inputs must suit the kernel's parameters, and it must stay within their buffers.
    pub unsafe fn run(&self) -> Result<Measured> {
        match (Target::select(&self.device)?, &self.code) {
            (Target::OpenCl(device), Code::OpenCl { source, options }) => {
                let driver = OpenCl::open(&device, self.uses_host_clock)?;
                let kernel = driver.build(&[&self.kernel], source, options)?.remove(0);
                // SAFETY: as the caller promises.
                unsafe { self.run_on(&driver, &kernel) }
            }
            (Target::Cuda(ordinal), Code::Ptx(ptx)) => {
                let driver = Cuda::open(ordinal)?;
                // SAFETY: as the caller promises.
                unsafe { self.run_on(&driver, &driver.load(ptx, &self.kernel)?) }
            }
            _ => bail!("the device does not take this kind of code"),
        }
    }

    /// # Safety
    /// The conditions of [`Self::run`] hold.
    unsafe fn run_on<D: Driver>(&self, driver: &D, kernel: &D::Function) -> Result<Measured> {
        let (mut buffers, mut transfers, start) = (Vec::new(), (0, Duration::ZERO), Instant::now());
        for (seed, input) in (0..).zip(&self.inputs) {
            let Input::Buffer(plan) = input else { continue };
            let words = plan.contents(seed);
            let no_room = || format!("no room for '{}'", plan.name);
            let mut buffer = driver.allocate(words.len()).with_context(no_room)?;
            // The first write also maps the pages.
            driver.write(&mut buffer, &words).with_context(no_room)?;
            transfers.0 += plan.bytes as u64;
            transfers.1 += driver.write(&mut buffer, &words)?;
            buffers.push((plan, buffer, words));
        }
        let mut launches = Vec::new();
        // The first launch may compile the kernel, so it is checked and not timed.
        for round in 0..=self.repeat {
            if round > 1 && start.elapsed() / round * (round + 1) > self.budget {
                break;
            }
            let mut unused = buffers.iter();
            let operands = Vec::from_iter(self.inputs.iter().filter_map(|input| match input {
                Input::Value(bytes) => Some(Operand::Value(bytes)),
                Input::Local(bytes) => Some(Operand::Local(*bytes)),
                Input::Buffer(plan) => {
                    Some(Operand::Buffer(&unused.next()?.1, plan.words_before()))
                }
            }));
            // SAFETY: as the caller promises.
            let time = unsafe { driver.launch(kernel, &self.dispatch, &operands, round > 0) };
            launches.push(time.context("the launch failed")?);
            for (plan, buffer, words) in buffers.iter_mut().filter(|it| it.0.is_written) {
                if round == 0 {
                    let mut found = vec![0; words.len()];
                    transfers.0 += plan.bytes as u64;
                    transfers.1 += driver.read(buffer, &mut found)?;
                    let name = &plan.name;
                    ensure!(
                        found.ends_with(&[MARGIN_PATTERN; MARGIN_WORDS]),
                        "it wrote past the end of '{name}'; give more bytes, as in --arg {name}=BYTES"
                    );
                }
                // Every launch meets the same data.
                driver.write(buffer, words)?;
            }
        }
        Ok(Measured { launches: launches.split_off(1), transfers })
    }
}

impl BufferPlan {
    fn words_before(&self) -> usize {
        self.bytes_before.div_ceil(WORD).next_multiple_of(MARGIN_WORDS)
    }

    fn contents(&self, seed: u64) -> Vec<u32> {
        let (before, mut random) = (self.words_before(), Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut bytes = vec![0; before * WORD + self.bytes.next_multiple_of(8)];
        let width = match self.fill {
            Fill::Zeros => 8,
            Fill::Floats(bytes) | Fill::Integers { bytes, .. } => usize::from(bytes),
        };
        let count = (bytes.len() / width) as u128;
        for (at, element) in (0..).zip(bytes.chunks_exact_mut(width)) {
            let bits = match self.fill {
                Fill::Zeros => break,
                Fill::Floats(2) => 0x3C00 | random.next_u64() >> 54,
                Fill::Floats(4) => u64::from(1f32.to_bits()) | random.next_u64() >> 41,
                Fill::Floats(_) => 1f64.to_bits() | random.next_u64() >> 12,
                Fill::Integers { below, rise, .. } => match below.min(1 << (8 * width - 1)) {
                    below if rise => (at * u128::from(below) / count) as u64,
                    below => random.random_range(..below),
                },
            };
            element.copy_from_slice(&bits.to_le_bytes()[..width]);
        }
        bytes[before * WORD..][..self.start.len()].copy_from_slice(&self.start);
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        words.chain([MARGIN_PATTERN; MARGIN_WORDS]).collect()
    }
}
