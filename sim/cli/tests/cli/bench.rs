use crate::{Folder, GREETER};

#[test]
fn a_weaker_specializer_regresses_and_has_the_same_bound() {
    let folder = Folder::with(&[]);
    let table = folder.ok("bench -m gold -m tin --json good.json --csv good.csv queens -- 8");
    assert!(table.starts_with("gold ") && table.contains("\ntin ") && table.contains("/bound"), "{table}");
    assert_eq!(folder.text("good.csv").lines().count(), 3);
    folder.ok("bench -m gold --baseline good.json queens -- 8");
    let weaker =
        "bench -m gold --baseline good.json --json weak.json --no speculate,inline --no pipeline queens -- 8";
    folder.fails(weaker, 1, "regression: `queens` on gold");
    let [good, weak] = ["good.json", "weak.json"].map(|name| folder.json(name));
    assert_eq!(good["rows"][0]["bound"], weak["rows"][0]["bound"]);
    folder.fails("bench --baseline good.json --json good.json", 2, "is an input");

    folder.ok("run -m gold --stats run.json queens 8");
    for figure in ["cycles", "filled_slots", "slots"] {
        assert_eq!(folder.json("run.json")[figure], good["rows"][0][figure]);
    }
    assert_eq!(good["rows"][1]["slots"]["exu"], 2);
}

#[test]
fn a_source_file_is_a_suite_that_must_exit_with_0() {
    let folder = Folder::with(&[("greeter.c", GREETER)]);
    let results: serde_json::Value =
        serde_json::from_str(&folder.ok("bench -m gold --json - greeter.c")).unwrap();
    let bytes = |part: &str| results["rows"][0][part].as_u64().unwrap();
    assert!(bytes("program_bytes") < bytes("library_bytes"));
    folder.fails("bench -m gold greeter.c -- extra", 1, "`greeter` on gold: exited with status 1, not 0");
}

#[test]
fn slips_are_refused_before_anything_runs() {
    let folder = Folder::with(&[("notes.txt", "no module")]);
    for (line, status, message) in [
        ("hello 5", 2, "go after `--`"),
        ("hello notes.txt", 2, "go after `--`"),
        ("hello absent.c", 1, "cannot read `absent.c`"),
        ("hello x.con", 1, "`bench` does not take"),
        ("hello --json x --csv ./x", 2, "both name"),
        ("hello --json - --csv -", 2, "both name"),
        ("hello --csv x --html x", 2, "`--csv` and `--html` both name"),
        ("hello --html x --plot-figure cylces", 2, "no figure `cylces`"),
        ("hello --plot-figure cycles", 2, "--html"),
        ("hello --plots notes.txt", 2, "takes a folder"),
        ("hello -m gold -m gold", 1, "leave one out"),
    ] {
        let ran = folder.millsim(&format!("bench {line}"));
        assert!(
            ran.status == status && ran.error.contains(message) && ran.output.is_empty(),
            "{line}: {ran:?}"
        );
    }
}

#[test]
fn idle_flags_and_rows_that_the_baseline_lacks_are_named() {
    let folder = Folder::with(&[]);
    folder.ok("cc hello -o hello.mill");
    let warning = "`-O1 --vector-bytes=32` has no effect on `hello`";
    folder.fails("bench -m gold hello.mill -O1 --vector-bytes 32 --json f.json", 0, warning);
    assert_eq!(folder.json("f.json")["flags"], serde_json::json!([]));
    folder.fails("bench -m gold -m tin hello.mill --baseline f.json", 0, "no figures for `hello` on tin");
    folder.ok("bench -m gold hello -O1 --json f.json");
    assert_eq!(folder.json("f.json")["flags"], serde_json::json!(["-O1"]));
}

#[test]
fn a_report_has_the_figures_and_the_command() {
    let folder = Folder::with(&[]);
    let line = "bench -m gold -m tin hello --json b.json --html - --plots a/b --plot-figure stalls_fetch,slot_use_exu";
    let page = folder.ok(line);
    assert!(page.starts_with("<!DOCTYPE html>") && page.contains(&format!(">millsim {line}<")), "{page}");
    for name in ["causes", "slots", "stalls_fetch", "slot_use_exu"] {
        assert!(page.contains(&folder.text(&format!("a/b/{name}.svg"))), "{name}");
    }
    let tin = &folder.json("b.json")["rows"][1];
    let filled = tin["filled_slots"]["flow"].as_f64().unwrap() / tin["instructions"].as_f64().unwrap();
    assert!(folder.text("a/b/slots.svg").contains(&format!(">{filled:.2}/2<")));

    folder.fails("bench -m gold hello --max-cycles 5 --html f.html --plots none", 1, "there are no plots");
    assert!(folder.text("f.html").contains("stopped at the limit"));
}
