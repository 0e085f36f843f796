//! Commands and scripts: slips, extremes, and programs that never end.

use std::ops::ControlFlow;

use millsim_debugger::screen::Colours;
use millsim_debugger::{COMMANDS, Session, Trouble, run_script};

use crate::Program;

fn session(program: &Program) -> Session<'_> {
    program.screen(Colours::Unused).session
}

/// The reply, or the refusal.
fn said(session: &mut Session, line: &str) -> String {
    session.execute(line).map_or_else(|trouble| trouble.to_string(), |reply| reply.lines.join("\n"))
}

#[track_caller]
fn assert_replies(cases: &[(&str, &str)]) {
    let program = Program::copy();
    let mut session = session(&program);
    for (line, wanted) in cases {
        let found = said(&mut session, line);
        assert!(found.ends_with(wanted), "{line}: {found}");
    }
}

/// The file is never rewritten: it stands for the scripts that users have written.
#[test]
fn a_script_in_the_first_format_runs_however_it_was_saved() {
    let (program, script) = (Program::copy(), include_str!("script-format1.txt"));
    let transcript = |script: &str| {
        let mut output = Vec::new();
        let outcome = run_script(&mut session(&program), script, &mut output);
        let output = String::from_utf8(output).unwrap();
        assert!(outcome.is_ok(), "{outcome:?}\n{output}");
        output.lines().filter(|line| !line.starts_with("(millsim) ")).collect::<Vec<_>>().join("\n")
    };
    let clean = transcript(script);
    assert!(clean.contains("+ 1 = 102") && clean.contains("\"Belts, not registers\""), "{clean}");
    let saved = script.trim_end().replace('\n', " # 注釈\u{7}\r\n").replace(' ', "\t");
    assert_eq!(transcript(&format!("\u{feff}{saved}")), clean);
    assert_eq!(transcript(&script.replace('\n', "\r")), clean);
}

#[test]
fn a_misspelt_name_suggests_the_right_one() {
    assert_replies(&[
        ("contineu", "did you mean `continue`?"),
        ("STEP", "did you mean `step`?"),
        ("info blet", "did you mean `belt`?"),
        ("catch mispredicts", "did you mean `mispredict`?"),
        ("format Hex", "did you mean `hex`?"),
        ("print $cycles", "did you mean `$cycle`?"),
        ("print bufer", "did you mean `buffer`?"),
        ("break cpoy", "did you mean `copy`?"),
        ("break copy:lop", "did you mean `loop`?"),
        ("break cpy.c:3", "did you mean `copy.c`?"),
    ]);
}

#[test]
fn expressions_mean_what_they_do_in_c() {
    assert_replies(&[
        ("print 0X1f + 0b11 + 010 + 1_000UL", "= 1042"),
        (r"print '\n' + '\0' + 'a'", "= 107"),
        ("print 0x1e-4", "= 26"),
        ("print 25e-1 + 1.5f", "= 4.0"),
        ("print (float)16777217", "= 16777216.0"),
        ("print (int *)buffer + 5 - (int *)buffer", "= 5"),
        ("print 2 + (long *)buffer", "<buffer+16>"),
        ("print 1 << 4294967296", "= 0"),
        ("print 1 << -1", "a negative count"),
        ("print 09", "expected a number at `09`; `help print` has examples"),
    ]);
}

#[test]
fn each_limit_is_named() {
    assert_replies(&[
        (&format!("print {}1{}", "(".repeat(199), ")".repeat(199)), "= 1"),
        (&format!("print {}", "(".repeat(4000)), "an expression can have 200 parts"),
        (&format!("print {}1", "1+".repeat(2000)), "an expression can have 200 parts"),
        (&format!("print {}", "a".repeat(5000)), "a command can have 4096 bytes"),
        ("x/18446744073709551615 buffer", "up to 4096 items"),
        ("x/4096xg -1", "nothing lies at 0xffffffffffffffff"),
        ("stepi 18446744073709551616", "found `18446744073709551616`"),
    ]);
    let mut stops = vec![("catch nar", "the birth of a NaR"); 1000];
    stops.push(("break copy", "there can be 1000 stops; `delete` removes some"));
    assert_replies(&stops);
}

#[test]
fn the_largest_count_stops_at_the_start_or_the_end() {
    let program = Program::copy();
    for command in COMMANDS.iter().filter(|command| command.arguments == "[N]") {
        for place in ["goto 0", "stepi 5", "goto end"] {
            let mut session = session(&program);
            let mut reports = 0..1000;
            session.on_progress(move |_| {
                assert!(reports.next().is_some(), "{} goes on and on", command.names[0]);
                ControlFlow::Continue(())
            });
            session.execute(place).unwrap();
            said(&mut session, &format!("{} {}", command.names[0], u64::MAX));
            assert!(session.whereabouts()[0].starts_with("cycle "));
        }
    }
}

#[test]
fn a_stop_that_is_ignored_hides_no_other() {
    assert_replies(&[
        ("break copy:loop", "copy:loop+0"),
        ("ignore 1 99", "hits to ignore: 99"),
        ("break copy:loop", "copy:loop+0"),
        ("continue", "breakpoint 2, copy:loop+0"),
    ]);
}

#[test]
fn every_move_through_an_endless_loop_can_be_interrupted() {
    let program = Program::new(
        "routine @__mill_start { call(@forever); retn(); } routine @forever { entry: br(again, []); again: br(again, []); }",
    );
    for line in ["continue", "goto end", "finish", "next", "stepi 18446744073709551615"] {
        let mut session = session(&program);
        session.execute("stepi 2").unwrap();
        let mut reports = 0..1;
        session.on_progress(move |_| {
            reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
        });
        assert_eq!(session.execute(line), Err(Trouble::Interrupted), "{line}");
    }
}

#[test]
fn endless_output_is_refused_where_the_record_is_full() {
    let program = Program::new(
        "writable @text { zero(1000000) }
         routine @__mill_start {
         entry: br(again, []);
         again:
            rd(d, 1) %file, con(d, @text) %text, con(d, 1000000) %length, outcall(write, %file, %text, %length) %written;
            br(again, []);
         }",
    );
    let mut session = session(&program);
    session.execute("stepi 9").unwrap();
    let before = (session.now(), session.counters());
    for line in ["continue", "goto end", "stepi 100000"] {
        assert!(said(&mut session, line).contains("record of 512 MiB"), "{line}");
        assert_eq!((session.now(), session.counters()), before);
    }
    assert_eq!(said(&mut session, "stepi 50"), "");
    assert!(said(&mut session, "print %written").contains("= d 1000000"));
}

#[test]
fn endless_recursion_faults_within_the_budget_of_snapshots() {
    if std::env::var_os("MILLSIM_LONG_TESTS").is_none() {
        return;
    }
    let program = Program::new("routine @__mill_start { call(@__mill_start); retn(); }");
    let mut session = session(&program);
    assert!(said(&mut session, "continue").starts_with("fault: "));
    assert!(session.snapshot_bytes() <= 400 << 20);
    assert!(said(&mut session, "bt 99999999").ends_with("`frame N` chooses any"));
    session.execute("reverse-stepi").unwrap();
    assert!(session.ending().is_none() && session.depth() > 500_000);
}
