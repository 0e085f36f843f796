//! Makes each direct call match its callee, as old C and the many forms of `main` need.
//!
//! Missing arguments and results are zero, spare ones are dropped, and scalars are resized.

use cranelift_entity::{EntityRef, PrimaryMap};
use millsim_members::bundle::{Guard, Sense};
use millsim_members::{Opcode, Width};

use super::{Warning, made};
use crate::{
    Block, Builder, Callee, Definition, Function, Inst, Linkage, Module, Operation, Signature, Symbol,
    SymbolData, Terminator, Type, Value,
};

enum Callable {
    Function(Signature),
    Data,
    /// A weak symbol at address 0, which any call may name.
    Undefined,
}

/// Warns of each call of data.
pub(super) fn calls(module: &mut Module) -> Vec<Warning> {
    let callees = module.symbols.values().map(|entry| {
        let callable = match &entry.definition {
            Definition::Function(function) => Callable::Function(function.signature()),
            Definition::Data(_) => Callable::Data,
            _ => Callable::Undefined,
        };
        (entry.name.clone(), callable)
    });
    let mut adapter = Adapter { callees: callees.collect(), go_betweens: Vec::new(), warnings: Vec::new() };
    for (symbol, entry) in &mut module.symbols {
        if let Definition::Function(function) = &mut entry.definition {
            adapter.function(symbol, function);
        }
    }
    if !adapter.go_betweens.is_empty() {
        let mut names = module.names();
        for (callee, function) in adapter.go_betweens {
            let name = names.claim(&format!("{}.call", module.symbols[callee].name));
            let definition = Definition::Function(Box::new(function));
            module.symbols.push(SymbolData::new(name, Linkage::Private, definition));
        }
    }
    adapter.warnings
}

struct Adapter {
    callees: PrimaryMap<Symbol, (String, Callable)>,
    /// New functions that stand between a call and its callee. Their symbols follow the module's.
    go_betweens: Vec<(Symbol, Function)>,
    warnings: Vec<Warning>,
}

impl Adapter {
    fn function(&mut self, caller: Symbol, function: &mut Function) {
        for block in function.blocks.keys() {
            if function.blocks[block].insts.iter().all(|inst| self.mismatch(function, inst).is_none()) {
                continue;
            }
            let insts = std::mem::take(&mut function.blocks[block].insts);
            let has_window = insts.iter().any(|inst| matches!(inst.operation, Operation::Args(_)));
            for mut inst in insts {
                let Some((callee, call)) = self.mismatch(function, &inst) else {
                    function.blocks[block].insts.push(inst);
                    continue;
                };
                let passes_window = matches!(inst.operation, Operation::Call { window: Some(_), .. });
                let go_between = match &self.callees[callee] {
                    // With longer lists, the call would end a window that is meant for another call.
                    (_, Callable::Function(wanted))
                        if has_window && !passes_window && !wanted.always_on_belt() =>
                    {
                        forwarder(callee, &call, wanted)
                    }
                    (_, Callable::Function(wanted)) => {
                        adapt(&mut Builder { function, block, place: inst.place }, inst, wanted);
                        continue;
                    }
                    (name, _) => {
                        let what = format!("a call of `{name}`, which is data");
                        self.warnings.push(Warning::at(
                            &self.callees[caller].0,
                            function,
                            &inst,
                            what.as_str().into(),
                        ));
                        let mut stand_in = made::faulting(&call, &what);
                        // Naming the data keeps it through a second link.
                        let address = Operation::Symbol { symbol: callee, offset: 0 };
                        Builder::new(&mut stand_in, Block::ENTRY).value(address, Type::Pointer);
                        stand_in
                    }
                };
                if let Some(symbol) = inst.operation.symbol_mut() {
                    *symbol = Symbol::new(self.callees.len() + self.go_betweens.len());
                }
                self.go_betweens.push((callee, go_between));
                function.blocks[block].insts.push(inst);
            }
        }
    }

    /// The callee and the call's own signature, if the op is a direct call that does not match.
    fn mismatch(&self, function: &Function, inst: &Inst) -> Option<(Symbol, Signature)> {
        let (callee, call) = (inst.operation.symbol()?, function.call_signature(inst)?);
        match &self.callees[callee].1 {
            Callable::Function(wanted) if wanted.matches(&call) => None,
            Callable::Undefined => None,
            _ => Some((callee, call)),
        }
    }
}

/// A function with the signature `call` that passes everything on to `callee`.
fn forwarder(callee: Symbol, call: &Signature, wanted: &Signature) -> Function {
    let mut function = Function::new(call);
    let arguments = function.parameters().into();
    let operation = Operation::Call { guard: None, callee: Callee::Direct(callee), arguments, window: None };
    let inst = Inst {
        operation,
        results: call.results.iter().map(|&ty| function.add_value(ty)).collect(),
        place: None,
    };
    let mut builder = Builder::new(&mut function, Block::ENTRY);
    builder.terminate(Terminator::Retn(inst.results[..].into()));
    adapt(&mut builder, inst, wanted);
    function
}

/// Appends the call with the signature `wanted`, and defines its old results from the new ones.
fn adapt(builder: &mut Builder, inst: Inst, wanted: &Signature) {
    let Operation::Call { guard, callee, arguments, window } = inst.operation else { return };
    let arguments =
        wanted.parameters.iter().enumerate().map(|(position, &ty)| match arguments.get(position) {
            Some(&argument) if builder.ty(argument).matches(ty) => argument,
            given => {
                let operation = converted(builder, given.copied(), ty, None);
                builder.value(operation, ty)
            }
        });
    let call = Operation::Call { guard, callee, arguments: arguments.collect(), window };
    let results = wanted.results.iter().enumerate().map(|(position, &ty)| match inst.results.get(position) {
        Some(&result) if builder.ty(result).matches(ty) => result,
        _ => builder.function.add_value(ty),
    });
    let results: crate::builder::Values = results.collect();
    builder.define(call, results.clone());
    for (position, &result) in inst.results.iter().enumerate() {
        if results.get(position) != Some(&result) {
            let operation = converted(builder, results.get(position).copied(), builder.ty(result), guard);
            builder.define(operation, [result][..].into());
        }
    }
}

/// The op that makes a `to` of `given`. A zero that stands for a result is None where `guard` fails.
fn converted(
    builder: &mut Builder,
    given: Option<Value>,
    to: Type,
    guard: Option<Guard<Value>>,
) -> Operation {
    match (given.filter(|&value| builder.ty(value).is_scalar() && to.is_scalar()), guard) {
        (Some(value), _) => {
            let opcode = match builder.ty(value).width() {
                from if from > to.width() => Opcode::Narrow,
                // Without a prototype, C passes every small integer as an `int`.
                Width::W => Opcode::Widens,
                _ => Opcode::Widenu,
            };
            Operation::Compute { opcode, condition: None, operands: [value][..].into() }
        }
        (None, None) => Operation::Con(0),
        (None, Some(Guard { sense, predicate })) => {
            let (zero, none) = (builder.con(to, 0), builder.value(Operation::None, to));
            let (chosen, otherwise) = if sense == Sense::True { (zero, none) } else { (none, zero) };
            Operation::Pick { selector: predicate, chosen, otherwise: Some(otherwise) }
        }
    }
}
