use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use millsim_lab::{Error, Results, Suite};
use tempfile::TempDir;

use crate::{bench_on, fixture};

/// Exits with what `remove` gives for its own file, which only the first to try can remove.
const REMOVER: &str = r#"private constant @path { "data/only\0" }
func @main() -> w {
    %failed: w = call @remove(@path)
    retn %failed
}"#;

fn run(suite: &str) -> Result<Results, Error> {
    let folder = TempDir::with_prefix("-my suite ").unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    for (name, text) in [("suite.ron", suite), ("remover.gen", REMOVER), ("data/only", "Hello, you!\n")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let seen = AtomicUsize::new(0);
    let suite = Suite::find(&folder.path().join("suite.ron"), &[])?;
    let results = bench_on(&["silver", "gold"]).run(&suite, |_| _ = seen.fetch_add(1, Ordering::Relaxed))?;
    assert_eq!(seen.into_inner(), results.rows.len());
    Ok(results)
}

#[test]
fn each_run_is_checked_and_has_its_own_files() {
    let results = run(r#"(programs: [
        (sources: ["remover.gen"], files: ["data/only"], output: Text("")),
        (sources: ["hello"], arguments: ["you"], output: File("data/only")),
        (name: "status", sources: ["remover.gen"]),
        (name: "output", sources: ["hello"], output: Text("Hello, Mill!\nBye\n")),
        (sources: ["absent.mill"]),
    ])"#);
    let results = results.unwrap();
    for rows in results.rows.chunks(5) {
        let failures: Vec<_> = rows.iter().map(|row| row.failure().unwrap_or("none")).collect();
        let wrong_line = r#"line 2 of the output is absent, not "Bye\n""#;
        assert_eq!(failures[..4], ["none", "none", "exited with status 255, not 0", wrong_line]);
        assert!(failures[4].contains("cannot read"), "{failures:?}");
    }
    assert!(results.members.iter().all(|member| member.means.is_none()));
}

#[test]
fn a_bad_suite_is_refused_with_its_place() {
    for (suite, message) in [
        ("(programs: [\n(source: [\"é\"])])", "suite.ron:2:"),
        ("(programs: [(name: \"x\")])", "program 1 has no `sources`"),
        ("(programs: [])", "no programs"),
        ("", "suite.ron"),
        ("(progams: [])", "did you mean `programs`?"),
        (r#"(programs: [(sources: ["hello"], Argumets: [])])"#, "did you mean `arguments`?"),
        (r#"(programs: [(sources: ["hello"], timeout: 3)])"#, "the fields are name, sources,"),
        (r#"(programs: [(sources: ["hel"#, "cut short"),
        (r#"(programs: [(sources: ["hello"]),"#, "cut short"),
        (r#"(programs: [(sources: ["X.CON"])])"#, "`X` is conAsm"),
        (r#"(programs: [(sources: ["hello"], output: "hi")])"#, r#"`Text("...")` or `File("...")`"#),
        (r#"(programs: [(sources: ["hello"], input: "hi")])"#, "suite.ron:1:"),
        (r#"(programs: [(sources: ["gcd"])])"#, "`gcd` is conAsm"),
        ("(programs: [(sources: [\"hello\"]), (sources: [\"hello\"])])", "two programs are named `hello`"),
        ("(programs: [(sources: [\"hello\"], files: [\"../x\"])])", "below the suite's folder"),
    ] {
        let error = run(suite).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

/// The file is never rewritten: it stands for the suites that users have written.
#[test]
fn a_suite_in_the_first_format_runs_however_it_was_saved() {
    let text = fs::read_to_string(fixture("suite-format1.ron")).unwrap();
    let clean = run(&text).unwrap();
    let names: Vec<_> = clean.rows.iter().map(|row| (&*row.program, row.failure())).take(3).collect();
    assert_eq!(names, [("remover", None), ("no file", None), ("hello", None)]);
    let saved = format!("\u{feff}// 注釈\r\n{}", text.trim_end().replace('\n', "\r\n").replace("    ", "\t"));
    assert_eq!(run(&saved).unwrap(), clean);
}
