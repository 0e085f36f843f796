//! Inlining: puts a copy of a function in place of a call of it.
//!
//! A call ends the overlap of the ops around it, and keeps its loop from being pipelined. What to inline is
//! settled on a survey of the whole module, in which a choice costs nothing to try. Only then is
//! code copied, callees first, so that a copy holds whatever was inlined into its original.

mod plan;
mod splice;
mod survey;

use cranelift_entity::EntityRef;
use millsim_members::Member;
use millsim_members::image::START;
use millsim_module::{Definition, Function, Linkage, Module, Signature, Symbol};
use rayon::prelude::*;

pub use self::plan::Round;
use self::survey::Survey;
use crate::options::Options;

/// Every edge must have its weight. `tidy` is applied to each function that has changed.
pub fn run(
    module: &mut Module,
    member: &Member,
    options: &Options,
    round: Round,
    tidy: impl Fn(&mut Function) + Sync + Send,
) {
    let survey = Survey::new(module, options);
    let chosen = plan::choose(&survey, member, round);
    for &caller in survey.callees_first.iter().filter(|&&caller| !chosen[caller].is_empty()) {
        let Definition::Function(function) = &mut module.symbols[caller].definition else { continue };
        // A function that takes a copy of itself has to stay in the module as it was.
        let is_recursive = chosen[caller].iter().any(|site| site.callee == caller);
        let own = if is_recursive {
            function.clone()
        } else {
            std::mem::replace(function, Box::new(Function::new(&Signature::default())))
        };
        let function = splice::all(module, caller, *own, &chosen[caller]);
        module.symbols[caller].definition = Definition::Function(Box::new(function));
    }
    drop_unreached(module);
    let changed = module.symbols.iter_mut().filter_map(|(symbol, entry)| match &mut entry.definition {
        Definition::Function(function) if !chosen[symbol].is_empty() => Some(&mut **function),
        _ => None,
    });
    changed.collect::<Vec<_>>().into_par_iter().for_each(tidy);
    // A constant argument may have settled the branch that led to a function's last call.
    drop_unreached(module);
}

/// The functions that can be entered other than by a direct call or a `Symbol` op.
fn roots(module: &Module) -> Vec<Symbol> {
    let is_program = module.find(START).is_some();
    let hooks = module.constructors.iter().chain(&module.destructors);
    let mut roots: Vec<Symbol> = hooks.map(|hook| hook.function).collect();
    for (symbol, entry) in &module.symbols {
        let is_entry = if is_program { entry.name == START } else { entry.linkage != Linkage::Private };
        match &entry.definition {
            Definition::Data(data) => roots.extend(data.references().map(|reference| reference.symbol)),
            Definition::Function(_) if is_entry => roots.push(symbol),
            _ => {}
        }
    }
    roots
}

/// Leaves a function that nothing reaches as a declaration, so that symbols keep their numbers.
fn drop_unreached(module: &mut Module) {
    let mut reached = vec![false; module.symbols.len()];
    let mut pending = roots(module);
    while let Some(symbol) = pending.pop() {
        if !std::mem::replace(&mut reached[symbol.index()], true)
            && let Some(function) = module.function(symbol)
        {
            let insts = function.blocks.values().flat_map(|block| &block.insts);
            pending.extend(insts.filter_map(|inst| inst.operation.symbol()));
        }
    }
    for (symbol, entry) in &mut module.symbols {
        if !reached[symbol.index()] && matches!(entry.definition, Definition::Function(_)) {
            (entry.definition, entry.linkage) = (Definition::Undefined, Linkage::Weak);
        }
    }
}
