//! What the recorder's layer and its driver say to each other. The driver puts [`Settings`] in the
//! environment; each process that uses OpenCL answers with a log, one JSON [`Event`] a line.
//! Logs last only as long as a recording, so this is no stored format.

use crate::Range;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The environment variable that holds [`Settings`] as JSON.
pub const SETTINGS_VARIABLE: &str = "DEVMAP_RECORDER";

/// This variable is set if the device's clock does not work, and the layer is to use the host's.
pub const HOST_CLOCK_VARIABLE: &str = "DEVMAP_RECORDER_HOST_CLOCK";

/// This is raised whenever these types change, to catch a layer from another release.
pub const PROTOCOL: u32 = 2;

/// The extension that a log gets when it is known to miss something.
pub const BROKEN_EXTENSION: &str = "broken";

#[derive(Debug, Serialize, Deserialize)]
pub struct Settings {
    pub log_folder: PathBuf,
    pub device_index: usize,
    pub device_name: String,
    /// What `CL_DEVICE_TYPE` is to answer, in place of the truth.
    pub device_type: Option<u64>,
}

impl Settings {
    /// The driver locks this file during a run, and then removes it. So a file that is there and
    /// not locked means that the driver was killed.
    pub fn lock_file(&self) -> PathBuf {
        self.log_folder.with_extension("lock")
    }
}

/// Names a memory object, program or launch within one log. Unlike a handle, it is never reused.
pub type Id = u64;

/// `Launched`, `Moved` and `Copied` come in the order in which the program enqueued them. Times
/// come later, as the commands finish.
#[derive(Debug, Serialize, Deserialize)]
pub enum Event {
    Start {
        protocol: u32,
    },
    /// The process does not have the device that it was to use.
    NoDevice,
    Program {
        id: Id,
        origin: Origin,
    },
    /// A kernel with its sizes and arguments, which a loop states only once.
    Prepared {
        launch: Id,
        program: Id,
        kernel: String,
        range: Range,
        /// The arguments are in their order.
        arguments: Vec<Argument>,
        /// Shared virtual memory that the kernel reaches through stored pointers.
        indirect: Vec<Memory>,
    },
    Launched(Id),
    /// One launch has finished.
    Ran {
        launch: Id,
        nanoseconds: u64,
    },
    /// Data went between the host and a memory object.
    Moved {
        memory: Id,
        bytes: u64,
        direction: Direction,
    },
    /// One transfer of this memory object has finished.
    Transferred {
        memory: Id,
        nanoseconds: u64,
    },
    /// The device copied one memory object into another.
    Copied {
        from: Id,
        to: Id,
    },
    /// The program has memory that it may share with the device without any call.
    FineGrainedMemory,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    Memory(Memory),
    /// The bits of a value of up to 8 bytes. Drivers need not tell its type; the IR does.
    Value(u64),
    /// The bytes of local memory, or the size of a null pointer.
    Local(u64),
    /// A vector or a structure, or a pointer that OpenCL did not allocate.
    Other,
}

/// A buffer, an image or an allocation of shared virtual memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// A view, such as a sub-buffer, has the id of what it shows.
    pub id: Id,
    /// The size of the view.
    pub bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    ToDevice,
    ToHost,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Origin {
    /// One unit, or several that were linked.
    Source(Vec<Unit>),
    /// A device binary, SPIR-V or a built-in kernel.
    Binary,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub source: String,
    pub options: String,
    /// The working directory of the build, where relative includes start.
    pub directory: String,
    /// The name and text of each header given to `clCompileProgram`.
    pub headers: Vec<(String, String)>,
}
