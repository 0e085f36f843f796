//! A move that hurries stops where one that takes every step does, and its reverse meets the same stops.

use millsim_debugger::{Moment, Session};
use millsim_machine::Engine;
use millsim_tests::programs::long_tests;

use super::{Case, run};

/// The moments at which a move stops, repeated to the program's end or start.
fn stops(session: &mut Session, line: &str) -> Vec<Moment> {
    let mut found = Vec::new();
    loop {
        run(session, line);
        if session.ending().is_some() || session.now() == Moment::default() {
            return found;
        }
        found.push(session.now());
    }
}

#[test]
fn continuing_meets_every_stop_in_both_directions() {
    let case = Case::new("silver mixed.c 12");
    let settings = [
        "break depth",
        "break depth if n == 3",
        "break mixed.c:39",
        "break mixed.c:41 if total & 1",
        "watch total",
        "watch ((int *)table)[77]",
        "catch nar",
        "catch mispredict if $cycle % 64 == 0",
    ];
    for setting in settings {
        let (mut stepped, _) = case.session(Engine::Step);
        run(&mut stepped, setting);
        let mut expected = Vec::new();
        // A step is told of a stop too.
        while stepped.ending().is_none() {
            if run(&mut stepped, "phase 1,000,000").contains("point 1") {
                expected.push(stepped.now());
            }
        }
        assert!(expected.len() > 1, "`{setting}` stops {} times", expected.len());
        let (mut session, _) = case.session(Engine::Eager);
        run(&mut session, setting);
        assert_eq!(stops(&mut session, "continue"), expected, "{setting}");
        let mut backwards = Vec::new();
        while !run(&mut session, "reverse-continue").contains("at the start") {
            // Going backwards, a watchpoint stops before the change.
            let (here, is_watch) = (session.now(), setting.starts_with("watch"));
            if is_watch {
                run(&mut session, "phase");
            }
            backwards.push(session.now());
            if is_watch {
                run(&mut session, "reverse-phase");
                assert_eq!(session.now(), here);
            }
            if backwards.len() == 25 {
                break;
            }
        }
        assert_eq!(
            backwards,
            expected.iter().rev().take(25).copied().collect::<Vec<_>>(),
            "{setting}, backwards"
        );
    }
}

#[test]
fn a_move_over_calls_stops_where_steps_come_back_to_the_frame() {
    let case = Case::new("gold mixed.c 12");
    let ((mut fast, _), (mut slow, _)) = (case.session(Engine::Eager), case.session(Engine::Step));
    run(&mut fast, "goto end");
    let end = fast.cycle();
    for cycle in (1..12).step_by(if long_tests() { 1 } else { 3 }).map(|part| end * part / 13) {
        for (line, fewer_frames) in [("nexti", 0), ("finish", 1), ("reverse-nexti", 0), ("reverse-finish", 1)]
        {
            [&mut fast, &mut slow].into_iter().for_each(|session| _ = run(session, &format!("goto {cycle}")));
            // With a call of `depth` or of the C library as the newest, it is one that was not inlined.
            let real = fast.activations().position(|activation| activation.inlined == 0).unwrap();
            if fast.depth() == fewer_frames {
                continue;
            }
            run(&mut fast, &format!("frame {}", real * fewer_frames));
            let depth = fast.depth() - fewer_frames;
            run(&mut fast, line);
            let step = ["stepi", "phase", "reverse-stepi", "reverse-phase"]
                [fewer_frames + 2 * usize::from(line.starts_with('r'))];
            run(&mut slow, step);
            while slow.depth() > depth && slow.ending().is_none() {
                run(&mut slow, step);
            }
            assert_eq!(fast.now(), slow.now(), "{line} from cycle {cycle}");
        }
    }
}

#[test]
fn lines_are_met_again_in_reverse() {
    let case = Case::new("copper mixed.c 3");
    let (mut session, _) = case.session(Engine::Compiled);
    run(&mut session, "start");
    let mut visited = Vec::new();
    while visited.len() < 150 {
        run(&mut session, "step");
        visited.push(session.now());
        visited.dedup();
    }
    for &expected in visited.iter().rev().skip(1) {
        run(&mut session, "reverse-step");
        assert_eq!(session.now(), expected, "{:?}", session.whereabouts());
    }
}

#[test]
fn a_count_passes_over_hits() {
    let case = Case::new("tin mixed.c 5");
    let (mut session, _) = case.session(Engine::Compiled);
    run(&mut session, "break depth");
    let all = stops(&mut session, "continue");
    run(&mut session, "ignore 1 6");
    run(&mut session, "run");
    assert_eq!(session.now(), all[6]);
    run(&mut session, "reverse-continue 4");
    assert_eq!(session.now(), all[2]);
}
