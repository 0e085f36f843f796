//! Any mix of moves that ends at a cycle gives the state of a plain run to that cycle.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::rc::Rc;

use fastrand::Rng;
use millsim::internal;
use millsim_debugger::{Session, Trouble};
use millsim_host::{Ending, Host};
use millsim_machine::view::{Coming, FrameState};
use millsim_machine::{Engine, Machine};
use millsim_members::space::{Segment, Turf};
use millsim_tests::programs::long_tests;

use super::{Case, run};

const CASES: &[&str] = &[
    "gold mixed.c 40",
    "tin mixed.c 25",
    "silver loops.con",
    "copper portal",
    "silver sort 300",
    "gold wordfreq",
    "gold strcpy",
];
const MOVES: usize = 40;

const COMMANDS: &[&str] = &[
    "phase",
    "stepi",
    "nexti",
    "step",
    "next",
    "finish",
    "continue",
    "reverse-phase",
    "reverse-stepi",
    "reverse-nexti",
    "reverse-step",
    "reverse-next",
    "reverse-finish",
    "reverse-continue",
    "made",
    "made b2",
    "up",
    "start",
    "break",
    "tbreak",
    "delete",
    "watch total",
    "watch *$fp",
    "catch mispredict",
    "catch nar",
    "goto end",
];

fn command(rng: &mut Rng, cycles: u64) -> String {
    match rng.u8(..10) {
        0..2 => format!("goto {}", rng.u64(..cycles + 10)),
        2 => format!("goto -{}", rng.u64(..3000)),
        3 => format!("{} {}", COMMANDS[rng.usize(..14)], rng.u8(1..9)),
        _ => COMMANDS[rng.usize(..COMMANDS.len())].into(),
    }
}

/// Without what differs from engine to engine, and never shows in a run: the numbers of ops, and whether data that is
/// in time has come, or a spill has landed that no fill looks at yet.
fn shown(mut state: FrameState, level: usize) -> String {
    for flight in &mut state.flights {
        if let Coming::Load { ready, address, .. } = &mut flight.coming {
            (*ready, *address) = (None, Ok(address.unwrap_or(0)));
        }
    }
    if level > 0 {
        state.scratchpad.clear();
    }
    format!("{state:?}")
}

fn assert_is_plain(case: &Case, session: &Session, story: &str) {
    let ((image, member), (options, capture)) = (internal::image(&case.image), case.options());
    let mut plain = Machine::new(image, member, Host::new(options).unwrap());
    plain.set_engine(Engine::Step);
    plain.set_max_cycles(if session.ending().is_some() { u64::MAX } else { session.cycle() });
    let ending = plain.start();
    assert_eq!(session.ending().unwrap_or(&Ending::Limit), &ending, "{story}");
    assert_eq!(session.counters(), plain.counters(), "{story}");
    assert_eq!(session.output(usize::MAX), capture.output(), "{story}");
    assert_eq!(session.depth(), plain.depth(), "{story}");
    for level in (0..plain.depth()).filter(|_| ending == Ending::Limit) {
        assert_eq!(
            (session.cursor(level), shown(session.frame(level), level)),
            (plain.cursor(level), shown(plain.frame(level), level)),
            "{story}"
        );
        let followed: Vec<_> = session.lineage(level).belt().map(|tag| tag.operand.to_string()).collect();
        assert_eq!(
            followed,
            plain.frame(level).belt.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "{story}"
        );
    }
    let memory = |host: &Host| {
        let turfs = (0..).map(Turf).take_while(|turf| host.peek(turf.base(Segment::Data), 0).is_some());
        let segments = turfs.flat_map(|turf| Segment::ALL.iter().map(move |&segment| (turf, segment)));
        let bytes = |(turf, segment): (Turf, _)| {
            host.peek(turf.base(segment), host.segment_end(turf, segment) - turf.base(segment))
        };
        segments.map(|segment| bytes(segment).map(Vec::from)).collect::<Vec<_>>()
    };
    assert!(memory(session.host()) == memory(plain.host()), "memory differs: {story}");
}

#[test]
fn any_moves_give_the_state_of_a_plain_run() {
    for (case, first_seed) in CASES.iter().map(|line| Case::new(line)).zip((0..).step_by(100)) {
        let (mut whole, expected) = case.session(Engine::Step);
        run(&mut whole, "goto end");
        for seed in first_seed..first_seed + if long_tests() { 30 } else { 2 } {
            // Translating all of a Rust program would take too long.
            let engine = if seed % 2 == 0 && !case.name.contains("wordfreq") {
                Engine::Eager
            } else {
                Engine::Compiled
            };
            let ((mut session, written), rng) = (case.session(engine), &mut Rng::with_seed(seed));
            let mut story = format!("{} with seed {seed}", case.name);
            for _ in 0..MOVES {
                let line = command(rng, whole.cycle());
                // Some are refused, such as `up` in the outermost frame.
                let outcome = session.execute(&line);
                assert!(!outcome.is_err_and(|trouble| trouble.to_string().contains("bug")), "{story}");
                story += &format!("; {line}");
                if session.now().step > 0 && session.ending().is_none() && rng.bool() {
                    run(&mut session, "disable");
                    run(&mut session, "stepi");
                    run(&mut session, "enable");
                    story += "; stepi";
                }
                if session.now().step == 0 || session.ending().is_some() {
                    assert_is_plain(&case, &session, &story);
                }
            }
            run(&mut session, "goto end");
            assert_eq!(written.output(), expected.output(), "output is written once: {story}");
        }
    }
}

#[test]
fn an_interrupted_move_forward_stays_and_one_backward_returns() {
    let case = Case::new("silver sort 5000");
    let (mut session, _) = case.session(Engine::Compiled);
    let reports_left = Rc::new(Cell::new(0));
    let left = reports_left.clone();
    session.on_progress(move |_| {
        if left.replace(left.get() - 1) > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let interrupt = |session: &mut Session, line, reports| {
        reports_left.set(reports);
        assert_eq!(session.execute(line), Err(Trouble::Interrupted));
        assert_is_plain(&case, session, line);
    };
    interrupt(&mut session, "continue", 0);
    assert!(session.cycle() > 0 && session.ending().is_none());
    reports_left.set(i32::MAX);
    run(&mut session, "goto 1,000,000");
    let before = session.now();
    for line in ["reverse-continue", "goto 500,000"] {
        interrupt(&mut session, line, 1);
        assert_eq!(session.now(), before, "{line}");
    }
}

#[test]
fn no_line_of_commands_and_scraps_panics() {
    const SCRAPS: &[&str] = &[
        "",
        " ",
        "b0",
        "b1[1]",
        "%",
        "@",
        "total",
        "table",
        "depth",
        "main",
        "$fp",
        "$cycle",
        "*",
        "&",
        "(",
        ")",
        "[",
        "]",
        "-",
        "+",
        "/",
        "<<",
        "==",
        "&&",
        "(int *)",
        "(double)",
        "(char *)",
        "(uint128_t)",
        "if",
        " if ",
        "0",
        "1",
        "3",
        "0x",
        "0x80000005",
        "1e999",
        "'",
        "'é'",
        "é",
        ":",
        "mixed.c:",
        "entry",
        "/x",
        "/9s",
        "/3fb",
        "18446744073709551615",
        "170141183460469231731687303715884105728",
        "nar",
        "belt",
        "end",
        "\u{1b}",
    ];
    let case = Case::new("gold mixed.c 2");
    let ((mut session, _), rng) = (case.session(Engine::Compiled), &mut Rng::with_seed(1));
    let mut carried_out = 0;
    for round in 0..if long_tests() { 300_000 } else { 6000 } {
        let command = &millsim_debugger::COMMANDS[rng.usize(..millsim_debugger::COMMANDS.len())];
        let name = if rng.u8(..3) == 0 {
            ["print", "x", "break", "watch"][rng.usize(..4)]
        } else {
            command.names[0]
        };
        let scraps: String = (0..rng.u8(..6)).map(|_| SCRAPS[rng.usize(..SCRAPS.len())]).collect();
        // A count of moves that is too large only takes long.
        if command.arguments != "[N]" || name != command.names[0] || scraps.len() < 3 {
            let reply = session.execute(&format!("{name} {scraps}"));
            assert!(
                reply.iter().flat_map(|reply| &reply.lines).all(|line| !line.contains(char::is_control)),
                "{name} {scraps}"
            );
            carried_out += usize::from(reply.is_ok());
            session.whereabouts();
        }
        if round % 50 == 0 {
            run(&mut session, "delete");
        }
    }
    assert!(carried_out > 500);
}
