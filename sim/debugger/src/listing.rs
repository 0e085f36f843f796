//! The image's code as text, read back one routine at a time, and its symbols.

use std::cell::OnceCell;
use std::rc::Rc;

use cranelift_entity::{EntityRef, PrimaryMap};
use millsim_host::Location;
use millsim_machine::view::{Cursor, OpIndex, Point};
use millsim_members::conasm::{Disassembler, ListedEbb, ListedInstruction, ListedOp};
use millsim_members::image::{DatumInfo, RoutineInfo};
use millsim_members::ops::Phase;
use millsim_members::program::{Place, RoutineId};
use millsim_members::{Image, Member};
use rustc_hash::FxHashMap;

use crate::Sources;

/// An op of the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpAt {
    pub at: Point,
    pub op: OpIndex,
}

/// Who put the ops into instructions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Schedule {
    BySpecializer,
    ByHand,
}

pub struct Listing<'a> {
    pub image: &'a Image,
    pub member: Member,
    pub(crate) sources: Rc<Sources>,
    /// Of the routines whose source is not conAsm.
    pub(crate) schedule: Schedule,
    disassembler: Disassembler<'a>,
    routines: PrimaryMap<RoutineId, OnceCell<Vec<ListedEbb>>>,
    /// By its address, each EBB's routine and its place there.
    ebbs: FxHashMap<u64, (RoutineId, usize)>,
}

/// The names of what is on the belt at an EBB's entry.
pub fn entry_names(ebb: &ListedEbb) -> String {
    ebb.entry.iter().map(|name| name.as_deref().unwrap_or("_")).collect::<Vec<_>>().join(", ")
}

impl<'a> Listing<'a> {
    pub(crate) fn new(image: &'a Image, member: &Member, sources: Rc<Sources>, schedule: Schedule) -> Self {
        let ebbs = image.routines.iter().enumerate().flat_map(|(routine, info)| {
            info.ebbs
                .iter()
                .enumerate()
                .map(move |(index, ebb)| (ebb.address, (RoutineId::new(routine), index)))
        });
        Self {
            image,
            member: member.clone(),
            sources,
            schedule,
            disassembler: Disassembler::new(image, member),
            routines: image.routines.iter().map(|_| OnceCell::new()).collect(),
            ebbs: ebbs.collect(),
        }
    }

    pub fn routines(&self) -> impl Iterator<Item = (RoutineId, &'a RoutineInfo)> {
        self.routines.keys().zip(&self.image.routines)
    }

    pub fn info(&self, routine: RoutineId) -> &'a RoutineInfo {
        &self.image.routines[routine.index()]
    }

    pub fn routine_of(&self, at: Point) -> RoutineId {
        self.ebbs[&at.ebb].0
    }

    pub fn ebbs(&self, routine: RoutineId) -> &[ListedEbb] {
        self.routines[routine].get_or_init(|| self.disassembler.routine(routine))
    }

    pub fn ebb(&self, at: Point) -> &ListedEbb {
        let (routine, index) = self.ebbs[&at.ebb];
        &self.ebbs(routine)[index]
    }

    pub fn instruction(&self, at: Point) -> &ListedInstruction {
        &self.ebb(at).instructions[at.instruction as usize]
    }

    pub fn op(&self, OpAt { at, op }: OpAt) -> &ListedOp {
        &self.instruction(at).ops[usize::from(op.0)]
    }

    pub fn ops(&self, at: Point) -> impl DoubleEndedIterator<Item = (OpAt, &ListedOp)> + Clone {
        let ops = self.instruction(at).ops.iter().enumerate();
        ops.map(move |(index, op)| (OpAt { at, op: OpIndex(index as u16) }, op))
    }

    /// The ops of the cursor's instruction that have not run.
    pub fn ops_left(&self, cursor: Cursor) -> impl Iterator<Item = (OpAt, &ListedOp)> + Clone {
        let first = cursor.call.unwrap_or(OpIndex(0));
        self.ops(cursor.at).filter(move |(id, op)| op.op.phase() >= cursor.phase && id.op >= first)
    }

    /// The ops of the step that the cursor stands before.
    pub fn next_ops(&self, cursor: Cursor) -> impl Iterator<Item = (OpAt, &ListedOp)> + Clone {
        let most = if cursor.phase == Phase::Call { 1 } else { usize::MAX };
        self.ops_left(cursor).take_while(move |(_, op)| op.op.phase() == cursor.phase).take(most)
    }

    /// Where an op came from, then each call that it was inlined at. With no op, just the routine.
    pub fn locations(&self, at: Point, op: Option<OpAt>) -> Vec<Location> {
        op.map_or_else(|| self.locations_of(at, None), |op| self.locations_of(op.at, self.op(op).place))
    }

    pub(crate) fn locations_of(&self, at: Point, place: Option<Place>) -> Vec<Location> {
        let info = self.info(self.routine_of(at));
        Location::with_calls(&info.name, &info.scopes, place).collect()
    }

    pub fn location(&self, op: OpAt) -> Location {
        self.locations(op.at, Some(op)).swap_remove(0)
    }

    /// Such as `main:loop+2`: the routine, the EBB unless it is the first, and the instruction's number in that.
    pub fn label(&self, at: Point) -> String {
        let (routine, index) = self.ebbs[&at.ebb];
        let ebb = if index == 0 { String::new() } else { format!(":{}", self.ebb(at).label) };
        format!("{}{ebb}+{}", self.info(routine).name, at.instruction)
    }

    /// The first instruction of the EBB whose entry is the address, or else the one that has a byte there.
    pub fn point_at(&self, address: u64) -> Option<Point> {
        if self.ebbs.contains_key(&address) {
            let entry = Point { ebb: address, instruction: 0 };
            return Some(entry).filter(|&entry| !self.ebb(entry).instructions.is_empty());
        }
        // An EBB's exu stream lies below its entry, so the byte may be the next routine's.
        let after = self.image.routines.partition_point(|routine| routine.address() <= Some(address));
        let near = self.routines.keys().skip(after.saturating_sub(1)).take(2);
        near.flat_map(|routine| self.ebbs(routine)).find_map(|ebb| {
            let holds = |it: &ListedInstruction| it.flow.contains(&address) || it.exu.contains(&address);
            Some(Point { ebb: ebb.address, instruction: ebb.instructions.iter().position(holds)? as u32 })
        })
    }

    /// A global by its name, or a function's static variable by the part after the function's name.
    pub fn datum(&self, name: &str) -> Option<&'a DatumInfo> {
        let is_inside = |datum: &&DatumInfo| datum.name.split('.').any(|part| part == name);
        self.image
            .data
            .iter()
            .find(|datum| datum.name == name)
            .or_else(|| self.image.data.iter().find(is_inside))
    }

    /// Such as `table+8`, if a global or the entry of an EBB lies at the address.
    pub fn symbol_at(&self, address: u64) -> Option<String> {
        if let Some(&(routine, index)) = self.ebbs.get(&address) {
            let info = self.info(routine);
            return Some(if index == 0 {
                info.name.clone()
            } else {
                format!("{}:{}", info.name, info.ebbs[index].name)
            });
        }
        let offset = |datum: &DatumInfo| {
            address.checked_sub(datum.address).filter(|&offset| offset < datum.size.into())
        };
        self.image.data.iter().find_map(|datum| match offset(datum)? {
            0 => Some(datum.name.clone()),
            offset => Some(format!("{}+{offset}", datum.name)),
        })
    }
}
