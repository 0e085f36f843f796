use std::process::Stdio;

use crate::{ENGINES, Folder, GREETER, finish};

#[test]
fn a_built_in_program_needs_no_clang() {
    let folder = Folder::with(&[("x.c", GREETER)]);
    let bare = |line: &str| finish(folder.command(line).env_clear().env("PATH", ""), "");
    for member in ["tin", "copper", "silver", "GOLD"] {
        let ran = bare(&format!("run hello -m {member} --check you"));
        assert_eq!((ran.status, &*ran.output), (0, "Hello, you!\n"), "{ran:?}");
        assert!(ran.error.starts_with(&member.to_lowercase()) && ran.error.contains(" cycles, "), "{ran:?}");
    }
    assert_eq!(bare("run -q hello").error, "");
    folder.fails("run --clang ./missing x.c", 125, "install clang");
}

#[test]
fn the_program_gets_its_arguments_and_gives_the_status() {
    let folder = Folder::with(&[("src/x.c", GREETER), ("-y z.c", GREETER)]);
    for engine in ENGINES {
        let ran = folder.millsim(&format!("run --engine {engine} src/x.c -O1 -- -m a.c"));
        assert_eq!((ran.status, &*ran.output), (2, "[x][-m][a.c]"));
    }
    folder.ok("cc src/x.c -o x.exe");
    assert_eq!(folder.millsim("run ./x.exe -q 0x0 -q").output, "[x][0x0][-q]");
    assert_eq!(finish(folder.command("run").arg("./-y z.c"), "").output, "[-y z]");
}

#[test]
fn each_way_to_end_has_its_status() {
    let source = "#include <stdlib.h>
long *volatile null, copy;
__attribute__((noinline)) void append(void) {
    *(volatile long *)&copy = null[2];
}
int main(int argc, char **argv) {
    if (argc == 1) append();
    if (argc == 2) abort();
    for (;;) null;
}";
    let folder = Folder::with(&[("list.c", source)]);
    folder.ok("cc -w list.c");
    for engine in ENGINES {
        let run = format!("run --engine {engine} --max-cycles 100000 a.out");
        folder.fails(&run, 134, "fault: stored a NaR (bad address 0x10) in `append`, list.c:4");
        folder.fails(&run, 134, "made by a load in `append`, list.c:4\n  called from `main`, list.c:7");
        folder.fails(&format!("{run} 1"), 134, "aborted in `abort`");
        folder.fails(&format!("{run} 1 2"), 124, "--max-cycles");
    }
}

#[test]
fn what_cannot_be_run_is_explained() {
    let undefined = "int absent(void); int main(void) { return absent(); }";
    let folder = Folder::with(&[
        ("bad.c", "int main( {"),
        ("u.c", undefined),
        ("x.cpp", ""),
        ("text", "hello"),
        ("t.bc", "BC"),
    ]);
    folder.fails("run bad.c", 125, "bad.c:1:");
    folder.fails("run u.c", 125, "`absent` is not defined, but `main` in u.c uses it");
    folder.fails("run x.cpp", 125, "C++, which is not supported");
    folder.fails("run text", 125, "not a load module");
    folder.fails("run t.bc", 125, "not LLVM bitcode");
    folder.fails("run gone.c", 125, "cannot read `gone.c`");
    folder.fails("run helo", 125, "did you mean `hello`?");
    folder.fails("run -m glod hello", 125, "did you mean `gold`?");
    folder.fails("run --set belt=24 hello", 125, "`belt` must be");
    folder.fails("run --dir nowhere hello", 125, "`nowhere`");
    folder.fails("run --engine quick hello", 2, "compiled, step, abstract");
    folder.fails("run --stats u.c u.c", 2, "is an input");
    folder.fails("run --nonsense hello", 2, "--nonsense");
}

#[test]
fn statistics_add_up_and_repeat() {
    let folder = Folder::with(&[("wide.ron", "(base: \"tin\", belt: 16)")]);
    for name in ["a.json", "b.json"] {
        folder.ok(&format!("run -m wide.ron --set latency.dram=100 --stats {name} hello"));
    }
    assert_eq!(folder.text("a.json"), folder.text("b.json"));
    let stats = folder.json("a.json");
    let stalls: u64 =
        stats["stalls"].as_object().unwrap().values().map(|cycles| cycles.as_u64().unwrap()).sum();
    assert_eq!(stats["cycles"], stats["instructions"].as_u64().unwrap() + stalls);
    assert!(stats["ops"].as_u64() > Some(0) && stats["code_bytes"].as_u64() > Some(0));
    let member = &stats["member_definition"];
    assert!(stats["member"] == "wide" && member["belt"] == 16 && member["latency"]["dram"] == 100);
    assert_eq!(stats["module_hash"].as_str().unwrap().len(), 64);
}

#[test]
fn a_program_sees_only_the_input_files_and_variables_that_it_is_given() {
    let source = r#"#include <stdio.h>
#include <stdlib.h>
int main(void) {
    FILE *near = fopen("near", "r"), *far = fopen("../far/file", "r");
    fopen("../far/file", "r");
    printf("%c %c %c", getchar(), getc(near), far ? getc(far) : '-');
    printf(" %s %d", getenv("GIVEN"), getenv("PATH") != 0);
}"#;
    let folder = Folder::with(&[("work/x.c", source), ("work/near", "n"), ("far/file", "f")]);
    let run = |line| finish(folder.command(line).current_dir(folder.path("work")), "i");
    let confined = run("run -q --env GIVEN=yes x.c");
    assert_eq!(confined.output, "i n - yes 0");
    assert!(confined.error.starts_with("note: the program was refused `../far/file`"), "{confined:?}");
    assert_eq!(confined.error.lines().count(), 1);
    assert_eq!(run("run --env GIVEN=a=b --env PATH --dir ../far x.c").output, "i n f a=b 1");
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_is_an_error_to_the_program() {
    let source = "#include <errno.h>\n#include <unistd.h>\nint main(void) { while (write(1, \"y\", 1) == 1); return errno; }";
    let folder = Folder::with(&[("yes.c", source)]);
    let mut child = folder.command("run -q -w yes.c").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(32));
}

#[test]
fn llvm_text_and_bitcode_keep_their_own_layout() {
    let text = r#"target datalayout = "e-m:e-i64:32-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
define i32 @main() {
  ret i32 42
}"#;
    // x86-64 aligns this to 16, and wasm64 up to clang 19 to 8.
    let source = "struct { char c; __int128 wide; } volatile s = {1, 7}; int main(void) { return s.wide; }";
    let folder = Folder::with(&[("x.ll", text), ("y.c", source)]);
    assert_eq!(folder.millsim("run x.ll").status, 42);
    let found = |name: &&str| std::process::Command::new(name).arg("--version").output().is_ok();
    let clang = ["clang", "clang-19"].into_iter().find(found).unwrap();
    folder.tool(clang, "--target=x86_64-unknown-linux-gnu -O1 -c -emit-llvm y.c");
    assert_eq!(folder.millsim(&format!("run --clang {clang} y.bc")).status, 7);
}

#[test]
fn rust_runs_from_its_source() {
    let folder = Folder::with(&[]);
    folder.ok("examples bare -o my-bare.rs");
    let expected = millsim::Example::named("bare").unwrap().expected_output();
    assert_eq!(folder.ok("run my-bare.rs").as_bytes(), expected);
}

#[test]
fn hand_written_conasm_starts_at_main_and_calls_the_library() {
    let text = r#"constant @text { "hi\0" }
routine @main() {
    con(d, @text) %text, call(@puts, %text) %written;
    con(w, 7) %status, retn(%status);
}"#;
    let folder = Folder::with(&[("hi.con", text), ("wrong.con", &text.replace("@puts", "@putz"))]);
    let ran = folder.millsim("run hi.con -m gold");
    assert_eq!((ran.status, &*ran.output), (7, "hi\n"), "{ran:?}");
    folder.fails("run wrong.con -m gold", 125, "wrong.con:3");
}

#[test]
fn a_built_in_rust_program_reads_standard_input_through_std() {
    let example = millsim::Example::named("wordfreq").unwrap();
    let input = str::from_utf8(example.input()).unwrap();
    let ran = finish(&mut Folder::with(&[]).command("run -q --engine abstract wordfreq"), input);
    assert_eq!((ran.output.as_bytes(), &*ran.error), (example.expected_output(), ""));
}

#[test]
fn options_that_do_nothing_are_warned_of_and_not_recorded() {
    let folder = Folder::with(&[("zero.c", "int main(void) { return 0; }")]);
    folder.fails("run -O0 --stats s.json hello", 0, "`millsim examples hello -o hello.c`");
    assert_eq!(folder.json("s.json")["flags"], serde_json::json!([]));
    assert_eq!(folder.millsim("run -q -O0 --stats s.json zero.c").error, "");
    assert_eq!(folder.json("s.json")["flags"], serde_json::json!(["-O0"]));
    folder.fails("run --check gcd", 0, "`--check` proves nothing");
    folder.fails("run --check --engine abstract hello", 0, "`--check` proves nothing");
}

#[test]
fn a_division_by_zero_reads_the_same_where_it_is_emulated() {
    let folder = Folder::with(&[("d.c", "volatile int x; int main(void) { x = 7 / x; }")]);
    for member in ["tin", "gold"] {
        folder.fails(&format!("run -m {member} d.c"), 134, "made by a division in `main`");
    }
}
