use crate::{Folder, GREETER, finish};

fn project() -> Folder {
    Folder::with(&[
        (
            "src/main.c",
            "#include <math.h>\n#include \"twice.h\"\nint main(int n, char **v) { return twice(BASE) + sqrt(n); }",
        ),
        ("src/twice.c", "#include \"twice.h\"\nint twice(int n) { return 2 * n; }"),
        (
            "src/unused.c",
            "int absent(void); int twice_too(void) { return absent(); } int main(void) { return 1; }",
        ),
        ("include/twice.h", "int twice(int);"),
    ])
}

#[test]
fn objects_and_archives_link_as_in_a_makefile() {
    let folder = project();
    folder.ok(
        "cc -O2 -g -Wall -pthread -fPIC -std=c99 -I include -DBASE=20 -c src/main.c src/twice.c src/unused.c",
    );
    folder.tool("ar", "rcs libtwice.a unused.o twice.o");
    for rest in ["twice.o -lm -lrt -static -Wl,--gc-sections", "libtwice.a", "-L. -ltwice", "-L . -l twice"] {
        folder.ok(&format!("cc -oprogram main.o {rest}"));
        assert_eq!(folder.millsim("run --engine abstract program").status, 41, "{rest}");
    }
    assert_eq!(folder.millsim("run main.o libtwice.a").status, 41);
    folder.fails("cc main.o", 1, "`twice` is not defined");
    folder.fails("cc main.o -lz", 1, "cannot find `libz.a`");
    folder.fails("cc main.o twice.o unused.o", 1, "`main` is defined twice");
    assert!(!folder.path("a.out").exists());
}

#[test]
fn dependency_flags_name_the_object() {
    let folder = project();
    let rule = ": src/twice.c include/twice.h\n";
    assert_eq!(folder.ok("cc -MM -Iinclude src/twice.c"), format!("twice.o{rule}"));
    folder.ok("cc -MMD -Iinclude -c src/twice.c -o src/other.o");
    assert_eq!(folder.text("src/other.d"), format!("src/other.o{rule}"));
    folder.ok("cc -MMD -MF deps -MT goal -Iinclude -c src/twice.c");
    assert_eq!(folder.text("deps"), format!("goal{rule}"));
    folder.ok("cc -MD -DBASE -Iinclude -c src/main.c");
    let rule = folder.text("main.d");
    let header = rule.split_whitespace().find(|word| word.ends_with("math.h")).unwrap();
    assert!(std::path::Path::new(header).is_file());
}

#[test]
fn the_preprocessor_knows_the_mill_and_not_webassembly() {
    let folder = Folder::with(&[]);
    let macros = finish(&mut folder.command("cc -E -dM -msimd128 -x c -"), "#define MINE 1\n").output;
    assert!(macros.contains("__mill__") && macros.contains("MINE") && !macros.contains("__wasm"), "{macros}");
    assert!(folder.ok("cc --version").contains(millsim::VERSION));
}

#[test]
fn genasm_output_runs() {
    let folder = Folder::with(&[("x.c", GREETER)]);
    folder.ok("cc -S x.c");
    assert_eq!(folder.ok("cc -S x.c -o -"), folder.text("x.gen"));
    assert_eq!(folder.ok("run x.gen"), "[x]");
}

#[test]
fn a_module_does_not_depend_on_where_it_was_built() {
    let [first, second] = [(); 2].map(|()| {
        let folder = Folder::with(&[("x.c", GREETER)]);
        assert_eq!(
            finish(folder.command("cc x.c").env("XDG_CACHE_HOME", folder.path("cache")), "").status,
            0
        );
        std::fs::read(folder.path("a.out")).unwrap()
    });
    assert_eq!(first, second);
}

#[test]
fn warnings_are_shown_and_a_failure_keeps_the_old_output() {
    let folder = Folder::with(&[("x.c", "int main(void) { int idle; }"), ("kept", "old")]);
    folder.fails("cc -Wall x.c", 0, "unused variable");
    folder.fails("cc -Wall -Werror x.c -o kept", 1, "unused variable");
    folder.fails("cc x.c -o ./x.c", 2, "is an input");
    folder.fails("cc x.c -o nowhere/x", 1, "cannot write `nowhere/x`");
    assert_eq!(folder.text("kept"), "old");
}

#[test]
fn the_probes_of_a_build_script_get_answers() {
    let headers = "#include <byteswap.h>\n#include <sysexits.h>\n#include <sys/wait.h>
        int main(void) { return wait(0) == -1 && WEXITSTATUS(bswap_16(3)) == 3 ? EX_USAGE : EX_OK; }";
    let folder =
        Folder::with(&[("part.c", "int part(void) { return 1; }"), ("bad.c", "int ("), ("h.c", headers)]);
    for flag in ["-shared", "-nostdlib", "-pg"] {
        folder.fails(&format!("cc {flag} part.c"), 2, &format!("`{flag}` is not supported"));
    }
    assert_eq!(folder.ok("cc -dumpversion").trim(), env!("CARGO_PKG_VERSION"));
    assert!(folder.ok("cc -v").starts_with("millsim version"));
    let checked = folder.millsim("cc -fsyntax-only part.c");
    assert_eq!((checked.status, &*checked.error), (0, ""));
    assert!(!folder.path("a.out").exists());
    folder.fails("cc -fsyntax-only bad.c", 1, "could not compile");
    assert_eq!(folder.millsim("run h.c").status, 64);
}

#[test]
fn no_output_replaces_what_looks_like_an_input() {
    let names = ["a.c", "a.h", "a.ron", "a.gen", "a.con", "a.mill"];
    let folder = Folder::with(&names.map(|name| (name, "precious")));
    folder.ok("cc hello -o hello.mill");
    for line in [
        "bench --csv a.c hello",
        "bench --json a.ron",
        "run --stats a.mill hello",
        "cc -o a.c hello",
        "cc -S -o a.con hello",
        "cc -E -o a.h a.c",
        "cc -MD -MF a.h a.c",
        "specialize -o a.c hello.mill",
        "specialize --explain -o a.gen hello",
    ] {
        folder.fails(line, 2, "not overwritten");
    }
    assert_eq!(names.map(|name| folder.text(name)), ["precious"; 6]);
    for line in ["cc -S -o a.gen hello", "specialize -S -o a.con hello", "cc -o a.mill hello"] {
        folder.ok(line);
    }
}
