//! The outside world: all that a program can learn or change beyond its own memory.

mod confine;
mod recorder;
mod streams;
mod system;
mod waiting;

use std::io;

pub use confine::DirectoryError;
pub use recorder::{Recorder, Tape};
pub use system::System;

/// The size of the answer to `stat`: kind, size and identity.
pub const STATUS_BYTES: usize = 24;

pub trait World: Send {
    fn serve(&mut self, request: &Request) -> Result<Answer, Errno>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Descriptor(pub u64);

/// Flags and `whence` have Linux's values. Paths have no NUL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Read { file: Descriptor, bytes: u64 },
    Write { file: Descriptor, bytes: Vec<u8> },
    Open { path: Vec<u8>, flags: u32, mode: u32 },
    Close(Descriptor),
    Seek { file: Descriptor, offset: i64, whence: u64 },
    Stat(Vec<u8>),
    Fstat(Descriptor),
    Truncate { file: Descriptor, size: i64 },
    Unlink(Vec<u8>),
    Rename { from: Vec<u8>, to: Vec<u8> },
    Mkdir(Vec<u8>),
    Rmdir(Vec<u8>),
    Tmpfile,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub value: u64,
    /// What goes into the program's buffer.
    pub data: Vec<u8>,
}

impl From<u64> for Answer {
    fn from(value: u64) -> Self {
        Self { value, data: Vec::new() }
    }
}

/// Linux's number for an error, whatever system millsim runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub u16);

impl Errno {
    pub const EPERM: Self = Self(1);
    pub const ENOENT: Self = Self(2);
    pub const EIO: Self = Self(5);
    pub const EBADF: Self = Self(9);
    pub const ENOMEM: Self = Self(12);
    pub const EACCES: Self = Self(13);
    pub const EFAULT: Self = Self(14);
    pub const EEXIST: Self = Self(17);
    pub const ENOTDIR: Self = Self(20);
    pub const EISDIR: Self = Self(21);
    pub const EINVAL: Self = Self(22);
    pub const EMFILE: Self = Self(24);
    pub const ENOSPC: Self = Self(28);
    pub const ESPIPE: Self = Self(29);
    pub const EPIPE: Self = Self(32);
    pub const ENAMETOOLONG: Self = Self(36);
    pub const ENOTEMPTY: Self = Self(39);
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::*;
        match (error.raw_os_error(), error.kind()) {
            (Some(number), _) if cfg!(target_os = "linux") => Self(number as u16),
            // The oldest numbers are the same on every Unix, but for 11.
            (Some(number @ (1..=10 | 12..=34)), _) if cfg!(unix) => Self(number as u16),
            (_, OutOfMemory) => Self::ENOMEM,
            (_, NotFound) => Self::ENOENT,
            (_, PermissionDenied | ReadOnlyFilesystem) => Self::EACCES,
            (_, AlreadyExists) => Self::EEXIST,
            (_, NotADirectory) => Self::ENOTDIR,
            (_, IsADirectory) => Self::EISDIR,
            (_, InvalidInput) => Self::EINVAL,
            (_, StorageFull) => Self::ENOSPC,
            (_, NotSeekable) => Self::ESPIPE,
            (_, BrokenPipe) => Self::EPIPE,
            (_, InvalidFilename) => Self::ENAMETOOLONG,
            (_, DirectoryNotEmpty) => Self::ENOTEMPTY,
            _ => Self::EIO,
        }
    }
}
