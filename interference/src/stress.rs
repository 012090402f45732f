//! The interferers: threads that fill or copy a large buffer, one to a core.
//!
//! They are threads rather than processes so that no way of ending their owner leaves them behind.

use crate::cores;
use anyhow::{Context, Result, ensure};
use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

const MAX_BUFFER_BYTES: u64 = 4 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pattern {
    Memset,
    Memcpy,
}

/// What each interferer does.
#[derive(Debug, Clone, Copy)]
pub struct Load {
    pub pattern: Pattern,
    pub bytes: u64,
}

impl Pattern {
    pub fn name(self) -> &'static str {
        match self {
            Self::Memset => "memset",
            Self::Memcpy => "memcpy",
        }
    }
}

#[derive(Default)]
struct Signals {
    wanted: AtomicBool,
    running: AtomicBool,
    quit: AtomicBool,
    bytes: AtomicU64,
    nanoseconds: AtomicU64,
}

/// Interferers that sleep until they are switched on, and end when this is dropped.
pub struct Interferers {
    workers: Vec<(Arc<Signals>, JoinHandle<()>)>,
}

impl Interferers {
    pub fn start(cores: &[usize], load: Load) -> Result<Self> {
        ensure!(
            (4096..=MAX_BUFFER_BYTES).contains(&load.bytes),
            "an interferer's buffer must be between 4 KiB and 4 GiB, not {} bytes",
            load.bytes
        );
        let mut interferers = Self { workers: Vec::new() };
        for &core in cores {
            let signals = Arc::new(Signals::default());
            let (ready, when_ready) = mpsc::channel();
            let own = signals.clone();
            let thread = thread::Builder::new().name("interferer".into()).spawn(move || {
                // Pinning comes first, so that the pages lie near the core.
                match cores::pin(core).and_then(|()| Buffers::new(load)) {
                    Ok(buffers) => {
                        ready.send(Ok(())).ok();
                        buffers.work(&own);
                    }
                    Err(error) => drop(ready.send(Err(error))),
                }
            })?;
            interferers.workers.push((signals, thread));
            when_ready.recv()??;
        }
        Ok(interferers)
    }

    pub fn count(&self) -> usize {
        self.workers.len()
    }

    /// Returns once exactly the first `active` interferers are running.
    pub fn activate(&self, active: usize) {
        for (at, (signals, thread)) in self.workers.iter().enumerate() {
            signals.wanted.store(at < active, SeqCst);
            thread.thread().unpark();
        }
        for (at, (signals, _)) in self.workers.iter().enumerate() {
            while signals.running.load(SeqCst) != (at < active) {
                thread::sleep(Duration::from_micros(100));
            }
        }
    }

    /// Stops them all, and gives the bytes per second that each has reached since the last stop.
    /// A copy counts its read and its write.
    pub fn stop(&self) -> Vec<f64> {
        self.activate(0);
        let rate = |signals: &Signals| {
            let nanoseconds = signals.nanoseconds.swap(0, SeqCst).max(1);
            signals.bytes.swap(0, SeqCst) as f64 * 1e9 / nanoseconds as f64
        };
        self.workers.iter().map(|(signals, _)| rate(signals)).collect()
    }
}

impl Drop for Interferers {
    fn drop(&mut self) {
        for (signals, thread) in self.workers.drain(..) {
            signals.quit.store(true, SeqCst);
            thread.thread().unpark();
            thread.join().ok();
        }
    }
}

struct Buffers {
    source: Option<Vec<u8>>,
    target: Vec<u8>,
}

impl Buffers {
    fn new(load: Load) -> Result<Self> {
        // Written once, as untouched pages all map to one page of zeros.
        let touched = || -> Result<Vec<u8>> {
            let mut buffer = Vec::new();
            buffer.try_reserve_exact(load.bytes as usize).context("no memory for an interferer")?;
            buffer.resize(load.bytes as usize, 1);
            Ok(buffer)
        };
        let source = (load.pattern == Pattern::Memcpy).then(touched).transpose()?;
        Ok(Self { source, target: touched()? })
    }

    fn work(mut self, signals: &Signals) {
        let mut value = 0u8;
        while !signals.quit.load(SeqCst) {
            let wanted = signals.wanted.load(SeqCst);
            signals.running.store(wanted, SeqCst);
            if !wanted {
                thread::park();
                continue;
            }
            let start = std::time::Instant::now();
            value = value % 255 + 1;
            match &self.source {
                Some(source) => self.target.copy_from_slice(black_box(source)),
                None => self.target.fill(value),
            }
            black_box(&mut self.target);
            let moved = self.target.len() + self.source.as_ref().map_or(0, Vec::len);
            signals.bytes.fetch_add(moved as u64, SeqCst);
            signals.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, SeqCst);
        }
    }
}

/// Notices when the process that started this one has ended.
///
/// Linux's parent-death signal would fire when the parent's *thread* ends, and misses a parent
/// that ends first.
pub struct ParentWatch {
    parent: Option<u32>,
}

impl ParentWatch {
    pub fn start() -> Self {
        let parent = std::os::unix::process::parent_id();
        // SAFETY: getsid reads a process's session and takes no pointer.
        let (session, parents_session) = unsafe { (libc::getsid(0), libc::getsid(parent as i32)) };
        // A process shares its parent's session unless it leads its own. Otherwise the parent
        // has gone already, and this one is its adopter.
        let adopted = session != parents_session && session as u32 != std::process::id();
        Self { parent: (!adopted).then_some(parent) }
    }

    pub fn has_ended(&self) -> bool {
        self.parent != Some(std::os::unix::process::parent_id())
    }
}
