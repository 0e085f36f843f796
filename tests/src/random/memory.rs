//! Random loads and stores.
//!
//! All objects have one size, and pointers that are passed about lead to their starts, so any of them can
//! stand for any other. A typed access stays within the half of its object that its class is for.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use millsim_members::bundle::{Guard, Register, Sense};
use millsim_members::data::Relocation;
use millsim_members::{Opcode, Service, Shape, Width};
use millsim_module::graph::{AliasClass, LocalData};
use millsim_module::symbols::Mutability;
use millsim_module::{Access, Address, Data, Definition, Module, Operation, Symbol, Type, Value};

use super::body::{Body, Globals, OBJECT_BYTES, define};

const HALF_BYTES: u32 = OBJECT_BYTES / 2;
/// Accesses crowd into so many bytes, so that they overlap.
const CROWD: u32 = 20;

pub fn data(mutability: Mutability, size: u32, bytes: Vec<u8>) -> Data {
    Data { mutability, size, align: 8, bytes, relocations: Vec::new() }
}

/// A constant array of addresses.
pub fn address_table(targets: impl IntoIterator<Item = millsim_module::symbols::Reference>) -> Definition {
    let relocations: Vec<_> = (targets.into_iter().zip((0..).step_by(8)))
        .map(|(target, offset)| Relocation { offset, width: Width::D, target, addend: 0, minus: None })
        .collect();
    let size = 8 * relocations.len() as u32;
    Definition::Data(Data { relocations, ..data(Mutability::Constant, size, Vec::new()) })
}

impl Globals {
    pub fn define(module: &mut Module, rng: &mut Rng) -> Self {
        let mut object = |name: &str, mutability: Mutability, filled: u32| {
            let bytes = (0..filled).map(|_| rng.u8(1..)).collect();
            define(module, name, Definition::Data(data(mutability, OBJECT_BYTES, bytes)))
        };
        let objects =
            [object("full", Mutability::Writable, OBJECT_BYTES), object("sparse", Mutability::Writable, 9)];
        let table = object("table", Mutability::Constant, OBJECT_BYTES);
        let trace = object("trace", Mutability::Writable, 0);
        let directory = define(module, "directory", address_table(objects.map(Into::into)));
        Self { objects, table, directory, trace }
    }

    pub fn writable(self) -> [Symbol; 3] {
        [self.objects[0], self.objects[1], self.trace]
    }
}

fn most_bytes(ty: Type) -> u32 {
    ty.shape(Shape::MAX_BYTES).bytes()
}

impl Body<'_> {
    /// The start of a writable object.
    pub fn object(&mut self) -> Value {
        if self.chance(75)
            && let Some(&object) = self.rng.choice(&self.objects)
        {
            return object;
        }
        let globals = self.shared.globals;
        let object = match self.rng.u32(..10) {
            0..4 => {
                let global = self.one_of(&globals.objects);
                self.address_of(global)
            }
            4..7 => self.local(),
            7 => {
                let (base, index) = (self.address_of(globals.directory), self.small(1));
                let entry = Address { base, index: Some((index, Width::D)), offset: 0 };
                self.code.load(Type::Pointer, entry, Access::Plain)
            }
            8 => {
                let (selector, first, second) = (self.predicate(), self.object(), self.object());
                self.code.pick(selector, first, second)
            }
            _ => {
                // The address escapes to memory, and comes back as one that nothing is known about.
                let size = Shape::POINTER.bytes();
                let cell = self.code.function.locals.push(LocalData { size, align: size });
                let (cell, object) = (self.code.value(Operation::Local(cell), Type::Pointer), self.object());
                self.code.store(cell.into(), object, Access::Plain);
                self.code.load(Type::Pointer, cell.into(), Access::Plain)
            }
        };
        self.objects.push(object);
        object
    }

    fn local(&mut self) -> Value {
        let locals = &mut self.code.function.locals;
        let old: Vec<_> = locals.keys().filter(|&local| locals[local].size >= OBJECT_BYTES).collect();
        let local = self.rng.choice(old).filter(|_| self.rng.bool()).unwrap_or_else(|| {
            let size = OBJECT_BYTES + super::one_of(self.rng, &[0, 0, 0, 3, 300, 70_000]);
            locals.push(LocalData { size, align: 1 << self.rng.u32(..5) })
        });
        self.code.value(Operation::Local(local), Type::Pointer)
    }

    pub fn access(&mut self) {
        match self.rng.u32(..40) {
            0 => self.with_alloca(),
            1 => {
                let (object, bytes) = (self.object(), self.rng.u32(..24));
                let written = self.write(object, bytes);
                self.remember(written, true);
            }
            2 => self.load_at_end_of_heap(),
            3..8 if self.own.window_bytes > 0 => {
                let window = self.code.value(Operation::Window, Type::Pointer);
                let stores = self.chance(50);
                self.access_window(window, self.own.window_bytes, stores);
            }
            3..21 => self.load(),
            _ => self.store(),
        }
    }

    /// Somewhere in the object at `base` where `ty` fits.
    fn place_in(&mut self, mut base: Value, ty: Type) -> (Address, Access) {
        let half = usize::from(self.chance(25));
        let room = CROWD.min(HALF_BYTES - most_bytes(ty));
        let (scale, mask) = (self.one_of(Width::ALL), self.one_of(&[1, 3, 7]));
        let reach = mask * scale.bytes();
        let index = (reach <= room && self.chance(50)).then(|| (self.small(mask.into()), scale));
        let mut within = self.rng.u32(..=room - index.map_or(0, |_| reach));
        if self.chance(60) {
            within -= within % ty.width().bytes();
        }
        let mut offset = (half as u32 * HALF_BYTES + within) as i32;
        if self.chance(15) {
            // Offsets of every size and sign, which cancel.
            let away = self.one_of(&[-200, 8, 100, -40_000, 40_000, offset - i32::MAX]);
            base = self.code.lea(Address { base, index: None, offset: away });
            offset -= away;
        }
        let mut address = Address { base, index, offset };
        if self.chance(12) {
            address = self.code.lea(address).into();
        }
        let typed = Access::Typed(AliasClass::new(half));
        (address, self.one_of(&[Access::Plain, Access::Plain, Access::Plain, typed, typed, Access::Volatile]))
    }

    /// A load that gives no NaR.
    pub fn load_input(&mut self, ty: Type) -> Value {
        let globals = self.shared.globals;
        let global = self.one_of(&[globals.table, globals.objects[0]]);
        let (base, offset) = (self.address_of(global), self.rng.u32(..=OBJECT_BYTES - most_bytes(ty)));
        self.code.load(ty, Address { base, index: None, offset: offset as i32 }, Access::Plain)
    }

    pub fn load_from_nowhere(&mut self, ty: Type) -> Value {
        let bits = self.one_of(&[0, 16, 0xdead_0000_0000_0000, u64::MAX - 3]);
        let mut base = self.code.con(Type::D, bits.into());
        if self.chance(50) {
            let (selector, object) = (self.predicate(), self.object());
            base = self.code.pick(selector, object, base);
        }
        self.code.load(ty, base.into(), Access::Plain)
    }

    /// The one place where a load can be sure to have permission for only some of its bytes.
    fn load_at_end_of_heap(&mut self) {
        let (ty, bytes) = (self.ty(), self.code.con(Type::D, Shape::MAX_BYTES.into()));
        let base = self.outcall(Service::Grow, &[bytes], Type::Pointer);
        let offset = Shape::MAX_BYTES - self.rng.u32(..=most_bytes(ty));
        let value = self.code.load(ty, Address { base, index: None, offset: offset as i32 }, Access::Plain);
        self.remember(value, false);
    }

    fn load(&mut self) {
        let ty = self.ty();
        let object = if self.chance(10) { self.address_of(self.shared.globals.table) } else { self.object() };
        let (mut address, access) = self.place_in(object, ty);
        let base = address.base;
        address.base = self.or_none(base);
        let value = self.code.load(ty, address, access);
        self.remember(value, address.base == base);
    }

    fn store(&mut self) {
        let (ty, object) = (self.ty(), self.object());
        let (mut address, access) = self.place_in(object, ty);
        let mut value = self.operand(ty);
        let mut guard = None;
        if self.is_sound(value) || self.chance(50) {
            value = self.sound(value);
            value = self.or_none(value);
            guard = self.chance(25).then(|| self.guard());
        } else if ty.is_scalar() {
            guard = Some(Guard { sense: Sense::False, predicate: self.code.unary(Opcode::Isnar, value) });
        } else {
            let (is_nar, none) =
                (self.code.unary(Opcode::Isnar, value), self.code.value(Operation::None, ty));
            value = self.code.pick(is_nar, none, value);
        }
        if self.chance(30) {
            address.base = self.or_none(address.base);
        }
        self.code.push(Operation::Store { guard, address, value, access }, &[]);
    }

    pub fn access_window(&mut self, base: Value, bytes: u32, stores: bool) {
        let ty = Some(self.ty()).filter(|&ty| most_bytes(ty) <= bytes).unwrap_or(Type::B);
        let room = bytes - most_bytes(ty);
        let offset = self.one_of(&[0, room.min(4), room / 2, room]) as i32;
        let address = Address { base, index: None, offset };
        if stores {
            let value = self.sound_operand(ty);
            self.code.store(address, value, Access::Plain);
        } else {
            let value = self.code.load(ty, address, Access::Plain);
            self.remember(value, true);
        }
    }

    fn with_alloca(&mut self) {
        let top = self.code.value(Operation::Read(Register::Sp), Type::Pointer);
        let extra = self.small(63);
        let extra = self.code.resize(extra, Type::D);
        let bytes = self.code.with_constant(Opcode::Add, extra, OBJECT_BYTES.into());
        let object = self.code.value(Operation::Alloca(bytes), Type::Pointer);
        if self.chance(40) {
            return self.objects.push(object);
        }
        let inside = |body: &mut Self| {
            body.objects.extend([object; 3]);
            body.store();
            body.statements(5);
            body.load();
        };
        self.scope(inside, |body| body.code.push(Operation::Dealloca(top), &[]));
    }

    pub fn fold_into_memory(&mut self, vector: Value) {
        let (ty, base) = (self.code.ty(vector), self.address_of(self.shared.globals.trace));
        let offset = HALF_BYTES + self.rng.u32(..=HALF_BYTES - most_bytes(ty));
        let address = Address { base, index: None, offset: offset as i32 };
        let old = self.code.load(ty, address, Access::Plain);
        let new = self.code.binary(Opcode::Add, old, vector);
        self.code.store(address, new, Access::Plain);
    }
}
