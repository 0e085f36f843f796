//! Code with the ops that the scheduler does not emit passes the checker, and runs right.

use std::cell::RefCell;

use fastrand::Rng;
use millsim_members::bundle::Bundle;
use millsim_members::{Opcode, conasm, encoding};
use millsim_specializer::check::check;
use millsim_specializer::options::Transformation;
use millsim_specializer::{Options, Prepared, specialize};
use millsim_tests::programs::long_tests;
use millsim_tests::random;

use crate::{assert_translated, for_each_module, routines, simulate};

/// Enough for the rarest op to survive folding and emulation in some program.
const SEEDS: u64 = 400;

#[test]
fn restyled_code_runs_right_and_has_every_op() {
    // How often each op occurs, in each program that ran.
    let programs = RefCell::new(Vec::new());
    let count = if long_tests() { SEEDS } else { 50 };
    for_each_module(count, |seed, module, member, expected| {
        let rng = &mut Rng::with_seed(seed);
        // The rewrites are for code in which each op works for the current iteration.
        let options = Options { off: vec![Transformation::Pipeline], ..Options::default() };
        let mut program = specialize(module, member, routines(), &options).map_err(|e| e.to_string())?;
        let prepared =
            Prepared::new(module, member, routines(), &options).map_err(|error| error.to_string())?;
        for (id, routine) in &mut program.routines {
            let (graph, mut code) = prepared.schedule(id).map_err(|error| error.to_string())?;
            random::restyle(&graph, &mut code, member, rng);
            check(&graph, &code, member).map_err(|error| format!("in `{}`: {error}", routine.name))?;
            *routine = prepared.emit(id, &graph, code);
        }
        let image = encoding::link(&program, member).map_err(|error| error.to_string())?;
        simulate(&image, member, seed).expect(expected, "restyling")?;

        let text = conasm::print(&program, member);
        let assembled = conasm::assemble(&text, "restyled.con", member).map_err(|error| error.to_string())?;
        if encoding::link(&assembled, member).map_err(|error| error.to_string())?.code != image.code {
            return Err("assembling changed the bytes".to_owned());
        }

        let mut counts = vec![0; Opcode::ALL.len()];
        let bundles =
            program.routines.values().flat_map(|routine| routine.ebbs.values()).flat_map(|ebb| &ebb.bundles);
        bundles.flat_map(Bundle::ops).for_each(|placed| counts[placed.op.opcode() as usize] += 1);
        programs.borrow_mut().push(counts);
        Ok(())
    });

    // The stepper does tagged loads, `inner` and `leave`.
    assert_translated(30);
    let programs = programs.into_inner();
    let total = |opcode: Opcode| programs.iter().map(|counts| counts[opcode as usize]).sum::<u32>();
    for opcode in [Opcode::Pickup, Opcode::Refuse, Opcode::Retire, Opcode::Inner, Opcode::Leave] {
        assert!(total(opcode) > 0 || programs.len() < count as usize, "no program had {opcode}");
    }
    let missing: Vec<_> = Opcode::ALL.iter().filter(|&&opcode| total(opcode) == 0).collect();
    // Only the long tests have enough seeds, and the environment may have asked for just a few.
    assert!(missing.is_empty() || programs.len() < SEEDS as usize, "no program had {missing:?}");
}
