//! What passes use to replace instructions with others.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::ir::*;
use crate::refusal::{Refusal, Span};

pub struct Editor<'a> {
    pub context: &'a mut Context,
    pub function: &'a mut Function,
    location: Option<NodeId>,
    span: Span,
    /// The lanes of vectors that this pass has built, so that it need not extract them again.
    pub lanes: FxHashMap<Value, Vec<Value>>,
    /// The instructions of the block being rewritten, so far.
    output: Vec<Inst>,
    /// Allocas that are to go at the start of the function.
    slots: Vec<Inst>,
    replacements: SecondaryMap<Local, Option<Value>>,
}

/// A pass that looks at each reachable instruction once, after those that define its operands.
pub trait Rewrite {
    fn enter(&mut self, _editor: &mut Editor, _block: BlockId) {}

    /// Emits what replaces `inst` and gives the values of its results, or gives `None` to keep it.
    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values>;

    fn exit(&mut self, _editor: &mut Editor, _exit: &mut Exit) {}
}

impl<F: FnMut(&mut Editor, &Inst) -> Option<Values>> Rewrite for F {
    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values> {
        self(editor, inst)
    }
}

/// If the pass refuses the function, or an earlier one has, the function is left with an empty body.
pub fn rewrite(context: &mut Context, function: &mut Function, pass: &mut impl Rewrite) {
    let mut editor = Editor {
        context,
        function,
        location: None,
        span: Span::default(),
        lanes: FxHashMap::default(),
        output: vec![],
        slots: vec![],
        replacements: SecondaryMap::new(),
    };
    for block in editor.function.reverse_postorder() {
        if editor.rewrite_block(block, pass).is_none() {
            editor.function.blocks = [Block::default()].into_iter().collect();
            return;
        }
    }
    editor.function.blocks[BlockId::ENTRY].insts.splice(0..0, editor.slots);
}

/// For a rewrite of an instruction with one result.
pub fn one(value: Value) -> Option<Values> {
    Some(smallvec![value])
}

impl Editor<'_> {
    /// Gives `None` as soon as the function is refused.
    fn rewrite_block(&mut self, block: BlockId, pass: &mut impl Rewrite) -> Option<()> {
        let goes_on = |editor: &Self| editor.context.refusal.is_none().then_some(());
        goes_on(self)?;
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        self.output = Vec::with_capacity(insts.len());
        self.location = self.function.location.filter(|_| block == BlockId::ENTRY);
        self.span = self.context.globals[self.function.global].span;
        pass.enter(self, block);
        goes_on(self)?;
        for mut inst in insts {
            inst.args.iter_mut().for_each(|arg| *arg = self.current(*arg));
            (self.location, self.span) = (inst.location, inst.span);
            match pass.inst(self, &inst) {
                Some(values) => {
                    inst.results.iter().zip(values).for_each(|(&old, new)| self.replace(old, new))
                }
                None => self.output.push(inst),
            }
            goes_on(self)?;
        }
        let mut exit = std::mem::take(&mut self.function.blocks[block].exit);
        exit.values_mut().for_each(|value| *value = self.current(*value));
        (self.location, self.span) = (exit.location, exit.span);
        pass.exit(self, &mut exit);
        self.function.blocks[block].exit = exit;
        self.function.blocks[block].insts = std::mem::take(&mut self.output);
        goes_on(self)
    }

    /// Ends the import with an error at the current instruction, once the pass returns from it.
    pub fn refuse(&mut self, message: String, advice: &str) {
        self.context.refusal.get_or_insert_with(|| Refusal::new(self.span, message).advice(advice));
    }

    /// Refuses the function if the module's allowance does not cover this, and says whether it does.
    pub fn spend(&mut self, cost: Cost) -> bool {
        let is_covered = self.context.allowance.spend(cost);
        if !is_covered && !self.has_refused() {
            let ops = self.context.allowance.ops;
            let message = format!("unrolled, this takes the module past its limit of {ops} added ops");
            self.refuse(message, "use loops, not such wide integers, long vectors or large struct values");
        }
        is_covered
    }

    /// A loop that could emit without bound asks this, and stops.
    pub fn has_refused(&self) -> bool {
        self.context.refusal.is_some()
    }

    fn current(&self, value: Value) -> Value {
        value.local().and_then(|local| self.replacements[local]).unwrap_or(value)
    }

    /// Later uses of `old` become uses of `new`, which takes its name if it has none.
    pub fn replace(&mut self, old: Local, new: Value) {
        self.replacements[old] = Some(new);
        if let Some(new) = new.local().filter(|&new| self.function.locals[new].name.is_none()) {
            self.function.locals[new].name = self.function.locals[old].name.take();
        }
    }

    pub fn types(&self) -> &Types {
        &self.context.types
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        self.context.type_of(self.function, value)
    }

    pub fn result_types(&self, inst: &Inst) -> SmallVec<[TypeId; 2]> {
        inst.results.iter().map(|&result| self.function.locals[result].ty).collect()
    }

    /// That of the first result, or `void`.
    pub fn result_type(&self, inst: &Inst) -> TypeId {
        inst.results.first().map_or(TypeId::VOID, |&result| self.function.locals[result].ty)
    }

    /// The bits in a scalar, or in each lane of a vector.
    pub fn width(&self, value: Value) -> u32 {
        self.types().scalar_bits(self.type_of(value))
    }

    pub fn known(&self, value: Value) -> Option<u128> {
        self.context.constants.unsigned(value.constant()?)
    }

    pub fn integer(&mut self, ty: TypeId, value: i128) -> Value {
        Value::Constant(self.context.constants.integer(&self.context.types, ty, value))
    }

    /// A constant with `byte` in every byte.
    pub fn pattern(&mut self, ty: TypeId, byte: u8) -> Value {
        let bytes = vec![byte; self.types().scalar_bits(ty).div_ceil(8) as usize];
        self.constant_bits(ty, &bytes)
    }

    /// A constant with only the top bit of each lane set.
    pub fn sign_bit(&mut self, ty: TypeId) -> Value {
        let top = self.types().scalar_bits(ty) as usize - 1;
        let mut bytes = vec![0; top / 8];
        bytes.push(1 << (top % 8));
        self.constant_bits(ty, &bytes)
    }

    fn constant_bits(&mut self, ty: TypeId, bytes: &[u8]) -> Value {
        let bits = Bits::from_bytes(bytes, self.types().scalar_bits(ty));
        Value::Constant(self.context.constants.splat(&self.context.types, ty, bits))
    }

    pub fn zero(&mut self, ty: TypeId) -> Value {
        Value::Constant(self.context.constants.zero(&self.context.types, ty))
    }

    /// The integer type of this many bits, in as many lanes as `model` has.
    pub fn integer_like(&mut self, model: TypeId, bits: u32) -> TypeId {
        let element = self.context.types.integer(bits);
        self.context.types.shaped_like(model, element)
    }

    pub fn emit_many(&mut self, op: Op, args: &[Value], types: &[TypeId]) -> Values {
        let results: SmallVec<_> = types.iter().map(|&ty| self.function.new_local(ty)).collect();
        let values = results.iter().map(|&result| Value::Local(result)).collect();
        self.spend(Cost::Ops(1));
        self.output.push(Inst { op, args: args.into(), results, location: self.location, span: self.span });
        values
    }

    pub fn emit(&mut self, op: Op, args: &[Value], ty: TypeId) -> Value {
        self.emit_many(op, args, &[ty])[0]
    }

    pub fn binary(&mut self, binary: Binary, left: Value, right: Value) -> Value {
        use Binary::*;
        match (binary, self.known(left), self.known(right)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0))
            | (Shl | LShr | AShr | And | Mul, Some(0), _) => left,
            (Add | Or | Xor, Some(0), _) | (And | Mul, _, Some(0)) => right,
            _ => self.emit(Op::Binary(binary), &[left, right], self.type_of(left)),
        }
    }

    pub fn binary_with(&mut self, binary: Binary, left: Value, right: i128) -> Value {
        let right = self.integer(self.type_of(left), right);
        self.binary(binary, left, right)
    }

    fn test(&mut self, op: Op, left: Value, right: Value) -> Value {
        let ty = self.integer_like(self.type_of(left), 1);
        self.emit(op, &[left, right], ty)
    }

    pub fn compare(&mut self, relation: Relation, sign: Sign, left: Value, right: Value) -> Value {
        self.test(Op::Compare(relation, sign), left, right)
    }

    pub fn compare_with(&mut self, relation: Relation, sign: Sign, left: Value, right: i128) -> Value {
        let right = self.integer(self.type_of(left), right);
        self.compare(relation, sign, left, right)
    }

    pub fn compare_floats(&mut self, test: FloatTest, left: Value, right: Value) -> Value {
        self.test(Op::FloatCompare(test), left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.known(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None if if_true == if_false => if_true,
            None => self.emit(Op::Select, &[condition, if_true, if_false], self.type_of(if_true)),
        }
    }

    pub fn cast(&mut self, cast: Cast, value: Value, ty: TypeId) -> Value {
        match (cast, self.known(value)) {
            _ if self.type_of(value) == ty => value,
            (Cast::Resize(_) | Cast::Bits, Some(0)) => self.zero(ty),
            (Cast::Resize(Sign::Unsigned) | Cast::Bits, Some(known))
                if self.types().lanes(ty).is_none() && self.types().bits(ty) <= 128 =>
            {
                self.integer(ty, known as i128)
            }
            _ => self.emit(Op::Cast(cast), &[value], ty),
        }
    }

    /// Truncates or extends each lane.
    pub fn resize(&mut self, sign: Sign, value: Value, bits: u32) -> Value {
        let ty = self.integer_like(self.type_of(value), bits);
        self.cast(Cast::Resize(sign), value, ty)
    }

    /// All the bits of a scalar or a vector, as one integer.
    pub fn as_integer(&mut self, value: Value) -> Value {
        let bits = self.types().bits(self.type_of(value));
        let ty = self.context.types.integer(bits);
        self.cast(Cast::Bits, value, ty)
    }

    /// A value of type `ty` from the bits of `whole` that begin at `start`.
    pub fn extract_bits(&mut self, whole: Value, start: u32, ty: TypeId) -> Value {
        if self.types().bits(ty) == self.types().bits(self.type_of(whole)) {
            return self.cast(Cast::Bits, whole, ty);
        }
        let whole = self.as_integer(whole);
        let shifted = self.binary_with(Binary::LShr, whole, start.into());
        let bits = self.resize(Sign::Unsigned, shifted, self.types().bits(ty));
        self.cast(Cast::Bits, bits, ty)
    }

    /// A value of type `ty` from the bits of the pieces, lowest first.
    pub fn join_bits(&mut self, pieces: &[Value], ty: TypeId) -> Value {
        let bits = self.types().bits(ty);
        if pieces.len() == 1 && self.types().bits(self.type_of(pieces[0])) == bits {
            return self.cast(Cast::Bits, pieces[0], ty);
        }
        let integer = self.context.types.integer(bits);
        let (mut whole, mut start) = (self.zero(integer), 0);
        for &piece in pieces {
            let piece = self.as_integer(piece);
            let extended = self.resize(Sign::Unsigned, piece, bits);
            let placed = self.binary_with(Binary::Shl, extended, start);
            whole = self.binary(Binary::Or, whole, placed);
            start += i128::from(self.width(piece));
        }
        self.cast(Cast::Bits, whole, ty)
    }

    /// One whose result has the type of its first argument.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, args: &[Value]) -> Value {
        self.emit(Op::Intrinsic(intrinsic), args, self.type_of(args[0]))
    }

    pub fn offset(&mut self, base: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return base;
        }
        self.emit(Op::Offset { bytes: bytes as i64, scales: smallvec![] }, &[base], TypeId::POINTER)
    }

    pub fn load(&mut self, access: Access, base: Value, offset: u64, ty: TypeId) -> Value {
        let address = self.offset(base, offset);
        self.emit(Op::Load(access), &[address], ty)
    }

    pub fn store(&mut self, access: Access, base: Value, offset: u64, data: Value) {
        let address = self.offset(base, offset);
        self.emit_many(Op::Store(access), &[address, data], &[]);
    }

    pub fn copy_memory(&mut self, destination: Value, source: Value, bytes: u64) {
        let length = self.integer(TypeId::I64, bytes.into());
        let copy = Intrinsic::MemoryCopy { may_overlap: false, volatile: false };
        self.emit_many(Op::Intrinsic(copy), &[destination, source, length], &[]);
    }

    /// The address of new bytes in the function's frame.
    pub fn slot(&mut self, size: u64, align: u64) -> Value {
        let result = self.function.new_local(TypeId::POINTER);
        let op = Op::Alloca { size, align };
        self.slots.push(Inst {
            op,
            args: smallvec![],
            results: smallvec![result],
            location: None,
            span: self.span,
        });
        Value::Local(result)
    }

    pub fn address_of(&mut self, name: &str) -> Value {
        let address = Constant::Address { global: self.context.global(name), offset: 0 };
        Value::Constant(self.context.constants.intern(TypeId::POINTER, address))
    }

    pub fn call_for_many(&mut self, name: &str, args: &[Value], results: &[TypeId]) -> Values {
        let mut all: Values = smallvec![self.address_of(name)];
        all.extend_from_slice(args);
        self.emit_many(Op::Call(Box::new(Call { is_to_library: true, ..Call::default() })), &all, results)
    }

    pub fn call_library(&mut self, name: &str, args: &[Value], result: TypeId) -> Value {
        self.call_for_many(name, args, &[result])[0]
    }

    /// Emits a fault in the place of `inst`, whose results become zeros.
    pub fn unsupported(&mut self, inst: &Inst, what: impl Into<String>) -> Option<Values> {
        self.emit_many(Op::Unsupported(what.into()), &[], &[]);
        Some(self.result_types(inst).into_iter().map(|ty| self.zero(ty)).collect())
    }
}

/// Powers of two of at most `widest` that add up to `bytes`, largest first, each with its offset.
pub fn chunks(bytes: u64, widest: u64) -> impl Iterator<Item = (u64, u64)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let size = widest.min(1 << (bytes - offset).checked_ilog2()?);
        offset += size;
        Some((size, offset - size))
    })
}
