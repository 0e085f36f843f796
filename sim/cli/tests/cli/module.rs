//! `millsim module`, and `--replaceable`.

use std::fs;

use crate::Folder;

const MAIN: &str = r#"#include <stdio.h>
struct pair { int a, b; };
int weight = 10;
int score(struct pair p, int bonus) { return p.a * weight + p.b + bonus; }
int main(int argc, char **argv) { printf("%d", score((struct pair){argc, 2}, 3)); }"#;

const BETTER: &str = "struct two { int x, y; }; extern int weight;
static int score(struct two p, int bonus) { return p.y * weight * bonus; }
long wrong(void) { return 0; }";

fn folder() -> Folder {
    let folder = Folder::with(&[("main.c", MAIN), ("better.c", BETTER)]);
    folder.ok("cc main.c -O1 --replaceable score -o game.mill");
    folder
}

#[test]
fn info_lists_symbols_structs_and_images() {
    let folder = folder();
    folder.ok("specialize -m tin game.mill");
    folder.ok("specialize -m gold --no inline game.mill");
    let text = folder.ok("module info game.mill");
    let expected = [
        "public  function  int32_t score(struct pair p, int32_t bonus)  // replaceable\n",
        "public  variable  weight  // 4 bytes\n",
        "struct pair { // size 8, align 4, passed as (w at 0, w at 4)",
        ", current\n  gold",
        "not the defaults",
    ];
    assert!(expected.iter().all(|part| text.contains(part)) && !text.contains("printf"), "{text}");
    let all = folder.ok("module info --all game.mill");
    assert!(all.contains("printf") && all.contains("_IO_FILE {") && !text.contains("_IO_FILE"), "{text}");
    let json: serde_json::Value = serde_json::from_str(&folder.ok("module info --json game.mill")).unwrap();
    let score = json["symbols"].as_array().unwrap().iter().find(|it| it["name"] == "score").unwrap();
    assert_eq!(score["signature"]["parameters"][0]["type"], "struct pair");
    assert_eq!(json["images"][0]["member"], "tin");
}

#[test]
fn info_says_how_to_recompile_what_a_host_has_packed() {
    let ir = "target triple = \"x86_64-unknown-linux-gnu\"\ndefine { i64, i32 } @f() {\n ret { i64, i32 } zeroinitializer\n}";
    let text = Folder::with(&[("f.ll", ir)]).ok("module info f.ll");
    assert!(text.contains("// packed for x86_64") && text.contains("--target=wasm64"), "{text}");
}

#[test]
fn replace_edits_in_place_and_a_failure_leaves_the_file() {
    let folder = folder();
    folder.ok("specialize game.mill");
    let before = fs::read(folder.path("game.mill")).unwrap();
    folder.fails("module replace game.mill score better.c --from wrong", 1, "int64_t wrong(void)");
    folder.fails("module replace game.mill score better.c -o better.c", 2, "is an input");
    folder.fails("module replace main.c score better.c", 2, "`-o`");
    folder.fails("module replace absent.mill score better.c", 1, "cannot read");
    folder.ok("module replace game.mill score better.c -DUNUSED -o other.mill");
    assert_eq!(fs::read(folder.path("game.mill")).unwrap(), before);
    let ran = folder.millsim("module replace game.mill score better.c");
    assert_eq!(ran.error, "replaced `score`\ndropped the stored images of silver\n");
    assert_eq!([folder.ok("run game.mill"), folder.ok("run other.mill")], ["60", "60"]);
}

#[test]
fn without_replaceable_there_is_a_warning() {
    let folder = folder();
    folder.ok("cc -c main.c");
    folder.fails("module replace main.o score better.c", 0, "warning: clang has folded `score` into `main`");
    folder.fails("cc main.c --replaceable scor", 0, "`--replaceable scor` has no effect");
}

#[test]
fn clone_binds_adds_and_redirects() {
    let folder = folder();
    let line = "module clone game.mill score fixed --bind 1=3 --add 0:by:int*=@weight --redirect";
    folder.fails(line, 0, "added `fixed`\nredirected 1 of 1 direct calls");
    assert_eq!(folder.ok("run game.mill"), "15");
    assert_eq!(folder.ok("call game.mill --function fixed -- [100] {1,2}"), "105\n");
    folder.fails("module clone game.mill score x --bind nothing=1", 2, "no parameter `nothing`");
    folder.fails("module clone game.mill score x --add y:what", 2, "expected a type");
    folder.fails("module clone game.mill score fixed", 1, "already");
}

#[test]
fn link_keeps_what_main_does_not_reach() {
    let folder = folder();
    fs::write(
        folder.path("extra.gen"),
        "func @extra() -> w {\n %r: w = call @score(4:w, 5:w, 6:w)\n retn %r\n}",
    )
    .unwrap();
    folder.ok("module link game.mill extra.gen");
    assert_eq!(folder.ok("call game.mill --function extra"), "51\n");
    assert_eq!(folder.ok("run game.mill"), "15");
    folder.ok("module link --merge main.c extra.gen -o both.mill");
    assert!(folder.ok("module info both.mill").contains("undefined"));
}

#[test]
fn a_slip_in_an_edit_gets_advice() {
    let folder = folder();
    fs::write(folder.path("needy.c"), "int lost(void); int main(int n, char **v) { return lost(); }")
        .unwrap();
    folder.fails("module replace game.mill scor better.c", 1, "did you mean `score`?");
    folder.fails("module replace game.mill main better.c", 1, "`--from NAME`");
    folder.fails("module replace game.mill main needy.c", 1, "`millsim module link` keeps");
    folder.fails("module replace game.mill better.c score", 2, "MODULE FUNCTION DONOR");
    folder.fails("module clone game.mill score copy -o new.gen", 2, "`millsim cc -S`");
    assert!(!folder.path("new.gen").exists());
}
