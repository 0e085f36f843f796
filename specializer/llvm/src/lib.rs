//! Internal to millsim: the LLVM IR importer and the C library.
//!
//! This crate reads LLVM's text, legalizes it and selects ops for the abstract Mill. It must not know any one
//! member.

mod describe;
pub mod driver;
mod ir;
mod legalize;
mod parse;
pub mod runtime;
mod select;
#[cfg(test)]
mod tests;

use millsim_members::Diagnostic;
use millsim_module::Module;

use ir::{Context, Function, Intrinsic, Linkage, Op};
use legalize::*;

/// Makes a load module from LLVM IR. `file_name` is for messages.
pub fn import(text: &str, file_name: &str) -> Result<Module, Diagnostic> {
    let read = |text: &str, module| {
        parse::parse(text, module)
            .map_err(|error| Diagnostic::new(error.message).at(file_name, text, error.span))
    };
    let module = read(text, ir::Module::default())?;
    let ir::Module { mut context, functions } = read(&wide_routines::division_source(&module), module)?;
    varargs::redirect_list_readers(&mut context);
    let mut output = select::Output::default();
    for mut function in functions {
        if context.globals[function.global].linkage != Linkage::AvailableExternally {
            aggregates::check_sizes(&context, &function)?;
            legalize(&mut context, &mut function);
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
