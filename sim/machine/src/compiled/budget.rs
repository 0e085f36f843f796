//! Decides what is hot enough to translate, and keeps translation from slowing a short run.
//!
//! Translating an op takes as long as stepping it a thousand times or so. A run may spend on translation a small
//! share of the time that it has stepped, and what translated code has saved it.

use cranelift_entity::SecondaryMap;

use crate::Engine;
use crate::code::{Code, EbbIndex};

/// The stepper offers an EBB to the compiled engine each time that its heat has risen by this much.
const OFFER: u16 = 64;
/// What an entry adds to the heat: more for a short belt, whose context is likelier to be met again.
const SHORT_BELT: u16 = 4;
/// An EBB is not looked at before the stepper has entered it so often.
const FEWEST_VISITS: u16 = 200;
/// What a version's heat rises by when the stepper offers it.
pub const FROM_STEPPER: u32 = 10;
const HOT: u32 = 100;
/// An EBB joins a chain if it is entered at least once for so many entries of the chain's first.
const CHAINED_SHARE: u16 = 6;
/// A version that has met this many surprises is translated again.
const SURPRISES: u32 = 200;

/// Rough costs in nanoseconds. Only their ratios matter.
type Cost = u64;
/// To step a Mill instruction, and what it saves to run one translated.
const STEP: Cost = 40;
const SAVING: Cost = 35;
/// To hand a run to translated code and take it back.
const VISIT: Cost = 600;
/// To set Cranelift up, to translate anything, and for each of Cranelift's instructions. The first is mostly the host's
/// faults on fresh pages.
const SETTING_UP: Cost = 4_500_000;
const TRANSLATION: Cost = 100_000;
const TRANSLATED_INSTRUCTION: Cost = 1_300;
/// The share of the stepping time that may go to translation.
const STEPPED_SHARE: u64 = 16;

/// The share of a translation that the run pays for if another thread compiles it: its own part, and the two getting
/// in each other's way.
const OWN_SHARE: u64 = 6;

/// What a version's heat, or its count of surprises, rises by when translated code hands over at this depth. Each frame
/// goes to the stepper too, and is stepped on the way back.
pub fn of_handing_back(frames: usize) -> u32 {
    1 + frames as u32 / 2
}

/// When a translation is compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// The run waits.
    AtOnce,
    /// By another thread, while the run goes on.
    Beside,
}

#[derive(Clone, Copy, Default)]
struct Heat {
    /// At [`OFFER`], the EBB is offered at every entry.
    since_offer: u16,
    /// How often the stepper has entered it.
    visits: u16,
    /// Whether its last offer led to a visit that paid for itself.
    pays: bool,
}

pub struct Budget {
    engine: Engine,
    heat: SecondaryMap<EbbIndex, Heat>,
    saved: Cost,
    spent: Cost,
}

impl Budget {
    pub fn new(engine: Engine, code: &Code) -> Self {
        let heat = SecondaryMap::with_capacity(if engine == Engine::Step { 0 } else { code.ebb_count() });
        Self { engine, heat, saved: 0, spent: SETTING_UP }
    }

    pub fn engine(&self) -> Engine {
        self.engine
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
        let Heat { since_offer, visits, .. } = &mut self.heat[ebb];
        *since_offer = OFFER.min(*since_offer + if has_short_belt { SHORT_BELT } else { 1 });
        *visits = visits.saturating_add(1);
        *since_offer == OFFER || self.engine == Engine::Eager
    }

    /// Whether to take up an offer. One that may not pay has to be afforded too, or such offers would use up all that
    /// the run earns, and it would never have the translations that make them pay. `stepped` counts instructions.
    pub fn is_worth_a_look(&self, ebb: EbbIndex, stepped: u64) -> bool {
        let Heat { visits, pays, .. } = self.heat[ebb];
        self.is_eager() || pays || (visits >= FEWEST_VISITS && self.can_afford(stepped))
    }

    pub fn can_afford(&self, stepped: u64) -> bool {
        self.is_eager() || stepped * STEP / STEPPED_SHARE + self.saved >= self.spent
    }

    /// The offer came to nothing, and the next can wait.
    pub fn rest(&mut self, ebb: EbbIndex) {
        self.heat[ebb].since_offer = 0;
    }

    /// The stepper's state was looked at, and there was no code for it.
    pub fn looked_in_vain(&mut self, ebb: EbbIndex) {
        self.spent += VISIT / 2;
        self.heat[ebb].pays = false;
        self.rest(ebb);
    }

    /// Translated code was entered at the EBB, and ran so many instructions.
    pub fn ran(&mut self, ebb: EbbIndex, instructions: u64) {
        self.saved += instructions * SAVING;
        self.spent += VISIT;
        self.heat[ebb].pays = instructions * SAVING >= VISIT;
        if !self.heat[ebb].pays {
            self.rest(ebb);
        }
    }

    pub fn is_hot(&self, heat: u32) -> bool {
        self.is_eager() || heat >= HOT
    }

    /// Whether a translation that starts in `first` should run on into `next`.
    pub fn is_worth_chaining(&self, first: EbbIndex, next: EbbIndex) -> bool {
        self.heat[next].visits >= self.heat[first].visits / CHAINED_SHARE
    }

    /// A translation took so many of Cranelift's instructions.
    pub fn spend(&mut self, instructions: usize, pace: Pace) {
        let cost = TRANSLATION + instructions as u64 * TRANSLATED_INSTRUCTION;
        self.spent += if pace == Pace::Beside { cost / OWN_SHARE } else { cost };
    }

    pub fn is_worth_redoing(&self, surprises: u32) -> bool {
        self.is_eager() || surprises >= SURPRISES
    }
}
