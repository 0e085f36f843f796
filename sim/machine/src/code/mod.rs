//! The image's code, decoded and prepared one EBB at a time, when control first arrives.

mod form;
mod prepare;

use std::cell::{OnceCell, RefCell};

use cranelift_entity::{PrimaryMap, entity_impl};
pub use form::*;
use millsim_host::Cause;
use millsim_members::encoding::Encoding;
use millsim_members::ops::Computation;
use millsim_members::{Image, Member, Origin};
use rustc_hash::FxHashMap;

use crate::view::Point;

/// An EBB of the whole image.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EbbIndex(u32);
entity_impl!(EbbIndex);

/// The origin of a NaR that no op made. The image's ops are numbered from 1.
pub const NO_OP: Origin = Origin(0);

pub struct Code<'image> {
    image: &'image Image,
    member: Member,
    encoding: Encoding,
    /// Control can go only to the entries that the image lists, or forwards.
    entries: FxHashMap<u64, EbbIndex>,
    ebbs: PrimaryMap<EbbIndex, (u64, OnceCell<Box<Ebb>>)>,
    /// The EBBs that have been prepared, in the order of their ops' numbers.
    prepared: RefCell<Vec<(Origin, EbbIndex)>>,
    units: RefCell<FxHashMap<Computation, Unit>>,
    marks: Vec<Point>,
    pub heeds_marks: bool,
}

impl<'image> Code<'image> {
    pub fn new(image: &'image Image, member: &Member) -> Self {
        let listed = image.routines.iter().flat_map(|routine| &routine.ebbs);
        let ebbs: PrimaryMap<EbbIndex, _> = listed.map(|ebb| (ebb.address, OnceCell::new())).collect();
        let mut entries: FxHashMap<u64, EbbIndex> =
            ebbs.iter().map(|(index, &(address, _))| (address, index)).collect();
        for (first_address, entry) in image.forwarded() {
            entries.insert(first_address, entries[&entry]);
        }
        Self {
            image,
            member: member.clone(),
            encoding: Encoding::new(member),
            entries,
            ebbs,
            prepared: RefCell::default(),
            units: RefCell::default(),
            marks: Vec::new(),
            heeds_marks: true,
        }
    }

    pub fn image(&self) -> &'image Image {
        self.image
    }

    #[inline]
    pub fn member(&self) -> &Member {
        &self.member
    }

    #[inline]
    pub fn ebb(&self, index: EbbIndex) -> Result<&Ebb, Cause> {
        match self.ebbs[index].1.get() {
            Some(ebb) => Ok(ebb),
            None => self.decode(index),
        }
    }

    #[cfg(feature = "jit")]
    pub fn ebb_count(&self) -> usize {
        self.ebbs.len()
    }

    /// The EBB, if control has been there.
    #[cfg(feature = "jit")]
    pub fn visited(&self, index: EbbIndex) -> Option<&Ebb> {
        self.ebbs[index].1.get().map(Box::as_ref)
    }

    /// `action` reads on into the address, as "called" does.
    pub fn ebb_at(&self, address: u64, action: &str) -> Result<&Ebb, Cause> {
        match self.entries.get(&address) {
            Some(&index) => self.ebb(index),
            None => Err(Cause::new(format!("{action} {address:#x} (which is not the entry of an EBB)"))),
        }
    }

    #[cold]
    fn decode(&self, index: EbbIndex) -> Result<&Ebb, Cause> {
        let (address, cell) = &self.ebbs[index];
        let decoded = (self.encoding.decode_ebb(self.image.code_through(*address), *address))
            .map_err(|error| Cause::new(format!("went to code that does not decode ({error})")))?;
        let last = self
            .prepared
            .borrow()
            .last()
            .and_then(|&(first, last)| Some(first.0 + self.ebbs[last].1.get()?.opcodes.len() as u32));
        let first = Origin(last.unwrap_or(NO_OP.0 + 1));
        let ebb = prepare::ebb(self, index, *address, &decoded, first)?;
        self.prepared.borrow_mut().push((first, index));
        Ok(cell.get_or_init(|| Box::new(ebb)))
    }

    pub fn has_marks(&self) -> bool {
        !self.marks.is_empty()
    }

    /// Marks these instructions and no others, and says whether that changes anything.
    pub fn set_marks(&mut self, points: impl IntoIterator<Item = Point>) -> bool {
        let old = std::mem::replace(&mut self.marks, points.into_iter().collect());
        let find = |point: &Point| {
            let ebb = self.ebb_at(point.ebb, "").ok()?;
            Some((ebb, ebb.instructions.get(point.instruction as usize)?))
        };
        for (points, is_marked) in [(&old, false), (&self.marks, true)] {
            for (ebb, instruction) in points.iter().filter_map(find) {
                ebb.is_marked.set(is_marked);
                instruction.is_marked.set(is_marked);
            }
        }
        old != self.marks
    }

    /// Whether the stepper stops at these marked entries. Their EBBs stay untranslated either way.
    pub fn heed_entries(&self, entries: &[u64], heeds: bool) {
        for ebb in entries.iter().filter_map(|&address| self.ebb_at(address, "").ok()) {
            ebb.instructions[0].is_marked.set(heeds);
        }
    }

    /// The EBB that holds an op, and the op's place in it.
    pub fn find_op(&self, op: Origin) -> Option<(&Ebb, usize)> {
        let prepared = self.prepared.borrow();
        let (first, index) =
            prepared[prepared.partition_point(|(first, _)| first.0 <= op.0).checked_sub(1)?];
        let (ebb, place) = (self.ebbs[index].1.get()?, (op.0 - first.0) as usize);
        (place < ebb.opcodes.len()).then_some((ebb, place))
    }
}
