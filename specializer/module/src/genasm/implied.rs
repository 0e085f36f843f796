//! The types that genAsm need not spell out. The printer leaves out exactly what the parser works out.

use millsim_members::Opcode;
use millsim_members::ops::{Domain, Signature};
use smallvec::{SmallVec, smallvec};

use crate::types::result_types;
use crate::{Address, Callee, Edge, Function, Inst, Operation, Terminator, Type, Value};

/// What the op implies about a literal at each operand position, in the order of `each_operand`.
pub(super) type Implied = SmallVec<[Option<Type>; 4]>;

/// Only an operand for which `is_known` holds lends its type to another. `parameters` are the callee's.
pub(super) fn operands(
    function: &Function,
    inst: &Inst,
    parameters: &[Type],
    is_known: impl Fn(Value) -> bool,
) -> Implied {
    let shared =
        |values: &[Value]| values.iter().find(|&&value| is_known(value)).map(|&value| function.ty(value));
    let of_address =
        |address: &Address| [Some(Type::Pointer)].into_iter().chain(address.index.map(|_| Some(Type::D)));
    let of_guard = |present: bool| present.then_some(Some(Type::B)).into_iter();
    match &inst.operation {
        Operation::Compute { opcode, operands, .. } => {
            let signature = opcode.row().compute.map(|row| row.signature);
            let common = shared(operands).map(|ty| if ty == Type::Pointer { Type::D } else { ty });
            let implied = |position| match (signature?, position) {
                (Signature::Splat, _) => Some(function.ty(*inst.results.first()?).width().into()),
                (Signature::Remaining, _) => Some(Type::D),
                (Signature::Inject, 2) => Some(shared(&operands[..1])?.width().into()),
                (signature, 1) if signature.counts() => Some(Type::B),
                (signature, _) if signature.counts() => None,
                _ => common,
            };
            (0..operands.len()).map(implied).collect()
        }
        Operation::Pick { chosen, otherwise, .. } => {
            let data = shared(&[*chosen, otherwise.unwrap_or(*chosen)]);
            [Some(Type::B), data].into_iter().chain(otherwise.map(|_| data)).collect()
        }
        Operation::Lea(address) | Operation::Load { address, .. } => of_address(address).collect(),
        Operation::Store { guard, address, .. } => {
            of_guard(guard.is_some()).chain(of_address(address)).chain([None]).collect()
        }
        Operation::Call { guard, callee, arguments, window } => of_guard(guard.is_some())
            .chain(matches!(callee, Callee::Indirect(_)).then_some(Some(Type::Pointer)))
            .chain((0..arguments.len()).map(|position| parameters.get(position).copied()))
            .chain(window.map(|_| Some(Type::Pointer)))
            .collect(),
        other => {
            let mut implied = Implied::new();
            other.each_operand(|_| implied.push(Some(Type::D)));
            implied
        }
    }
}

/// The type of a literal as the terminator's own operand at `position`.
pub(super) fn own_operand(function: &Function, terminator: &Terminator, position: usize) -> Option<Type> {
    match terminator {
        Terminator::Branch { .. } => Some(Type::B),
        Terminator::Jump { .. } => Some(Type::Pointer),
        Terminator::Retn(_) => function.results.get(position).copied(),
        Terminator::Unwind { .. } => [Type::D, Type::Pointer, Type::W].get(position).copied(),
        _ => None,
    }
}

pub(super) fn argument(function: &Function, edge: &Edge, position: usize) -> Option<Type> {
    function.blocks[edge.target].parameters.get(position).map(|&parameter| function.ty(parameter))
}

/// Whether the result's type follows the mnemonic, as in `load w`.
pub(super) fn states_type(operation: &Operation) -> bool {
    match operation {
        Operation::Con(_) | Operation::None | Operation::Load { .. } => true,
        Operation::Compute { opcode, .. } => makes_shape(*opcode),
        _ => false,
    }
}

pub(super) fn makes_shape(opcode: Opcode) -> bool {
    opcode.row().compute.is_some_and(|row| row.signature.makes_shape())
}

/// Whether the op reads its operands as floats.
pub(super) fn reads_floats(opcode: Opcode) -> bool {
    opcode.row().compute.is_some_and(|row| row.domain == Domain::Float)
        && !matches!(opcode, Opcode::Floats | Opcode::Floatu)
}

/// The types of the results of an op that does not state one; none if they cannot be told.
pub(super) fn results(function: &Function, operation: &Operation) -> SmallVec<[Type; 2]> {
    match operation {
        Operation::Compute { opcode, condition, operands } if opcode.row().compute.is_some() => {
            result_types(*opcode, *condition, &function.types(operands), None).unwrap_or_default()
        }
        Operation::Pick { chosen, .. } => smallvec![function.ty(*chosen)],
        Operation::VectorBytes | Operation::Read(_) | Operation::Outcall { .. } => smallvec![Type::D],
        Operation::Symbol { .. } | Operation::Local(_) | Operation::Label(_) | Operation::Lea(_) => {
            smallvec![Type::Pointer]
        }
        Operation::Alloca(_) | Operation::Args(_) | Operation::Window => smallvec![Type::Pointer],
        _ => smallvec![],
    }
}
