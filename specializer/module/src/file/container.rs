//! The header of a file, and its named sections.

use super::FileError;
use super::wire::{Decoded, Reader, Writer};

/// The high bit, the line ending and the end-of-text mark show a file that was copied as text.
pub(super) const MAGIC: &[u8; 8] = b"\x89MILL\r\n\x1a";
pub const VERSION: u32 = 1;

/// The header is the same in every version: magic, length, checksum of all that follows, version.
const LENGTH_AT: usize = 8;
const CHECKSUM_AT: usize = 16;
const VERSION_AT: usize = 20;
const HEADER_BYTES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Section<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

/// `tail` is more of the last section, which need not then be copied into one piece first.
pub(super) fn pack<'a>(sections: impl Iterator<Item = Section<'a>>, tail: &[u8]) -> Vec<u8> {
    /// More than the two lengths of a section take.
    const LENGTHS: usize = 24;
    let sections: Vec<Section> = sections.collect();
    let room: usize = sections.iter().map(|section| LENGTHS + section.name.len() + section.bytes.len()).sum();
    let mut writer = Writer { bytes: Vec::with_capacity(HEADER_BYTES + room + tail.len()) };
    writer.bytes.extend(MAGIC);
    writer.bytes.resize(VERSION_AT, 0);
    writer.bytes.extend(VERSION.to_le_bytes());
    for (index, section) in sections.iter().enumerate() {
        writer.blob(section.name);
        writer.size(section.bytes.len() + if index + 1 == sections.len() { tail.len() } else { 0 });
        writer.bytes.extend(section.bytes);
    }
    writer.bytes.extend(tail);
    let mut bytes = writer.bytes;
    let (length, checksum) = (bytes.len() as u64, crc32fast::hash(&bytes[VERSION_AT..]));
    bytes[LENGTH_AT..CHECKSUM_AT].copy_from_slice(&length.to_le_bytes());
    bytes[CHECKSUM_AT..VERSION_AT].copy_from_slice(&checksum.to_le_bytes());
    bytes
}

pub(super) fn unpack(bytes: &[u8]) -> Decoded<Vec<Section<'_>>> {
    if bytes.is_empty() || !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return Err(without_magic(bytes));
    }
    let field =
        |from: usize, to: usize| bytes[from..to].iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte));
    if bytes.len() < HEADER_BYTES {
        return Err(FileError::Truncated { found: bytes.len() });
    }
    let length = field(LENGTH_AT, CHECKSUM_AT);
    match u64::from(crc32fast::hash(&bytes[VERSION_AT..])) == field(CHECKSUM_AT, VERSION_AT) {
        false if length > bytes.len() as u64 => return Err(FileError::Truncated { found: bytes.len() }),
        false => return Err(FileError::Corrupted("its checksum is wrong")),
        true if length != bytes.len() as u64 => return Err(FileError::Corrupted("its length is wrong")),
        true => {}
    }
    match field(VERSION_AT, HEADER_BYTES) as u32 {
        0 => return Err(FileError::Corrupted("there is no format 0")),
        VERSION => {}
        newer => return Err(FileError::Newer(newer)),
    }
    let mut reader = Reader { rest: &bytes[HEADER_BYTES..] };
    let mut sections = Vec::new();
    while !reader.rest.is_empty() {
        sections.push(Section { name: reader.text()?, bytes: reader.blob()? });
    }
    Ok(sections)
}

fn without_magic(bytes: &[u8]) -> FileError {
    FileError::Foreign(match bytes {
        [0x89, b'M', b'I', b'L', b'L', ..] => {
            return FileError::Corrupted("it seems to have been copied as text");
        }
        [] => "an empty file (or one that was truncated to nothing)",
        [0x7f, b'E', b'L', b'F', ..] => "native code (ELF)",
        [0xcf, 0xfa, 0xed, 0xfe, ..] | [0xca, 0xfe, 0xba, 0xbe, ..] => "native code (Mach-O)",
        [b'B', b'C', 0xc0, 0xde, ..] => "LLVM bitcode",
        [0, b'a', b's', b'm', ..] => "WebAssembly",
        _ if bytes.starts_with(b"!<arch>") => "an archive",
        _ if !bytes.contains(&0) && str::from_utf8(bytes).is_ok() => return FileError::Text,
        _ => "a file of an unknown kind",
    })
}
