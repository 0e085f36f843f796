//! Internal to millsim: the LLVM IR importer and the C library.
//!
//! This crate reads LLVM's text, legalizes it and selects ops for the abstract Mill. It must not know any one
//! member.

mod circles;
mod describe;
pub mod driver;
mod ir;
mod legalize;
mod limits;
mod parse;
mod refusal;
pub mod runtime;
mod select;
#[cfg(test)]
mod tests;

use millsim_members::Diagnostic;
use millsim_module::Module;

use ir::{Context, Function, Intrinsic, Linkage, Op};
use legalize::*;
use refusal::Refusal;

/// Makes a load module that passes the verifier from LLVM IR. `file_name` is for messages.
pub fn import(text: &str, file_name: &str) -> Result<Module, Diagnostic> {
    translate(text).map_err(|refusal| refusal.within(file_name, text))
}

fn translate(text: &str) -> Result<Module, Refusal> {
    let mut module = parse::parse(text)?;
    for (routine, division) in wide_routines::divisions(&module) {
        module = parse::add_routine(module, &routine, division)?;
    }
    let ir::Module { mut context, functions } = module;
    context.allowance = ir::Allowance::for_instructions(functions.iter().flat_map(Function::insts).count());
    varargs::redirect_list_readers(&mut context);
    let mut output = select::Output::default();
    for mut function in functions {
        if context.globals[function.global].linkage != Linkage::AvailableExternally {
            legalize(&mut context, &mut function);
            context.refusal.take().map_or(Ok(()), Err)?;
            output.add_function(&mut context, &function)?;
        }
    }
    output.finish(&mut context)
}

/// Each pass may emit what a later one removes, but nothing that an earlier one did.
fn legalize(context: &mut Context, function: &mut Function) {
    prune::unreachable_blocks(function);
    expressions::expand(context, function);
    prune::copies(context, function);
    intrinsics::recognize(context, function);
    assembly::remove(context, function);
    atomics::expand(context, function);
    formats::fit_arguments(context, function);
    let made_tuples = convention::apply(context, function);
    aggregates::flatten(context, function);
    coerced::unpack(context, function);
    // After a `longjmp`, memory has its latest content and a value does not.
    if made_tuples && !function.insts().any(|inst| inst.op == Op::Intrinsic(Intrinsic::SetJump)) {
        let variables = scatter::small_allocas(context, function);
        promote::to_values(context, function, variables);
    }
    memory::expand(context, function);
    vectors::fit(context, function);
    wide_routines::expand(context, function);
    compound::expand(context, function);
    floats::soften(context, function);
    wide::split_into_limbs(context, function);
    odd::promote(context, function);
}
