//! Calls, `setjmp`, and the undefined `__mill_` functions that stand for ops.

use millsim_members::bundle::{Register, Rights};
use millsim_members::ops::check_pick;
use millsim_members::{Opcode, Service, Shape};
use millsim_module::builder::Values;
use millsim_module::types::result_types;
use millsim_module::verify::LIST_LIMIT;
use millsim_module::{self as mill, Access, Address, Callee, Edge, Operation, Terminator, Type};

use super::function::{SPLIT_VALUES_COUNT, Selector};
use crate::ir::{Call, Inst, Value};

impl Selector<'_> {
    pub(super) fn call(&mut self, inst: &Inst, call: &Call) {
        let types: Vec<Type> =
            inst.results.iter().map(|&result| self.shape(self.source.locals[result].ty)).collect();
        let is_op = |name: &&str| {
            *name == "__mill_unwind" || name.starts_with("__mill_op_") || name.starts_with("__mill_outcall_")
        };
        let op = self.context.external_callee(inst).filter(is_op).filter(|_| !call.has_window);
        let values = match op.map(str::to_owned) {
            None => self.ordinary_call(inst, call, &types),
            Some(name) => match self.named_op(&name, &inst.args[1..], &types) {
                Some(values) => values,
                None => {
                    return self.unsupported(
                        inst,
                        &format!("`{name}`, which is no op that takes and gives these types"),
                    );
                }
            },
        };
        inst.results.iter().zip(values).for_each(|(&result, value)| self.bind(result, value));
    }

    fn ordinary_call(&mut self, inst: &Inst, call: &Call, types: &[Type]) -> Values {
        let is_code = |&global: &_| call.is_to_library || !self.context.is_variable(global);
        let callee = match self.context.global_at(inst.args[0]).filter(is_code) {
            Some(global) => Callee::Direct(self.output.symbol(self.context, global)),
            None => Callee::Indirect(self.value(inst.args[0])),
        };
        let mut arguments = self.plain_values(&inst.args[1..]);
        let window = if call.has_window { arguments.pop() } else { None };
        if arguments.len().max(types.len()) > LIST_LIMIT {
            let message = format!("a call can have at most {LIST_LIMIT} arguments, and as many results");
            self.refuse(inst.span, message, SPLIT_VALUES_COUNT);
        }
        let results = self.builder.push(Operation::Call { guard: None, callee, arguments, window }, types);
        if call.allocates && types == [Type::Pointer] {
            self.builder.function.restricted.push(results[0]);
        }
        results
    }

    fn named_op(&mut self, name: &str, args: &[Value], types: &[Type]) -> Option<Values> {
        if let Some(service) = name.strip_prefix("__mill_outcall_") {
            let service = Service::from_name(service).filter(|service| service.arguments() == args.len())?;
            let arguments = self.words(args)?.into();
            return self.scalar_result(Operation::Outcall { service, arguments }, types);
        }
        let Some(op) = name.strip_prefix("__mill_op_").and_then(|rest| rest.split('_').next()) else {
            let (&[frame, target, _], []) = (&self.words(args)?[..], types) else { return None };
            let value = self.value_as(args[2], Type::W);
            self.stop(Terminator::Unwind { frame, target, value });
            return Some(Values::new());
        };
        match (op, types) {
            ("pass" | "grant" | "revoke", []) => {
                let operation = self.protection(op, args)?;
                Some(self.builder.push(operation, &[]))
            }
            ("cycles", _) => self.scalar_result(Operation::Read(Register::Cycle), types),
            ("turf", _) => self.scalar_result(Operation::Read(Register::Turf), types),
            ("none", [_]) => Some(self.builder.push(Operation::None, types)),
            ("pick", &[ty]) => {
                let operands = self.plain_values(args);
                let (&[selector, chosen], otherwise) =
                    operands.split_first_chunk().filter(|(_, rest)| rest.len() <= 1)?;
                let shape = |value| self.builder.ty(value).shape(Shape::MAX_BYTES);
                let fits = operands[1..].iter().all(|&data| self.builder.ty(data).matches(ty))
                    && check_pick(shape(selector), shape(chosen), shape(chosen)).is_ok();
                let pick = Operation::Pick { selector, chosen, otherwise: otherwise.first().copied() };
                fits.then(|| self.builder.push(pick, types))
            }
            _ => self.computation(Opcode::from_name(op)?, args, types),
        }
    }

    /// Scalars, each as a `d`.
    fn words(&mut self, args: &[Value]) -> Option<Vec<mill::Value>> {
        args.iter().map(|&arg| self.held_as(arg).is_scalar().then(|| self.value_as(arg, Type::D))).collect()
    }

    /// For an op that gives a `d`, which the caller may declare as any scalar or not at all.
    fn scalar_result(&mut self, operation: Operation, types: &[Type]) -> Option<Values> {
        (types.len() <= 1 && types.iter().all(|ty| ty.is_scalar()))
            .then(|| self.builder.push(operation, &[Type::D]))
    }

    /// Rights come first, as a constant: 1 to read, 2 to write, or 3.
    fn protection(&mut self, op: &str, args: &[Value]) -> Option<Operation> {
        let rights = match self.uniform(*args.first()?) {
            Some(1) => Some(Rights::Read),
            Some(2) => Some(Rights::Write),
            Some(3) => Some(Rights::ReadWrite),
            _ => None,
        };
        match (op, &self.words(args)?[..]) {
            ("pass", &[_, start, bytes]) => Some(Operation::Pass { rights: rights?, start, bytes }),
            ("grant", &[_, turf, start, bytes]) => {
                Some(Operation::Grant { rights: rights?, turf, start, bytes })
            }
            ("revoke", &[turf, start, bytes]) => Some(Operation::Revoke { turf, start, bytes }),
            _ => None,
        }
    }

    fn computation(&mut self, opcode: Opcode, args: &[Value], wanted: &[Type]) -> Option<Values> {
        opcode.row().compute?;
        let operands = self.plain_values(args);
        let made = wanted.first().copied();
        let given = result_types(opcode, None, &self.builder.function.types(&operands), made).ok()?;
        let converts = |(given, wanted): (&Type, &Type)| {
            given.matches(*wanted) || given.is_scalar() && wanted.is_scalar()
        };
        let fits = wanted.len() <= given.len() && given.iter().zip(wanted).all(converts);
        fits.then(|| self.builder.compute(opcode, None, &operands, made))
    }

    /// Stores the frame's number and the address of a handler, and gives 0 or what `longjmp` sends.
    pub(super) fn set_jump(&mut self, buffer: Value) -> mill::Value {
        let base = self.value(buffer);
        let [handler, rest] = [(); 2].map(|()| self.builder.function.add_block(&[Type::W]));
        let frame = self.builder.value(Operation::Read(Register::Frame), Type::D);
        let label = self.builder.value(Operation::Label(handler), Type::Pointer);
        self.builder.store(base.into(), frame, Access::Plain);
        self.builder.store(Address { base, index: None, offset: 8 }, label, Access::Plain);
        let zero = self.builder.con(Type::W, 0);
        self.builder
            .terminate(Terminator::Catch { next: Edge::new(rest, [zero]), handler: Edge::new(handler, []) });
        self.move_to(handler);
        let sent = self.builder.function.blocks[handler].parameters[0];
        self.builder.terminate(Terminator::Br(Edge::new(rest, [sent])));
        self.move_to(rest);
        self.builder.function.blocks[rest].parameters[0]
    }
}
