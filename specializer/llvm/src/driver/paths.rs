//! Keeps clang and rustc from reading a path as a flag (`-`), or as a file of flags (`@`).

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// These take a path, either joined to them or as the next word.
const WITH_A_PATH: [&str; 9] =
    ["-I", "-idirafter", "-imacros", "-include", "-iquote", "-isystem", "-MF", "-MQ", "-MT"];

pub(super) fn not_a_flag(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.into(),
    }
}

/// clang hands the last part of its input's path to itself as a word, which no `./` can protect.
pub(super) fn has_risky_name(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@"))
}

/// A joined path needs it too, since clang splits it off for itself.
pub(super) fn protect_in_flags(flags: &[OsString]) -> Vec<OsString> {
    let (mut protected, mut flags) = (Vec::new(), flags.iter());
    while let Some(flag) = flags.next() {
        let text = flag.to_str().unwrap_or_default();
        match WITH_A_PATH.iter().find_map(|&name| Some((name, text.strip_prefix(name)?))) {
            Some((_, "")) => {
                protected.push(flag.clone());
                // `-MF -` is standard output.
                protected.extend(flags.next().map(|path| match path == "-" {
                    true => path.clone(),
                    false => not_a_flag(path.as_ref()).into(),
                }));
            }
            Some((name, path)) if path.starts_with('@') => {
                protected.extend([name.into(), not_a_flag(path.as_ref()).into()]);
            }
            _ => protected.push(flag.clone()),
        }
    }
    protected
}
