//! Reads the archives that `ar` makes, with GNU or BSD names.

const MAGIC: &[u8] = b"!<arch>\n";
const THIN_MAGIC: &[u8] = b"!<thin>\n";
const HEADER_BYTES: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'a> {
    pub name: String,
    pub bytes: &'a [u8],
}

/// The messages read on from a file's name and a colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArchiveError {
    #[error("this is not an archive")]
    Foreign,
    #[error("this is a thin archive, which holds only names; make it without `ar`'s T option")]
    Thin,
    #[error("the archive is truncated or corrupted at byte {0}; make it again")]
    Damaged(usize),
}

pub fn is_archive(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(THIN_MAGIC)
}

/// The files in an archive, in order, without its tables of symbols and of names.
pub fn entries(bytes: &[u8]) -> Result<Vec<Entry<'_>>, ArchiveError> {
    let Some(mut rest) = bytes.strip_prefix(MAGIC) else {
        return Err(if is_archive(bytes) { ArchiveError::Thin } else { ArchiveError::Foreign });
    };
    let mut long_names: &[u8] = &[];
    let mut entries = Vec::new();
    while !rest.is_empty() {
        let damaged = ArchiveError::Damaged(bytes.len() - rest.len());
        let (field, content) = next_record(&mut rest).ok_or(damaged)?;
        match field {
            b"//" => long_names = content,
            b"/" | b"/SYM64/" => {}
            _ => entries.push(entry(field, content, long_names).ok_or(damaged)?),
        }
    }
    entries.retain(|entry| !entry.name.starts_with("__.SYMDEF"));
    Ok(entries)
}

/// The name field and the content.
fn next_record<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let header = rest.split_off(..HEADER_BYTES).filter(|header| header.ends_with(b"`\n"))?;
    let content = rest.split_off(..decimal(&header[48..58])?)?;
    if content.len() % 2 == 1 {
        rest.split_off_first();
    }
    Some((header[..16].trim_ascii_end(), content))
}

fn entry<'a>(field: &[u8], mut bytes: &'a [u8], long_names: &[u8]) -> Option<Entry<'a>> {
    /// No file system has longer paths.
    const LONGEST_NAME: usize = 4096;
    let name = match field {
        [b'#', b'1', b'/', length @ ..] if !length.is_empty() => bytes.split_off(..decimal(length)?)?,
        [b'/', start @ ..] => long_names.get(decimal(start)?..)?,
        _ => field,
    };
    let name = name[..name.len().min(LONGEST_NAME)].split(|&byte| byte == 0 || byte == b'\n').next()?;
    Some(Entry { name: String::from_utf8_lossy(name.strip_suffix(b"/").unwrap_or(name)).into_owned(), bytes })
}

fn decimal(digits: &[u8]) -> Option<usize> {
    str::from_utf8(digits.trim_ascii()).ok()?.parse().ok()
}
