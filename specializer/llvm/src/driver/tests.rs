//! The driver, with awkward paths and with scripts that stand for broken tools.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Driver, Language};

fn script(folder: &Path, name: &str, body: &str) -> PathBuf {
    let path = folder.join(name);
    fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

fn broken_tools_say_what_to_do(folder: &Path) {
    let driver = Driver { directory: Some(folder.into()), ..Driver::default() };
    let says_13 = "case \"$*\" in *-dM*) echo '#define __clang_major__ 13'; exit;; esac";
    let install = "install clang 14 or later";
    let cases = [
        (None, ["cannot be run", install]),
        (Some("echo 'error: unknown target triple' >&2; exit 1".into()), ["cannot target wasm64", install]),
        (Some("exit 0".into()), ["cannot target wasm64", install]),
        (Some(format!("{says_13}; exit 1")), ["version 13, which is too old", install]),
        (Some(format!("{says_13}; echo '!0 = !{{!\"clang version 13.0.1\"}}'")), ["too old", install]),
        (Some("kill -KILL $$".into()), ["SIGKILL", "out of memory"]),
    ];
    fs::write(folder.join("plain.c"), "int f(void) { return 1; }").unwrap();
    for (number, (body, wanted)) in cases.into_iter().enumerate() {
        let clang = body
            .map_or(folder.join("absent"), |body: String| script(folder, &format!("clang{number}"), &body));
        let driver = Driver { clang: Some(clang), ..driver.clone() };
        let error = driver.compile(Path::new("plain.c"), Language::C).err().expect("it fails").to_string();
        assert!(wanted.iter().all(|part| error.contains(part)), "{error}");
    }
    let error = driver.run_rustc(folder.join("absent"), Path::new("a.rs")).err().expect("it fails");
    assert!(error.to_string().contains("install Rust"), "{error}");
}

fn awkward_paths_reach_clang(folder: &Path) {
    // These are what `@a.c`, `@a.bc` and `@include` would be taken for.
    for decoy in ["a.c", "a.bc", "include"] {
        fs::write(folder.join(decoy), "--no-such-flag").unwrap();
    }
    for (source, include) in [("@a.c", "@include"), ("-b.c", "-Other"), ("é ü.c", "語 x")] {
        fs::create_dir(folder.join(include)).unwrap();
        fs::write(folder.join(include).join("name.h"), "#define NAME found").unwrap();
        fs::write(folder.join(source), "#include <name.h>\nint NAME(void) { return 1; }").unwrap();
        for flags in [vec![format!("-I{include}").into()], vec!["-isystem".into(), include.into()]] {
            let driver = Driver { flags, directory: Some(folder.into()), ..Driver::default() };
            let module =
                driver.compile(Path::new(source), Language::C).unwrap_or_else(|error| panic!("{error}"));
            assert!(module.product.find("found").is_some(), "{source}");
        }
    }
    let driver = Driver { directory: Some(folder.into()), ..Driver::default() };
    let mut clang = Command::new(driver.candidates().next().expect("the tests need clang"));
    clang.current_dir(folder).args(["--target=wasm64", "-c", "-emit-llvm", "plain.c", "-o", "./@a.bc"]);
    assert!(clang.status().unwrap().success());
    let module =
        driver.compile(Path::new("@a.bc"), Language::LlvmBitcode).unwrap_or_else(|error| panic!("{error}"));
    assert!(module.product.find("f").is_some());
}

/// One test, since a script cannot be run while a child of another thread holds it open for writing.
#[test]
fn tools_and_paths() {
    let folder = tempfile::tempdir().unwrap();
    broken_tools_say_what_to_do(folder.path());
    awkward_paths_reach_clang(folder.path());
}

#[test]
fn extensions_may_have_any_case() {
    for (name, language) in [("A.LL", Language::LlvmText), ("HELLO.C", Language::C), ("a.Rs", Language::Rust)]
    {
        assert_eq!(Language::of(Path::new(name)).unwrap(), Some(language));
    }
    assert!(Language::of(Path::new("a.CPP")).is_err());
}
