//! Copies a callee's blocks into its caller.

use std::sync::Arc;

use cranelift_entity::EntityRef;
use millsim_members::Width;
use millsim_members::program::{Place, Scope, ScopeId};
use millsim_module::graph::AliasClass;
use millsim_module::{
    Access, Address, Block, BlockData, Builder, Edge, Function, Inst, Local, Module, Operation, Symbol,
    Terminator, Type, Value,
};

use super::survey::Site;

/// `grown`, which is the caller's code, with a copy in place of each of these calls.
pub fn all(module: &Module, caller: Symbol, mut grown: Function, sites: &[Site]) -> Function {
    let function = |symbol| module.function(symbol).expect("a site leads from a function to a function");
    // Last first, so that the sites still to come stay where they were found.
    for site in sites.iter().rev() {
        let (call, rest) = split_at_call(&mut grown, site);
        let Operation::Call { arguments, .. } = call.operation else { unreachable!("a site is a call") };
        let place = call.place.unwrap_or_else(|| only_named(&mut grown, &module.symbols[caller].name, None));
        let (callee, first_local) = (function(site.callee), grown.locals.len());
        let classes = share_classes(&mut grown, callee);
        let entry = copy(&mut grown, callee, &module.symbols[site.callee].name, &classes, place, rest);
        let mut code = Builder { function: &mut grown, block: site.block, place: call.place };
        if site.may_repeat {
            (first_local..code.function.locals.len()).for_each(|local| zero(&mut code, Local::new(local)));
        }
        code.terminate(Terminator::Br(Edge::new(entry, arguments)));
    }
    grown
}

/// Gives the call, and a new block that has what came after it and takes its results as parameters.
fn split_at_call(function: &mut Function, site: &Site) -> (Inst, Block) {
    let data = &mut function.blocks[site.block];
    let insts = data.insts.split_off(site.index + 1);
    let call = data.insts.pop().expect("a site is an inst");
    let (terminator, place) = (std::mem::take(&mut data.terminator), data.place);
    let rest = BlockData { name: None, parameters: call.results.to_vec(), insts, terminator, place };
    (call, function.blocks.push(rest))
}

/// A place for code with no source line, so that a fault can still name its function.
fn only_named(function: &mut Function, name: &str, call: Option<Place>) -> Place {
    function.scopes.push(Scope { function: name.into(), file: "".into(), call });
    Place { scope: ScopeId::new(function.scopes.len() - 1), line: 0 }
}

/// The caller's class for each of the callee's. None cross from one source file to another, since a program
/// may count on a call to keep apart two uses of the same bytes, as one that calls `free` does.
fn share_classes(caller: &mut Function, callee: &Function) -> Vec<AliasClass> {
    let file = |function: &Function| function.scopes.first().map(|scope| scope.file.clone());
    if file(caller) != file(callee) {
        return Vec::new();
    }
    let mut share = |name: &Arc<str>| {
        let known = caller.alias_classes.iter().find(|&(_, known)| known == name).map(|(class, _)| class);
        known.unwrap_or_else(|| caller.alias_classes.push(name.clone()))
    };
    callee.alias_classes.values().map(&mut share).collect()
}

/// Gives the copy's entry. Where the callee returns, the copy goes to `rest`.
fn copy(
    caller: &mut Function,
    callee: &Function,
    name: &str,
    classes: &[AliasClass],
    call: Place,
    rest: Block,
) -> Block {
    let unknown = only_named(caller, name, Some(call));
    let (values, blocks) = (caller.values.len(), caller.blocks.len());
    let (locals, scopes) = (caller.locals.len(), caller.scopes.len());
    let renumber = |value: &mut Value| *value = Value::new(values + value.index());
    let moved = |place: Place| Place { scope: ScopeId::new(scopes + place.scope.index()), ..place };
    callee.values.values().for_each(|value| _ = caller.values.push(value.clone()));
    callee.locals.values().for_each(|&local| _ = caller.locals.push(local));
    let within = |scope: &Scope| Scope { call: Some(scope.call.map_or(call, moved)), ..scope.clone() };
    caller.scopes.extend(callee.scopes.iter().map(within));

    for mut data in callee.blocks.values().cloned() {
        data.parameters.iter_mut().for_each(renumber);
        for inst in &mut data.insts {
            inst.results.iter_mut().for_each(renumber);
            inst.operation.each_operand_mut(renumber);
            inst.place = Some(inst.place.map_or(unknown, moved));
            match &mut inst.operation {
                Operation::Local(local) => *local = Local::new(locals + local.index()),
                Operation::Load { access, .. } | Operation::Store { access, .. } => {
                    if let Access::Typed(class) = *access {
                        *access = classes.get(class.index()).map_or(Access::Plain, |&own| Access::Typed(own));
                    }
                }
                _ => {}
            }
        }
        data.place = Some(data.place.map_or(unknown, moved));
        data.terminator.each_operand_mut(renumber);
        data.terminator.each_edge_mut(|edge| edge.target = Block::new(blocks + edge.target.index()));
        if let Terminator::Retn(results) = &data.terminator {
            data.terminator = Terminator::Br(Edge::new(rest, results.iter().copied()));
        }
        caller.blocks.push(data);
    }
    Block::new(blocks)
}

/// A callee's locals are zero at each call, and the caller's only at its start.
fn zero(code: &mut Builder, local: Local) {
    let size = code.function.locals[local].size;
    let base = code.value(Operation::Local(local), Type::Pointer);
    let mut offset = 0;
    for width in [Width::D, Width::W, Width::H, Width::B] {
        while offset + width.bytes() <= size {
            let zero = code.con(width, 0);
            code.store(Address { base, index: None, offset: offset as i32 }, zero, Access::Plain);
            offset += width.bytes();
        }
    }
}
