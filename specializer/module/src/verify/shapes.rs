//! Each op has the operands and results that it needs, whatever the member's vector size.

use millsim_members::bundle::Guard;
use millsim_members::ops::{Computation, ShapeError, Shapes, check_pick};
use millsim_members::{Condition, Opcode, Shape};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Check, LIST_LIMIT, SIZE_LIMIT, Site, VerifyError, block_name, list, require, value_name};
use crate::cfg::Cfg;
use crate::{Address, Callee, Edge, Function, Inst, Operation, Terminator, Type, Value};

const VECTOR_SIZES: [u32; 4] = [64, 32, 16, 8];

pub(super) fn check(function: &Function, cfg: &Cfg) -> Result<(), VerifyError> {
    let at = |site| move |problem| VerifyError::at(function, site, problem);
    let rules = Rules { function };
    for &block in &cfg.order {
        let data = &function.blocks[block];
        for (index, inst) in data.insts.iter().enumerate() {
            rules.inst(inst).map_err(at(Site::Inst(block, index)))?;
        }
        rules.terminator(&data.terminator).map_err(at(Site::Terminator(block)))?;
    }
    Ok(())
}

struct Rules<'a> {
    function: &'a Function,
}

impl Rules<'_> {
    fn inst(&self, inst: &Inst) -> Check {
        let results = &inst.results[..];
        match &inst.operation {
            Operation::Con(bits) => {
                let ty = self.one_result(inst)?;
                require!(bits & !ty.width().mask() == 0, "{bits:#x} does not fit `{ty}`");
                Ok(())
            }
            Operation::None => self.one_result(inst).map(drop),
            Operation::VectorBytes | Operation::Read(_) => self.gives(inst, &[Type::D]),
            Operation::Symbol { .. } | Operation::Local(_) | Operation::Label(_) | Operation::Window => {
                self.gives(inst, &[Type::Pointer])
            }
            Operation::Compute { opcode, condition, operands } => {
                self.compute(inst, *opcode, *condition, operands)
            }
            Operation::Pick { selector, chosen, otherwise } => {
                let operands = [*selector, *chosen, otherwise.unwrap_or(*chosen)];
                self.on_every_member(inst, &operands, |shapes, _| {
                    check_pick(shapes[0], shapes[1], shapes[2]).map(|()| smallvec![shapes[1]])
                })
            }
            Operation::Lea(address) => self.address(address).and(self.gives(inst, &[Type::Pointer])),
            Operation::Load { address, .. } => self.address(address).and(self.one_result(inst).map(drop)),
            Operation::Store { guard, address, .. } => {
                self.guard(guard).and(self.address(address)).and(self.gives(inst, &[]))
            }
            Operation::Alloca(_) => self.takes_words(inst).and(self.gives(inst, &[Type::Pointer])),
            Operation::Args(bytes) => {
                require!(*bytes <= SIZE_LIMIT, "a window can have at most 1 GiB");
                self.gives(inst, &[Type::Pointer])
            }
            Operation::Call { guard, callee, arguments, .. } => {
                require!(
                    arguments.len().max(results.len()) <= LIST_LIMIT,
                    "a call can have at most {LIST_LIMIT} arguments, and as many results"
                );
                if let Callee::Indirect(target) = callee {
                    self.is(*target, Type::Pointer, "the callee")?;
                }
                self.guard(guard)
            }
            Operation::Outcall { service, arguments } => {
                let (wanted, found) = (service.arguments(), arguments.len());
                require!(wanted == found, "`outcall {service}` takes {wanted} argument(s), but has {found}");
                self.takes_words(inst).and(self.gives(inst, &[Type::D]))
            }
            Operation::Dealloca(_)
            | Operation::Pass { .. }
            | Operation::Grant { .. }
            | Operation::Revoke { .. } => self.takes_words(inst).and(self.gives(inst, &[])),
            Operation::Unsupported(_) => Ok(()),
        }
    }

    fn terminator(&self, terminator: &Terminator) -> Check {
        match terminator {
            Terminator::Br(_) | Terminator::Trap => {}
            Terminator::Branch { predicate, .. } => self.is_scalar(*predicate, "a predicate")?,
            Terminator::Switch { value, cases, .. } => {
                self.is_scalar(*value, "what a `switch` tests")?;
                let ty = self.function.ty(*value);
                let mut keys = FxHashSet::default();
                for (key, _) in cases {
                    require!(key & !ty.width().mask() == 0, "the key {key} does not fit `{ty}`");
                    require!(keys.insert(key), "the key {key} appears twice");
                }
            }
            Terminator::Jump { target, .. } => self.is(*target, Type::Pointer, "the target")?,
            Terminator::Catch { next, .. } => return self.edge(next),
            Terminator::Retn(results) => require!(
                self.have(results, self.function.results.iter().copied()),
                "the function returns {}, but this gives {}",
                list(&self.function.results),
                list(&self.function.types(results))
            ),
            Terminator::Unwind { frame, target, value } => {
                self.is(*frame, Type::D, "the frame")?;
                self.is(*target, Type::Pointer, "the target")?;
                self.is(*value, Type::W, "the value")?;
            }
        }
        let mut verdict = Ok(());
        terminator.each_edge(|edge| {
            if verdict.is_ok() {
                verdict = self.edge(edge);
            }
        });
        verdict
    }

    fn edge(&self, edge: &Edge) -> Check {
        let parameters = &self.function.blocks[edge.target].parameters;
        require!(
            self.have(&edge.arguments, parameters.iter().map(|&value| self.function.ty(value))),
            "{} takes {}, but is given {}",
            block_name(self.function, edge.target),
            list(&self.function.types(parameters)),
            list(&self.function.types(&edge.arguments))
        );
        Ok(())
    }

    fn compute(
        &self,
        inst: &Inst,
        opcode: Opcode,
        condition: Option<Condition>,
        operands: &[Value],
    ) -> Check {
        let Some(row) = &opcode.row().compute else { return Err(format!("`{opcode}` is not a computation")) };
        self.on_every_member(inst, operands, |shapes, made| {
            let shape = made.filter(|_| row.signature.makes_shape());
            Computation { opcode, shape, condition }.result_shapes(shapes)
        })
    }

    /// `rule` gives the results' shapes from those of the operands and of the first result.
    fn on_every_member(
        &self,
        inst: &Inst,
        operands: &[Value],
        rule: impl Fn(&[Shape], Option<Shape>) -> Result<Shapes, ShapeError>,
    ) -> Check {
        let varies =
            operands.iter().chain(&inst.results).any(|&value| self.function.ty(value).fixed().is_none());
        // Wrong operands on any member are the cause, and are reported before wrong results.
        let mut results = Ok(());
        for &bytes in &VECTOR_SIZES[..if varies { VECTOR_SIZES.len() } else { 1 }] {
            let shapes = |values: &[Value]| -> SmallVec<[Shape; 3]> {
                values.iter().map(|&value| self.function.ty(value).shape(bytes)).collect()
            };
            let member = || {
                if varies {
                    format!(", on a member whose operands have {bytes} bytes")
                } else {
                    String::new()
                }
            };
            let written = shapes(&inst.results);
            let given = rule(&shapes(operands), written.first().copied())
                .map_err(|error| format!("{error}{}", member()))?;
            if given[..] != written[..] && results.is_ok() {
                results = Err(format!(
                    "`{}` gives {}, but its results are {}{}",
                    inst.operation.mnemonic(),
                    list(&given.iter().map(|&shape| shape.into()).collect::<Vec<_>>()),
                    list(&self.function.types(&inst.results)),
                    member()
                ));
            }
        }
        results
    }

    fn have(&self, values: &[Value], types: impl ExactSizeIterator<Item = Type>) -> bool {
        values.len() == types.len()
            && values.iter().zip(types).all(|(&value, ty)| self.function.ty(value).matches(ty))
    }

    fn gives(&self, inst: &Inst, types: &[Type]) -> Check {
        require!(
            self.have(&inst.results, types.iter().copied()),
            "`{}` gives {}, but its results are {}",
            inst.operation.mnemonic(),
            list(types),
            list(&self.function.types(&inst.results))
        );
        Ok(())
    }

    fn one_result(&self, inst: &Inst) -> Result<Type, String> {
        let count = inst.results.len();
        require!(count == 1, "`{}` gives one result, not {count}", inst.operation.mnemonic());
        Ok(self.function.ty(inst.results[0]))
    }

    fn takes_words(&self, inst: &Inst) -> Check {
        let mut verdict = Ok(());
        inst.operation.each_operand(|&value| {
            if verdict.is_ok() {
                verdict = self.is(value, Type::D, "each operand");
            }
        });
        verdict
    }

    fn is(&self, value: Value, wanted: Type, role: &str) -> Check {
        let ty = self.function.ty(value);
        require!(
            ty.matches(wanted),
            "{role} must be a `{wanted}`, but {} is a `{ty}`",
            value_name(self.function, value)
        );
        Ok(())
    }

    fn is_scalar(&self, value: Value, role: &str) -> Check {
        let ty = self.function.ty(value);
        require!(
            ty.is_scalar(),
            "{role} must be a scalar, but {} is a `{ty}`",
            value_name(self.function, value)
        );
        Ok(())
    }

    fn guard(&self, guard: &Option<Guard<Value>>) -> Check {
        guard.map_or(Ok(()), |guard| self.is_scalar(guard.predicate, "a predicate"))
    }

    fn address(&self, address: &Address) -> Check {
        self.is(address.base, Type::Pointer, "a base")?;
        address.index.map_or(Ok(()), |(index, _)| self.is_scalar(index, "an index"))
    }
}
