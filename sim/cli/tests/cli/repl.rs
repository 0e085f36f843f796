//! `millsim repl`, with piped input.

use crate::{Folder, finish};

const SHAPES: &str = r#"#include <stdlib.h>
#include "shapes.h"
static int made;
static int area(struct box box) { return box.width * box.height; }
int twice_area(struct box box) { return 2 * area(box); }
struct box square(int side) { made++; return (struct box){side, side}; }
"#;

fn folder() -> Folder {
    Folder::with(&[
        ("src/shapes.c", SHAPES),
        ("src/shapes.h", "struct box { int width, height; };\n"),
        ("edited/shapes.c", "int made; int count(void) { return made; }"),
        ("other.c", "static int made = 50; int others(void) { return made++; }"),
    ])
}

/// Lines that start with `> ` are typed. Those with `! ` are parts of the errors, in order, and the rest are the
/// output without the lines of cycles.
#[track_caller]
fn transcript(folder: &Folder, command: &str, text: &str) {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let typed: String =
        lines().filter_map(|line| line.strip_prefix('>')).map(|it| format!("{}\n", it.trim())).collect();
    let ran = finish(&mut folder.command(command), &typed);
    let is_cycles = |line: &&str| line.ends_with(" cycles") || line.ends_with(" cycle");
    let output: Vec<&str> = ran.output.lines().filter(|line| !is_cycles(line)).collect();
    let expected: Vec<&str> = lines().filter(|line| !line.starts_with(['>', '!'])).collect();
    assert_eq!(output, expected, "{}", ran.error);
    let errors: Vec<&str> = lines().filter_map(|line| line.strip_prefix("! ")).collect();
    let found = errors.iter().try_fold(&*ran.error, |rest, error| Some(rest.split_once(error)?.1));
    assert!(found.is_some() && errors.is_empty() == ran.error.is_empty(), "{}", ran.error);
    assert_eq!(ran.status, i32::from(!errors.is_empty()));
}

#[test]
fn definitions_build_on_each_other_and_replace_each_other() {
    let text = r#"
        > #include <stdio.h>
        > #define STEP 2
        > typedef struct { int x, y; } point;
        > static int step(void) { return STEP; }
        defined step
        > point at = {1, 1}; int steps[] = {7, 8, 9};
        defined at, steps
        > point
        ! the module has no `point`
        > point move(point by)
        > {
        >     printf("%zu\n", sizeof steps);
        >     return at = (point){at.x + by.x * step(), at.y + by.y * step()};
        > }
        defined move
        > move({1, 2})
        12
        $1 = {x = 3, y = 5}
        > #define STEP 10
        > int step(void) { return STEP; }
        replaced step
        > move({$1.y, $.x});
        12
        $2 = {x = 53, y = 35}
        > at
        $3 = {x = 53, y = 35}
        > point at = {0, 4};
        replaced at
        > at
        $4 = {x = 0, y = 4}
        > long steps[] = {1, 2};
        replaced steps
        > steps
        $5 = [1, 2]
        > typedef struct { int x, y; } point; point origin(void) { return (point){0}; }
        defined origin
        > step
        int32_t step(void)
        > int abs(int x) { return 4; }
        defined abs
        > int four(void) { return abs(-1); }
        defined four
        > four()
        $6 = 4
        > sprintf(out[8], "%d", $5[1])
        $7 = 1
        $8: string = "2""#;
    transcript(&folder(), "repl -m tin", text);
}

#[test]
fn loaded_c_is_seen_and_can_be_replaced() {
    let text = "
        > :functions area
        int32_t area(struct box box)
        int32_t twice_area(struct box box)
        > square(3)
        $1 = {width = 3, height = 3}
        > twice_area($1)
        $2 = 18
        > int area(struct box box) { return abs(made - 101); }
        replaced area
        > :member gold
        gold: belt 32, 8 exu and 8 flow slots, operands of 32 bytes, scratchpad of 512
        > twice_area($1)
        $3 = 200
        > :load other.c
        defined others
        > others()
        $4 = 50
        > :load edited/shapes.c
        defined count
        kept made
        > made
        $5 = 1
        > :globals mad
        made: 4 bytes
        made.1: 4 bytes
        > :save all.mill
        saved all.mill
        > :quit
        > count()";
    let folder = folder();
    transcript(&folder, "repl src/shapes.c", text);
    assert_eq!(folder.ok("call all.mill --function twice_area -- {1,1}"), "202\n");
}

#[test]
fn c_and_genasm_call_each_other_and_a_module_with_no_source() {
    let text = "
        > func @split(%x: w) -> (w, w) {
        >     %w, %h = call @square(%x)
        >     %sum = add %w, %h
        >     retn %sum, %x
        > }
        defined split
        > split(4)
        $1 = 8
        $2 = 4
        > data @seed { h 258 }
        defined seed
        > seed
        2 bytes of no known type: 02 01
        > signature @inc(n: u64) -> u64
        > func @inc(%x: d) -> d {
        >     %y = add %x, 1
        >     retn %y
        > }
        defined inc
        > inc
        uint64_t inc(uint64_t n)
        > long both(int n) { struct box box = square(n); return inc(twice_area(box) + box.width); }
        defined both
        > both(3)
        $3 = 22
        > extern short seed;
        > seed
        $4 = 258";
    let folder = folder();
    folder.ok("cc -c src/shapes.c -o shapes.o");
    transcript(&folder, "repl shapes.o", text);
}

#[test]
fn the_session_outlasts_every_kind_of_error() {
    let text = "
        > int count; int poke(int *p) { count++; return *p = 1; } int spin(void) { for (;;); }
        defined count, poke, spin
        > poke(null)
        ! line 2: fault: stored to a bad address
        > spin()
        ! line 3: the call reached the limit of cycles
        > int poke(int *p) {
        >     return nothing; }
        ! line 4: error: clang could not compile `input`
        ! input:2:8: error: use of undeclared identifier 'nothing'
        > poke(1, 2)
        ! int32_t poke(int32_t *p)
        > count + 1
        ! this is no call
        > poke($9)
        ! there are no results yet
        > :load missing.c
        ! cannot read
        > :save src/shapes.c
        ! has to end in
        > :load
        ! the form is `:load INPUT`
        > :what
        ! there is no command
        > func @f() { nonsense }
        ! input.gen:1
        > count
        $1 = 1
        > int unfinished(void) {
        ! expected '}'";
    transcript(&folder(), "repl --max-cycles 100000", text);
}
