use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::Value;

use crate::{Folder, finish};

/// A program that is quick to specialize, and whose cycles depend on the member.
const TINY: (&str, &str) = ("tiny.c", "volatile int n = 900; int main(void) { while (n) n -= 3; }");
const HUNDRED: &str = "sweep tiny.c --vary belt=8..64 --vary exu.slots=2..6 --vary latency.dram=100..500:100";

fn saved(folder: &Folder, results: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.path(results).join("results")).into_iter().flatten();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "json")).collect()
}

fn hundred(name: &str) -> String {
    format!("{HUNDRED} --results {name} --csv {name}.csv --json {name}.json")
}

fn tables(folder: &Folder, name: &str) -> [String; 2] {
    ["csv", "json"].map(|kind| folder.text(&format!("{name}.{kind}")))
}

#[test]
fn a_killed_sweep_resumes_to_the_same_table() {
    let folder = Folder::with(&[TINY]);
    folder.ok(&hundred("whole"));
    assert_eq!(folder.text("whole.csv").lines().filter(|line| line.contains(",ok,")).count(), 100);

    let mut command = folder.command(&format!("{} --jobs 1", hundred("broken")));
    let mut child = command.env("TMPDIR", folder.path("")).stderr(Stdio::null()).spawn().unwrap();
    while saved(&folder, "broken").len() < 50 && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    let files = saved(&folder, "broken");
    assert!(files.len() >= 50);
    // What a power cut, and a slip with `cp`, would leave.
    fs::write(&files[0], &fs::read(&files[0]).unwrap()[..100]).unwrap();
    fs::copy(&files[2], &files[1]).unwrap();
    let rewrite = |file, change: fn(String) -> String| {
        fs::write(file, change(fs::read_to_string(file).unwrap())).unwrap()
    };
    rewrite(&files[3], |text| text.replace(r#""cycles":"#, r#""cycles":1"#));
    // An editor does no harm.
    rewrite(&files[4], |text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let ran = folder.millsim(&hundred("broken"));
    assert!(ran.error.contains(&format!("to run: {};", 103 - files.len())), "{ran:?}");
    assert!(ran.status == 0 && ran.error.contains("is damaged at 3 points"), "{ran:?}");
    assert_eq!(tables(&folder, "broken"), tables(&folder, "whole"));
}

#[test]
fn only_what_has_changed_runs_again() {
    let reader = "#include <stdio.h>\nint main(void) { return getc(fopen(\"data/a\", \"r\")) - getchar(); }";
    let suite = r#"(programs: [(sources: ["reader.c"], files: ["data/a"], input: Text("x"))])"#;
    let folder = Folder::with(&[TINY, ("reader.c", reader), ("data/a", "x"), ("suite.ron", suite)]);
    let runs = |line: &str, status, count: usize| {
        folder.fails(&format!("sweep {line}"), status, &format!("to run: {count};"));
    };
    runs("tiny.c --vary belt=8,16", 0, 2);
    runs("tiny.c --vary belt=8,32,16", 0, 1);
    runs("tiny.c --set belt=32", 0, 0);
    runs("tiny.c --no pipeline", 0, 1);
    fs::write(folder.path(TINY.0), TINY.1.replace("900", "600")).unwrap();
    runs("tiny.c", 0, 1);

    runs("suite.ron", 0, 1);
    fs::write(folder.path("data/a"), "y").unwrap();
    runs("suite.ron", 1, 1);
    runs("suite.ron", 1, 0);
    runs("suite.ron --retry-failed", 1, 1);

    // A failure of the host's is not kept.
    let mut homeless = folder.command("sweep tiny.mill --set belt=64");
    folder.ok("cc tiny.c -o tiny.mill");
    let ran = finish(homeless.env("TMPDIR", folder.path("absent")), "");
    assert!(ran.status == 1 && ran.output.contains("unfinished"), "{ran:?}");
    runs("tiny.mill --set belt=64", 0, 1);
}

#[test]
fn a_row_has_the_figures_of_a_run_or_its_reason() {
    let folder = Folder::with(&[("=bad.c", "int main(void) { return oops; }")]);
    let axes = "--vary exu.slots=1,8 --vary exu.float=[0,2] --vary memory.backless=false";
    let line = format!("sweep hello =bad.c {axes} -Os --no pipeline --bound --csv t.csv --json t.json");
    folder.fails(&line, 1, "1 of 4 points failed");
    let results = folder.json("t.json");
    let column = |name: &str| -> Vec<_> { (0..4).map(|row| &results["data"][row][name]).collect() };
    assert_eq!(column("status"), ["invalid", "ok", "invalid", "failed"]);
    assert_eq!(column("failure")[0], "`exu.slots` must be from 2 to 32");
    assert!(column("failure")[3].as_str().unwrap().contains("oops"));
    assert!(folder.text("t.csv").contains("\n'=bad,silver,8,\"[0,2]\",false,8,4,"));

    let row = &results["data"][1];
    let units = ["slots", "alu", "shift", "count", "shuffle", "multiply", "divide"];
    let settings = units.map(|unit| format!("--set exu.{unit}={}", row[format!("exu.{unit}")])).join(" ");
    let others = "--set exu.float=[0,2] --set memory.backless=false -Os --no pipeline";
    folder.ok(&format!("run {settings} {others} --stats run.json hello"));
    for path in ["/cycles", "/stalls/fetch", "/caches/d1/misses", "/spiller/saved_bytes", "/code_bytes"] {
        assert_eq!(folder.json("run.json").pointer(path), Some(&row[path[1..].replace('/', "_")]));
    }

    // This file is never rewritten: it stands for what users' scripts rely on.
    assert_has_shape(&results, &serde_json::from_str(include_str!("sweep-format1.json")).unwrap(), "");
    assert_eq!(results["format"], 1);
}

#[test]
fn a_region_is_measured_and_drawn() {
    let folder = Folder::with(&[]);
    let line = "sweep hello --vary belt=7,8,32 --measure main --json t.json --html t.html --plots plots";
    folder.ok(&format!("{line} --plot-figure caches_d1_misses,slot_use"));
    let row = &folder.json("t.json")["data"][1];
    assert!(row["region_visits"] == 1 && row["cycles"].as_u64() < row["region_run_cycles"].as_u64(), "{row}");
    assert!(folder.text("t.html").contains("must be 8, 16, 32 or 64"));
    assert!(folder.text("plots/caches_d1_misses-by-belt.svg").contains("<svg"));
    folder.fails(&format!("{line} --plot-figure absent"), 2, "no figure `absent`");
    folder.fails(&format!("{line} --plot-figure cylces"), 2, "did you mean `cycles`?");
    folder.fails("sweep hello --measure absent", 1, "no function `absent`");
    folder.fails("sweep hello --measure main --bound", 2, "cannot be used with");
}

fn assert_has_shape(found: &Value, old: &Value, path: &str) {
    assert_eq!(std::mem::discriminant(found), std::mem::discriminant(old), "{path}");
    for (name, old) in old.as_object().into_iter().flatten() {
        assert_has_shape(found.get(name).expect(name), old, &format!("{path}/{name}"));
    }
    for (index, old) in old.as_array().into_iter().flatten().enumerate() {
        assert_has_shape(&found[index], old, &format!("{path}/{index}"));
    }
}

#[test]
fn slips_are_refused_before_anything_is_saved() {
    let folder = Folder::with(&[]);
    for (line, status, message) in [
        ("--vary blet=8", 2, "did you mean `belt`"),
        ("--vary belt=8 --vary belt=16", 1, "given twice"),
        ("--vary belt=8 --set belt=16", 1, "given twice"),
        ("--vary belt=7,9", 1, "no combination is valid: `belt` must be"),
        ("--vary latency.dram=1..4000000000", 2, "at most 100000 points"),
        ("--vary latency.dram=1..1000 --vary scratchpad=1..1000", 1, "at most 100000 points"),
        ("--json x --csv ./x", 2, "both name"),
        ("--no-wait", 2, "--slurm"),
        ("--slurm --sbatch --array=1", 2, "cannot pass on"),
    ] {
        folder.fails(&format!("sweep hello {line}"), status, message);
    }
    assert!(!folder.path("millsim-sweep").exists());
    let ran = finish(folder.command("sweep hello --slurm").env("PATH", folder.path("")), "");
    assert!(ran.status == 1 && ran.error.contains("needs Slurm's commands"), "{ran:?}");
}

/// A submit limit needs Slurm's accounting database, so scripts stand in for a cluster that has one.
#[cfg(unix)]
#[test]
fn an_array_shrinks_to_the_submit_limit() {
    let sbatch = r#"#!/bin/sh
case "$*" in
*" --array=0-1%3 "*) echo "77;cluster" ;;
*) echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1 ;;
esac"#;
    let scontrol = "#!/bin/sh\necho 'MaxArraySize = 9'";
    let folder =
        Folder::with(&[("sbatch.sh", sbatch), ("scontrol.sh", scontrol), ("squeue.sh", "#!/bin/sh")]);
    for name in ["sbatch", "scontrol", "squeue"] {
        folder.tool("install", &format!("{name}.sh {name}"));
    }
    let mut command = folder.command("sweep hello --vary scratchpad=1..20 --slurm -j 3");
    let ran = finish(command.env("PATH", folder.path("")), "");
    assert!(ran.error.contains("submitted 20 points as job 77 (tasks: 2)"), "{ran:?}");
    assert!(ran.status == 1 && ran.error.contains("task 77_1 left the queue"), "{ran:?}");
}

/// This `sbatch` runs the script itself, with the arguments that follow the options.
#[cfg(unix)]
#[test]
fn a_task_finds_a_folder_whose_name_a_shell_would_misread() {
    let sbatch = r#"#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
SLURM_ARRAY_TASK_ID=0 /bin/sh "$@" && echo 5"#;
    let folder =
        Folder::with(&[("sbatch.sh", sbatch), ("scontrol.sh", "#!/bin/sh"), ("squeue.sh", "#!/bin/sh")]);
    for name in ["sbatch", "scontrol", "squeue"] {
        folder.tool("install", &format!("{name}.sh {name}"));
    }
    let mut command = folder.command("sweep hello --slurm --csv -");
    let ran = finish(command.arg("--results=-my 'results' $HOME").env("PATH", folder.path("")), "");
    assert!(ran.status == 0 && ran.output.contains("hello,silver,ok,"), "{ran:?}");
}

#[test]
fn slurm_gives_the_same_table() {
    if env::var_os("MILLSIM_LONG_TESTS").is_none() {
        return;
    }
    // The test starts itself again beside a private Slurm, and so never reaches a real cluster.
    if env::var_os("IN_SLURM_NAMESPACE").is_none() {
        let mut again = Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/with-slurm"));
        again.arg(env::current_exe().unwrap()).args(["--exact", "sweep::slurm_gives_the_same_table"]);
        let ran = finish(&mut again, "");
        return assert!(ran.status == 0 && ran.output.contains("1 passed"), "{}{}", ran.output, ran.error);
    }
    let folder = Folder::with(&[TINY]);
    folder.ok(&hundred("here"));
    let line = format!("{} --slurm", hundred("100%a"));
    let held = format!("{line} --no-wait --sbatch --hold --sbatch=--job-name=mine");
    folder.fails(&held, 0, "submitted 100 points as job 1 (tasks: 7)");
    folder.fails(&held, 0, "100 points in the queue already\nrun the same");
    folder.tool("scancel", "1_3");
    folder.tool("scontrol", "release 1");

    let ran = folder.millsim(&line);
    assert!(ran.error.contains("14 points undone earlier: Slurm task 1_3"), "{ran:?}");
    assert!(ran.status == 0 && ran.error.contains("submitted 14 points"), "{ran:?}");
    assert_eq!(tables(&folder, "100%a"), tables(&folder, "here"));
    folder.fails(&line, 0, "to run: 0;");

    // Slurm fails a task whose log cannot be opened.
    let line = "sweep tiny.c --slurm --sbatch=--output=absent/log";
    folder.fails(line, 1, "ended as FAILED");
    folder.fails("sweep tiny.c --slurm --sbatch=--partition=absent", 1, "nvalid partition");
    folder.fails("sweep tiny.c --slurm", 0, "submitted 1 point");
}
