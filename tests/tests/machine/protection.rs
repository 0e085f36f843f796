//! The built-in example of turfs and portals.

use millsim::{Compiler, Ending, Example};

use crate::{assert_prints, run_everywhere};

#[test]
fn the_example_shows_each_protection() {
    let expected = Example::named("portal").unwrap().expected_output();
    let module = Compiler::new().link(&["portal"]).unwrap();
    run_everywhere(&module, &[], |engine, outcome| assert_prints(engine, outcome, expected));
}

#[test]
fn a_callback_that_stores_to_the_lent_window_faults() {
    run_everywhere(&Compiler::new().link(&["portal"]).unwrap(), &["tamper"], |engine, outcome| {
        let Ending::Fault(fault) = &outcome.ending else { panic!("on {engine}: {:?}", outcome.ending) };
        assert!(fault.what().contains("in a window that is lent across a portal"), "on {engine}: {fault}");
        assert_eq!(fault.function(), Some("meddle"), "on {engine}");
    });
}
