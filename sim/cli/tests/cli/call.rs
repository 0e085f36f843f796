//! `millsim call`.

use crate::Folder;

const FUNCTIONS: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct point { int x, y; };
int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }
struct point flip(struct point p, int *sum) { *sum = p.x + p.y; return (struct point){p.y, p.x}; }
const char *tail(const char *text, char *copy) { printf("[%s]", text); strcpy(copy, text); return text + 1; }
static int unused(int a, int b) { return a - b; }
int at(int *p) { return *p + 1; }
void leave(int status) { exit(status); }
void spin(void) { for (volatile int i = 0;; i = 1) {} }
"#;

#[test]
fn results_go_to_standard_output_and_cycles_to_standard_error() {
    let folder = Folder::with(&[("f.c", FUNCTIONS)]);
    let ran = folder.millsim("call f.c --function gcd -m tin -- 12 18");
    assert!(ran.output == "6\n" && ran.error.ends_with(" cycles on tin\n"), "{ran:?}");
    let ran = folder.millsim("call f.c --function flip -q -- {1,-3} out");
    assert_eq!((&*ran.output, &*ran.error), ("{x = -3, y = 1}\nsum = -2\n", ""));
    assert_eq!(folder.ok("call f.c --function tail -- 123 out[8]"), "[123]\n\"23\"\ncopy = \"123\"\n");
    assert_eq!(folder.ok("call f.c --function unused -- 1 3"), "-2\n");
    let report: serde_json::Value =
        serde_json::from_str(&folder.ok("call f.c --function flip --json -- {y=2,x=1} &0")).unwrap();
    assert_eq!(report["results"], serde_json::json!([{"x": 2, "y": 1}]));
    assert_eq!(report["outputs"], serde_json::json!([{"argument": 1, "value": 3}]));
}

#[test]
fn archives_are_searched() {
    let main = "int gcd(int, int); int lcm(int a, int b) { return a / gcd(a, b) * b; } int main(void) {}";
    let folder = Folder::with(&[("f.c", FUNCTIONS), ("main.c", main)]);
    folder.ok("cc -c f.c");
    folder.tool("ar", "rc libf.a f.o");
    assert_eq!(folder.ok("call main.c -L. -lf --function lcm -- 4 6"), "12\n");
}

#[test]
fn the_status_says_what_went_wrong() {
    let folder = Folder::with(&[("f.c", FUNCTIONS)]);
    folder.ok("cc -c f.c");
    folder.fails("call f.o --function gdc", 125, "did you mean `gcd`?");
    folder.fails("call f.o --function gcd -- 1", 2, "`int32_t gcd(int32_t a, int32_t b)` takes 2 arguments");
    folder.fails("call f.o --function gcd -- 1 x", 2, "expected a value");
    folder.fails("call f.o --function at -- null", 134, "fault: returned a NaR (bad address 0x0)");
    folder.fails("call f.o --function leave -- 3", 3, "exited with status 3");
    folder.fails("call f.o --function spin --max-cycles 10000", 124, "limit");
}

#[test]
fn a_misplaced_word_is_explained() {
    let folder = Folder::with(&[("f.c", FUNCTIONS), ("g.gen", "func @same(%a: w) -> w {\n retn %a\n}")]);
    folder.fails("call f.c --function gcd 12 18", 2, "values go after `--`");
    folder.fails("call f.c --function gcd -- 12 18 -m gold", 2, "options go before `--`");
    folder.fails("call f.c --function gcd -- 12 x", 2, "argument 2 (`int32_t b`): expected a value");
    folder.fails("call f.c --function sqrt", 125, "only if they are used");
    folder.fails("call g.gen --function same", 2, "guessed from its shapes");
}

#[test]
fn json_keeps_bytes_that_are_not_text() {
    let folder = Folder::with(&[("f.c", "void mark(char *to) { to[0] = 'a', to[1] = 200; }")]);
    assert!(folder.ok("call f.c --function mark --json -- out[4]").contains(r#""value": [97, 200]"#));
}

#[test]
fn an_open_line_is_ended_before_the_story_of_a_stop() {
    let source =
        "int printf(const char *, ...); void exit(int); void bye(void) { printf(\"bye\"); exit(3); }";
    let ran = Folder::with(&[("f.c", source)]).millsim("call f.c --function bye");
    assert_eq!((ran.status, &*ran.output), (3, "bye\n"));
}

#[test]
fn a_function_is_variadic_without_debug_types_too() {
    let source =
        "#include <stdarg.h>\nint next(int n, ...) { va_list l; va_start(l, n); return n + va_arg(l, int); }";
    assert_eq!(Folder::with(&[("f.c", source)]).ok("call f.c -g0 --function next -- 1 2"), "3\n");
}
