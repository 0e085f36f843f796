//! Copies a function with some parameters bound to constants, and others added.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::body::{call_known_functions, copy_label_tables, stand_for};
use super::constant::Operand;
use super::redirect::{Argument, Redirection};
use super::windows::{self, Origin, Relayout};
use super::{Constant, EditError, Edited, Warning, agree, callable, folded, reach, refused};
use crate::interface::{Interface, Parameter, Plan, Route};
use crate::{
    Block, Builder, Definition, Function, Linkage, Module, Operation, Symbol, SymbolData, Value, tidy, verify,
};

/// Each constant has the size of its parameter's type.
#[derive(Clone, Debug, Default)]
pub struct Cloning {
    pub function: String,
    pub name: String,
    /// By position among the original's parameters. No position comes twice.
    pub bound: Vec<(usize, Constant)>,
    /// They are inserted in this order, once the bound ones are gone.
    pub added: Vec<Addition>,
    pub redirects: bool,
}

#[derive(Clone, Debug)]
pub struct Addition {
    /// `None` is the end.
    pub position: Option<usize>,
    pub parameter: Parameter,
    /// What redirected callers pass. If it is a symbol's address, the parameter takes the symbol's place in the body.
    pub value: Constant,
}

/// One of the clone's parameters.
#[derive(Clone, Copy)]
enum Slot<'a> {
    Kept(usize),
    Added(&'a Addition),
}

/// A function that can be cloned, with its signature. If it has none, its shapes and the names of its values make one.
pub fn interface_of<'a>(module: &'a Module, name: &str) -> Result<(Symbol, Cow<'a, Interface>), EditError> {
    let symbol = callable(module, name, false)?;
    let entry = &module.symbols[symbol];
    let Some(function) = module.function(symbol).filter(|_| reach::is_defined(entry)) else {
        return refused("the module only declares it");
    };
    match (&entry.interface, Interface::of_shapes(&function.signature())) {
        (Some(interface), _) if agree::is_packed(interface) => {
            refused("it was compiled for a host's ABI; give millsim the C source")
        }
        (Some(interface), _) => Ok((symbol, Cow::Borrowed(interface))),
        (None, Some(mut guess)) => {
            for (parameter, &value) in guess.parameters.iter_mut().zip(function.parameters()) {
                parameter.name = function.values[value].name.as_deref().map(str::to_owned);
            }
            Ok((symbol, Cow::Owned(guess)))
        }
        (None, None) => refused("it takes or gives a vector of the member's own length, which has no type"),
    }
}

/// The clone is public.
pub fn clone(module: &Module, cloning: &Cloning) -> Result<Edited, EditError> {
    let (original, old) = interface_of(module, &cloning.function)?;
    if module.find(&cloning.name).is_some() {
        return Err(EditError::NameTaken(cloning.name.clone()));
    }
    let slots = slots(&old, cloning)?;
    let parameter = |slot: &Slot| match *slot {
        Slot::Kept(position) => old.parameters[position].clone(),
        Slot::Added(addition) => addition.parameter.clone(),
    };
    let new = Interface { parameters: slots.iter().map(parameter).collect(), ..(*old).clone() };
    let plan = |interface: &Interface| interface.plan(&module.records).or_else(refused);
    let plans = Plans { module, cloning, slots, old_plan: plan(&old)?, new_plan: plan(&new)?, old: &old };
    let Some(mut body) = module.function(original).cloned() else { return refused("it has no body") };
    let is_guessed = matches!(old, Cow::Owned(_));
    let relayout = plans.relayout();
    plans.check_window(&relayout, is_guessed && uses_window(&body))?;
    let redirection = plans.redirection(original, &relayout)?;

    let mut edited = Edited { module: module.clone(), ..Edited::default() };
    let entry = SymbolData::new(&cloning.name, Linkage::Public, Definition::Undefined);
    let clone = edited.module.symbols.push(SymbolData { interface: (!is_guessed).then_some(new), ..entry });
    body.empty_unreachable_blocks();
    body.is_replaceable |= !cloning.redirects;
    copy_label_tables(&mut edited.module, original, clone, &mut body)?;
    if relayout.is_needed() {
        relayout.apply(&mut body);
    }
    plans.set_parameters(&mut body, &redirection)?;
    verify::function(&body, edited.module.symbols.len()).map_err(EditError::Invalid)?;
    // Only folding shows which recursive calls pass the constants on.
    tidy::function(&mut body);
    call_known_functions(module, &mut body);
    redirection.apply(module, &mut body, true);
    tidy::function(&mut body);
    edited.module.symbols[clone].definition = Definition::Function(Box::new(body));

    if folded::may_be_fitted(module, original) {
        edited.warnings.push(Warning::Fitted { function: module.symbols[original].name.clone() });
    }
    if cloning.redirects {
        edited.warnings.extend(folded::copies(module, original));
        redirect_callers(module, &redirection, &mut edited);
    }
    let check = if verify::links(module).is_ok() { verify::linked } else { verify };
    check(&edited.module).map_err(EditError::Invalid)?;
    Ok(edited)
}

fn slots<'a>(old: &Interface, cloning: &'a Cloning) -> Result<Vec<Slot<'a>>, EditError> {
    let kept =
        (0..old.parameters.len()).filter(|position| cloning.bound.iter().all(|(bound, _)| bound != position));
    let mut slots: Vec<Slot> = kept.map(Slot::Kept).collect();
    for addition in &cloning.added {
        let (position, name) = (addition.position.unwrap_or(slots.len()), &addition.parameter.name);
        let is_namesake = |slot: &Slot| match *slot {
            Slot::Kept(position) => old.parameters[position].name == *name,
            Slot::Added(other) => other.parameter.name == *name,
        };
        if let Some(name) = name.as_ref().filter(|_| slots.iter().any(is_namesake)) {
            return refused(format!("it has a parameter `{name}` already"));
        }
        if position > slots.len() {
            return refused(format!(
                "a new parameter can have the position 0 to {}, not {position}",
                slots.len()
            ));
        }
        slots.insert(position, Slot::Added(addition));
    }
    Ok(slots)
}

fn uses_window(function: &Function) -> bool {
    function.blocks.values().flat_map(|block| &block.insts).any(|inst| inst.operation == Operation::Window)
}

/// How the parameters travel, before and after.
struct Plans<'a> {
    module: &'a Module,
    cloning: &'a Cloning,
    slots: Vec<Slot<'a>>,
    old: &'a Interface,
    old_plan: Plan,
    new_plan: Plan,
}

impl<'a> Plans<'a> {
    fn relayout(&self) -> Relayout<'a> {
        let offset = |route: &Route| if let Route::Window(offset) = *route { Some(offset) } else { None };
        let size = |ty| self.module.records.size(ty).unwrap_or(0);
        let bound =
            self.cloning.bound.iter().map(|(position, constant)| (*position, Origin::Bound(constant)));
        let kept = self.slots.iter().zip(&self.new_plan.parameters).filter_map(|(slot, route)| {
            let &Slot::Kept(position) = slot else { return None };
            Some((
                position,
                Origin::Passed { offset: offset(route)?, size: size(&self.old.parameters[position].ty) },
            ))
        });
        let placed =
            |(position, origin): (usize, _)| Some((offset(&self.old_plan.parameters[position])?, origin));
        let results = self.old_plan.results.iter().zip(&self.old.results);
        Relayout {
            old_bytes: self.old_plan.window_bytes,
            parameters: bound.chain(kept).filter_map(placed).collect(),
            results: results.filter_map(|(route, ty)| Some((offset(route)?, size(ty)))).collect(),
        }
    }

    fn check_window(&self, relayout: &Relayout, has_unknown_window: bool) -> Result<(), EditError> {
        let (old_bytes, new_bytes) = (self.old_plan.window_bytes, self.new_plan.window_bytes);
        if !relayout.is_needed() && old_bytes == new_bytes {
            Ok(())
        } else if self.old.is_variadic {
            refused(
                "its variable arguments lie in the window, so no struct that travels there can be bound or added",
            )
        } else if has_unknown_window {
            refused(
                "it has no signature to say what its window holds, so no struct that travels there can be added",
            )
        } else if old_bytes.max(new_bytes) > windows::MOST_BYTES {
            refused(format!("a window of more than {} bytes cannot be rearranged", windows::MOST_BYTES))
        } else {
            Ok(())
        }
    }

    fn redirection(&self, original: Symbol, relayout: &Relayout) -> Result<Redirection<'a>, EditError> {
        let operands = |constant: &Constant, route: &Route| match route {
            Route::Window(_) => Ok(Vec::new()),
            Route::Belt(pieces) => constant
                .operands(pieces)
                .map_or_else(|| refused("an address would be split between operands"), Ok),
        };
        let first = |position: usize| {
            self.old_plan.parameters[..position].iter().map(|it| it.pieces().len()).sum::<usize>()
        };
        let (mut bound, mut arguments, mut objects) = (Vec::new(), Vec::new(), Vec::new());
        for (position, constant) in &self.cloning.bound {
            bound.extend((first(*position)..).zip(operands(constant, &self.old_plan.parameters[*position])?));
        }
        for (slot, route) in self.slots.iter().zip(&self.new_plan.parameters) {
            match (*slot, route) {
                (Slot::Kept(position), _) => {
                    arguments.extend((first(position)..).take(route.pieces().len()).map(Argument::Kept));
                }
                (Slot::Added(addition), Route::Window(offset)) => objects.push((*offset, &addition.value)),
                (Slot::Added(addition), _) => {
                    arguments.extend(operands(&addition.value, route)?.into_iter().map(Argument::Added));
                }
            }
        }
        let symbols = self.module.symbols.keys();
        Ok(Redirection {
            original: symbols
                .filter(|&it| reach::through_aliases(self.module, it) == (original, 0))
                .collect(),
            clone: Symbol::new(self.module.symbols.len()),
            signature: self.old_plan.signature(),
            bound,
            arguments,
            objects,
            window_bytes: self.new_plan.window_bytes,
            moves_objects: relayout.is_needed(),
        })
    }

    fn set_parameters(&self, function: &mut Function, redirection: &Redirection) -> Result<(), EditError> {
        let old = function.parameters().to_vec();
        let body = std::mem::take(&mut function.blocks[Block::ENTRY].insts);
        let mut builder = Builder::new(function, Block::ENTRY);
        let constants: FxHashMap<Value, Value> = redirection
            .bound
            .iter()
            .map(|(position, operand)| (old[*position], operand.make(&mut builder)))
            .collect();
        function.blocks[Block::ENTRY].insts.extend(body);
        function.restricted.retain(|value| !constants.contains_key(value));
        let substitute = |value: &mut Value| *value = constants.get(value).copied().unwrap_or(*value);
        for block in function.blocks.values_mut() {
            block.insts.iter_mut().for_each(|inst| inst.operation.each_operand_mut(substitute));
            block.terminator.each_operand_mut(substitute);
        }
        let routed = self.slots.iter().zip(&self.new_plan.parameters);
        let pieces =
            routed.flat_map(|(slot, route)| route.pieces().iter().map(move |piece| (slot, piece.ty)));
        let mut parameters = Vec::new();
        for (argument, (slot, ty)) in redirection.arguments.iter().zip(pieces) {
            parameters.push(match (argument, slot) {
                (Argument::Kept(position), _) => old[*position],
                (Argument::Added(operand), _) => {
                    let value = function.add_value(ty);
                    if let Slot::Added(Addition { parameter, .. }) = slot {
                        function.values[value].name = parameter.name.as_deref().map(Into::into);
                        if let (&Operand::Address(symbol, 0), Some(_)) = (operand, parameter.ty.operand()) {
                            stand_for(function, value, symbol, &constants)?;
                        }
                    }
                    value
                }
            });
        }
        function.blocks[Block::ENTRY].parameters = parameters;
        Ok(())
    }
}

fn redirect_callers(module: &Module, redirection: &Redirection, edited: &mut Edited) {
    for (symbol, function) in module.functions() {
        if !function.blocks.values().flat_map(|block| &block.insts).any(|inst| redirection.is_call(inst)) {
            continue;
        }
        let mut function = function.clone();
        let counts = redirection.apply(module, &mut function, false);
        edited.redirected_calls += counts.redirected;
        edited.other_calls += counts.left;
        if counts.redirected > 0 {
            tidy::function(&mut function);
            edited.module.symbols[symbol].definition = Definition::Function(Box::new(function));
        }
    }
}
