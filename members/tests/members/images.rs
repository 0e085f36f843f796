//! An image from a file is not trusted.

use millsim_members::conasm::Disassembler;
use millsim_members::encoding::{EBB_LIMIT, Encoding, link};
use millsim_members::program::{RoutineId, ScopeId};
use millsim_members::{Image, Member, space};

use crate::conasm::assembled;
use crate::encoding::members;
use crate::fixtures::{image, whole};
use crate::random::Maker;

fn stored(image: &Image) -> Result<Image, String> {
    ron::from_str(&ron::to_string(image).unwrap()).map_err(|error| error.to_string())
}

#[test]
fn what_the_linker_makes_is_valid() {
    assert_eq!(stored(&image()), Ok(image()));
    for (seed, member) in members(10).enumerate() {
        assert_eq!(link(&Maker::new(&member, seed as u64).program(), &member).unwrap().validate(), Ok(()));
    }
}

#[test]
fn a_flawed_image_does_not_deserialize() {
    type Damage = fn(&mut Image);
    let flaws: [(Damage, &str); _] = [
        (|it| it.memory.data_bytes = u32::MAX, "too much data"),
        (|it| it.memory.data_bytes = 1, "larger than it says"),
        (|it| it.memory.fixed_bytes = 1 << 20, "larger than it says"),
        (|it| it.memory.own_pointers.push(u32::MAX), "a pointer lies outside"),
        (|it| it.data[0].address = u64::MAX, "outside its section"),
        (|it| it.data[0].is_writable = true, "outside its section"),
        (|it| it.data[1].size = 1 << 20, "outside its section"),
        (|it| it.routines[0].ebbs.clear(), "has no EBB"),
        (|it| it.routines[0].code_bytes = u32::MAX, "larger than its code"),
        (|it| it.routines[0].ebbs[0].address = 0, "outside the code"),
        (|it| it.routines.swap(0, 1), "out of order"),
        (|it| it.routines[1].scopes.reverse(), "inlined into a later one"),
        (
            |it| it.routines[0].ebbs[0].notes[0].place.as_mut().unwrap().scope = ScopeId::from_u32(9),
            "scope does not",
        ),
    ];
    for (damage, words) in flaws {
        let mut image = image();
        damage(&mut image);
        let error = stored(&image).expect_err(words);
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn an_ebb_cannot_take_in_the_next() {
    let mut image = image();
    let lengths = |image: &Image| -> Vec<usize> {
        let ebbs = Disassembler::new(image, &whole()).routine(RoutineId::from_u32(2));
        ebbs.iter().map(|ebb| ebb.instructions.len()).collect()
    };
    assert_eq!(lengths(&image), [3, 1, 1, 1, 1, 1, 1]);
    image.routines[2].ebbs[1].address = image.routines[2].ebbs[0].address + 1;
    assert_eq!(lengths(&image)[0], 0);
}

#[test]
fn an_endless_ebb_is_refused() {
    let tin = Member::builtin("tin").unwrap();
    let zeros = vec![0; 4 * EBB_LIMIT];
    let error = Encoding::new(&tin).decode_ebb(&zeros, space::CODE + 2 * EBB_LIMIT as u64).unwrap_err();
    assert!(error.reason.contains("too many instructions"));

    let mut program = assembled("routine @f { nop; retn(); }", &tin);
    let bundles =
        &mut program.routines.values_mut().flat_map(|it| it.ebbs.values_mut()).next().unwrap().bundles;
    bundles.splice(..1, vec![bundles[0].clone(); EBB_LIMIT]);
    assert!(link(&program, &tin).unwrap_err().reason.contains("at most 2097152 instructions"));
}
