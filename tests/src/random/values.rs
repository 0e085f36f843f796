//! The pool of values: choosing operands, keeping NaRs from where they must not go, and folding results.

use millsim_members::bundle::{Guard, List, Sense};
use millsim_members::{NarKind, Opcode, Width};
use millsim_module::{Operation, Type, Value};

use super::body::{Body, Known};
use super::random_bits;

/// How many of the newest values count as near.
const NEAR: usize = 4;

impl Body<'_> {
    pub fn remember(&mut self, value: Value, is_sound: bool) {
        self.pool.push(Known { value, is_sound, is_used: false });
    }

    pub fn is_sound(&self, value: Value) -> bool {
        self.pool.iter().rev().find(|known| known.value == value).is_some_and(|known| known.is_sound)
    }

    fn choose(&mut self, fits: impl Fn(Type) -> bool) -> Option<Value> {
        let reach = if self.chance(self.style.locality) { NEAR } else { usize::MAX };
        let fitting = (0..self.pool.len()).rev().filter(|&index| fits(self.code.ty(self.pool[index].value)));
        let candidates: Vec<usize> = fitting.take(reach).collect();
        let known = &mut self.pool[self.rng.choice(candidates)?];
        known.is_used = true;
        Some(known.value)
    }

    /// Mostly the type of a value in the pool, so that computations form chains.
    pub fn ty(&mut self) -> Type {
        let reach = if self.chance(self.style.locality) { NEAR } else { usize::MAX };
        let near = &self.pool[self.pool.len().saturating_sub(reach)..];
        match self.rng.choice(near) {
            Some(known) if super::chance(self.rng, 75) => self.code.ty(known.value),
            _ => self.style.ty(self.rng),
        }
    }

    pub fn constant(&mut self, ty: Type) -> Value {
        let bits = random_bits(self.rng, ty.width());
        self.code.con(ty, bits)
    }

    /// A value of this type, which may be a NaR.
    pub fn operand(&mut self, ty: Type) -> Value {
        if self.chance(88)
            && let Some(value) = self.choose(|other| other == ty)
        {
            // Otherwise NaRs, which spread, would soon be all that there is.
            return if self.chance(20) { self.sound(value) } else { value };
        }
        let (value, is_sound) = if self.chance(35) {
            (self.constant(ty), true)
        } else if !ty.is_scalar() && self.chance(70) {
            (self.load_input(ty), true)
        } else {
            let source = self.choose(Type::is_scalar).unwrap_or(self.digest);
            let scalar = self.code.resize(source, ty.width());
            let value = if ty.is_scalar() { scalar } else { self.code.convert(Opcode::Splat, scalar, ty) };
            (value, self.is_sound(source))
        };
        self.pool.push(Known { value, is_sound, is_used: true });
        value
    }

    pub fn scalar(&mut self) -> Value {
        let width = self.ty().width();
        self.operand(width.into())
    }

    /// Arguments or results.
    pub fn list(&mut self, types: &[Type], may_be_nar: bool) -> List<Value> {
        let item = |&ty: &Type| match ty {
            Type::Pointer => self.object(),
            _ if may_be_nar => self.operand(ty),
            _ => self.sound_operand(ty),
        };
        types.iter().map(item).collect()
    }

    pub fn sound_operand(&mut self, ty: Type) -> Value {
        let value = self.operand(ty);
        self.sound(value)
    }

    /// `value`, with one constant in place of each None and another in place of each NaR.
    pub fn sound(&mut self, value: Value) -> Value {
        if self.is_sound(value) {
            return value;
        }
        let ty = self.code.ty(value);
        let mut stand_in = self.constant(ty);
        if self.chance(50) {
            let is_none = self.code.unary(Opcode::Isnone, value);
            stand_in = self.code.binary(Opcode::Xor, stand_in, is_none);
        }
        let is_nar = self.code.unary(Opcode::Isnar, value);
        let value = self.code.pick(is_nar, stand_in, value);
        self.pool.push(Known { value, is_sound: true, is_used: true });
        value
    }

    /// A scalar that is true or false, and neither a None nor a NaR.
    pub fn predicate(&mut self) -> Value {
        let first = self.scalar();
        let first = self.sound(first);
        if self.chance(30) {
            return first;
        }
        let second = self.sound_operand(self.code.ty(first));
        let opcode = self.one_of(&[Opcode::Lssu, Opcode::Geqs, Opcode::Neq, Opcode::Gtrs, Opcode::Xor]);
        self.code.binary(opcode, first, second)
    }

    /// `value`, or now and then at run time a None.
    pub fn or_none(&mut self, value: Value) -> Value {
        if !self.chance(3 * self.style.nars) {
            return value;
        }
        let selector = self.predicate();
        self.code.value(Operation::Pick { selector, chosen: value, otherwise: None }, self.code.ty(value))
    }

    pub fn guard(&mut self) -> Guard<Value> {
        let predicate = self.predicate();
        Guard { sense: self.one_of(Sense::ALL), predicate: self.or_none(predicate) }
    }

    /// A scalar from 0 to `mask`, which is one less than a power of two.
    pub fn small(&mut self, mask: u128) -> Value {
        let value = self.scalar();
        let value = self.sound(value);
        self.code.with_constant(Opcode::And, value, mask)
    }

    /// Adds a value that cannot be made again for nothing, as a constant could.
    pub fn fresh_input(&mut self) {
        let ty = self.style.ty(self.rng);
        if self.chance(self.style.memory) || !ty.is_scalar() {
            let value = self.load_input(ty);
            return self.remember(value, true);
        }
        let (first, second) = (self.sound_operand(ty), self.constant(ty));
        let value = self.code.binary(Opcode::Add, first, second);
        self.remember(value, true);
    }

    pub fn make_nar(&mut self) {
        let ty = self.ty();
        let nar = match self.rng.u32(..3) {
            0 => self.code.value(Operation::None, ty),
            1 => self.load_from_nowhere(ty),
            _ => {
                let (like, kind) = (self.operand(ty), self.one_of(NarKind::ALL));
                self.code.with_constant(Opcode::Nar, like, kind as u128)
            }
        };
        self.remember(nar, false);
    }

    /// Makes the digest depend on the newer values of the pool, but for a few that stay dead.
    pub fn fold_since(&mut self, first: usize) {
        let (mut chosen, length) = (self.pool[first..].to_vec(), self.pool.len());
        chosen.retain(|known| self.chance(if known.is_used { 40 } else { 92 }));
        if self.chance(50) {
            self.rng.shuffle(&mut chosen);
        }
        for known in chosen {
            let value = self.sound(known.value);
            if self.code.ty(value).is_scalar() { self.fold(value) } else { self.fold_into_memory(value) }
        }
        self.pool.truncate(length);
    }

    fn fold(&mut self, mut value: Value) {
        if self.code.ty(value).width() == Width::Q {
            let upper = self.code.with_constant(Opcode::Shiftru, value, 64);
            let upper = self.code.resize(upper, Type::D);
            self.fold(upper);
        }
        value = self.code.resize(value, Type::D);
        let turned = self.code.with_constant(Opcode::Rotatel, self.digest, 5);
        self.digest = self.code.binary(Opcode::Add, turned, value);
    }
}
