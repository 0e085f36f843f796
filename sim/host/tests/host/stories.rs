use millsim_host::{Cause, Ending, Location, Maker};
use millsim_members::{Origin, Shape};

use crate::{DATA, host};

fn at(function: &str, line: u32) -> Location {
    Location { function: function.into(), line: Some(("list.c".into(), line)) }
}

fn story(ending: Ending) -> String {
    let Ending::Fault(fault) = ending else { panic!("{ending:?} is no fault") };
    fault.to_string()
}

#[test]
fn a_fault_says_where_its_nar_was_made() {
    let host = &mut host();
    let (nar, _) = host.load(Shape::POINTER, 0x10, Origin(5));
    let cause = host.store(DATA + 8, &nar).unwrap_err();
    let maker = |origin| (origin == Origin(5)).then(|| Maker { op: "load".into(), location: at("last", 17) });
    assert_eq!(
        story(host.ending(cause.into(), Some(1208), [at("append", 41), at("main", 66)], maker)),
        "stored a NaR (bad address 0x10) in `append`, list.c:41, cycle 1,208
  the NaR was made by a load in `last`, list.c:17
  called from `main`, list.c:66"
    );
}

#[test]
fn long_recursion_is_abridged() {
    let tell = |functions: &[&str]| {
        let stack = functions.iter().cycle().take(2001).map(|name| at(name, 1)).chain([at("main", 9)]);
        story(host().ending(Cause::new("trapped").into(), None, stack, |_| None))
    };
    assert_eq!(
        tell(&["down"]),
        "trapped in `down`, list.c:1
  called from `down`, list.c:1, 2,000 times over
  called from `main`, list.c:9"
    );
    let mutual = tell(&["odd", "even"]);
    let lines: Vec<&str> = mutual.lines().collect();
    assert_eq!(
        (lines.len(), lines[13], lines[17]),
        (18, "  ... 1,985 more ...", "  called from `main`, list.c:9")
    );
}
