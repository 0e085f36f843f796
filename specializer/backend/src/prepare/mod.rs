//! The rewrites of the load module that come before selection, in order.

mod guards;
mod passes;
mod switches;
mod weights;

use millsim_members::Member;
use millsim_module::{Definition, Function, Module, SymbolData, Terminator, tidy};
use rayon::prelude::*;

use self::passes::Passes;
use crate::error::Error;
use crate::improve::inline::Round;
use crate::improve::{anticipate, bits, common, convert, counters, duplicate, hoist, rise, sink};
use crate::options::{Goal, Options, Pass, Transformation};
use crate::{emulate, limits};

/// Converting an inner branch can make the one around it convertible.
const CONVERSION_ROUNDS: usize = 3;
/// A copy of one join ends at the next, which may be worth copying too.
const DUPLICATION_ROUNDS: usize = 2;

/// The module that the lower bound is taken from: it has had the rewrites that take work away, and none of
/// those that choose between ways to branch.
pub fn canonical(
    module: &Module,
    member: &Member,
    routines: &Module,
    options: &Options,
) -> Result<Module, Error> {
    let mut passes = lessen_work(module, member, routines, options)?;
    passes.improve(Transformation::Convert, bits::shift_tests);
    passes.expand_guards();
    Ok(passes.finish().0)
}

fn lessen_work<'a>(
    module: &Module,
    member: &'a Member,
    routines: &Module,
    options: &'a Options,
) -> Result<Passes<'a>, Error> {
    check_sizes(module)?;
    let mut passes = Passes::new(weighted_copy(module), member, options);
    passes.inline(Round::Program, tidy::function);
    passes.done(Pass::Inline);
    *passes.module() = emulate::missing_ops(std::mem::take(passes.module()), member, routines)?;
    check_sizes(passes.module())?;
    passes.each_function(|function| {
        if lacks_weights(function) {
            weights::guess(function);
        }
    });
    if passes.symbol_count() > module.symbols.len() {
        let round = Round::Routines { after: module.symbols.len() };
        passes.inline(round, |function| emulate::tidy(function, member));
    }
    passes.done(Pass::Emulate);
    passes
        .improve(Transformation::Hoist, move |function| hoist::run(function) | common::run(function, member));
    passes.done(Pass::Hoist);
    passes.improve(Transformation::Counters, move |function| {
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
) -> Result<(Module, Option<String>), Error> {
    Ok(all_rewrites(module, member, routines, options)?.finish())
}

/// The same, with the last step before selection.
pub fn for_selection(
    module: &Module,
    member: &Member,
    routines: &Module,
    options: &Options,
) -> Result<(Module, Option<String>), Error> {
    let mut passes = all_rewrites(module, member, routines, options)?;
    passes.expand_guards();
    Ok(passes.finish())
}

fn all_rewrites<'a>(
    module: &Module,
    member: &'a Member,
    routines: &Module,
    options: &'a Options,
) -> Result<Passes<'a>, Error> {
    let mut passes = lessen_work(module, member, routines, options)?;
    switches::expand(passes.module(), member, options);
    // A key of width q has only now become a constant.
    passes.each_function(move |function| emulate::build_constants(function, member));
    passes.done(Pass::Switches);
    passes.repeat(Transformation::Convert, CONVERSION_ROUNDS, move |function| {
        convert::run(function, member) | bits::shift_tests(function)
    });
    passes.done(Pass::Convert);
    passes.repeat(Transformation::Duplicate, DUPLICATION_ROUNDS, move |function| {
        options.goal_for(function) == Goal::Speed && duplicate::run(function)
    });
    passes.done(Pass::Duplicate);
    passes.improve(Transformation::Anticipate, move |function| {
        options.goal_for(function) == Goal::Speed && anticipate::run(function, member)
    });
    passes.done(Pass::Anticipate);
    if options.allows(Transformation::Sink) {
        passes.each_function(sink::run);
    }
    passes.done(Pass::Sink);
    if options.allows(Transformation::Speculate) {
        passes.each_function(move |function| rise::run(function, member));
    }
    passes.done(Pass::Rise);
    Ok(passes)
}

fn check_sizes(module: &Module) -> Result<(), Error> {
    module.functions().try_for_each(|(symbol, function)| {
        limits::check_function(function).map_err(Error::too_large(&module.symbols[symbol].name))
    })
}

fn weighted_copy(module: &Module) -> Module {
    let copy = |symbol: &SymbolData| {
        let mut copy = SymbolData::new(&symbol.name, symbol.linkage, symbol.definition.clone());
        if let Definition::Function(function) = &mut copy.definition {
            weights::guess(function);
        }
        copy
    };
    let symbols: Vec<SymbolData> = module.symbols.values().as_slice().par_iter().map(copy).collect();
    Module {
        symbols: symbols.into(),
        constructors: module.constructors.clone(),
        destructors: module.destructors.clone(),
        ..Module::default()
    }
}

/// Whether some edge has no weight, though it has rivals.
fn lacks_weights(function: &Function) -> bool {
    let mut lacks = false;
    for block in function.blocks.values().filter(|block| !matches!(block.terminator, Terminator::Br(_))) {
        block.terminator.each_edge(|edge| lacks |= edge.weight.is_none());
    }
    lacks
}
