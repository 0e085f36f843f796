//! Replaces what a member lacks with what it has.
//!
//! Afterwards every type is a pointer or a shape of the member, the member runs every computation, and
//! every constant fits one `rd` or `con`. Symbols and blocks keep their numbers, and no block is split.
//!
//! A replacement gives the native op's result, None and NaR included. Two facts make that cheap. Any
//! expression of computations gives None if one of its leaves is None, and otherwise its leftmost NaR, so
//! it is enough to keep the operands in order. A `pick` passes on its selector's NaR whatever it was to
//! choose, so a selector has to depend on all the operands, in order too.

mod constants;
mod counts;
mod division;
mod halves;
mod lanes;
mod operations;
mod overflow;
mod pairs;
mod rewriter;
mod routines;
mod vectors;

use millsim_members::ops::Unit;
use millsim_members::{Member, Width};
use millsim_module::{Definition, Function, Inst, Module, Operation, SymbolData, Type, tidy};

use self::rewriter::{Split, Step};
use self::routines::Routines;
use crate::error::Error;
use crate::limits::Excess;

/// The module is linked and verified. The routines that it comes to call are copied in from `routines`.
///
/// How a parameter or a result is split depends on its type and the member alone, so indirect calls agree
/// with their callees.
pub fn missing_ops(mut emulated: Module, member: &Member, routines: &Module) -> Result<Module, Error> {
    let mut routines = Routines::new(emulated.symbols.len(), routines);
    for symbol in emulated.symbols.values_mut() {
        emulate_symbol(symbol, member, &mut routines)?;
    }
    while let Some(symbol) = routines.copy_next(&mut emulated)? {
        emulate_symbol(&mut emulated.symbols[symbol], member, &mut routines)?;
    }
    Ok(emulated)
}

/// What a parameter or a result of this type becomes, lowest part first.
pub fn parts(member: &Member, ty: Type) -> impl Iterator<Item = Type> + use<> {
    let lanes = vectors::Vectors::split(member, ty);
    let halves = if lacks(member, Width::Q) {
        halves::Halves::split(member, lanes.part)
    } else {
        Split::whole(lanes.part)
    };
    std::iter::repeat_n(halves.part, lanes.count * halves.count)
}

fn emulate_symbol(symbol: &mut SymbolData, member: &Member, routines: &mut Routines) -> Result<(), Error> {
    let Definition::Function(function) = &mut symbol.definition else { return Ok(()) };
    emulate(function, member, routines).map_err(Error::too_large(&symbol.name))
}

fn emulate(function: &mut Function, member: &Member, routines: &mut Routines) -> Result<(), Excess> {
    let mut changed = false;
    if any_type(function, |ty| !ty.is_scalar()) || any_inst(function, vectors::asks_length) {
        changed |= vectors::fit(function, member)?;
    }
    if any_inst(function, |inst| may_replace(function, member, inst)) {
        changed |= operations::replace(function, member, routines)?;
    }
    if lacks(member, Width::Q) && any_type(function, |ty| ty == Type::Q) {
        changed |= halves::split(function, member)?;
    }
    if changed {
        tidy(function, member)
    } else {
        build_constants(function, member)
    }
    Ok(())
}

/// Tidies a function that the member can run, and leaves it so. Tidying alone would fold constants together
/// into ones that are too large.
pub fn tidy(function: &mut Function, member: &Member) {
    tidy::function(function);
    build_constants(function, member);
}

/// Replaces each constant that is too large for one `rd` or `con`.
pub fn build_constants(function: &mut Function, member: &Member) {
    if any_inst(function, |inst| constants::is_too_large(function, inst)) {
        constants::build(function, member);
    }
}

fn may_replace(function: &Function, member: &Member, inst: &Inst) -> bool {
    let Operation::Compute { opcode, .. } = inst.operation else { return false };
    opcode.row().unit == Unit::Divide || !rewriter::runs(function, member, inst)
}

fn any_type(function: &Function, mut test: impl FnMut(Type) -> bool) -> bool {
    function.values.values().map(|value| value.ty).chain(function.results.iter().copied()).any(&mut test)
}

fn any_inst(function: &Function, test: impl FnMut(&Inst) -> bool) -> bool {
    function.blocks.values().flat_map(|block| &block.insts).any(test)
}

fn lacks(member: &Member, width: Width) -> bool {
    !member.has_shape(width.into())
}
