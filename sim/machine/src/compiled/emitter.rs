//! Writes Cranelift's IR, in few words. A plain number is an `I64`.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{
    Block, Endianness, Function, InsertBuilder, Inst, InstBuilder, MemFlagsData, SigRef, Signature, Type,
    Value, types,
};
use millsim_members::Width;

/// What not every host can do without a call.
#[derive(Clone, Copy)]
pub struct Features {
    pub rounds: bool,
    pub fuses: bool,
    /// Whether it can look up the bytes of a vector by a vector of indices.
    pub swizzles: bool,
}

/// How often a side of a branch is expected to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Odds {
    Fair,
    Rare,
}

#[derive(Clone, Copy)]
pub struct Detour {
    pub rare: Block,
    pub done: Block,
}

pub struct Emitter<'f> {
    cursor: FuncCursor<'f>,
    pub features: Features,
    core: Value,
}

/// Every access is checked before it is made, and none need be aligned.
const CHECKED: MemFlagsData = MemFlagsData::new().with_notrap();

pub fn integer_type(width: Width) -> Type {
    [types::I8, types::I16, types::I32, types::I64, types::I128][width as usize]
}

impl<'f> Emitter<'f> {
    /// Opens the entry block, and gives its parameters, of which the first is the address of the [`super::Core`].
    pub fn new(function: &'f mut Function, signature: Signature, features: Features) -> (Self, Vec<Value>) {
        let entry = function.dfg.make_block();
        let parameters =
            signature.params.iter().map(|it| function.dfg.append_block_param(entry, it.value_type));
        let parameters: Vec<Value> = parameters.collect();
        function.signature = signature;
        let mut emitter = Self { cursor: FuncCursor::new(function), features, core: parameters[0] };
        emitter.open(entry);
        (emitter, parameters)
    }

    pub fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'f>> {
        self.cursor.ins()
    }

    pub fn import(&mut self, signature: Signature) -> SigRef {
        self.cursor.func.import_signature(signature)
    }

    pub fn results(&self, inst: Inst) -> &[Value] {
        self.cursor.func.dfg.inst_results(inst)
    }

    /// How many instructions have been written.
    pub fn size(&self) -> usize {
        self.cursor.func.dfg.num_insts()
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub fn block(&mut self, odds: Odds) -> Block {
        let block = self.cursor.func.dfg.make_block();
        if odds == Odds::Rare {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    pub fn parameter(&mut self, block: Block) -> Value {
        self.cursor.func.dfg.append_block_param(block, types::I64)
    }

    /// Goes on in a block that is still empty.
    pub fn open(&mut self, block: Block) {
        self.cursor.func.layout.append_block(block);
        self.cursor.goto_bottom(block);
    }

    pub fn jump(&mut self, block: Block) {
        self.ins().jump(block, &[]);
    }

    /// Of the block that is being written.
    fn odds(&self) -> Odds {
        let is_rare =
            self.cursor.current_block().is_some_and(|current| self.cursor.func.layout.is_cold(current));
        if is_rare { Odds::Rare } else { Odds::Fair }
    }

    /// Goes to `block` if `condition` is not 0, and otherwise on, in a block that is as rare as this one.
    pub fn leave_if(&mut self, condition: Value, block: Block) {
        let next = self.block(self.odds());
        self.ins().brif(condition, block, &[], next, &[]);
        self.open(next);
    }

    /// Opens a block that runs if any of the conditions is not 0. Gives the block in which to go on.
    pub fn side(&mut self, conditions: &[Value], odds: Odds) -> Block {
        let (side, next) = (self.block(odds), self.block(Odds::Fair));
        let (&last, first) = conditions.split_last().expect("there is a condition");
        first.iter().for_each(|&condition| self.leave_if(condition, side));
        self.ins().brif(last, side, &[], next, &[]);
        self.open(side);
        next
    }

    /// Starts code that has a rare way round it.
    pub fn detour(&mut self) -> Detour {
        Detour { rare: self.block(Odds::Rare), done: self.block(self.odds()) }
    }

    /// Ends the common way of a detour, and opens the rare one. Gives the block in which they meet.
    pub fn take(&mut self, Detour { rare, done }: Detour) -> Block {
        self.jump(done);
        self.open(rare);
        done
    }

    /// Goes to `block` if the word at `offset` from `base` compares so with `value`. Cranelift folds a load only
    /// into the branch that follows it at once.
    pub fn leave_if_word(
        &mut self,
        base: Value,
        offset: usize,
        comparison: IntCC,
        value: Value,
        block: Block,
    ) {
        let word = self.load(self.type_of(value), base, offset);
        let condition = self.ins().icmp(comparison.swap_args(), value, word);
        self.leave_if(condition, block);
    }

    /// Ends a side, and goes on in `next`.
    pub fn rejoin(&mut self, next: Block) {
        self.jump(next);
        self.open(next);
    }

    pub fn int(&mut self, bits: u64) -> Value {
        self.ins().iconst(types::I64, bits as i64)
    }

    /// A constant of the type of `like`, which is an integer of up to 64 bits.
    pub fn int_like(&mut self, like: Value, bits: u64) -> Value {
        let ty = self.type_of(like);
        self.ins().iconst(ty, (bits & u64::MAX >> (64 - ty.bits())) as i64)
    }

    /// Sixteen bytes, as an `I8X16`.
    pub fn vector(&mut self, bytes: [u8; 16]) -> Value {
        let constant = self.cursor.func.dfg.constants.insert(bytes.as_slice().into());
        self.ins().vconst(types::I8X16, constant)
    }

    /// The bytes at the given places among the 32 of two `I8X16`s.
    pub fn shuffle(&mut self, low: Value, high: Value, places: [u8; 16]) -> Value {
        let places = self.cursor.func.dfg.immediates.push(places.as_slice().into());
        self.ins().shuffle(low, high, places)
    }

    /// The same bits as another type.
    pub fn cast(&mut self, ty: Type, value: Value) -> Value {
        let lanes_in_order = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.type_of(value) == ty { value } else { self.ins().bitcast(ty, lanes_in_order, value) }
    }

    /// Cuts an integer down to a type, or extends it with zeros.
    pub fn resize(&mut self, ty: Type, value: Value) -> Value {
        match self.type_of(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.ins().uextend(ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.ins().ireduce(ty, value),
        }
    }

    pub fn plus(&mut self, value: Value, term: i64) -> Value {
        if term == 0 {
            return value;
        }
        let term = self.int_like(value, term as u64);
        self.ins().iadd(value, term)
    }

    pub fn masked(&mut self, value: Value, mask: u64) -> Value {
        let mask = self.int_like(value, mask);
        self.ins().band(value, mask)
    }

    pub fn shifted_left(&mut self, value: Value, count: u32) -> Value {
        let bits = self.int(count.into());
        if count == 0 { value } else { self.ins().ishl(value, bits) }
    }

    pub fn shifted_right(&mut self, value: Value, count: u32) -> Value {
        let bits = self.int(count.into());
        if count == 0 { value } else { self.ins().ushr(value, bits) }
    }

    /// Compares with a constant.
    pub fn is(&mut self, value: Value, comparison: IntCC, bits: u64) -> Value {
        let bits = self.int_like(value, bits);
        self.ins().icmp(comparison, value, bits)
    }

    pub fn load(&mut self, ty: Type, base: Value, offset: impl Offset) -> Value {
        self.ins().load(ty, CHECKED, base, offset.bytes())
    }

    pub fn word(&mut self, base: Value, offset: impl Offset) -> Value {
        self.load(types::I64, base, offset)
    }

    /// 1, 2, 4 or 8 bytes, extended with zeros.
    pub fn part_word(&mut self, bytes: u32, base: Value, offset: impl Offset) -> Value {
        match bytes {
            1 => self.ins().uload8(types::I64, CHECKED, base, offset.bytes()),
            2 => self.ins().uload16(types::I64, CHECKED, base, offset.bytes()),
            4 => self.ins().uload32(CHECKED, base, offset.bytes()),
            _ => self.word(base, offset),
        }
    }

    pub fn store(&mut self, base: Value, offset: impl Offset, value: Value) {
        self.ins().store(CHECKED, value, base, offset.bytes());
    }

    pub fn add_to(&mut self, base: Value, offset: usize, term: i64) {
        if term != 0 {
            let old = self.word(base, offset);
            let new = self.plus(old, term);
            self.store(base, offset, new);
        }
    }

    pub fn core(&self) -> Value {
        self.core
    }

    /// A word of the `Core`.
    pub fn field(&mut self, offset: usize) -> Value {
        let core = self.core();
        self.word(core, offset)
    }

    pub fn set_field(&mut self, offset: usize, value: Value) {
        let core = self.core();
        self.store(core, offset, value);
    }

    pub fn add_to_field(&mut self, offset: usize, term: i64) {
        let core = self.core();
        self.add_to(core, offset, term);
    }
}

/// A distance from a base, which a valid member keeps far below 2 GiB.
pub trait Offset {
    fn bytes(self) -> i32;
}

impl Offset for usize {
    fn bytes(self) -> i32 {
        self as i32
    }
}

impl Offset for isize {
    fn bytes(self) -> i32 {
        self as i32
    }
}
