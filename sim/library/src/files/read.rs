//! The one place that reads a user's file, and the one that turns its bytes into text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

use crate::Error;

/// Room for a module with a 100 MB array and an image for each member.
const MOST_FILE_BYTES: u64 = 1 << 30;
/// A stream's size is not known, so its buffer doubles as it fills. This keeps the buffer within 256 MiB.
const MOST_STREAM_BYTES: u64 = 250_000_000;

/// Reads a text file as millsim does: UTF-8, or what a byte-order mark names.
///
/// A byte that is not valid becomes U+FFFD, so that it does no harm in a comment. A folder, a binary file, a file
/// of more than 1 GiB and an endless stream are errors.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, Error> {
    decode(path.as_ref(), read(path.as_ref())?)
}

/// Like [`read_text`], from a stream. `name` is for messages.
#[cfg(feature = "internal")]
pub fn read_text_from(name: &Path, stream: impl Read) -> Result<String, Error> {
    decode(name, read_stream(stream).map_err(|source| Error::Read { path: name.into(), source })?)
}

/// The bytes of a file, within the limits.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    read_whole(path).map_err(|source| Error::Read { path: path.into(), source })
}

fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    let found = path.metadata()?;
    match found.len() {
        _ if found.is_dir() => {
            Err(io::Error::new(ErrorKind::IsADirectory, "it is a folder; name a file in it"))
        }
        // Some systems give no size for the files that they make up as they are read.
        size if size == 0 || !found.is_file() => read_stream(File::open(path)?),
        size @ ..=MOST_FILE_BYTES => {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size as usize)?;
            File::open(path)?.take(MOST_FILE_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        }
        _ => Err(too_large(format!(
            "it has more than {} GiB, the limit for an input file",
            MOST_FILE_BYTES >> 30
        ))),
    }
}

fn read_stream(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if stream.take(MOST_STREAM_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_STREAM_BYTES {
        let limit = MOST_STREAM_BYTES / 1_000_000;
        return Err(too_large(format!("it gave more than {limit} MB, the limit for a pipe or a device")));
    }
    Ok(bytes)
}

fn too_large(reason: String) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, reason)
}

pub(crate) fn decode(path: &Path, mut bytes: Vec<u8>) -> Result<String, Error> {
    if Encoding::for_bom(&bytes).is_none() && bytes.contains(&0) {
        let reason = "it is not text, or is UTF-16 with no byte-order mark; save it as UTF-8";
        return Err(Error::Read {
            path: path.into(),
            source: io::Error::new(ErrorKind::InvalidData, reason),
        });
    }
    let unchanged = match UTF_8.decode(&bytes).0 {
        Cow::Owned(text) => return Ok(text),
        Cow::Borrowed(text) => text.len(),
    };
    // LLVM text may take hundreds of megabytes, so it stays in its buffer.
    bytes.drain(..bytes.len() - unchanged);
    Ok(String::from_utf8(bytes).expect("the decoder borrows only what is UTF-8"))
}
