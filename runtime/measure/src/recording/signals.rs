//! Lets the program decide what an interrupt means, and outlives it to keep the finished rounds.

use libc::c_int;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{io, mem, ptr};

const SIGNALS: [c_int; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];

static IGNORED: LazyLock<[bool; 4]> =
    LazyLock::new(|| SIGNALS.map(|signal| current_action(signal).sa_sigaction == libc::SIG_IGN));
static RECEIVED: AtomicI32 = AtomicI32::new(0);
static CHILD: AtomicI32 = AtomicI32::new(0);

/// What `nohup` ignores stays ignored during a recording, in the program too. Call this before
/// listing the devices, as a driver's LLVM installs handlers of its own.
pub fn note_ignored_signals() {
    LazyLock::force(&IGNORED);
}

pub fn received() -> Option<c_int> {
    Some(RECEIVED.load(SeqCst)).filter(|&signal| signal != 0)
}

/// SIGKILL cannot be passed on, so the system is asked to do that.
pub fn end_with_this_process(command: &mut Command) {
    let parent = std::process::id();
    // SAFETY: both calls are safe after a fork, and take no pointers.
    let ask = move || unsafe {
        libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong);
        // This process may have been killed before the request.
        match libc::getppid() as u32 == parent {
            true => Ok(()),
            false => Err(io::ErrorKind::Interrupted.into()),
        }
    };
    // SAFETY: as above.
    unsafe { command.pre_exec(ask) };
}

/// Holds the earlier handlers, which return when it is dropped.
pub struct Forwarding(Vec<(c_int, libc::sigaction)>);

impl Forwarding {
    pub fn start() -> Self {
        RECEIVED.store(0, SeqCst);
        let signals = SIGNALS.into_iter().zip(*IGNORED);
        Self(signals.map(|(signal, is_ignored)| (signal, install(signal, is_ignored))).collect())
    }

    pub fn wait(&self, child: &mut Child) -> io::Result<ExitStatus> {
        CHILD.store(child.id() as i32, SeqCst);
        // One that came while the child was starting.
        received().into_iter().for_each(pass_on);
        let status = child.wait();
        CHILD.store(0, SeqCst);
        status
    }
}

impl Drop for Forwarding {
    fn drop(&mut self) {
        for (signal, earlier) in &self.0 {
            // SAFETY: the action is one that the system gave out.
            unsafe { libc::sigaction(*signal, earlier, ptr::null_mut()) };
        }
    }
}

fn current_action(signal: c_int) -> libc::sigaction {
    // SAFETY: zero is a valid action, and the call only fills it in.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action);
        action
    }
}

/// Gives the earlier action.
fn install(signal: c_int, is_ignored: bool) -> libc::sigaction {
    let earlier = current_action(signal);
    // SAFETY: zero is a valid action, and the handler uses only atomics and `kill`.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = if is_ignored { libc::SIG_IGN } else { handle as *const () as usize };
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(signal, &raw const action, ptr::null_mut());
    }
    earlier
}

extern "C" fn handle(signal: c_int, details: &libc::siginfo_t, _: *mut libc::c_void) {
    RECEIVED.store(signal, SeqCst);
    // A key at the terminal has reached the program already.
    if details.si_code != libc::SI_KERNEL || signal == libc::SIGHUP {
        pass_on(signal);
    }
}

fn pass_on(signal: c_int) {
    let child = CHILD.load(SeqCst);
    if child > 0 {
        // SAFETY: `kill` takes no pointers, and the process is our own child.
        unsafe { libc::kill(child, signal) };
    }
}
