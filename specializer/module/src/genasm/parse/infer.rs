//! Works out the types that the text leaves out, and then the bits of its literals.
//!
//! Blocks are visited in reverse postorder, where every definition comes before its uses, whatever the
//! order of the text. An op with the wrong operands keeps a placeholder type, and the verifier reports it.

use cranelift_entity::SecondaryMap;
use millsim_members::Width;
use millsim_members::text::{Cursor, Parsed};

use super::body::Notes;
use crate::genasm::implied;
use crate::verify::Site;
use crate::{Block, Callee, Function, Inst, Operation, Signature, Symbol, Terminator, Type, Value};

pub(super) fn types<'a>(
    function: &mut Function,
    notes: &mut Notes<'a>,
    signatures: &SecondaryMap<Symbol, Option<Signature>>,
    cursor: &Cursor<'a>,
) -> Parsed<()> {
    // Types cannot be worked out where nothing leads, and nothing there matters.
    let cfg = function.empty_unreachable_blocks();
    let mut inference = Inference { function, notes, signatures, cursor };
    cfg.order.into_iter().try_for_each(|block| inference.block(block))
}

struct Inference<'i, 'a> {
    function: &'i mut Function,
    notes: &'i mut Notes<'a>,
    signatures: &'i SecondaryMap<Symbol, Option<Signature>>,
    cursor: &'i Cursor<'a>,
}

impl Inference<'_, '_> {
    fn block(&mut self, block: Block) -> Parsed<()> {
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        let mut terminator = std::mem::take(&mut self.function.blocks[block].terminator);
        for (index, inst) in insts.iter().enumerate() {
            self.inst(inst, Site::Inst(block, index))?;
        }
        self.terminator(&mut terminator)?;
        for inst in &mut insts {
            if let (Operation::Con(bits), &[result]) = (&mut inst.operation, &inst.results[..])
                && let Some((Some(number), reading, span)) = self.notes.literals.get(&result)
            {
                let found = number.bits(self.function.ty(result).width(), *reading);
                *bits = found.map_err(|message| self.cursor.error(span.clone(), message))?;
            }
        }
        let data = &mut self.function.blocks[block];
        (data.insts, data.terminator) = (insts, terminator);
        Ok(())
    }

    fn inst(&mut self, inst: &Inst, site: Site) -> Parsed<()> {
        let callee = match inst.operation {
            Operation::Call { callee: Callee::Direct(callee), .. } => self.signatures[callee].as_ref(),
            _ => None,
        };
        let parameters = callee.map_or(&[][..], |callee| &callee.parameters);
        let implied =
            implied::operands(self.function, inst, parameters, |value| !self.is_bare_literal(value));
        let mut operands = Vec::new();
        inst.operation.each_operand(|&value| operands.push(value));
        operands.into_iter().zip(implied).try_for_each(|(value, ty)| self.operand(value, ty))?;
        if implied::states_type(&inst.operation) {
            return Ok(());
        }
        let implied = implied::results(self.function, &inst.operation);
        let given = callee.map_or(&implied[..], |callee| &callee.results);
        for (position, &result) in inst.results.iter().enumerate() {
            match given.get(position) {
                _ if !self.notes.untyped.remove(&result) => {}
                Some(&ty) => self.function.values[result].ty = ty,
                None if matches!(inst.operation, Operation::Call { .. } | Operation::Unsupported(_)) => {
                    let span = self.notes.span(site).unwrap_or_default();
                    return Err((self
                        .cursor
                        .error(span, format!("nothing tells the type of result {}", position + 1)))
                    .advice("write it, as in `%x: w = ...`"));
                }
                None => {}
            }
        }
        Ok(())
    }

    fn terminator(&mut self, terminator: &mut Terminator) -> Parsed<()> {
        let mut operands = Vec::new();
        // A literal too many is for the verifier to report, and any type will do until then.
        let spare = matches!(terminator, Terminator::Retn(_)).then_some(Type::D);
        terminator.each_own_operand(|&value| {
            operands.push((value, implied::own_operand(self.function, terminator, operands.len()).or(spare)));
        });
        terminator.each_edge(|edge| {
            let implied = |position| implied::argument(self.function, edge, position).or(Some(Type::D));
            operands.extend(
                edge.arguments.iter().enumerate().map(|(position, &value)| (value, implied(position))),
            );
        });
        operands.into_iter().try_for_each(|(value, ty)| self.operand(value, ty))?;
        if let Terminator::Switch { value, cases, .. } = terminator {
            let width = self.function.ty(*value).width();
            for (key, _) in cases {
                if width.signed(*key & width.mask()) == Width::Q.signed(*key) {
                    *key &= width.mask();
                }
            }
        }
        Ok(())
    }

    fn is_bare_literal(&self, value: Value) -> bool {
        self.notes.untyped.contains(&value) && self.notes.literals.contains_key(&value)
    }

    fn operand(&mut self, value: Value, implied: Option<Type>) -> Parsed<()> {
        if self.is_bare_literal(value) {
            self.function.values[value].ty = implied.ok_or_else(|| {
                let span = self.notes.literals[&value].2.clone();
                let advice = format!("write it, as in `{}:w`", &self.cursor.source.text[span.clone()]);
                self.cursor.error(span, "nothing tells the type of this literal").advice(advice)
            })?;
        }
        Ok(())
    }
}
