//! Programs that misbehave end in a fault or get an error, on every engine. `c/hostile.c` has them.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use millsim_host::world::{Answer, Errno, Request, World};
use millsim_host::{Capture, Ending, Host, Options, Streams, UNWATCHED_TIME};
use millsim_interpreter::Interpreter;
use millsim_llvm::runtime;
use millsim_machine::{Bounds, Engine, Machine};
use millsim_members::{Image, Member, conasm, encoding};
use millsim_module::Module;
use millsim_tests::programs::long_tests;
use tempfile::TempDir;

use crate::{LIMIT, compile, internal_member};

struct Program {
    module: Module,
    member: Member,
    image: Image,
}

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let module = millsim_module::file::read(&compile("hostile.c", &[]).to_bytes()).unwrap();
    let stack = if long_tests() { "64" } else { "1" };
    let member = internal_member("silver").with_settings(&[("spiller.stack_mib", stack)]).unwrap();
    let code = millsim_specializer::specialize(&module, &member, runtime::emulation(), &Default::default());
    Program { image: encoding::link(&code.unwrap(), &member).unwrap(), module, member }
});

fn options(arguments: &[&str]) -> Options {
    let arguments = ["hostile"].iter().chain(arguments).map(|word| word.as_bytes().to_vec()).collect();
    Options { arguments, ..Options::default() }
}

fn machine(engine: Engine, host: Host, limit: u64) -> Machine<'static> {
    let mut machine = Machine::new(&PROGRAM.image, &PROGRAM.member, host);
    machine.set_engine(engine);
    machine.set_max_cycles(limit);
    machine
}

/// Gives the ending and the count of steps.
fn interpret(host: Host, limit: u64) -> (Ending, u64) {
    let mut interpreter = Interpreter::new(&PROGRAM.module, host, 16).unwrap();
    interpreter.set_step_limit(limit);
    (interpreter.start(), interpreter.steps())
}

/// How the program ends on the machine, whose engines must agree, and in the interpreter.
fn endings_on(host: impl Fn() -> Host) -> [Ending; 2] {
    let simulate = |engine| {
        let mut machine = machine(engine, host(), 50 * LIMIT);
        (machine.start(), machine.counters())
    };
    let stepped = simulate(Engine::Step);
    assert_eq!(simulate(Engine::Compiled), stepped);
    if long_tests() {
        assert_eq!(simulate(Engine::Eager), stepped);
    }
    [stepped.0, interpret(host(), 50 * LIMIT).0]
}

fn endings(options: &Options) -> [Ending; 2] {
    endings_on(|| Host::new(options.clone()).unwrap())
}

#[track_caller]
fn assert_fault(ending: &Ending, what: &str) {
    assert!(matches!(ending, Ending::Fault(fault) if fault.what.contains(what)), "no `{what}` in {ending:?}");
}

#[track_caller]
fn assert_faults(way: &str, what: &str) {
    endings(&options(&[way])).iter().for_each(|ending| assert_fault(ending, what));
}

/// Another status is a line of `hostile.c`.
#[track_caller]
fn assert_goes_on(options: &Options) {
    assert_eq!(endings(options), [Ending::Exit(0), Ending::Exit(0)]);
}

fn keep_notes(options: &mut Options) -> Arc<Mutex<Vec<String>>> {
    let notes = Arc::new(Mutex::new(Vec::new()));
    let sink = notes.clone();
    options.notes = Some(Arc::new(move |note| sink.lock().unwrap().push(note.to_owned())));
    notes
}

#[test]
fn endless_recursion_faults() {
    assert_faults("bare", "overflowed the s");
    assert_faults("framed", "overflowed the");
    assert_faults("through_portal", "more than 4096 portal calls");
    let mut machine = machine(Engine::Compiled, Host::new(options(&["spilling"])).unwrap(), u64::MAX);
    assert_fault(&machine.start(), "overflowed the spiller's stack");
    // The interpreter's limit is of 512 MiB.
    if long_tests() {
        assert_faults("spilling", "overflowed the s");
    }
}

#[test]
fn frames_full_of_vectors_meet_the_limit_on_the_hosts_memory() {
    // The same vector is at each position, so this takes far less than it is counted for.
    let text = "routine @main { rd(b8, 1), call(@deeper, b0), retn(); }
                routine @deeper { rescue(b0), br(full, b0, b0, b0, b0); full: call(@deeper, b0), retn(); }";
    let member = internal_member("gold");
    let image = encoding::link(&conasm::assemble(text, "deep.con", &member).unwrap(), &member).unwrap();
    let ending = Machine::new(&image, &member, Host::default()).call("main", &[]).unwrap_err();
    assert_fault(&ending, "over 512 MiB of the host's memory");
}

#[test]
fn a_wild_call_or_jump_faults() {
    for way in ["call_null", "call_data", "call_middle", "call_last_address"] {
        assert_faults(way, "called 0x");
    }
    for way in ["jump_null", "jump_data", "jump_middle"] {
        assert_faults(way, "ed to 0x");
    }
}

#[test]
fn a_huge_malloc_gives_null_and_a_huge_alloca_faults() {
    let mut options = options(&["huge_malloc"]);
    assert_goes_on(&options);
    let notes = keep_notes(&mut options);
    interpret(Host::new(options).unwrap(), LIMIT);
    assert_eq!(*notes.lock().unwrap(), ["the program was denied memory (one heap stays under 4 GiB)"]);
    for way in ["huge_alloca", "negative_alloca", "endless_alloca"] {
        assert_faults(way, "overflowed the 64 MiB of stack");
    }
}

#[test]
fn endless_allocation_meets_the_limit_with_one_note() {
    let mut options = Options { memory_limit: 8 << 20, ..options(&["endless_malloc"]) };
    assert_goes_on(&options);
    let notes = keep_notes(&mut options);
    interpret(Host::new(options).unwrap(), LIMIT);
    let note = "the program was denied memory (data and heaps may take 8 MiB; `--memory` raises that)";
    assert_eq!(*notes.lock().unwrap(), [note]);
}

#[test]
fn data_past_the_limit_does_not_start() {
    for ending in endings(&Options { memory_limit: 1000, ..options(&["spin"]) }) {
        assert_fault(&ending, "no room for the program's data (data and heaps may take 1,000 bytes");
    }
}

#[test]
fn turfs_and_rights_run_out() {
    assert_goes_on(&options(&["endless_turfs"]));
    assert_goes_on(&Options { memory_limit: 1 << 20, ..options(&["endless_turfs"]) });
    assert_faults("stacks_of_turfs", "the stacks of all turfs");
    assert_faults("endless_grants", "more than 4096 ranges");
    assert_faults("endless_passes", "more than 4096 ranges");
}

/// The program's directory `inside`, and beside it `outside`. Each has a `file` and an empty `folder`.
struct Folders(TempDir);

impl Folders {
    fn new() -> Self {
        let top = TempDir::new().unwrap();
        for side in ["inside", "outside"].map(|name| top.path().join(name)) {
            fs::create_dir_all(side.join("folder")).unwrap();
            fs::write(side.join("file"), "text").unwrap();
        }
        Self(top)
    }

    fn options(&self, arguments: &[&str]) -> Options {
        Options { current_directory: Some(self.0.path().join("inside")), ..options(arguments) }
    }

    fn assert_untouched_outside(&self) {
        let count = |path: &Path| fs::read_dir(path).unwrap().count();
        let outside = self.0.path().join("outside");
        assert_eq!([self.0.path(), &outside, &outside.join("folder")].map(count), [2, 2, 0]);
        assert_eq!(fs::read(outside.join("file")).unwrap(), b"text");
    }

    /// Tries every service on what there is, and is not, at the end of each of these ways to `outside`.
    fn assert_no_escape(&self, ways: &[&str]) {
        let names = ["file", "folder", "folder/", "new", "folder/new", ".", ".."];
        let paths: Vec<_> = ways.iter().flat_map(|way| names.map(|name| format!("{way}/{name}"))).collect();
        let arguments: Vec<_> = ["escape"].into_iter().chain(paths.iter().map(String::as_str)).collect();
        let mut options = self.options(&arguments);
        assert_goes_on(&options);
        let notes = keep_notes(&mut options);
        interpret(Host::new(options).unwrap(), LIMIT);
        assert_eq!(notes.lock().unwrap().len(), 10);
        self.assert_untouched_outside();
    }
}

#[test]
fn endless_opening_of_files_gets_an_error() {
    // It uses up the descriptors of the whole process, if the host's limit is as low as ours.
    let limits = fs::read_to_string("/proc/self/limits").unwrap_or_default();
    let most = limits.lines().find_map(|line| line.strip_prefix("Max open files")?.split_whitespace().next());
    if most.and_then(|most| most.parse::<u64>().ok()).is_none_or(|most| most < 2048) {
        eprintln!("skipped: other tests might be left with no descriptors");
        return;
    }
    assert_goes_on(&Folders::new().options(&["endless_files"]));
}

#[test]
fn a_length_past_the_buffer_gets_an_error() {
    assert_goes_on(&Folders::new().options(&["huge_lengths"]));
}

#[test]
fn no_path_leads_outside() {
    let folders = Folders::new();
    let absolute = folders.0.path().join("outside");
    folders.assert_no_escape(&[
        "../outside",
        "folder/../../outside",
        ".//..//outside",
        absolute.to_str().unwrap(),
    ]);
}

#[cfg(unix)]
#[test]
fn no_symbolic_link_leads_outside() {
    let folders = Folders::new();
    let [inside, outside] = ["inside", "outside"].map(|name| folders.0.path().join(name));
    let links = [
        ("relative", Path::new("../outside")),
        ("absolute", &outside),
        ("chained", Path::new("relative")),
        ("parent", Path::new("..")),
        ("to_file", Path::new("../outside/file")),
        ("to_folder", Path::new("../outside/folder")),
        ("dangling", Path::new("../outside/new")),
        ("circle", Path::new("circle")),
    ];
    for (name, target) in links {
        std::os::unix::fs::symlink(target, inside.join(name)).unwrap();
    }
    folders.assert_no_escape(&["relative", "absolute", "chained", "parent/outside", "to_folder/.."]);
    let ends = ["to_file", "to_folder", "to_folder/", "to_folder/.", "dangling", "dangling/", "circle"];
    assert_goes_on(&folders.options(&[&["last_link"], &ends[..]].concat()));
    folders.assert_untouched_outside();
}

/// Every write fails.
struct Unwritable(Errno);

impl World for Unwritable {
    fn serve(&mut self, request: &Request) -> Result<Answer, Errno> {
        Err(if matches!(request, Request::Write { .. }) { self.0 } else { Errno::EBADF })
    }
}

#[test]
fn a_closed_pipe_is_an_error_and_then_the_end_but_a_full_disk_only_an_error() {
    let cases = [
        ("check_printing", Errno::EPIPE, 0),
        ("print_for_ever", Errno::EPIPE, 141),
        ("check_disk", Errno::ENOSPC, 0),
    ];
    for (way, error, status) in cases {
        let endings = endings_on(|| Host::with_world(options(&[way]), Box::new(Unwritable(error))));
        assert_eq!(endings, [Ending::Exit(status), Ending::Exit(status)], "{way}");
    }
}

#[test]
fn an_endless_loop_stops_at_the_limit_whether_or_not_it_is_watched_for_an_interrupt() {
    let limit = UNWATCHED_TIME + 100_000;
    let host = |is_watched: bool| {
        Host::new(Options { interrupt: is_watched.then(Arc::default), ..options(&["spin"]) }).unwrap()
    };
    let mut plain = machine(Engine::Compiled, host(false), limit);
    let expected = (plain.start(), plain.counters());
    assert_eq!(expected.0, Ending::Limit);
    for engine in [Engine::Step, Engine::Compiled] {
        let mut watched = machine(engine, host(true), limit);
        assert_eq!((watched.start(), watched.counters()), expected);
    }
    let (ending, measured) = machine(Engine::Step, host(true), limit).measure(&Bounds::WholeRun, true);
    assert_eq!((ending, measured.counters), expected);
    assert_eq!(interpret(host(true), limit), interpret(host(false), limit));
}

/// Sets the flag a little after the program has begun to spin.
fn interrupted<T>(run: impl FnOnce(Host) -> T) -> T {
    let (capture, flag) = (Capture::default(), Arc::new(AtomicBool::new(false)));
    let streams = Streams::Captured(capture.clone());
    let host = Host::new(Options { streams, interrupt: Some(flag.clone()), ..options(&["spin"]) }).unwrap();
    std::thread::spawn(move || {
        let waits = std::iter::repeat_with(|| std::thread::sleep(Duration::from_millis(5)));
        waits.take_while(|()| capture.output().is_empty()).for_each(drop);
        flag.store(true, Ordering::Relaxed);
    });
    run(host)
}

#[test]
fn an_interrupt_ends_an_endless_loop_with_the_counts_so_far() {
    assert_eq!(interrupted(|host| interpret(host, u64::MAX)).0, Ending::Interrupted);
    for (engine, profiles) in [(Engine::Step, false), (Engine::Compiled, false), (Engine::Step, true)] {
        let (ending, measured) =
            interrupted(|host| machine(engine, host, u64::MAX).measure(&Bounds::WholeRun, profiles));
        assert_eq!(ending, Ending::Interrupted);
        let charged = measured.charges.iter().filter(|charge| charge.callee.is_none());
        let charged: u64 = charged.map(|charge| charge.cost.cycles()).sum();
        assert!(measured.counters.cycles > 0);
        assert_eq!(charged, if profiles { measured.counters.cycles } else { 0 });
    }
}
