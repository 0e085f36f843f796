//! Addresses, loads, stores and the data frame.

use millsim_members::space::STACK_ALIGNMENT;
use millsim_members::{Opcode, Width};
use millsim_module::graph::LocalData;
use millsim_module::verify::SIZE_LIMIT;
use millsim_module::{self as mill, Access, Address, Operation, Type};

use super::function::{Binding, Selector};
use crate::ir::{self, BlockId, Inst, Sign, Value};

impl Selector<'_> {
    pub(super) fn offset(&mut self, args: &[Value], bytes: i64, scales: &[i64]) -> mill::Value {
        let mut address = Address::from(self.value(args[0]));
        let mut indices: Vec<_> =
            args[1..].iter().zip(scales).map(|(&index, &scale)| self.scaled(index, scale)).collect();
        let near = i32::try_from(bytes).unwrap_or_else(|_| {
            indices.push((self.builder.con(Type::D, bytes as u128), Width::B));
            0
        });
        for index in indices {
            if address.index.is_some() {
                address = self.builder.lea(address).into();
            }
            address.index = Some(index);
        }
        self.builder.lea(Address { offset: near, ..address })
    }

    /// An index and a scale that an address can take.
    fn scaled(&mut self, index: Value, scale: i64) -> (mill::Value, Width) {
        let mut value = self.value(index);
        value = match self.builder.ty(value).width() {
            Width::D => value,
            Width::Q => self.builder.resize(value, Type::D),
            _ => self.builder.convert(Opcode::Widens, value, Type::D),
        };
        match (u32::try_from(scale).ok().and_then(Width::from_bytes), self.extensions.get(&value)) {
            (Some(scale), Some(&(Sign::Unsigned, narrow))) => (narrow, scale),
            (Some(scale), _) => (value, scale),
            _ if scale.count_ones() == 1 => {
                (self.builder.with_constant(Opcode::Shiftl, value, scale.trailing_zeros().into()), Width::B)
            }
            _ => (self.builder.with_constant(Opcode::Mul, value, scale as u128), Width::B),
        }
    }

    fn access(&mut self, access: ir::Access) -> Access {
        let Some(tag) = access.type_tag.filter(|_| !access.volatile) else {
            return if access.volatile { Access::Volatile } else { Access::Plain };
        };
        let class = self.alias_classes.entry(tag).or_insert_with(|| {
            let name = self.context.metadata.accessed_type(tag)?;
            let classes = &mut self.builder.function.alias_classes;
            Some(*self.alias_names.entry(name.into()).or_insert_with(|| classes.push(name.into())))
        });
        class.map_or(Access::Plain, Access::Typed)
    }

    pub(super) fn load(&mut self, address: Value, ty: Type, access: ir::Access) -> mill::Value {
        let (address, access) = (self.value(address), self.access(access));
        self.builder.load(ty, address.into(), access)
    }

    pub(super) fn store(&mut self, address: Value, data: Value, access: ir::Access) {
        let (address, data, access) = (self.value(address), self.plain_value(data), self.access(access));
        self.builder.store(address.into(), data, access);
    }

    pub(super) fn alloca(&mut self, inst: &Inst, size: u64, align: u64, block: BlockId) {
        let slack = align.saturating_sub(STACK_ALIGNMENT.into());
        let fixed_size = u32::try_from(size.saturating_add(slack)).ok().filter(|&size| size < SIZE_LIMIT);
        let start = match (fixed_size.filter(|_| block == BlockId::ENTRY), inst.args.first()) {
            (Some(size), None) => {
                self.frame_bytes += u64::from(size.max(1).next_multiple_of(STACK_ALIGNMENT));
                if self.frame_bytes > SIZE_LIMIT.into() {
                    let message = format!("a function's variables can take at most {} GiB", SIZE_LIMIT >> 30);
                    self.refuse(inst.span, message, "use `malloc` for large objects");
                }
                let object = self
                    .builder
                    .function
                    .locals
                    .push(LocalData { size, align: STACK_ALIGNMENT.min(align as u32) });
                self.bindings[inst.results[0]] = Binding::Object(object);
                if slack == 0 {
                    return;
                }
                self.builder.value(Operation::Local(object), Type::Pointer)
            }
            (_, count) => {
                let mut bytes = match count.map(|&count| self.value_as(count, Type::D)) {
                    Some(count) if size == 1 => count,
                    Some(count) => self.builder.with_constant(Opcode::Mul, count, size.into()),
                    None => self.builder.con(Type::D, size.into()),
                };
                if slack > 0 {
                    bytes = self.builder.with_constant(Opcode::Add, bytes, slack.into());
                }
                self.builder.value(Operation::Alloca(bytes), Type::Pointer)
            }
        };
        let aligned = if slack == 0 { start } else { self.aligned_up(start, align) };
        self.bind(inst.results[0], aligned);
    }

    fn aligned_up(&mut self, base: mill::Value, align: u64) -> mill::Value {
        let negated = self.builder.unary(Opcode::Neg, base);
        let gap = self.builder.with_constant(Opcode::And, negated, (align - 1).into());
        self.builder.lea(Address { base, index: Some((gap, Width::B)), offset: 0 })
    }
}
