//! Outputs that cannot be written, or that are no plain files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Stdio;

use crate::{Folder, SEVEN};

#[test]
fn a_closed_pipe_troubles_no_command() {
    let folder = Folder::with(&[("seven.gen", SEVEN), ("script", "step\n")]);
    for (line, status) in [
        ("--help", 0),
        ("run seven.gen --stats -", 7),
        ("run seven.gen --trace -", 125),
        ("run absent", 125),
        ("call seven.gen --function seven", 0),
        ("repl seven.gen", 0),
        ("debug --script script seven.gen", 0),
        ("cc -S seven.gen -o -", 0),
        ("specialize -S seven.gen", 0),
        ("module info seven.gen", 0),
        ("bench -m tin hello", 0),
        ("sweep hello --vary belt=8", 0),
        ("members", 0),
        ("examples", 0),
        ("completions bash", 0),
    ] {
        let closed = || std::io::pipe().unwrap().1;
        let ran =
            folder.command(line).stdin(Stdio::null()).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(ran.code(), Some(status), "{line}");
    }
    assert_eq!(folder.shell("yes 'seven()' | $MILLSIM repl seven.gen | head -n 1").output, "$1 = 7\n");
}

#[test]
fn a_full_disk_leaves_the_old_output_and_nothing_else() {
    let folder = Folder::with(&[("seven.gen", SEVEN), ("out/kept", "old")]);
    folder.ok("cc seven.gen -o out/kept.mill");
    let module = fs::read(folder.path("out/kept.mill")).unwrap();
    for (line, status) in [
        ("cc seven.gen -o out/kept", 1),
        ("specialize out/kept.mill", 1),
        ("run seven.gen --stats out/kept", 125),
        ("run seven.gen --trace out/new", 125),
        ("bench -m tin hello --html out/kept", 1),
        ("examples sort > listing", 1),
    ] {
        let ran = folder.shell(&format!("ulimit -f 1; $MILLSIM {line}"));
        assert!(ran.status == status && ran.error.contains("cannot write"), "{line}: {ran:?}");
    }
    assert_eq!(folder.names("out"), ["kept", "kept.mill"]);
    assert_eq!((&*folder.text("out/kept"), fs::read(folder.path("out/kept.mill")).unwrap()), ("old", module));
}

#[test]
fn links_and_fifos_are_written_through_and_permissions_stay() {
    let folder = Folder::with(&[("seven.gen", SEVEN), ("far/old", "old")]);
    let expected = folder.ok("cc -S seven.gen -o -");
    fs::set_permissions(folder.path("far/old"), Permissions::from_mode(0o640)).unwrap();
    for (link, target) in [("link", "far/old"), ("far/dangling", "new"), ("circle", "circle")] {
        symlink(target, folder.path(link)).unwrap();
    }
    for (link, file) in [("link", "far/old"), ("far/dangling", "far/new")] {
        folder.ok(&format!("cc -S seven.gen -o {link}"));
        assert!(folder.path(link).is_symlink() && folder.text(file) == expected, "{link}");
    }
    assert_eq!(folder.path("far/old").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    folder.fails("cc -S seven.gen -o circle", 1, "cannot write `circle`");
    assert_eq!(
        folder.shell("mkfifo fifo; cat fifo & $MILLSIM cc -S seven.gen -o fifo; wait").output,
        expected
    );
    assert!(folder.path("fifo").metadata().unwrap().file_type().is_fifo());
}

#[test]
fn slips_in_outputs_are_found_before_anything_runs() {
    let folder = Folder::with(&[("folder/x", "")]);
    for line in ["cc hello -o x.gen", "cc -c hello -o X.C", "specialize hello -o x.con"] {
        folder.fails(line, 2, "a load module is written");
    }
    for (line, status, message) in [
        ("run hello --stats folder", 125, "cannot write `folder`"),
        ("run hello --stats same --trace same", 2, "both name"),
        ("bench hello --csv absent/x", 1, "cannot write `absent/x`"),
        ("sweep hello --csv absent/x", 1, "cannot write `absent/x`"),
        ("sweep hello --html x --plot-figure cylces", 2, "no figure `cylces`"),
    ] {
        let ran = folder.millsim(line);
        assert!(
            ran.status == status && ran.error.contains(message) && ran.output.is_empty(),
            "{line}: {ran:?}"
        );
    }
}
