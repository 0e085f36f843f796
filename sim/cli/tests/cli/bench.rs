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
    assert_eq!(folder.json("run.json")["cycles"], good["rows"][0]["cycles"]);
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
