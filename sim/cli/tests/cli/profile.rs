//! `--profile`, `--measure` and `--measure-between`.

use crate::Folder;

const PROGRAM: &str = "static volatile int sink;
static void square(int x) { sink = x * x; }
static void rarely(void) { sink = 0; }
int main(int argc, char **argv) {
    for (int i = 0; i < 5; i++) square(i);
    if (argc > 9) rarely();
    return 0;
}";

#[test]
fn a_region_restricts_the_summary_the_statistics_and_the_profile() {
    let folder = Folder::with(&[("main.c", PROGRAM)]);
    let ran = folder.millsim("run main.c --measure square --stats stats.json --profile profile.out");
    assert!(ran.error.contains("in `square`: 5 visits") && ran.error.contains("square, main.c:2"), "{ran:?}");
    let statistics = folder.json("stats.json");
    let (region, cycles) = (&statistics["region"], statistics["cycles"].as_u64().unwrap());
    assert!(region["function"] == "square" && region["visits"] == 5, "{region}");
    assert!(cycles < region["run_cycles"].as_u64().unwrap());
    assert!(folder.text("profile.out").contains(&format!("\ntotals: {cycles} ")));
    folder.fails(
        "run main.c --measure-between rarely,square",
        0,
        "warning: the run never entered the region",
    );
}

#[test]
fn slips_are_explained() {
    let folder = Folder::with(&[("main.c", PROGRAM)]);
    folder.fails("run main.c --measure sqare", 125, "did you mean `square`?");
    folder.fails("run hello --measure-between main,main", 125, "starts and stops at the same function");
    folder.fails("run hello --measure-between main", 2, "two functions' names");
    folder.fails("run hello --measure main --measure-between a,b", 2, "cannot be used with");
    folder.fails("run hello --measure main --trace -", 2, "cannot be used with");
    folder.fails("run hello --profile p --engine abstract", 2, "no cycles to profile");
    folder.fails("run hello --profile p --stats p", 2, "a file of its own");
    folder.fails("run --profile main.c hello", 2, "looks like an input");
}

#[test]
fn other_commands_count_the_same_region() {
    let folder = Folder::with(&[("main.c", PROGRAM)]);
    folder.ok("run main.c --measure square --stats stats.json");
    let cycles = &folder.json("stats.json")["cycles"];
    let table = folder.ok("bench -m silver main.c --measure square --json bench.json");
    assert!(table.contains("visits") && !table.contains("bound"), "{table}");
    let row = &folder.json("bench.json")["rows"][0];
    assert!(row["cycles"] == *cycles && row["visits"] == 5 && row["bound"].is_null(), "{row}");
    folder.ok("bench -m silver main.c --measure square --baseline bench.json");
    folder.fails(
        "bench -m silver main.c --baseline bench.json",
        1,
        "the baseline has the cycles in `square`",
    );
    folder.fails("bench -m silver main.c --measure rarely", 1, "never entered the region");

    // The second sweep must not take the first's saved result for its own.
    for (function, visits) in [("main", 1), ("square", 5)] {
        folder.ok(&format!("sweep main.c --vary latency.dram=100 --measure {function} --json sweep.json"));
        assert_eq!(folder.json("sweep.json")["data"][0]["region_visits"], visits);
    }
}

#[test]
fn slips_are_refused_before_the_run() {
    let folder = Folder::with(&[]);
    let ran = folder.millsim("run hello --profile absent/profile.out");
    assert!(ran.status == 125 && ran.output.is_empty() && ran.error.contains("cannot write"), "{ran:?}");
    folder.fails("run hello --measure start,stop", 2, "--measure-between");
}
