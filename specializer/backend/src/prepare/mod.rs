//! The rewrites of the load module that come before selection, in order.

mod guards;
mod switches;
mod weights;

use millsim_members::Member;
use millsim_module::{Function, Module, genasm};
use rayon::prelude::*;

use crate::emulate::{self, MissingRoutine};
use crate::improve::{anticipate, bits, convert, duplicate};
use crate::options::{Goal, Options, Pass, Transformation};

/// Converting an inner branch can make the one around it convertible.
const CONVERSION_ROUNDS: usize = 3;

/// Gives the module that is to be scheduled, and the dump that the options ask for if it is of a rewrite.
pub fn rewrite(
    module: &Module,
    member: &Member,
    routines: &Module,
    options: &Options,
) -> Result<(Module, Option<String>), MissingRoutine> {
    let mut passes =
        Passes { module: emulate::missing_ops(module, member, routines)?, member, options, dump: None };
    passes.each_function(|function| {
        guards::expand(function, member);
        weights::guess(function);
    });
    passes.done(Pass::Emulate);
    switches::expand(&mut passes.module, member, options);
    // A key of width q has only now become a constant.
    passes.each_function(|function| emulate::build_constants(function, member));
    passes.done(Pass::Switches);
    for _ in 0..CONVERSION_ROUNDS {
        passes.improve(Transformation::Convert, |function| {
            convert::run(function, member) | bits::shift_tests(function)
        });
    }
    passes.done(Pass::Convert);
    passes.improve(Transformation::Duplicate, |function| {
        options.goal == Goal::Speed && duplicate::run(function)
    });
    passes.done(Pass::Duplicate);
    passes.improve(Transformation::Anticipate, |function| {
        options.goal == Goal::Speed && anticipate::run(function, member)
    });
    passes.done(Pass::Anticipate);
    Ok((passes.module, passes.dump))
}

struct Passes<'a> {
    module: Module,
    member: &'a Member,
    options: &'a Options,
    dump: Option<String>,
}

impl Passes<'_> {
    fn each_function(&mut self, pass: impl Fn(&mut Function) + Sync + Send) {
        self.module.functions_mut().collect::<Vec<_>>().into_par_iter().for_each(pass);
    }

    /// Runs a pass unless it is turned off, and tidies each function that it says it has changed.
    fn improve(
        &mut self,
        transformation: Transformation,
        pass: impl Fn(&mut Function) -> bool + Sync + Send,
    ) {
        let member = self.member;
        if self.options.allows(transformation) {
            self.each_function(|function| {
                if pass(function) {
                    emulate::tidy(function, member);
                }
            });
        }
    }

    fn done(&mut self, pass: Pass) {
        if self.options.dump_after == Some(pass) {
            self.dump = Some(genasm::print(&self.module));
        }
    }
}
