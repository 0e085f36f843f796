//! Decides what is hot enough to translate, and keeps translation from slowing a short run.
//!
//! Translating an op takes as long as stepping it a thousand times or so. A run may spend on translation a small
//! share of the time that it has stepped, and a part of what translated code has saved it. Both are reckoned
//! from counts, so the same run always translates the same code.

use cranelift_entity::SecondaryMap;

use crate::Engine;
use crate::code::{Code, EbbIndex};
use crate::timing::Cycle;

/// The stepper offers an EBB to the compiled engine each time that its heat has risen by this much.
const OFFER: u16 = 64;
/// What an entry adds to the heat: more for a short belt, whose context is likelier to be met again.
const SHORT_BELT: u16 = 4;
/// What a version's heat rises by when the stepper offers it, and when translated code has to hand over for want of it.
pub const FROM_STEPPER: u32 = 16;
pub const FROM_LINK: u32 = 3;
const HOT: u32 = 600;
/// An EBB joins a chain if it is entered at least once for so many entries of the chain's first.
const CHAINED_SHARE: u16 = 6;
/// A version that has met this many surprises is translated again.
const SURPRISES: u32 = 200;
/// A visit to translated code that is shorter than this does not pay for the two handovers.
const SHORTEST_VISIT: Cycle = 8;

/// Rough costs in nanoseconds. Only their ratios matter.
const STEPPED_CYCLE: u64 = 30;
const TRANSLATED_INSTRUCTION: u64 = 1_500;
const TRANSLATION: u64 = 100_000;
/// The share of the stepping time that may go to translation, and of the time saved.
const STEPPED_SHARE: u64 = 12;
const SAVED_SHARE: u64 = 1;

#[derive(Clone, Copy, Default)]
struct Heat {
    /// At [`OFFER`], the EBB is offered at every entry.
    since_offer: u16,
    /// How often the stepper has entered it.
    visits: u16,
}

pub struct Budget {
    engine: Engine,
    heat: SecondaryMap<EbbIndex, Heat>,
    translated_cycles: Cycle,
    spent: u64,
}

impl Budget {
    pub fn new(engine: Engine, code: &Code) -> Self {
        let heat = SecondaryMap::with_capacity(if engine == Engine::Step { 0 } else { code.ebb_count() });
        Self { engine, heat, translated_cycles: 0, spent: TRANSLATION }
    }

    pub fn is_off(&self) -> bool {
        self.engine == Engine::Step
    }

    pub fn is_eager(&self) -> bool {
        self.engine == Engine::Eager
    }

    /// Notes that the stepper has entered an EBB, and says whether to offer it.
    #[inline]
    pub fn warm(&mut self, ebb: EbbIndex, has_short_belt: bool) -> bool {
        let Heat { since_offer, visits } = &mut self.heat[ebb];
        *since_offer = OFFER.min(*since_offer + if has_short_belt { SHORT_BELT } else { 1 });
        *visits = visits.saturating_add(1);
        *since_offer == OFFER || self.engine == Engine::Eager
    }

    /// The offer came to nothing, and the next can wait.
    pub fn rest(&mut self, ebb: EbbIndex) {
        self.heat[ebb].since_offer = 0;
    }

    /// Translated code was entered at the EBB, and ran so many cycles.
    pub fn ran(&mut self, ebb: EbbIndex, cycles: Cycle) {
        self.translated_cycles += cycles;
        if cycles < SHORTEST_VISIT {
            self.rest(ebb);
        }
    }

    /// Whether a version of this heat is to be translated now.
    pub fn allows(&self, heat: u32, now: Cycle) -> bool {
        let stepped = now.saturating_sub(self.translated_cycles);
        let earned =
            (stepped / STEPPED_SHARE + self.translated_cycles / SAVED_SHARE).saturating_mul(STEPPED_CYCLE);
        self.is_eager() || (heat >= HOT && earned >= self.spent + 4 * TRANSLATION)
    }

    /// Whether a translation that starts in `first` should run on into `next`.
    pub fn is_worth_chaining(&self, first: EbbIndex, next: EbbIndex) -> bool {
        self.heat[next].visits >= self.heat[first].visits / CHAINED_SHARE
    }

    /// A translation took so many of Cranelift's instructions.
    pub fn spend(&mut self, instructions: usize) {
        self.spent += TRANSLATION + instructions as u64 * TRANSLATED_INSTRUCTION;
    }

    pub fn is_worth_redoing(&self, surprises: u32) -> bool {
        self.is_eager() || surprises >= SURPRISES
    }
}
