//! The rules about order: definitions come before uses, edges lead where they may, windows are open.

use cranelift_entity::SecondaryMap;

use super::{Check, Site, VerifyError, block_name, require, value_name};
use crate::cfg::{Cfg, Dominators};
use crate::{Block, Callee, Edge, Function, Operation, Terminator, Type, Value};

/// The block of each value, and how many of its ops have run when the value exists.
type Definitions = SecondaryMap<Value, Option<(Block, usize)>>;

pub(super) fn check(function: &Function, cfg: &Cfg) -> Result<(), VerifyError> {
    for &block in &cfg.order {
        edges(function, cfg, block)
            .map_err(|problem| VerifyError::at(function, Site::Terminator(block), problem))?;
        windows(function, block)?;
    }
    uses(function, cfg, &definitions(function, cfg)?)
}

fn definitions(function: &Function, cfg: &Cfg) -> Result<Definitions, VerifyError> {
    let mut definitions = function.value_table::<Option<(Block, usize)>>();
    for &block in &cfg.order {
        let data = &function.blocks[block];
        let mut define = |values: &[Value], position, site| {
            let again = values.iter().find(|&&value| definitions[value].replace((block, position)).is_some());
            again.map_or(Ok(()), |&value| {
                Err(VerifyError::at(
                    function,
                    site,
                    format!("{} is defined twice", value_name(function, value)),
                ))
            })
        };
        define(&data.parameters, 0, Site::Parameters(block))?;
        for (index, inst) in data.insts.iter().enumerate() {
            define(&inst.results, index + 1, Site::Inst(block, index))?;
        }
    }
    Ok(definitions)
}

fn uses(function: &Function, cfg: &Cfg, definitions: &Definitions) -> Result<(), VerifyError> {
    let dominators = Dominators::new(cfg);
    for &block in &cfg.order {
        let data = &function.blocks[block];
        let mut missing = None;
        let mut read = |value: Value, position: usize, site: Site| {
            let available = definitions[value].is_some_and(|(home, defined)| {
                if home == block { defined <= position } else { dominators.dominates(home, block) }
            });
            if !available {
                missing.get_or_insert((value, site));
            }
        };
        for (index, inst) in data.insts.iter().enumerate() {
            inst.operation.each_operand(|&value| read(value, index, Site::Inst(block, index)));
        }
        data.terminator.each_operand(|&value| read(value, data.insts.len(), Site::Terminator(block)));
        if let Some((value, site)) = missing {
            let problem = match definitions[value] {
                Some((home, _)) if home == block => "is used before it is defined",
                Some(_) => "is not defined on every path to this use; pass it as a block parameter",
                None => "is not defined in any block that can be reached",
            };
            return Err(VerifyError::at(
                function,
                site,
                format!("{} {problem}", value_name(function, value)),
            ));
        }
    }
    Ok(())
}

fn edges(function: &Function, cfg: &Cfg, block: Block) -> Check {
    let terminator = &function.blocks[block].terminator;
    require!(
        !terminator.successors().contains(&Block::ENTRY),
        "no edge may lead to the first block; start the function with a `br` to a block of its own"
    );
    let lands_alone = |edge: &Edge, parameters: &[Type], rule: &str| {
        let name = || block_name(function, edge.target);
        let op = terminator.mnemonic();
        require!(
            cfg.predecessors[edge.target].len() == 1,
            "a `{op}` leads to {}, so no other edge may",
            name()
        );
        require!(
            edge.arguments.is_empty()
                && function.types(&function.blocks[edge.target].parameters) == parameters,
            "a `{op}` leads to {}, so the edge takes no arguments and the block {rule}",
            name()
        );
        Ok(())
    };
    match terminator {
        Terminator::Jump { edges, .. } => {
            edges.iter().try_for_each(|edge| lands_alone(edge, &[], "no parameters"))
        }
        Terminator::Catch { handler, .. } => lands_alone(handler, &[Type::W], "one `w` parameter"),
        _ => Ok(()),
    }
}

fn windows(function: &Function, block: Block) -> Result<(), VerifyError> {
    let fail =
        |index, problem: &str| Err(VerifyError::at(function, Site::Inst(block, index), problem.into()));
    let mut open: Option<(usize, Option<Value>)> = None;
    for (index, inst) in function.blocks[block].insts.iter().enumerate() {
        match &inst.operation {
            Operation::Args(_) if open.is_some() => {
                return fail(index, "this ends the window of an earlier `args` before its call");
            }
            Operation::Args(_) => open = Some((index, inst.results.first().copied())),
            Operation::Call { window: window @ Some(_), .. }
                if open.is_some_and(|open| open.1 == *window) =>
            {
                open = None;
            }
            Operation::Call { window: Some(_), .. } => {
                let problem =
                    "a window must come from the latest `args` in the block, and serve no other call";
                return fail(index, problem);
            }
            Operation::Call { callee, .. } if open.is_some() => {
                let call = function.call_signature(inst).unwrap_or_default();
                if matches!(callee, Callee::Indirect(_)) || !call.always_on_belt() {
                    return fail(
                        index,
                        "an indirect call, or one with long lists, ends the window of an earlier `args`; move it before the `args`",
                    );
                }
            }
            _ => {}
        }
    }
    open.map_or(Ok(()), |(index, _)| {
        fail(index, "no later call in the block names this `args` as its `window`")
    })
}
