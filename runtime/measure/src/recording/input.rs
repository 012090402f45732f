//! Gives every run the same standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const CHUNK: usize = 64 << 10;

pub enum Input {
    Nothing,
    Terminal,
    /// The file is rewound to this offset for each run.
    File(File, u64),
    Pipe(Arc<Replay>),
}

impl Input {
    pub fn of_this_process() -> Self {
        let Ok(mut file) = io::stdin().as_fd().try_clone_to_owned().map(File::from) else {
            return Self::Nothing;
        };
        match file.stream_position() {
            _ if file.is_terminal() => Self::Terminal,
            Ok(offset) => Self::File(file, offset),
            Err(_) => Self::Pipe(Arc::new(Replay { pipe: file.into(), seen: Mutex::default() })),
        }
    }

    pub fn prepare(&self) -> Stdio {
        match self {
            Self::Nothing => Stdio::null(),
            Self::Terminal => Stdio::inherit(),
            Self::File(file, offset) => {
                let _ = (&mut &*file).seek(SeekFrom::Start(*offset));
                Stdio::inherit()
            }
            Self::Pipe(_) => Stdio::piped(),
        }
    }

    pub fn feed(&self, child: &mut Child) {
        if let (Self::Pipe(replay), Some(mut sink)) = (self, child.stdin.take()) {
            let replay = Arc::clone(replay);
            // Never joined: the pipe may stay open and silent for ever.
            std::thread::spawn(move || {
                let mut offset = 0;
                while let Some(chunk) =
                    replay.at(offset).filter(|chunk| sink.write_all(chunk).is_ok())
                {
                    offset += chunk.len();
                }
            });
        }
    }
}

/// A pipe that is read only as far as the program reads, and remembered.
pub struct Replay {
    pipe: Mutex<File>,
    seen: Mutex<Vec<u8>>,
}

impl Replay {
    fn at(&self, offset: usize) -> Option<Vec<u8>> {
        self.remembered(offset).or_else(|| {
            let mut pipe = lock(&self.pipe);
            // An earlier run's thread may have read on while this one waited.
            self.remembered(offset).or_else(|| {
                let mut chunk = vec![0; CHUNK];
                let count = pipe.read(&mut chunk).ok()?;
                lock(&self.seen).extend_from_slice(&chunk[..count]);
                self.remembered(offset)
            })
        })
    }

    fn remembered(&self, offset: usize) -> Option<Vec<u8>> {
        lock(&self.seen)[offset..].chunks(CHUNK).next().map(<[u8]>::to_vec)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
