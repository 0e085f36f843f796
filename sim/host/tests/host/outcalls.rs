use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex};

use millsim_host::world::{Recorder, System, Tape};
use millsim_host::{Capture, Host, Options, Stop, Streams};
use millsim_members::space::CONSTANTS;
use millsim_members::{Operand, Service, Width};
use tempfile::TempDir;

use crate::{DATA, host, host_with, outcall, program, read};

const EACCES: i64 = -13;
const EFAULT: i64 = -14;
const CREATE_FOR_UPDATE: u64 = 0o102;
const BUFFER: u64 = DATA + 8;

/// Puts a C string on the heap.
fn text(host: &mut Host, text: impl AsRef<Path>) -> u64 {
    let bytes = text.as_ref().as_os_str().as_encoded_bytes();
    let start = outcall(host, Service::Grow, &[bytes.len() as u64 + 1]) as u64;
    for (address, &byte) in (start..).zip(bytes) {
        host.store(address, &Operand::scalar(Width::B, byte.into())).unwrap();
    }
    start
}

fn open(host: &mut Host, path: impl AsRef<Path>, flags: u64) -> i64 {
    let path = text(host, path);
    outcall(host, Service::Open, &[path, flags, 0o644])
}

#[test]
fn buffers_are_checked_against_the_turfs_rights() {
    let capture = Capture::with_input("abc");
    let host = &mut host_with(Options { streams: Streams::Captured(capture.clone()), ..Options::default() });
    assert_eq!(outcall(host, Service::Read, &[0, CONSTANTS, 1]), EFAULT);
    assert_eq!(outcall(host, Service::Write, &[1, BUFFER, 57]), EFAULT);
    assert_eq!(outcall(host, Service::Write, &[1, BUFFER, u64::MAX]), EFAULT);
    assert_eq!(outcall(host, Service::Open, &[CONSTANTS, 0, 0]), EFAULT);
    assert_eq!(outcall(host, Service::Read, &[0, BUFFER, 8]), 3);
    assert_eq!(outcall(host, Service::Write, &[2, BUFFER, 2]), 2);
    assert_eq!(outcall(host, Service::Write, &[1, 0, 0]), 0);
    assert_eq!((capture.output(), capture.error()), (vec![], b"ab".to_vec()));
}

#[test]
fn the_clock_is_cycles_over_the_frequency() {
    let host = &mut host_with(Options { clock_hz: 1000, ..Options::default() });
    assert_eq!(host.outcall(Service::Clock, &[], 1500).unwrap().result.bits(), 1_500_000_000);
}

#[test]
fn exit_and_abort_stop_the_engine() {
    assert_eq!(host().outcall(Service::Exit, &[Operand::pointer(3)], 0), Err(Stop::Exit(3)));
    assert_eq!(host().outcall(Service::Abort, &[], 0), Err(Stop::Abort));
    assert!(matches!(host().outcall(Service::Exit, &[], 0), Err(Stop::Fault(_))));
}

#[test]
fn a_file_is_written_renamed_read_and_removed() {
    let folder = TempDir::new().unwrap();
    let host =
        &mut host_with(Options { current_directory: Some(folder.path().into()), ..Options::default() });
    let [first, sub, second] = ["first", "sub", "sub/second"].map(|name| text(host, name));
    assert_eq!(open(host, "first", 0), -2);
    assert_eq!(open(host, "first", CREATE_FOR_UPDATE), 3);
    assert_eq!(open(host, "first", CREATE_FOR_UPDATE | 0o200), -17);
    assert_eq!(outcall(host, Service::Write, &[3, first, 5]), 5);
    assert_eq!(outcall(host, Service::Truncate, &[3, 4]), 0);
    assert_eq!(outcall(host, Service::Mkdir, &[sub]), 0);
    assert_eq!(outcall(host, Service::Rename, &[first, second]), 0);
    assert_eq!(fs::read(folder.path().join("sub/second")).unwrap(), b"firs");
    for (service, subject) in [(Service::Stat, second), (Service::Fstat, 3)] {
        assert_eq!(outcall(host, service, &[subject, BUFFER]), 0);
        assert_eq!([0, 8, 16].map(|offset| read(host, BUFFER + offset).unwrap()), [0, 4, 4]);
    }
    assert_eq!(outcall(host, Service::Seek, &[3, -3i64 as u64, 2]), 1);
    assert_eq!(outcall(host, Service::Read, &[3, BUFFER, 8]), 3);
    assert_eq!(host.peek(BUFFER, 3).unwrap(), b"irs");
    assert_eq!([(); 2].map(|()| outcall(host, Service::Close, &[3])), [0, -9]);
    assert_eq!(outcall(host, Service::Rmdir, &[sub]), -39);
    let dotted = text(host, "sub/second/.");
    assert!(outcall(host, Service::Unlink, &[dotted]) < 0, "a file is no directory");
    assert_eq!([outcall(host, Service::Unlink, &[second]), outcall(host, Service::Rmdir, &[sub])], [0, 0]);
    assert_eq!(outcall(host, Service::Tmpfile, &[]), 3);
}

#[cfg(unix)]
#[test]
fn files_are_confined_to_the_given_directories() {
    use std::os::unix::fs::symlink;
    let top = TempDir::new().unwrap();
    let [here, given, other] = ["here", "given", "other"].map(|name| top.path().join(name));
    for folder in [&here, &given, &other] {
        fs::create_dir(folder).unwrap();
        fs::write(folder.join("file"), "text").unwrap();
    }
    symlink(other.join("file"), here.join("out")).unwrap();
    symlink("../other/new", here.join("dangling")).unwrap();
    symlink(given.join("file"), here.join("in")).unwrap();
    let notes = Arc::new(Mutex::new(Vec::new()));
    let sink = notes.clone();
    let host = &mut host_with(Options {
        current_directory: Some(here.clone()),
        directories: vec![given.clone()],
        notes: Some(Arc::new(move |note| sink.lock().unwrap().push(note.to_owned()))),
        ..Options::default()
    });
    for path in [here.join("file"), given.join("new"), "../given/file".into(), "in".into()] {
        assert!(open(host, &path, CREATE_FOR_UPDATE) > 0, "{path:?}");
    }
    for path in [other.join("file"), "../other/file".into(), "out".into(), "dangling".into()] {
        assert_eq!(open(host, &path, CREATE_FOR_UPDATE), EACCES, "{path:?}");
        assert!(notes.lock().unwrap().pop().unwrap().contains(path.to_str().unwrap()));
    }
    let [inside, outside, link] = ["file", "../other/moved", "out"].map(|name| text(host, name));
    assert_eq!(outcall(host, Service::Rename, &[inside, outside]), EACCES);
    assert_eq!(outcall(host, Service::Unlink, &[link]), 0);
    assert_eq!(fs::read_dir(other).unwrap().count(), 1);
}

#[test]
fn a_replay_gets_the_same_answers_and_leaves_the_world_alone() {
    let capture = Capture::with_input("abcdef");
    let options = Options { streams: Streams::Captured(capture.clone()), ..Options::default() };
    let tape = Tape::default();
    let world = Recorder::new(System::new(&options).unwrap(), tape.clone());
    let host = &mut Host::with_world(options, Box::new(world));
    let echo = |host: &mut Host| {
        host.load_program(&program());
        outcall(host, Service::Read, &[0, BUFFER, 2]);
        outcall(host, Service::Write, &[1, BUFFER, 2]);
        host.peek(BUFFER, 2).unwrap().to_vec()
    };
    assert_eq!(echo(host), b"ab");
    tape.seek(0);
    assert_eq!([echo(host), echo(host)], [b"ab", b"cd"]);
    assert_eq!((capture.output(), tape.position(), tape.diverged()), (b"abcd".to_vec(), 4, false));
    tape.seek(0);
    assert_eq!((outcall(host, Service::Close, &[0]), tape.diverged()), (-5, true));
}
