//! `debug --script` and `run --trace`.

use std::path::Path;
use std::{env, fs};

use serde_json::Value;

use crate::{Folder, finish};

const COUNTER: &str = include_str!("scripts/counter.c");

/// Runs the commands of a transcript, which follow `(millsim) `, and gives what is printed.
fn replay(folder: &Folder, command: &str, transcript: &str) -> String {
    let commands = transcript.lines().filter_map(|line| line.strip_prefix("(millsim) "));
    fs::write(folder.path("commands"), commands.map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    let ran =
        finish(folder.command(&format!("{command} --script commands")).env("MILLSIM_CLANG", "clang-19"), "");
    assert_eq!((ran.status, &*ran.error), (0, ""), "{}", ran.output);
    ran.output
}

/// `MILLSIM_BLESS=1` rewrites the file.
fn assert_file_is(path: &Path, expected: &str) {
    if env::var_os("MILLSIM_BLESS").is_some() {
        fs::write(path, expected).unwrap();
    }
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        expected,
        "{}; MILLSIM_BLESS=1 rewrites it",
        path.display()
    );
}

#[test]
fn every_command_replies_as_its_transcript_says() {
    let folder = Folder::with(&[("counter.c", COUNTER)]);
    for (name, command) in [("counter", "debug -Og counter.c"), ("phases", "debug -m gold phases")] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cli/scripts/{name}.txt"));
        assert_file_is(&path, &replay(&folder, command, &fs::read_to_string(&path).unwrap()));
    }
}

#[test]
fn the_tutorial_shows_what_the_debugger_prints() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/debugger-tutorial.md");
    let page = fs::read_to_string(&path).unwrap();
    let mut parts: Vec<String> = page.split("```").map(str::to_owned).collect();
    let source = parts.iter().find_map(|part| part.strip_prefix("c\n")).unwrap();
    let folder = Folder::with(&[("stock.c", source)]);
    let mut blocks: Vec<_> = parts.iter_mut().filter(|part| part.starts_with("\n(millsim) ")).collect();
    let printed =
        replay(&folder, "debug -Og stock.c", &blocks.iter().map(|block| block.as_str()).collect::<String>());
    let mut replies = printed.split("(millsim) ").skip(1);
    for block in &mut blocks {
        let own = replies.by_ref().take(block.matches("(millsim) ").count());
        **block = format!("\n{}", own.map(|reply| format!("(millsim) {reply}")).collect::<String>());
    }
    assert_file_is(&path, &parts.join("```"));
}

#[test]
fn a_wrong_command_ends_a_script_and_says_where() {
    let folder = Folder::with(&[("counter.c", COUNTER)]);
    folder.ok("cc counter.c -o counter.mill");
    let cases = [
        ("stpe", "did you mean `step`?"),
        ("re", "could be reverse-phase"),
        ("break ad", "did you mean `add`?"),
        ("break counter.c:999", "no code at line 999"),
        ("break conter.c:3", "did you mean `counter.c`?"),
        ("break add if", "expected a condition"),
        ("print totl", "did you mean `total`?"),
        ("print (1 +", "expected a name or a number at the end"),
        ("print 1 / 0", "divides by zero"),
        ("print *(int *)0", "nothing lies at 0x0"),
        ("print b60", "b60 is empty"),
        ("watch 3", "is not in memory"),
        ("x/3z total", "`z` is no format"),
        ("goto soon", "takes a cycle"),
        ("delete 7", "there is no stop `7`"),
        ("down", "no such frame"),
        ("born", "no NaR"),
    ];
    for (command, message) in cases {
        fs::write(folder.path("s"), format!("# A comment\n\n{command}\n")).unwrap();
        folder.fails("debug --script s counter.mill", 1, "error: s:3: ");
        folder.fails("debug --script s counter.mill", 1, message);
    }
    folder.fails("debug --script missing counter.mill", 1, "cannot read `missing`");
    folder.fails("debug --engine abstract --script s counter.mill", 2, "no belt");
    folder.fails("debug counter.mill", 1, "--script");
}

#[test]
fn a_rust_program_opens_at_its_own_main_and_steps_over_std() {
    let folder = Folder::with(&[("s", "step\nstep\nstep\nbreak wordfreq::main\nrun\n")]);
    let printed = folder.ok("debug --script s wordfreq");
    let places: Vec<_> = printed.lines().filter(|line| line.starts_with("cycle ")).collect();
    assert!(places.len() == 5 && places.iter().all(|line| line.contains("wordfreq.rs:")), "{printed}");
}

#[test]
fn going_back_repeats_neither_input_nor_output() {
    let echo =
        "#include <stdio.h>\nint main(void) { char line[9]; printf(\"got %s\", fgets(line, 9, stdin)); }";
    let folder = Folder::with(&[("echo.c", echo), ("s", "continue\nstart\ncontinue\ninfo output\n")]);
    let ran = finish(&mut folder.command("debug --script s echo.c"), "\x1b[2J\n");
    assert_eq!(
        (ran.output.matches("got \x1b[2J").count(), ran.output.matches("got ^[[2J").count()),
        (1, 1),
        "{ran:?}"
    );
}

#[test]
fn a_trace_accounts_for_every_cycle_and_a_range_is_a_part_of_it() {
    let folder = Folder::with(&[]);
    let lines = |name| {
        folder.text(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>()
    };
    folder.ok("run --stats plain.json queens 6");
    folder.ok("run --stats traced.json --trace all queens 6");
    let (all, plain) = (lines("all"), folder.json("plain.json"));
    assert_eq!(folder.json("traced.json"), plain);
    let stalls = |line: &Value| {
        line["stalls"].as_object().unwrap().values().map(|it| it.as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(all.iter().map(|line| 1 + stalls(line)).sum::<u64>(), plain["cycles"]);
    assert_eq!(all.iter().map(|line| line["ops"].as_array().unwrap().len()).sum::<usize>(), plain["ops"]);
    assert_eq!(all.last().unwrap()["instruction"], plain["instructions"]);
    for first in [all[1]["cycle"].as_u64().unwrap(), 9000, 20_001] {
        folder.ok(&format!(
            "run --stats traced.json --trace part --trace-cycles {first}..{} queens 6",
            first + 3000
        ));
        let expected =
            all.iter().filter(|line| (first..=first + 3000).contains(&line["cycle"].as_u64().unwrap()));
        assert_eq!(lines("part"), expected.cloned().collect::<Vec<_>>());
        assert_eq!(folder.json("traced.json"), plain);
    }
    folder.fails("run --trace t --trace-cycles 9..1 queens", 2, "two cycles in order");
    folder.fails("run --trace t --engine abstract queens", 2, "no instructions to trace");
    folder.fails("run --trace t --max-cycles 500 queens", 124, "--max-cycles");
}
