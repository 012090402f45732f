//! This process's log. Events are not buffered, as a process may end without its exit handlers.

use devmap_measure::recording::protocol::{
    BROKEN_EXTENSION, Event, Id, PROTOCOL, SETTINGS_VARIABLE, Settings,
};
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

/// Without settings, every device stays visible and nothing is logged.
pub fn settings() -> Option<&'static Settings> {
    static SETTINGS: LazyLock<Option<Settings>> =
        LazyLock::new(|| serde_json::from_str(&std::env::var(SETTINGS_VARIABLE).ok()?).ok());
    SETTINGS.as_ref()
}

pub fn new_id() -> Id {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Tells the driver that the layer was reached.
pub fn start() {
    append(None);
}

pub fn write(event: &Event) {
    crate::contents::note(event);
    append(Some(event));
}

/// An empty file can still be made where a full disk has stopped the log.
pub fn mark_broken() {
    if let Some(settings) = settings() {
        let name = format!("{}.{BROKEN_EXTENSION}", std::process::id());
        let _ = File::create(settings.log_folder.join(name));
    }
}

fn append(event: Option<&Event>) {
    static LOG: Mutex<Option<(u32, File)>> = Mutex::new(None);
    let Some(settings) = settings() else { return };
    let append = || {
        let process = std::process::id();
        let mut log = LOG.lock().unwrap_or_else(PoisonError::into_inner);
        let file = match &mut *log {
            Some((owner, file)) if *owner == process => file,
            // A forked child counts its ids apart from its parent, so it needs its own log.
            other => &mut other.insert((process, create(settings, process)?)).1,
        };
        event.map_or(Ok(()), |event| write_line(file, event))
    };
    if append().is_err() {
        mark_broken();
    }
}

fn create(settings: &Settings, process: u32) -> io::Result<File> {
    crate::process::end_with_the_recording(settings);
    // A process keeps its number across `exec`.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let path = settings.log_folder.join(format!("{now}-{process}.jsonl"));
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(path)?;
    write_line(&mut file, &Event::Start { protocol: PROTOCOL })?;
    Ok(file)
}

fn write_line(file: &mut File, event: &Event) -> io::Result<()> {
    let mut line = serde_json::to_vec(event)?;
    line.push(b'\n');
    file.write_all(&line)
}
