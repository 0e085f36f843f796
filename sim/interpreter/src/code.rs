//! What is worked out once for a module: addresses, the places of locals, and a number for each operation.

use std::ops::Index;

use cranelift_entity::{EntityRef, PrimaryMap};
use millsim_host::{Location, Maker, most_host_bytes};
use millsim_members::data::{InitialMemory, Layout, TooMuchData};
use millsim_members::ops::ScalarForm;
use millsim_members::program::{Label, RoutineId};
use millsim_members::space::CODE;
use millsim_members::{Opcode, Origin};
use millsim_module::placement::Placement;
use millsim_module::{Block, Function, Local, Module, Operation, Symbol};

/// Blocks have no bytes here, but they need addresses that differ.
const BLOCK_SPACING: u64 = 16;

pub(crate) struct Routine<'m> {
    pub name: &'m str,
    pub function: &'m Function,
    pub always_on_belt: bool,
    pub local_offsets: PrimaryMap<Local, u32>,
    pub frame_bytes: u32,
    /// The most of the host's memory that one frame's values take.
    pub value_bytes: u64,
    /// The number of each block's first operation. The others follow it.
    pub first_origins: PrimaryMap<Block, Origin>,
    entry_address: u64,
}

impl Routine<'_> {
    pub fn address(&self, block: Block) -> u64 {
        self.entry_address + block.index() as u64 * BLOCK_SPACING
    }
}

pub(crate) struct Code<'m> {
    pub module: &'m Module,
    /// Data is at its address in the first turf.
    pub symbols: PrimaryMap<Symbol, u64>,
    /// By opcode, for the computations whose result's shape follows from their operands.
    pub scalar_forms: Vec<Option<ScalarForm>>,
    routines: PrimaryMap<RoutineId, Routine<'m>>,
    /// In the order of their addresses and of their origins.
    blocks: Vec<(RoutineId, Block)>,
}

impl<'m> Index<RoutineId> for Code<'m> {
    type Output = Routine<'m>;

    #[inline]
    fn index(&self, routine: RoutineId) -> &Routine<'m> {
        &self.routines[routine]
    }
}

impl<'m> Code<'m> {
    pub fn new(module: &'m Module, vector_bytes: u32) -> Result<(Self, InitialMemory), TooMuchData> {
        let placement = Placement::new(module);
        let layout = Layout::new(&placement.data)?;
        let mut routines = PrimaryMap::new();
        let mut blocks = Vec::new();
        // Origin 0 is left for NaRs that come from outside, as arguments.
        let mut origins = 1;
        for (id, &symbol) in &placement.routines {
            let function = module.function(symbol).expect("a routine is placed for a function");
            let first_origins = function.blocks.values().map(|block| {
                let first = Origin(origins);
                origins += block.insts.len() as u32;
                first
            });
            let (local_offsets, frame_bytes) = place_locals(function);
            routines.push(Routine {
                name: &module.symbols[symbol].name,
                function,
                always_on_belt: function.signature().always_on_belt(),
                local_offsets,
                frame_bytes,
                value_bytes: (function.values.keys())
                    .map(|value| most_host_bytes(function.ty(value).shape(vector_bytes)))
                    .sum(),
                first_origins: first_origins.collect(),
                entry_address: CODE + blocks.len() as u64 * BLOCK_SPACING,
            });
            blocks.extend(function.blocks.keys().map(|block| (id, block)));
        }
        let address = |label| match label {
            Label::Code(routine, ebb) => routines[routine].address(Block::new(ebb.index())),
            Label::Data(datum) => layout.addresses[datum],
        };
        let symbols = placement.labels.values().map(|label| label.map_or(0, address)).collect();
        let memory = layout.memory(&placement.data, address);
        let scalar_form = |&opcode: &Opcode| {
            let row = opcode.row().compute.as_ref()?;
            (!row.signature.makes_shape()).then(|| ScalarForm::new(&opcode.into(), |_, _| true))
        };
        let scalar_forms = Opcode::ALL.iter().map(scalar_form).collect();
        Ok((Self { module, symbols, scalar_forms, routines, blocks }, memory))
    }

    pub fn named(&self, name: &str) -> Option<RoutineId> {
        self.routines.iter().find(|(_, routine)| routine.name == name).map(|(id, _)| id)
    }

    #[inline]
    pub fn block_at(&self, address: u64) -> Option<(RoutineId, Block)> {
        let offset = address.checked_sub(CODE).filter(|offset| offset.is_multiple_of(BLOCK_SPACING))?;
        self.blocks.get(usize::try_from(offset / BLOCK_SPACING).ok()?).copied()
    }

    pub fn locations(
        &self,
        routine: RoutineId,
        block: Block,
        position: usize,
    ) -> impl Iterator<Item = Location> {
        let Routine { name, function, .. } = &self[routine];
        let block = &function.blocks[block];
        Location::with_calls(
            name,
            &function.scopes,
            block.insts.get(position).map_or(block.place, |inst| inst.place),
        )
    }

    pub fn maker(&self, origin: Origin) -> Option<Maker> {
        let first = |&(routine, block): &(RoutineId, Block)| self[routine].first_origins[block].0;
        let after = self.blocks.partition_point(|block| first(block) <= origin.0);
        let (routine, block) = self.blocks[after.checked_sub(1)?];
        let position = (origin.0 - first(&(routine, block))) as usize;
        let op = match &self[routine].function.blocks[block].insts.get(position)?.operation {
            Operation::Compute { opcode, .. } => opcode.name(),
            Operation::Load { .. } => "load",
            Operation::Pick { .. } => "pick",
            Operation::Call { .. } => "call that was not taken",
            Operation::None => "constant",
            _ => return None,
        };
        Some(Maker { op: op.to_owned(), location: self.locations(routine, block, position).next()? })
    }
}

/// A frame too large to count saturates, and so overflows the stack when it is entered.
fn place_locals(function: &Function) -> (PrimaryMap<Local, u32>, u32) {
    let mut end = 0u32;
    let offsets = function.locals.values().map(|local| {
        let offset = end.checked_next_multiple_of(local.align).unwrap_or(u32::MAX);
        end = offset.saturating_add(local.size.max(1));
        offset
    });
    (offsets.collect(), end)
}
