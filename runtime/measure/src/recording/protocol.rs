//! What the recorder's layer and its driver say to each other. The driver puts [`Settings`] in the
//! environment; each process that uses OpenCL answers with a log, one JSON [`Event`] a line.
//! Logs last only as long as a recording, so this is no stored format.

use super::{Side, SourceCache};
use crate::Range;
use opencl3::device::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The environment variable that holds [`Settings`] as JSON.
pub const SETTINGS_VARIABLE: &str = "DEVMAP_RECORDER";

/// This variable is set if the device's clock does not work, and the layer is to use the host's.
pub const HOST_CLOCK_VARIABLE: &str = "DEVMAP_RECORDER_HOST_CLOCK";

/// This is raised whenever these types change, to catch a layer from another release.
pub const PROTOCOL: u32 = 4;

/// A value of more bytes is not logged. OpenCL promises 1,024 for all of a kernel's arguments, and
/// CUDA long allowed this many.
pub const MAX_VALUE_BYTES: usize = 4096;

/// The extension that a log gets when it is known to miss something.
pub const BROKEN_EXTENSION: &str = "broken";

#[derive(Debug, Serialize, Deserialize)]
pub struct Settings {
    pub log_folder: PathBuf,
    pub device_index: usize,
    pub device_name: String,
    pub claims: Claims,
    /// What the other device would claim, if this run is to stand for both.
    pub other_claims: Option<Claims>,
    pub source_cache: Option<SourceCache>,
    /// True if a binary whose source is not known is to be called invalid.
    pub refuses_unknown_binaries: bool,
}

/// What the device is to say of itself, in place of the truth. Its limits are only lowered.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Claims {
    pub side: Option<Side>,
    pub compute_units: Option<u32>,
    pub work_group_size: Option<usize>,
    pub local_bytes: Option<u64>,
}

impl Claims {
    /// The answer to `CL_DEVICE_TYPE`.
    pub fn device_type(self) -> Option<u64> {
        Some(if self.side? == Side::Cpu { CL_DEVICE_TYPE_CPU } else { CL_DEVICE_TYPE_GPU })
    }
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

/// `Launched`, `Moved`, `Copied` and `Filled` come in the order in which the program enqueued them. Times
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
        /// The global id of the first work-item.
        offset: [u64; 3],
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
    Moved(Transfer),
    /// One transfer of this memory object has finished.
    Transferred {
        memory: Id,
        nanoseconds: u64,
    },
    /// The device copied one memory object into another.
    Copied {
        from: Memory,
        to: Memory,
        bytes: u64,
    },
    Filled {
        memory: Memory,
        bytes: u64,
    },
    /// The program has memory that it may share with the device without any call.
    FineGrainedMemory,
    /// The program called this function, whose work the recorder cannot follow.
    Unfollowed(String),
    /// The program asked for something that [`Claims`] can change, and that the other device, if
    /// there is one, would answer otherwise.
    AskedAboutDevice,
    /// The program loaded a binary whose source is not known.
    UnknownBinary,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Argument {
    Memory(Memory),
    /// A buffer, and the bytes that it begins with.
    Known(Memory, Box<[u8]>),
    Image(Memory, Box<ImageShape>),
    /// The bytes of a scalar, a vector or a structure. Drivers need not tell its type; the IR does.
    Value(Box<[u8]>),
    /// The bytes of local memory, or the size of a null pointer.
    Local(u64),
    /// A value above [`MAX_VALUE_BYTES`], or a pointer that OpenCL did not allocate.
    Other,
}

impl Argument {
    pub fn memory(&self) -> Option<Memory> {
        let (Self::Memory(memory) | Self::Known(memory, _) | Self::Image(memory, _)) = self else {
            return None;
        };
        Some(*memory)
    }

    /// A value of the size of an integer, without its sign.
    pub fn bits(&self) -> Option<u64> {
        let Self::Value(bytes) = self else { return None };
        match **bytes {
            [byte] => Some(byte.into()),
            [a, b] => Some(u16::from_ne_bytes([a, b]).into()),
            [a, b, c, d] => Some(u32::from_ne_bytes([a, b, c, d]).into()),
            _ => (**bytes).try_into().ok().map(u64::from_ne_bytes),
        }
    }
}

/// A buffer, an image or an allocation of shared virtual memory, or a part of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memory {
    /// A view, such as a sub-buffer, has the id of what it shows.
    pub id: Id,
    /// Where the view begins in that.
    pub offset: u64,
    /// The size of the view.
    pub bytes: u64,
    /// True if the program asked for it to lie in the host's memory, as for a staging buffer.
    pub is_on_host: bool,
}

impl Memory {
    pub fn part(self, offset: u64, bytes: u64) -> Self {
        Self { offset: self.offset + offset, bytes, ..self }
    }
}

/// A size that the image's kind lacks is 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageShape {
    pub width: u64,
    pub height: u64,
    pub depth: u64,
    /// The images in an array.
    pub layers: u64,
    pub pixel_bytes: u64,
}

/// Data went between the host and a memory object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transfer {
    /// The part that moved, or all that a rectangle was cut from.
    pub memory: Memory,
    pub bytes: u64,
    pub direction: Direction,
    /// True if even a device that shares the host's memory copies, as it does not for a map.
    pub is_copy: bool,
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
