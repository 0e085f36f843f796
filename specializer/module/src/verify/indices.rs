//! Every index is in range, and the function's tables are sound. After this, indexing cannot panic.

use std::fmt::Display;

use cranelift_entity::EntityRef;
use millsim_members::Width;
use millsim_members::program::Place;
use millsim_members::space::STACK_ALIGNMENT;

use super::{Check, LIST_LIMIT, SIZE_LIMIT, Site, VerifyError, require, value_name};
use crate::{Access, Block, BlockData, Function, Inst, Operation, Type, Value};

pub(super) fn check(function: &Function, symbol_count: usize) -> Result<(), VerifyError> {
    let at = |site| move |problem| VerifyError::at(function, site, problem);
    exists(Block::ENTRY, function.blocks.len()).map_err(VerifyError::new)?;
    for (block, data) in &function.blocks {
        values(function, &data.parameters).map_err(at(Site::Parameters(block)))?;
        for (index, inst) in data.insts.iter().enumerate() {
            check_inst(function, inst, symbol_count).map_err(at(Site::Inst(block, index)))?;
        }
        check_terminator(function, data).map_err(at(Site::Terminator(block)))?;
    }
    check_header(function).map_err(VerifyError::new)
}

pub(super) fn exists(entity: impl EntityRef + Display, count: usize) -> Check {
    require!(entity.index() < count, "`{entity}` does not exist");
    Ok(())
}

fn values(function: &Function, values: &[Value]) -> Check {
    values.iter().try_for_each(|&value| exists(value, function.values.len()))
}

fn place(function: &Function, place: Option<Place>) -> Check {
    place.map_or(Ok(()), |place| exists(place.scope, function.scopes.len()))
}

fn check_inst(function: &Function, inst: &Inst, symbol_count: usize) -> Check {
    let mut highest = None;
    inst.operation.each_operand(|&value| highest = highest.max(Some(value)));
    values(function, highest.as_slice())?;
    values(function, &inst.results)?;
    place(function, inst.place)?;
    match inst.operation {
        Operation::Local(local) => exists(local, function.locals.len()),
        Operation::Label(block) => exists(block, function.blocks.len()),
        Operation::Load { access: Access::Typed(class), .. }
        | Operation::Store { access: Access::Typed(class), .. } => {
            exists(class, function.alias_classes.len())
        }
        _ => inst.operation.symbol().map_or(Ok(()), |symbol| exists(symbol, symbol_count)),
    }
}

fn check_terminator(function: &Function, data: &BlockData) -> Check {
    let mut highest = None;
    data.terminator.each_operand(|&value| highest = highest.max(Some(value)));
    values(function, highest.as_slice())?;
    place(function, data.place)?;
    data.terminator.successors().into_iter().try_for_each(|target| exists(target, function.blocks.len()))
}

fn check_header(function: &Function) -> Check {
    let mut types = function.values.values().map(|value| value.ty).chain(function.results.iter().copied());
    require!(types.all(|ty| ty != Type::Native(Width::Q)), "there is no type `qv`: not every member has `q`");
    require!(
        function.parameters().len().max(function.results.len()) <= LIST_LIMIT,
        "a function can have at most {LIST_LIMIT} parameters, and as many results"
    );
    for (index, scope) in function.scopes.iter().enumerate() {
        require!(
            scope.call.is_none_or(|call| call.scope.index() < index),
            "a scope can be inlined only into one that comes before it"
        );
    }
    values(function, &function.restricted)?;
    for &value in &function.restricted {
        require!(
            function.ty(value).matches(Type::Pointer),
            "{} is `restrict`, which only a pointer can be",
            value_name(function, value)
        );
    }
    let mut frame_bytes = 0;
    for local in function.locals.values() {
        require!(
            local.align.is_power_of_two() && local.align <= STACK_ALIGNMENT,
            "a local is aligned to {}, which is not a power of two up to {STACK_ALIGNMENT}",
            local.align
        );
        frame_bytes += u64::from(local.size.max(1)).next_multiple_of(STACK_ALIGNMENT.into());
    }
    require!(
        frame_bytes <= SIZE_LIMIT.into(),
        "the locals take more than 1 GiB; use malloc for large objects"
    );
    Ok(())
}
