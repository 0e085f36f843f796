//! The calling convention.
//!
//! Up to the member's list limit, arguments and results travel on the belt. The rest lie in the window:
//! arguments, then results, each aligned to its size. After them come the bytes that the module itself
//! asked for. Caller and callee work this out apart, from the signature and the member alone.

use millsim_members::bundle::{BaseRegister, Guard, List, Returns, Target};
use millsim_members::space::STACK_ALIGNMENT;
use millsim_members::{Member, Op, Shape};
use millsim_module::{Block, Callee, Function, Operation, Signature, Type, Value};
use rustc_hash::FxHashMap;

use super::Selector;
use super::operands::{Anchor, Source};
use crate::graph::{Effect, Name};

pub(super) struct Convention {
    /// Where the arguments past the list limit lie in the window.
    arguments: Vec<i32>,
    results: Vec<i32>,
    /// Where the module's own bytes start.
    pub bytes: u32,
}

impl Convention {
    pub fn new(signature: &Signature, member: &Member) -> Self {
        let mut end = 0u32;
        let mut offsets = |types: &[Type]| {
            let sizes =
                types.iter().skip(member.list_limit()).map(|ty| ty.shape(member.widest_operand).bytes());
            let place = |size| {
                end = end.next_multiple_of(size) + size;
                (end - size) as i32
            };
            sizes.map(place).collect()
        };
        let (arguments, results) = (offsets(&signature.parameters), offsets(&signature.results));
        Self { arguments, results, bytes: end.next_multiple_of(STACK_ALIGNMENT) }
    }

    fn of_call(function: &Function, arguments: &[Value], results: &[Value], member: &Member) -> Self {
        Self::new(
            &Signature { parameters: function.types(arguments), results: function.types(results) },
            member,
        )
    }
}

/// Where a member's code has a function's arguments and results, for a caller that is not itself code.
pub struct Carriers {
    /// Their bytes in a row are those of the parameters in a row.
    pub arguments: Vec<Carrier>,
    pub results: Vec<Carrier>,
    /// Where in the window the module's own bytes start.
    pub own_bytes: u32,
}

/// All or part of an argument or a result.
pub struct Carrier {
    pub shape: Shape,
    /// Its offset in the window. Those that have none are on the belt, `b0` first.
    pub offset: Option<usize>,
}

impl Carriers {
    /// `signature` is as the load module has it, before emulation.
    pub fn new(signature: &Signature, member: &Member) -> Self {
        let split = |types: &[Type]| types.iter().flat_map(|&ty| crate::emulate::parts(member, ty)).collect();
        let split =
            Signature { parameters: split(&signature.parameters), results: split(&signature.results) };
        let Convention { arguments, results, bytes } = Convention::new(&split, member);
        let carriers = |types: &[Type], offsets: Vec<i32>| {
            let on_belt = std::iter::repeat_n(None, types.len() - offsets.len());
            let offsets = on_belt.chain(offsets.into_iter().map(|offset| Some(offset as usize)));
            let carrier =
                |(ty, offset): (&Type, _)| Carrier { shape: ty.shape(member.widest_operand), offset };
            types.iter().zip(offsets).map(carrier).collect()
        };
        Self {
            arguments: carriers(&split.parameters, arguments),
            results: carriers(&split.results, results),
            own_bytes: bytes,
        }
    }
}

/// The windows that a function opens.
pub(super) struct Windows {
    /// For each `Args`, the bytes that its call's convention puts before the module's own.
    reserved: FxHashMap<Value, u32>,
    any: bool,
}

pub(super) fn windows(function: &Function, member: &Member) -> Windows {
    let mut windows = Windows { reserved: FxHashMap::default(), any: false };
    let limit = member.list_limit();
    for inst in function.blocks.values().flat_map(|block| &block.insts) {
        if let Operation::Call { arguments, window, .. } = &inst.operation {
            windows.any |= window.is_some() || arguments.len().max(inst.results.len()) > limit;
            if let Some(window) = *window {
                windows
                    .reserved
                    .insert(window, Convention::of_call(function, arguments, &inst.results, member).bytes);
            }
        }
    }
    windows
}

impl Selector<'_> {
    /// Loads those of `values` that lie in a window, and leaves the ones that are on the belt.
    fn load_from_window(&mut self, register: BaseRegister, offsets: &[i32], values: &[Value]) {
        for (&value, &offset) in values[values.len() - offsets.len()..].iter().zip(offsets) {
            self.emit_load(Anchor { register, offset }.into(), value, Effect::Reads);
        }
    }

    /// Stores those of `values` that go in a window, and takes them off the list.
    fn store_to_window(
        &mut self,
        register: BaseRegister,
        offsets: &[i32],
        guard: Option<Guard<Value>>,
        values: &mut List<Value>,
    ) {
        for (value, &offset) in values.drain(values.len() - offsets.len()..).zip(offsets) {
            self.emit(
                Op::Store { guard, address: Anchor { register, offset }.into(), value },
                &[],
                Effect::Writes,
            );
        }
    }

    pub(super) fn receive_parameters(&mut self) {
        self.graph.blocks[Block::ENTRY].parameters.truncate(self.surroundings.member.list_limit());
        self.load_from_window(BaseRegister::Inp, &self.own.arguments.clone(), self.function.parameters());
    }

    pub(super) fn send_results(&mut self, results: &mut List<Value>) {
        self.store_to_window(BaseRegister::Inp, &self.own.results.clone(), None, results);
    }

    fn emit_args(&mut self, bytes: u32) {
        self.anchored.retain(|anchor, _| anchor.register != BaseRegister::Outp);
        self.emit(Op::Args(bytes), &[], Effect::Writes);
    }

    pub(super) fn open_window(&mut self, bytes: u32, result: Value) {
        let reserved = self.windows.reserved.get(&result).copied().unwrap_or(0);
        self.emit_args(reserved.saturating_add(bytes));
        self.sources[result] =
            Source::Anchored(Anchor { register: BaseRegister::Outp, offset: reserved as i32 });
    }

    pub(super) fn call(
        &mut self,
        guard: Option<Guard<Value>>,
        callee: Callee,
        arguments: &[Value],
        window: Option<Value>,
        results: &[Value],
    ) {
        let convention = Convention::of_call(self.function, arguments, results, self.surroundings.member);
        let guard = guard.map(|guard| guard.map(&mut |&value| self.operand(value)));
        let mut arguments = self.operands(arguments);
        let target = match callee {
            Callee::Direct(symbol) => match self.surroundings.placement.labels[symbol] {
                Some(label) => Target::Direct(Name::Global(label)),
                None => Target::Belt(self.number(Shape::POINTER, 0)),
            },
            Callee::Indirect(target) => Target::Belt(self.operand(target)),
        };
        // An indirect call may go through a portal, which must not be lent an earlier call's window.
        let leftovers = self.windows.any && matches!(callee, Callee::Indirect(_));
        if window.is_none() && (convention.bytes > 0 || leftovers) {
            self.emit_args(convention.bytes);
        }
        self.store_to_window(BaseRegister::Outp, &convention.arguments, guard, &mut arguments);
        let on_belt = &results[..results.len() - convention.results.len()];
        let returns = match guard {
            Some(guard) => {
                Returns::Guarded(guard, on_belt.iter().map(|&value| self.graph.values[value].shape).collect())
            }
            None => Returns::Count(on_belt.len() as u8),
        };
        self.emit(Op::Call { target, arguments, returns }, on_belt, Effect::Writes);
        self.load_from_window(BaseRegister::Outp, &convention.results, results);
    }
}
