//! The rewrites of the load module that come before selection, in order.

mod guards;
mod switches;
mod weights;

use millsim_members::Member;
use millsim_module::{Function, Module, genasm, tidy};
use rayon::prelude::*;

use crate::emulate::{self, MissingRoutine};
use crate::improve::inline::{self, Round};
use crate::improve::{anticipate, bits, common, convert, counters, duplicate, hoist};
use crate::options::{Goal, Options, Pass, Transformation};

/// Converting an inner branch can make the one around it convertible.
const CONVERSION_ROUNDS: usize = 3;

/// The module that the lower bound is taken from: it has had the rewrites that take work away, and none of
/// those that choose between ways to branch.
pub fn canonical(
    module: &Module,
    member: &Member,
    routines: &Module,
    options: &Options,
) -> Result<Module, MissingRoutine> {
    let mut passes = lessen_work(module, member, routines, options)?;
    passes.improve(Transformation::Convert, bits::shift_tests);
    expand_guards(&mut passes.module, member);
    Ok(passes.module)
}

fn lessen_work<'a>(
    module: &Module,
    member: &'a Member,
    routines: &Module,
    options: &'a Options,
) -> Result<Passes<'a>, MissingRoutine> {
    let mut passes = Passes { module: module.clone(), member, options, dump: None };
    passes.each_function(weights::guess);
    passes.inline(Round::Program, tidy::function);
    passes.done(Pass::Inline);
    passes.module = emulate::missing_ops(&passes.module, member, routines)?;
    passes.each_function(weights::guess);
    if passes.module.symbols.len() > module.symbols.len() {
        let round = Round::Routines { after: module.symbols.len() };
        passes.inline(round, |function| emulate::tidy(function, member));
    }
    passes.done(Pass::Emulate);
    passes.improve(Transformation::Hoist, |function| hoist::run(function) | common::run(function, member));
    passes.done(Pass::Hoist);
    passes.improve(Transformation::Counters, |function| {
        options.goal_for(function) == Goal::Speed && counters::run(function, member)
    });
    passes.done(Pass::Counters);
    Ok(passes)
}

/// Gives the module that is to be scheduled, and the dump that the options ask for if it is of a rewrite.
pub fn rewrite(
    module: &Module,
    member: &Member,
    routines: &Module,
    options: &Options,
) -> Result<(Module, Option<String>), MissingRoutine> {
    let mut passes = lessen_work(module, member, routines, options)?;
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
        options.goal_for(function) == Goal::Speed && duplicate::run(function)
    });
    passes.done(Pass::Duplicate);
    passes.improve(Transformation::Anticipate, |function| {
        options.goal_for(function) == Goal::Speed && anticipate::run(function, member)
    });
    passes.done(Pass::Anticipate);
    Ok((passes.module, passes.dump))
}

/// The last step before selection. It may part a window from its call, which no other pass could follow.
pub fn expand_guards(module: &mut Module, member: &Member) {
    module.functions_mut().for_each(|function| guards::expand(function, member));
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

    fn inline(&mut self, round: Round, tidy: impl Fn(&mut Function) + Sync + Send) {
        if self.options.allows(Transformation::Inline) {
            inline::run(&mut self.module, self.member, self.options, round, tidy);
        }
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
