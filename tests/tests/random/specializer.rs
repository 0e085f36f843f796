//! Random modules run on the machine as they do in the interpreter.

use millsim_machine::Machine;
use millsim_members::{Image, Member, Program, conasm, encoding};
use millsim_module::Module;
use millsim_specializer::{Options, specialize};
use millsim_tests::random;

use crate::{LIMIT, for_each_module, routines};

fn checked_program(module: &Module, member: &Member) -> Result<Program, String> {
    specialize(module, member, routines(), &Options { check: true, ..Options::default() })
        .map_err(|error| error.to_string())
}

fn link(program: &Program, member: &Member) -> Result<Image, String> {
    encoding::link(program, member).map_err(|error| error.to_string())
}

#[test]
fn the_machine_agrees_with_the_interpreter() {
    for_each_module(200, |seed, module, member, expected| {
        let image = link(&checked_program(module, member)?, member)?;
        let mut unexplained = 0;
        let outcome = random::observe(|host| {
            let mut machine = Machine::new(&image, member, host);
            machine.set_max_cycles(LIMIT);
            let results = machine.call(random::ENTRY, &random::arguments(seed));
            let counters = machine.counters();
            unexplained = counters.cycles.abs_diff(counters.instructions + counters.stalls.total());
            results
        });
        outcome.expect(expected, "specializing")?;
        if unexplained == 0 { Ok(()) } else { Err(format!("{unexplained} cycles have no cause")) }
    });
}

#[test]
fn printed_conasm_assembles_to_the_same_bytes() {
    for_each_module(30, |_, module, member, _| {
        let program = checked_program(module, member)?;
        let text = conasm::print(&program, member);
        let assembled = conasm::assemble(&text, "random.con", member).map_err(|error| error.to_string())?;
        let (found, expected) = (link(&assembled, member)?, link(&program, member)?);
        if found.code == expected.code && found.memory == expected.memory {
            Ok(())
        } else {
            Err("assembling changed the bytes".to_owned())
        }
    });
}
