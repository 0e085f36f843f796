//! Lists the programs for embedding, so that adding one needs no other change.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each folder, the extension of its programs, and their language.
const FOLDERS: [(&str, &str, &str); 4] =
    [("c", "c", "C"), ("rust", "rs", "Rust"), ("genasm", "gen", "GenAsm"), ("conasm", "con", "ConAsm")];

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("Cargo sets it for build scripts"));
    let root = variable("CARGO_MANIFEST_DIR");
    println!("cargo::rerun-if-changed=.");
    let mut entries = String::new();
    for (folder, extension, language) in FOLDERS.into_iter().filter(|(folder, ..)| root.join(folder).is_dir())
    {
        let mut paths = fs::read_dir(root.join(folder))?
            .map(|entry| Ok(entry?.path()))
            .collect::<io::Result<Vec<_>>>()?;
        paths.retain(|path| path.extension().is_some_and(|found| found == extension));
        paths.sort();
        for path in paths {
            let name = path.file_stem().unwrap_or_default().display().to_string();
            let file_name = format!("{name}.{extension}");
            let input = optional(&path.with_extension("in"));
            let output = optional(&path.with_extension("out"));
            let module = optional(&root.join(format!("prebuilt/{name}.mill")));
            entries += &format!(
                "Program {{ name: {name:?}, file_name: {file_name:?}, language: Language::{language}, \
                 source: include_str!({path:?}), input: {input}, output: {output}, module: {module} }},\n"
            );
        }
    }
    fs::write(variable("OUT_DIR").join("programs.rs"), format!("&[{entries}]"))
}

fn optional(path: &Path) -> String {
    if path.is_file() { format!("include_bytes!({path:?})") } else { "&[]".to_owned() }
}
