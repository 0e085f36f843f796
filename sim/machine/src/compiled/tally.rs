//! The counts that are known when a path is translated.
//!
//! Translated code counts only how often it leaves by each way. It takes every lookup for a hit and every exit
//! for a right prediction, and the service that finds otherwise takes that back.

use std::ops::{Index, IndexMut};

use crate::Counters;

millsim_members::named_enum! {
    pub enum Count {
        Instructions = "instructions",
        Ops = "ops",
        ReaderSlots = "reader slots",
        ExuSlots = "exu slots",
        PickSlots = "pick slots",
        WriterSlots = "writer slots",
        FlowSlots = "flow slots",
        Spills = "spills",
        Fills = "fills",
        Exspills = "exspills",
        Exfills = "exfills",
        Rescues = "rescues",
        FlowHits = "flow hits",
        ExuHits = "exu hits",
        DataHits = "data hits",
        RightPredictions = "right predictions",
        SavedBytes = "saved bytes",
        Resumes = "resumes",
        /// Not a statistic: it orders the lines of the level-1 caches.
        Uses = "uses",
    }
}

impl Count {
    /// By [`millsim_members::ops::SlotKind`].
    pub const SLOTS: [Self; 5] =
        [Self::ReaderSlots, Self::ExuSlots, Self::PickSlots, Self::WriterSlots, Self::FlowSlots];
}

/// Along one path, or with `i64` over a run.
#[derive(Clone, Copy, Default)]
pub struct Tally<T = u32>([T; Count::ALL.len()]);

impl<T> Index<Count> for Tally<T> {
    type Output = T;

    fn index(&self, count: Count) -> &T {
        &self.0[count as usize]
    }
}

impl<T> IndexMut<Count> for Tally<T> {
    fn index_mut(&mut self, count: Count) -> &mut T {
        &mut self.0[count as usize]
    }
}

impl Tally {
    /// The cycles that no timing model has charged.
    pub fn cycles(&self) -> i64 {
        (self[Count::Instructions] + self[Count::Resumes]).into()
    }
}

impl Tally<i64> {
    pub fn add(&mut self, path: &Tally, times: u64) {
        self.0.iter_mut().zip(path.0).for_each(|(total, count)| *total += i64::from(count) * times as i64);
    }

    pub fn add_to(&self, counters: &mut Counters) {
        let Counters {
            instructions,
            ops,
            filled_slots,
            keep_alive,
            caches,
            predictions,
            spiller,
            stalls,
            ..
        } = counters;
        let fields = [
            (Count::Instructions, instructions),
            (Count::Ops, ops),
            (Count::ReaderSlots, &mut filled_slots.reader),
            (Count::ExuSlots, &mut filled_slots.exu),
            (Count::PickSlots, &mut filled_slots.pick),
            (Count::WriterSlots, &mut filled_slots.writer),
            (Count::FlowSlots, &mut filled_slots.flow),
            (Count::Spills, &mut keep_alive.spill),
            (Count::Fills, &mut keep_alive.fill),
            (Count::Exspills, &mut keep_alive.exspill),
            (Count::Exfills, &mut keep_alive.exfill),
            (Count::Rescues, &mut keep_alive.rescue),
            (Count::FlowHits, &mut caches.i1_flow.hits),
            (Count::ExuHits, &mut caches.i1_exu.hits),
            (Count::DataHits, &mut caches.d1.hits),
            (Count::RightPredictions, &mut predictions.right),
            (Count::SavedBytes, &mut spiller.saved_bytes),
            (Count::Resumes, &mut stalls.resume),
        ];
        fields.into_iter().for_each(|(count, field)| *field = field.strict_add_signed(self[count]));
    }
}
