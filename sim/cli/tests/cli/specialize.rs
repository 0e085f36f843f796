use std::fs;

use millsim::Module;

use crate::Folder;

#[test]
fn a_stored_image_serves_only_the_member_that_it_was_made_for() {
    let folder = Folder::with(&[]);
    folder.ok("cc hello -o hello.mill");
    let statistics = |options: &str| {
        assert_eq!(folder.ok(&format!("run {options} --stats s.json hello.mill")), "Hello, Mill!\n");
        folder.text("s.json")
    };
    let members = ["-m gold", "-m gold --set belt=16"];
    let before = members.map(statistics);
    for member in ["gold", "tin", "gold"] {
        folder.ok(&format!("specialize --check -m {member} hello.mill"));
    }
    let images = Module::open(folder.path("hello.mill")).unwrap().stored_images();
    assert_eq!(images.iter().map(|image| &image.member).collect::<Vec<_>>(), ["tin", "gold"]);
    let file = fs::read(folder.path("hello.mill")).unwrap();
    assert_eq!(members.map(statistics), before);
    assert_eq!(fs::read(folder.path("hello.mill")).unwrap(), file);
}

#[test]
fn printed_conasm_runs_in_the_same_cycles() {
    let folder = Folder::with(&[]);
    folder.ok("specialize -S -m copper hello -o hello.con");
    let [module, assembled] =
        ["hello", "hello.con"].map(|input| folder.millsim(&format!("run -m copper {input}")));
    assert_eq!((assembled.output, assembled.error), (module.output, module.error));
    folder.fails("run --engine abstract hello.con", 125, "conAsm");
}

#[test]
fn functions_with_no_main_can_be_printed_but_an_object_takes_no_image() {
    let folder = Folder::with(&[("f.c", "int other(int); int triple(int n) { return 3 * other(n); }")]);
    assert!(folder.ok("specialize -S f.c").contains("triple"));
    folder.fails("specialize f.c", 2, "`-o`");
    folder.fails("specialize -S -m tin -m gold f.c", 2, "both `tin` and `gold`");
    folder.ok("cc -c f.c");
    folder.fails("specialize f.o", 1, "not linked");
}

#[test]
fn a_truncated_module_is_named_as_such() {
    let folder = Folder::with(&[]);
    folder.ok("cc hello");
    fs::write(folder.path("cut.mill"), &fs::read(folder.path("a.out")).unwrap()[..100]).unwrap();
    folder.fails("specialize cut.mill", 1, "cut.mill: the load module is truncated");
}

const SUM: &str =
    "int sum(int *a, long n) {\n int s = 0;\n for (long i = 0; i < n; i++) s += a[i];\n return s;\n}";

#[test]
fn a_stored_image_serves_only_the_options_that_it_was_made_with() {
    let folder = Folder::with(&[]);
    folder.ok("cc hello -o hello.mill");
    let statistics = |options: &str| {
        folder.ok(&format!("run {options} --stats s.json hello.mill"));
        folder.json("s.json")
    };
    let options = ["-q", "--no pipeline,speculate --scheduler source -Os"];
    let before = options.map(statistics);
    assert_eq!(
        before[1]["flags"],
        serde_json::json!(["-Os", "--scheduler=source", "--no=speculate", "--no=pipeline"])
    );
    assert_ne!(before[0]["code_bytes"], before[1]["code_bytes"]);
    folder.ok(&format!("specialize {} hello.mill", options[1]));
    assert_eq!(options.map(statistics), before);
}

#[test]
fn loops_are_explained_and_passes_dumped() {
    let folder = Folder::with(&[("sum.c", SUM)]);
    let explained = folder.ok("specialize --explain --no pipeline sum.c");
    assert!(
        ["sum.c:3: loop in `sum`", "sum.c:3: vector loop in `sum`", "turned off"]
            .iter()
            .all(|part| explained.contains(part)),
        "{explained}"
    );
    assert!(folder.ok("specialize --dump-after emulate sum.c").contains("func @sum"));
    folder.fails(
        "specialize --dump-after pipeline --no pipeline sum.c",
        0,
        "no function has a pipelined loop",
    );
    folder.fails("specialize --dump-after nothing sum.c", 2, "if-convert");
    folder.fails("run --no nothing hello", 2, "pipeline");
    folder.fails("run --scheduler nothing hello", 2, "deadline");
}

#[test]
fn the_program_s_own_loops_are_explained_with_what_stops_them() {
    let source = r#"#include <stdio.h>
        unsigned gcd(unsigned a, unsigned b) { while (b) { unsigned r = a % b; a = b; b = r; } return a; }
        void count(int n) { while (n--) printf("%d", n); }
        void each(void (*visit)(int), int n) { while (n--) visit(n); }
        void wait(volatile int *flag) { while (*flag) {} }"#;
    let folder = Folder::with(&[("loops.c", source)]);
    let [own, all] = ["--explain", "--explain-all"]
        .map(|flag| folder.ok(&format!("specialize -m tin --no inline {flag} loops.c")));
    for reason in ["`__mill_remu_w`, which emulates", "calls `printf`", "an indirect call", "a volatile load"]
    {
        assert!(own.contains(reason), "{own}");
    }
    assert!(own.lines().all(|line| line.starts_with("loops.c:") && all.contains(line)), "{own}");
    assert!(all.contains("libc/"), "{all}");
}

#[test]
fn vectors_have_the_size_that_is_asked_for() {
    let folder = Folder::with(&[("sum.c", SUM)]);
    let shapes = |flags: &str| {
        let text = folder.ok(&format!("cc -S sum.c -o - {flags}"));
        ["w4", "w8"].map(|shape| text.contains(&format!("load {shape} ")))
    };
    assert_eq!(shapes("--vector-bytes 0 -funroll-loops"), [false, false]);
    assert_eq!(shapes("-O2"), [true, false]);
    assert_eq!(shapes("--vector-bytes 32"), [false, true]);
    assert_eq!(
        shapes("--vector-bytes 32 -fno-vectorize -fno-slp-vectorize -fno-unroll-loops"),
        [false, false]
    );
    folder.fails("cc --vector-bytes 24 sum.c", 2, "8, 16, 32, 64");
}
