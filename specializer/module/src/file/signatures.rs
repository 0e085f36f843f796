//! The section of source-level signatures, which is genAsm: the records, and then one signature a line.
//!
//! Every link reads the C library's, and wants few of them. So a line is parsed only when it is asked for.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::FileError;
use super::wire::Decoded;
use crate::interface::{Interface, Records};
use crate::{Definition, genasm, verify};

pub(super) const UNREADABLE: FileError = FileError::Corrupted("its signatures cannot be read");

pub(super) struct Signatures {
    pub records: Records,
    /// Where in the section each symbol's line is.
    lines: FxHashMap<String, Range<usize>>,
}

impl Signatures {
    pub fn index(section: &[u8]) -> Option<Self> {
        let text = str::from_utf8(section).ok()?;
        let mut offset: usize =
            text.split_inclusive('\n').take_while(|line| !line.starts_with("signature ")).map(str::len).sum();
        let records = genasm::parse(&text[..offset], "").ok()?.records;
        let mut lines = FxHashMap::default();
        for line in text[offset..].split_inclusive('\n') {
            let name = match line.strip_prefix("signature @")?.split_once('(')? {
                (name, _) if name.starts_with('"') => genasm::parse_signature(line).ok()?.0,
                (name, _) => name.to_owned(),
            };
            lines.insert(name, offset..offset + line.len());
            offset += line.len();
        }
        Some(Self { records, lines })
    }

    /// `section` is the one that was indexed.
    pub fn interface(&self, section: &[u8], name: &str) -> Decoded<Option<Interface>> {
        let read = |line: &Range<usize>| {
            let (_, interface) =
                genasm::parse_signature(str::from_utf8(&section[line.clone()]).ok()?).ok()?;
            verify::check_interface(&self.records, &interface, &Definition::Undefined).ok()?;
            Some(interface)
        };
        self.lines.get(name).map(|line| read(line).ok_or(UNREADABLE)).transpose()
    }
}
