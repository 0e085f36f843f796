//! Lists the C headers for embedding, so that adding one needs no other change.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it for build scripts"));
    println!("cargo::rerun-if-changed=runtime/include");
    let mut entries = Vec::new();
    list(&variable("CARGO_MANIFEST_DIR").join("runtime/include"), "", &mut entries)?;
    entries.sort();
    fs::write(variable("OUT_DIR").join("headers.rs"), format!("&[{}]", entries.join(",\n")))
}

fn list(folder: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
        if path.is_dir() {
            list(&path, &format!("{name}/"), entries)?;
        } else if name.ends_with(".h") {
            entries.push(format!("({name:?}, include_str!({path:?}))"));
        }
    }
    Ok(())
}
