//! Ctrl-C.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::{ENGINES, Folder};

/// It says when it has begun. With an argument it then waits for input, and otherwise it spins.
const SOURCE: &str = r#"#include <unistd.h>
volatile char sink;
__attribute__((noinline)) int work(int waits) {
    char byte;
    write(1, "begun\n", 6);
    if (waits) return read(0, &byte, 1);
    for (;;) sink++;
}
int main(int argc, char **argv) { return work(argc > 1); }"#;

fn project() -> Folder {
    let folder = Folder::with(&[("x.c", SOURCE), ("tmp/other", ""), ("out/kept", "old")]);
    folder.ok("cc x.c --replaceable work -o x.mill");
    folder
}

/// Its input stays open and empty.
fn start(folder: &Folder, line: &str) -> Child {
    let mut command = folder.command(line);
    command
        .env("TMPDIR", folder.path("tmp"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

fn begun(folder: &Folder, line: &str) -> Child {
    let (mut child, mut first) = (start(folder, line), String::new());
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first).unwrap();
    assert_eq!(first, "begun\n", "{line}");
    child
}

fn press(folder: &Folder, child: &Child) {
    folder.shell(&format!("kill -INT {}", child.id()));
}

/// Gives its standard error.
#[track_caller]
fn interrupt(folder: &Folder, mut child: Child) -> String {
    let (_input, mut error) = (child.stdin.take(), String::new());
    press(folder, &child);
    let status = child.wait().unwrap();
    child.stderr.unwrap().read_to_string(&mut error).unwrap();
    assert_eq!(status.code(), Some(130), "{error}");
    assert_eq!(folder.names("tmp"), ["other"]);
    error
}

fn wait_until(is_ready: impl Fn() -> bool) {
    // Only a failing test uses all the tries.
    assert!((0..6000).any(|_| is_ready() || (thread::sleep(Duration::from_millis(10)), false).1));
}

#[test]
fn a_run_reports_what_it_has_counted() {
    let folder = project();
    for (engine, argument) in ENGINES.iter().flat_map(|engine| [(engine, ""), (engine, " wait")]) {
        let line = format!("run --engine {engine} --stats s.json x.mill{argument}");
        let error = interrupt(&folder, begun(&folder, &line));
        assert!(error.starts_with("interrupted") && error.contains(" op"), "{line}: {error}");
        let stats = folder.json("s.json");
        assert!(stats["ending"] == "interrupted" && stats["status"] == 130 && stats["ops"] != 0, "{line}");
    }
}

#[test]
fn a_run_that_waits_for_a_pipe_reports_too() {
    // Each of these calls waits for ever.
    let source = r#"#include <fcntl.h>
#include <unistd.h>
char bytes[1 << 20];
int main(int argc, char **argv) {
    int fifo = argv[1][0] == 'r' || argv[1][0] == 'w' ? open("fifo", O_RDWR) : 1;
    write(1, "begun\n", 6);
    if (argv[1][0] == 'o') open("fifo", O_RDONLY);
    while (argv[1][0] == 's') write(1, bytes, 100);
    return argv[1][0] == 'r' ? read(fifo, bytes, 1) : write(fifo, bytes, sizeof bytes);
}"#;
    let folder = project();
    folder.write("pipes.c", source);
    folder.ok("cc pipes.c -o pipes");
    folder.tool("mkfifo", "fifo");
    for call in ["open", "read", "write", "print", "short-prints"] {
        let child = begun(&folder, &format!("run --stats {call}.json pipes {call}"));
        // A press that comes sooner must work as well, and only tests less.
        thread::sleep(Duration::from_millis(200));
        interrupt(&folder, child);
        assert_eq!(folder.json(&format!("{call}.json"))["ending"], "interrupted");
    }
}

#[test]
fn a_profile_and_a_trace_are_whole_and_marked() {
    let folder = project();
    for argument in ["", " wait"] {
        interrupt(&folder, begun(&folder, &format!("run --profile p --measure work x.mill{argument}")));
        assert!(
            folder.text("p").contains("`work`, interrupted\n") && folder.text("p").contains("\ntotals: ")
        );
        for cycles in ["..", "..10"] {
            interrupt(
                &folder,
                begun(&folder, &format!("run --trace t --trace-cycles {cycles} x.mill{argument}")),
            );
            let last: serde_json::Value =
                serde_json::from_str(folder.text("t").lines().last().unwrap()).unwrap();
            assert_eq!(last["ending"], "interrupted");
        }
    }
}

#[test]
fn a_call_stops() {
    let folder = project();
    for value in [0, 1] {
        let child = begun(&folder, &format!("call x.mill --function work -- {value}"));
        assert_eq!(interrupt(&folder, child), "the call was interrupted\n");
    }
}

#[test]
fn a_second_press_ends_a_run_that_cannot_stop() {
    let folder = project();
    // Nobody reads it, so the statistics wait for ever.
    folder.tool("mkfifo", "fifo");
    let (mut child, mut first) = (begun(&folder, "run --stats fifo x.mill"), String::new());
    press(&folder, &child);
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut first).unwrap();
    assert!(first.starts_with("interrupted"));
    interrupt(&folder, child);
}

#[test]
fn other_commands_leave_nothing_behind() {
    let folder = project();
    for line in ["bench x.mill --json out/kept", "sweep x.mill --vary belt=8,16 --csv out/kept"] {
        let child = start(&folder, line);
        let is_busy = |name: &String| name != "other" && !folder.names(&format!("tmp/{name}")).is_empty();
        wait_until(|| folder.names("tmp").iter().any(is_busy));
        assert!(!interrupt(&folder, child).contains("error"), "{line}");
    }
    // It lasts until millsim has gone.
    folder.write("clang", "#!/bin/sh\n: > started\nwhile echo; do sleep 0.1; done\n");
    fs::set_permissions(folder.path("clang"), fs::Permissions::from_mode(0o755)).unwrap();
    for command in ["cc", "specialize"] {
        let child = start(&folder, &format!("{command} --clang ./clang x.c -o out/kept"));
        wait_until(|| fs::remove_file(folder.path("started")).is_ok());
        assert_eq!(interrupt(&folder, child), "");
    }
    assert_eq!((folder.names("out"), folder.text("out/kept")), (vec!["kept".into()], "old".into()));
}
