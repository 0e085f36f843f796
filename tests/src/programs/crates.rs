//! Lua, zlib and SQLite, unmodified, from the crates that carry their sources, each with a driver of ours.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;

use super::{OrFail, Sources, USUAL_CLANG, files_in, in_repository, run_tool};

/// Asking for it also downloads the crates.
static METADATA: LazyLock<Value> = LazyLock::new(|| {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.args(["metadata", "--format-version=1", "--manifest-path"]).arg(in_repository("Cargo.toml"));
    serde_json::from_slice(&run_tool(&mut cargo)).or_fail("cargo metadata")
});

/// What `cargo metadata` says of a crate.
pub fn package(name: &str) -> &'static Value {
    let mut packages = METADATA["packages"].as_array().into_iter().flatten();
    packages.find(|package| package["name"] == name).ok_or("not a dependency").or_fail(name)
}

fn crate_folder(name: &str) -> PathBuf {
    Path::new(package(name)["manifest_path"].as_str().ok_or("no manifest").or_fail(name)).with_file_name("")
}

fn with_driver(driver: &str, folder: &Path) -> Sources {
    let driver = Sources::file(in_repository(&format!("tests/c/drivers/{driver}.c")));
    let mut sources = driver.flag(format!("-I{}", folder.display()));
    sources.files.extend(files_in(folder, "c"));
    sources
}

/// The crate has several versions of Lua, and its 5.4 moves on with the crate's own version.
pub fn lua_folder() -> PathBuf {
    let entries = fs::read_dir(crate_folder("lua-src")).or_fail("lua-src");
    let found = entries.flatten().find(|entry| entry.file_name().to_string_lossy().starts_with("lua-5.4."));
    found.ok_or("it has no Lua 5.4").or_fail("lua-src").path()
}

/// Runs the script on its standard input.
pub fn lua() -> Sources {
    with_driver("lua", &lua_folder())
}

/// Makes a round trip of as many bytes as its argument says.
pub fn zlib() -> Sources {
    with_driver("zlib", &crate_folder("libz-sys").join("src/zlib")).flag("-DHAVE_UNISTD_H")
}

/// Runs the SQL on its standard input in an in-memory database.
pub fn sqlite() -> Sources {
    let mut sources = with_driver("sqlite", &crate_folder("libsqlite3-sys").join("sqlite3"));
    sources.files.retain(|file| file.ends_with("sqlite.c") || file.ends_with("sqlite3.c"));
    sources.flag("-DSQLITE_THREADSAFE=0").flag("-DSQLITE_OMIT_LOAD_EXTENSION")
}

/// A file in `folder` with SQLite's optimized IR for riscv64. It takes most of a minute to make, so it is kept.
pub fn sqlite_ir(folder: &Path) -> PathBuf {
    let source = crate_folder("libsqlite3-sys");
    let ir = folder.join(format!("{}.{USUAL_CLANG}.ll", source.file_name().unwrap_or_default().display()));
    if !ir.exists() {
        let (mut clang, unfinished) = (Command::new(USUAL_CLANG), ir.with_extension("part"));
        clang
            .args(["--target=riscv64-unknown-linux-gnu", "-O2", "-w", "-S", "-emit-llvm"])
            .args(sqlite().flags);
        // The host need not have headers for riscv64, and ours serve any target with 64-bit pointers.
        clang.args(["-nostdlibinc", "-U__linux__", "-U__linux", "-Ulinux", "-isystem"]);
        clang.arg(in_repository("specializer/llvm/runtime/include"));
        run_tool(clang.arg(source.join("sqlite3/sqlite3.c")).arg("-o").arg(&unfinished));
        fs::rename(unfinished, &ir).or_fail(ir.display());
    }
    ir
}
