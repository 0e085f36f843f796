//! What each op computes. Every expected value is worked out from the op's rule.

use millsim_members::ops::{Computation, pick};
use millsim_members::text::number::{Number, Reading};
use millsim_members::{Condition, Nar, NarKind, Opcode, Operand, Origin, Shape};

/// Reads `w:-1`, or `b4:1,0,none,overflow`.
fn operand(text: &str) -> Operand {
    let (shape, lanes) = text.split_once(':').unwrap();
    let (shape, lanes) = (Shape::from_name(shape).unwrap(), lanes.split(',').collect::<Vec<_>>());
    assert_eq!(shape.lanes() as usize, lanes.len(), "{text}");
    Operand::from_lanes(shape, |index| match lanes[index as usize] {
        "min" => Ok(shape.width().sign_bit()),
        "max" => Ok(shape.width().sign_bit() - 1),
        lane => match NarKind::from_name(&lane.replace('_', " ")) {
            Some(kind) => Err(Nar::new(kind, Origin(0))),
            None => {
                let number = Number { negative: lane.starts_with('-'), digits: lane.trim_start_matches('-') };
                Ok(number.bits(shape.width(), Reading::Integer).unwrap())
            }
        },
    })
}

/// Each line is `op[.condition] [shape] operands = results`; no results means that the shapes are refused.
fn check(cases: &str) {
    for case in cases.lines().filter(|line| !line.trim().is_empty()) {
        let (given, expected) = case.split_once('=').unwrap();
        let mut words = given.split_whitespace().peekable();
        let mut name = words.next().unwrap().split('.');
        let opcode = Opcode::from_name(name.next().unwrap()).unwrap();
        let condition = name.next().map(|name| Condition::from_name(name).unwrap());
        let shape = words.next_if(|word| !word.contains(':')).and_then(Shape::from_name);
        let operands: Vec<Operand> = words.map(operand).collect();
        let results = match opcode {
            Opcode::Pick => {
                pick(&operands[0], &operands[1], operands.get(2), Origin(0)).map(|result| (result, None))
            }
            _ => Computation { opcode, shape, condition }
                .evaluate(&operands.iter().collect::<Vec<_>>(), Origin(0)),
        };
        let results: Vec<Operand> =
            results.into_iter().flat_map(|(first, second)| [first].into_iter().chain(second)).collect();
        assert_eq!(results, expected.split_whitespace().map(operand).collect::<Vec<_>>(), "{case}");
    }
}

#[test]
fn none_wins_and_otherwise_the_first_nar_survives() {
    check(
        "add w:overflow w:1 = w:overflow
         add w:overflow w:none = w:none
         add w:none w:user = w:none
         add w:bad_address w:user = w:bad_address
         fmaf w:1.0 w:user w:overflow = w:user
         fmaf w:user w:1.0 w:none = w:none
         divu w:user w:0 = w:user
         mul b4:0,none,user,2 b4:user,0,none,3 = b4:user,none,none,6
         isnone b4:0,none,user,1 = b4:0,1,0,0
         isnar b4:0,none,user,1 = b4:0,1,1,0
         nar w:5 b:0 = w:none
         nar w:5 b:2 = w:overflow",
    );
}

#[test]
fn a_nar_remembers_the_op_that_made_it() {
    let (made, _) =
        Computation::from(Opcode::Divu).evaluate(&[&operand("b:1"), &operand("b:0")], Origin(77)).unwrap();
    let (passed, _) = Computation::from(Opcode::Not).evaluate(&[&made], Origin(78)).unwrap();
    assert_eq!(passed.nar(), Some(Nar::new(NarKind::DivideByZero, Origin(77))));
}

#[test]
fn overflow_modes_at_the_edges() {
    check(
        "add b:255 b:1 = b:0
         addss b:127 b:1 = b:127
         addss b:-128 b:-1 = b:-128
         addus b:255 b:1 = b:255
         addsx b:126 b:1 = b:127
         addsx b:127 b:1 = b:overflow
         addux b:255 b:1 = b:overflow
         addsw b:-128 b:-1 = h:-129
         adduw b:255 b:255 = h:510
         subss b:0 b:-128 = b:127
         subus b:1 b:2 = b:0
         subux b:1 b:2 = b:overflow
         subsx b:-1 b:127 = b:-128
         subuw b:1 b:2 = h:-1
         mulss b:-128 b:-1 = b:127
         mulss b:-64 b:3 = b:-128
         mulsx b:-64 b:2 = b:-128
         mulux b:16 b:16 = b:overflow
         mulsw d:-1 d:min = q:0x8000000000000000
         muluw d:-1 d:-1 = q:0xfffffffffffffffe0000000000000001
         narrow b w:0x1ff = b:255
         narrowss b w:-129 = b:-128
         narrowus b w:256 = b:255
         narrowsx b w:128 = b:overflow
         narrowux b w:255 = b:255",
    );
}

#[test]
fn overflow_modes_at_128_bits() {
    check(
        "add q:max q:1 = q:min
         addss q:max q:1 = q:max
         addss q:min q:-1 = q:min
         addsx q:max q:0 = q:max
         addsx q:max q:1 = q:overflow
         addus q:-1 q:1 = q:-1
         subss q:0 q:min = q:max
         mulss q:min q:-1 = q:max
         mulss q:max q:-2 = q:min
         mulux q:min q:2 = q:overflow
         shiftlsx q:-1 b:127 = q:min
         shiftlsx q:1 b:127 = q:overflow
         shiftlux q:1 b:127 = q:min
         narrowss d q:min = d:min
         addsw q:1 q:1 =",
    );
}

#[test]
fn shifts_past_the_width_shift_everything_out() {
    check(
        "shiftl w:1 b:31 = w:min
         shiftl w:1 b:32 = w:0
         shiftl b:1 d:0x100000000 = b:0
         shiftru w:-1 h:32 = w:0
         shiftru q:-1 b:128 = q:0
         shiftrs w:min q:-1 = w:-1
         shiftrs w:max b:200 = w:0
         shiftlss b:-1 b:200 = b:-128
         shiftlss b:1 b:7 = b:127
         shiftlus b:1 b:8 = b:255
         shiftlsx b:0 b:200 = b:0
         shiftlux b:0 b:200 = b:0
         shiftlsw b:-1 b:8 = h:0xff00
         shiftl b2:1,1 h2:1,8 = b2:2,0
         rotatel b:0x81 b:9 = b:3
         rotater w:1 b:1 = w:min",
    );
}

#[test]
fn division_counts_and_comparisons() {
    check(
        "divs w:-7 w:2 = w:-3
         rems w:-7 w:2 = w:-1
         divs w:min w:-1 = w:min
         rems q:min q:-1 = q:0
         remu w:1 w:0 = w:divide_by_zero
         abs b:-128 = b:-128
         countl h:0 = h:16
         countl h:1 = h:15
         countr h:0 = h:16
         popcount q:-1 = q:128
         byteswap w:0x01020304 = w:0x04030201
         mins b:-1 b:1 = b:-1
         minu b:-1 b:1 = b:1
         lsss h2:-1,1 h2:0,0 = h2:1,0
         lssu h2:-1,0 h2:0,1 = h2:0,1
         widens q b:-1 = q:-1
         widenu d b:-1 = d:255",
    );
}

#[test]
fn conditions_follow_their_neighbour() {
    check(
        "add.carry b:255 b:1 = b:0 b:1
         add.overflow b:255 b:1 = b:0 b:0
         add.overflow b:127 b:1 = b:-128 b:1
         sub.carry b:1 b:2 = b:255 b:1
         mul.carry d:min d:2 = d:0 d:1
         sub.eqlz w:3 w:3 = w:0 w:1
         sub.neqz w:3 w:3 = w:0 w:0
         sub.lssz w:2 w:3 = w:-1 w:1
         sub.leqz w:3 w:3 = w:0 w:1
         add.gtrz b:127 b:1 = b:-128 b:0
         and.geqz b:-1 b:1 = b:1 b:1
         add.carry w:none w:1 = w:none w:none
         addf.eqlz w:0 w:0 =",
    );
}

#[test]
fn floats_round_to_even_and_their_nans_are_canonical() {
    check(
        "addf w:16777216.0 w:1.0 = w:16777216.0
         addf w:16777218.0 w:1.0 = w:16777220.0
         divf w:0.0 w:0.0 = w:0x7fc00000
         sqrtf d:-1.0 = d:0x7ff8000000000000
         addf w:0xffc00123 w:1.0 = w:0x7fc00000
         convertf d w:0xffc00123 = d:0x7ff8000000000000
         negf w:0x7f800123 = w:0xff800123
         absf w:0xffc00123 = w:0x7fc00123
         copysignf w:0x7f800123 w:-0.0 = w:0xff800123
         fmaf w:4097.0 w:4097.0 w:-16785408.0 = w:1.0
         minf w:0.0 w:-0.0 = w:-0.0
         maxf w:0x7fc00000 w:1.0 = w:1.0
         roundf d:2.5 = d:2.0
         roundf d:-0.5 = d:-0.0
         floorf w:-0.5 = w:-1.0
         eqlf w:0.0 w:-0.0 = w:1
         lssf w:0x7fc00000 w:1.0 = w:0
         nlssf w:0x7fc00000 w:1.0 = w:1
         unordf w:1.0 w:0x7fc00000 = w:1",
    );
}

#[test]
fn conversions_saturate() {
    check(
        "fixs w d:1e10 = w:max
         fixs w d:-1e10 = w:min
         fixs d w:-1.9 = d:-1
         fixu w w:-1.0 = w:0
         fixu d d:1e30 = d:-1
         fixs w w:0x7fc00000 = w:0
         floatu w d:-1 = w:0x5f800000
         floats w d:0x1000001000000001 = w:0x5d800001
         convertf w d:1e300 = w:0x7f800000",
    );
}

#[test]
fn smears_ignore_nars_after_the_first_true_lane() {
    check(
        "smeari b4:0,1,0,user = b4:0,1,1,1
         smearx b4:0,1,none,user = b4:0,0,1,1 b:1
         smearx b4:0,0,0,1 = b4:0,0,0,0 b:1
         smearx b4:0,2,0,0 = b4:0,0,0,0 b:0
         smeari b4:0,user,1,0 = b4:0,user,user,user
         smearx b4:0,user,1,0 = b4:0,0,user,user b:user
         left b4:0,0,1,user = d:2
         left b4:0,0,0,0 = d:4
         left b4:0,user,1,0 = d:user
         remaining b4 d:3 = b4:1,1,1,0
         remaining b4 d:0x100000000 = b4:1,1,1,1",
    );
}

#[test]
fn lanes_move_with_their_metadata() {
    check(
        "splat h2 h:none = h2:none,none
         extract b4:5,user,7,8 w:2 = b:7
         extract b4:5,6,7,8 w:4 = b:undefined
         inject b2:5,6 b:1 b:none = b2:5,none
         shuffle b4:5,user,7,8 b4:3,1,0,9 = b4:8,user,5,undefined
         any b4:0,2,0,1 = b:1
         all b2:1,2 = b:0
         widensv b4:-1,2,none,4 = h2:-1,2 h2:none,4
         narrowusv h2:1,256 h2:user,4 = b4:1,255,user,4
         muluwv b2:255,2 b2:255,3 = h:65025 h:6
         pick b:3 w:1 w:user = w:1
         pick b:2 w:user w:2 = w:2
         pick b:user w:1 w:2 = w:user
         pick h4:1,0,none,1 b4:1,2,3,4 = b4:1,none,none,4",
    );
}

#[test]
fn mismatched_shapes_fault() {
    check(
        "add w:1 d:1 =
         add w2:1,1 w:1 =
         add w:1 =
         addf h:0 h:0 =
         widenu b w:1 =
         narrow d w:1 =
         splat w2 b:1 =
         shiftl b4:1,1,1,1 b2:1,1 =
         pick b:1 w:1 d:1 =
         pick b2:1,1 b4:1,1,1,1 =",
    );
}
