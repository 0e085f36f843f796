//! The printer and the assembler.

use millsim_members::conasm::{assemble, assemble_part, print, print_routine};
use millsim_members::encoding::link;
use millsim_members::program::RoutineId;
use millsim_members::{Member, Program, space};

use crate::encoding::members;
use crate::random::Maker;

fn member(name: &str) -> Member {
    Member::builtin(name).unwrap()
}

pub fn assembled(text: &str, member: &Member) -> Program {
    assemble(text, "t.con", member).unwrap_or_else(|error| panic!("{}: {error}", member.name))
}

/// Assembles the body of a routine, and gives its printed ops with nothing but spaces between them.
fn resolved(name: &str, body: &str) -> String {
    let program = assembled(&format!("routine @f {{ {body} }}"), &member(name));
    let text = print_routine(&program, RoutineId::from_u32(0), &member(name));
    text.split_whitespace().filter(|word| !word.starts_with("[t.con:")).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_resolves(name: &str, body: &str, expected: &str) {
    let text = resolved(name, body);
    assert!(text.contains(expected), "`{expected}` is not in {text}");
}

#[track_caller]
fn assert_refused(name: &str, body: &str, words: &[&str]) {
    let error =
        assemble(&format!("routine @f {{ {body} }}"), "t.con", &member(name)).unwrap_err().to_string();
    assert!(words.iter().all(|words| error.contains(words)) && error.contains("t.con:"), "{error}");
}

#[test]
fn what_is_printed_assembles_to_the_same_bytes() {
    for (seed, member) in members(100).enumerate() {
        let program = Maker::new(&member, seed as u64).program();
        let text = print(&program, &member);
        let again = assembled(&text, &member);
        let (before, after) = (link(&program, &member).unwrap(), link(&again, &member).unwrap());
        assert_eq!((before.code, before.memory), (after.code, after.memory), "{}", member.name);
        assert_eq!(print(&again, &member), text, "names, sources and reasons survive too");
    }
}

#[test]
fn damaged_text_never_panics() {
    let silver = member("silver");
    let text = print(&Maker::new(&silver, 7).program(), &silver);
    let words: Vec<&str> = text.split_inclusive([' ', '(', ')', ',', ':', '[', ']']).collect();
    let mut rng = fastrand::Rng::with_seed(7);
    let mut refused = 0;
    for _ in 0..300 {
        let mut damaged = words.clone();
        damaged[rng.usize(..words.len())] = if rng.bool() { "" } else { words[rng.usize(..words.len())] };
        damaged.truncate(if rng.u8(..8) == 0 { rng.usize(..words.len()) } else { words.len() });
        match assemble(&damaged.concat(), "t.con", &silver) {
            Ok(program) => drop(link(&program, &silver).unwrap()),
            Err(error) => refused += usize::from(error.to_string().contains("t.con:")),
        }
    }
    assert!(refused > 50);
}

#[test]
fn the_printed_form_shows_positions_names_and_sources() {
    let text = r#"
        routine @main(%n: w) {
            source m.c "main" "src/m.c";
            retntr(%small, %n), [m.c:4]  lsss(%n, %ten) %small, [m.c:3]  con(w, 10) %ten slot 2;
            nop;
            store([%p + 4], %n), con(d, @count) %p, trap("no way");
        }
        writable @count { w(1, -2) d(@text + 1) zero(100) }
        constant @text { "hi\n\0" }"#;
    let expected = r#"// conAsm for silver

routine @main {
    source m.c "main" "src/m.c";
entry(%n):
    con(w, 10) %ten slot 2,
      lsss(b1 %n, b0 %ten) %small,                                       [m.c:3]
      retntr(b0 %small, b2 %n);                                          [m.c:4]
    nop;
    con(d, @count) %p,
      store([b0 %p + 4], b3 %n),
      trap("no way");
}

writable @count align 8 {
    d(0xfffffffe00000001)
    d(@text + 1)
    zero(100)
}
constant @text align 1 { "hi\n\0" }
"#;
    assert_eq!(print(&assembled(text, &member("silver")), &member("silver")), expected);
}

#[test]
fn each_phase_sees_what_the_earlier_ones_dropped() {
    let body = "entry(%p: d, %x: w):
        con(w, 5) %five, rd(w, 1) %one, add(%five, %x) %sum, call(@f, %sum) %q %r,
        pick(%q, %r, %one) %picked, store([%p], %picked), retn(%five, %x);";
    let expected = "rd(w, 1) %one, con(w, 5) %five, add(b0 %five, b3 %x) %sum, call(@f, b0 %sum) %q %r, \
        pick(b0 %q, b1 %r, b4 %one) %picked, store([b6 %p], b0 %picked), retn(b4 %five, b7 %x);";
    assert_resolves("gold", body, expected);
    assert_resolves("gold", "call(@f) %a, call(@f, %a) %b, retn(%a);", "call(@f, b0 %a) %b, retn(b1 %a)");
}

#[test]
fn results_drop_by_latency_and_then_by_slot() {
    // All five are due in the third instruction: two adds, a saturating add, then the multiply and the load.
    let body = "entry(%x: w, %p: d):
        load(w, [%p]) %loaded, mul(%x, %x) %product;
        addss(%x, 1) %slow;
        add(%x, 1) %first, add(%x, 2) %second, retn(%loaded, %product, %slow, %second, %first);";
    assert_resolves("silver", body, "retn(b0 %loaded, b1 %product, b2 %slow, b3 %second, b4 %first)");
    assert_resolves(
        "silver",
        "e(%x: w): sub.carry(%x, 1) %y %borrow, retn(%y, %borrow);",
        "retn(b1 %y, b0 %borrow)",
    );
}

#[test]
fn latency_follows_width_through_other_ops() {
    let body =
        |waits| format!("e(%x: w): widenu(d, %x) %y; mul(%y, %y) %z; {} retn(%z);", "nop;".repeat(waits));
    assert_resolves("silver", &body(2), "retn(b0 %z)");
    assert_refused("silver", &body(1), &["`%z` has not dropped yet", "next instruction's op phase"]);
    assert_refused("silver", &body(0), &["2 instructions after"]);
    let unknown = "e(%x):\n mul(%x, %x) %z;\n nop; nop; nop; nop; nop; retn(%z);";
    assert_refused("silver", unknown, &["op at line 2 depends on a width", "`%x: w`"]);
    assert_resolves("silver", &unknown.replace("(%z)", "(b0 %z)"), "retn(b0 %z)");
}

#[test]
fn lists_and_rescue_rearrange_the_belt() {
    assert_resolves("tin", "e(%a, %b, %c): br(next, [%c, %a]); next: retn(%a, %c);", "retn(b1 %a, b0 %c)");
    assert_resolves("tin", "e(%a, %b, %c): rescue(%c, %a), retn(%c);", "rescue(b0 %a, b2 %c), retn(b1 %c)");
    assert_refused("tin", "e(%a, %b):\n rescue(%a);\n retn(%b);", &["`rescue` at line 2 did not keep it"]);
    assert_refused("tin", "e(%a, %b): br(next, [%a]); next: retn(%b);", &["`%b` is not on the belt here"]);
}

#[test]
fn results_stay_in_flight_across_a_branch_and_wait_during_a_loop() {
    let branch = "e(%x: w): mul(%x, %x) %y, br(next, [%x]); next: nop; retn(%y, %x);";
    assert_resolves("silver", branch, "retn(b0 %y, b1 %x)");
    let looped = "e(%x: w): mul(%x, %x) %y, inner(loop, [%x]);
        loop(%i): sub(%i, 1) %j, leavefl(%j, done, [%i, %j]), br(loop);
        done(%a, %b): nop; retn(%y, %a, %b, %x);";
    assert_resolves("silver", looped, "retn(b0 %y, b1 %a, b2 %b, b3 %x)");
}

#[test]
fn retire_lets_a_loop_read_what_an_earlier_pass_issued() {
    let body = "e(%p: d): br(loop, [%p]);
        loop(%p): add(%p, 4) %next, load(w, [%p]) %x, retire(d, w), br(body);
        body: mul(%x, %x) %square, retire(w), store([%next], %square), br(loop, [%next]);";
    // The load drops two instructions on, in `loop` again, and so does the multiply in `body`.
    assert_resolves("gold", body, "mul(b0 %x, b0 %x) %square, retire(w), store([b2 %next], b0 %square)");
    let uneven = "e(%x: w): brtr(%x, join); mul(%x, %x), br(join); join: nop; retn(%x);";
    assert_refused("gold", uneven, &["differ in what they have in flight"]);
    assert_resolves("gold", &uneven.replace("retn", "retire(w), retn"), "retn(b1 %x)");
}

#[test]
fn a_name_that_is_not_there_is_explained() {
    let pushes = "rd(w, 0), rd(w, 0);\n".repeat(4);
    assert_refused("tin", &format!("e(%x):\n{pushes} retn(%x);"), &["`%x` has fallen off", "line 5"]);
    assert_refused("tin", "e(%x, %y): retn(b0 %y);", &["`%y` is at b1 here"]);
    assert_resolves("tin", "e(%x, %y): retn(b0 ~%y);", "retn(b0 ~%y)");
    assert_refused("tin", "e(%total): retn(%totl);", &["no op drops `%totl`", "did you mean `total`?"]);
    assert_refused(
        "silver",
        "e(%x: w): add(%x, 1) %y, add(%y, 1); trap();",
        &["this instruction's op phase"],
    );
    assert_refused(
        "silver",
        "e(%a, %b): brtr(%a, join, [%a]), br(join, [%b]); join: retn(%a);",
        &["not on the belt"],
    );
}

#[test]
fn slots_are_chosen_and_effects_keep_their_order() {
    // The multiply can only have slot 0, so the add that is written first moves over.
    assert_resolves("copper", "add(b0, b0), mul(b0, b0), trap();", "mul(b0, b0), add(b0, b0),");
    let stores = "retn(), store([b0], b1), con(w, 1), store([b0], b2);";
    assert_resolves("silver", stores, "con(w, 1), store([b0], b1), store([b0], b2), retn();");
    assert_refused(
        "copper",
        "mul(b0, b0), mul(b0, b0), trap();",
        &["needs 2 multiply slots, but copper has 1"],
    );
    assert_refused("copper", "con(w, 1), con(w, 2), trap();", &["needs 3 flow slots"]);
    assert_refused("tin", "load(w, [b0]), retn();", &["do not fit tin's slots together"]);
    assert_refused("tin", "addf(b0, b1), retn();", &["tin has no float unit"]);
    assert_refused("tin", "retn() slot 1;", &["can start only in flow slot 0"]);
}

#[test]
fn mistakes_of_form_are_refused_where_they_are() {
    for (body, words) in [
        ("add(b0, b1);", "does not end in an unpredicated transfer"),
        ("retn(); retn();", "instructions follow it"),
        ("ad(b0, b1), retn();", "did you mean `add`?"),
        ("add(b0, 8), retn();", "from 0 to 7"),
        ("add(b0), retn();", "two operands of one shape"),
        ("add(b0, b1) %x %y, retn();", "drops 1 result(s), but names 2"),
        ("add(b0, b1) retn();", "expected `,` or `;`"),
        ("retn(b8);", "belt ends at b7"),
        ("load(w, [b0], 2); retn();", "must be from 3 to 11"),
        ("rd(q, 0), retn();", "tin has no shape q"),
        ("con(b, 256), retn();", "does not fit"),
        ("calltr(b0, @f) %r; retn();", "needs the shape of each result"),
        ("loop: br(lop);", "did you mean `loop`?"),
        ("a: br(a); a: br(a);", "already has an EBB"),
        ("call(@g); retn();", "`@g` is not defined"),
    ] {
        assert_refused("tin", body, &[words]);
    }
}

#[test]
fn a_part_joins_a_library_without_moving_its_data() {
    let tin = member("tin");
    let library = assembled(
        r#"routine @start { call(@main); retn(); }  routine @main { trap(); }  routine @puts { retn(); }
           writable @big { zero(64) }  constant @empty { "" }"#,
        &tin,
    );
    let text =
        "routine @helper { retn(); }  routine @main { con(d, @big); call(@puts); call(@helper); retn(); }
        writable @small { d(@big + 8) }";
    let part = assemble_part(text, "t.con", &tin).unwrap();
    assert_eq!(part.undefined().collect::<Vec<_>>(), ["big", "puts"]);
    assert!(part.defines_routine("main") && !part.defines_routine("puts"));
    assert!(
        part.clone().join(Program::default(), &[]).unwrap_err().message().contains("`@big` is not defined")
    );

    let joined = part.join(library, &["main"]).unwrap();
    let names: Vec<&str> = joined.routines.values().map(|routine| routine.name.as_str()).collect();
    assert_eq!(names, ["start", "main", "puts", "helper"]);
    let main = print_routine(&joined, RoutineId::from_u32(1), &tin);
    assert!(["con(d, @big)", "call(@puts)", "call(@helper)"].iter().all(|op| main.contains(op)), "{main}");
    let (image, dp) = (link(&joined, &tin).unwrap(), space::Turf::FIRST.base(space::Segment::Data));
    assert_eq!((image.data[0].address, image.data[2].address), (dp, dp + 64));
    assert_eq!(image.memory.data[64..], (dp + 8).to_le_bytes());
}
