//! Chooses the calls to inline.
//!
//! A call's merit is the instructions that inlining it would save, for each op that it would add. The bar
//! for merit is raised until the whole module keeps within its budget.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Member;
use millsim_module::Symbol;

use super::survey::{Bulk, Site, Summary, Survey};

/// The share of its size that a module may grow by, and the ops that even the smallest may.
const GROWTH: (f32, usize) = (0.08, 48);
/// The lowest bar for merit, and how many times it may be doubled.
const BAR: (f32, i32) = (0.5, 20);
/// The instructions that a call loses, and those that a constant argument is likely to save.
const SAVING: (f32, f32) = (4.0, 1.0);
/// The largest callee that is copied for its merit, in ops for each belt position.
const SMALL: usize = 5;
/// The largest callee that moves to its only call, in ops for each belt position.
const MOVABLE: usize = 8;
/// The largest callee with a loop.
const SMALL_LOOP: usize = 24;
/// The largest function that takes a copy of itself.
const SMALL_RECURSIVE: usize = 32;
/// The largest emulation routine that is copied.
const SMALL_ROUTINE: usize = 16;
/// A function grows no further than this, since its values share one scratchpad.
const HUGE: usize = 2000;
/// The most that a copy may weigh, and how much more for each op. Functions that only call others are no larger for
/// taking them in, so without this a chain of them would be copied in quadratic time, and a tree in exponential.
const HEAVIEST: (usize, usize) = (256, 32);
/// The weight that inlining may add to one function.
const MOST_WEIGHT: usize = 1 << 19;
/// A call that runs less often than this is better left out of the way.
const COLD: f32 = 0.05;
/// The bytes that inlining may add to a frame, to one in a recursion, and to one that zeroes them by stores.
const FRAME_BYTES: u64 = 512;
const RECURSIVE_FRAME_BYTES: u64 = 32;
const ZEROED_BYTES: u64 = 32;

#[derive(Clone, Copy)]
pub enum Round {
    Program,
    /// Only the emulation routines, whose symbols come after so many of the program's.
    Routines {
        after: usize,
    },
}

/// For each caller, in the order of its code.
pub type Chosen = SecondaryMap<Symbol, Vec<Site>>;

pub fn choose(survey: &Survey, member: &Member, round: Round) -> Chosen {
    let planner = Planner { survey, belt: member.belt as usize, round };
    let before: usize = survey.callees_first.iter().map(|&symbol| survey.functions[symbol].bulk.size).sum();
    let share = if matches!(round, Round::Program) { GROWTH.0 } else { GROWTH.0 / 4.0 };
    let budget = before + GROWTH.1 + (before as f32 * share) as usize;
    let mut plans = (0..BAR.1).map(|doublings| planner.plan(BAR.0 * 2f32.powi(doublings)));
    plans.find(|&(_, size)| size <= budget).unwrap_or_else(|| planner.plan(f32::INFINITY)).0
}

struct Planner<'a> {
    survey: &'a Survey,
    belt: usize,
    round: Round,
}

impl Planner<'_> {
    /// Gives also the size that the module would have.
    fn plan(&self, bar: f32) -> (Chosen, usize) {
        let Survey { functions, callees_first } = self.survey;
        let mut chosen = Chosen::new();
        let mut finished: SecondaryMap<Symbol, Option<Bulk>> = SecondaryMap::new();
        let mut inlined: SecondaryMap<Symbol, usize> = SecondaryMap::new();
        for &symbol in callees_first {
            let caller = &functions[symbol];
            let mut grown = caller.bulk;
            for site in &caller.sites {
                let is_self = site.callee == symbol;
                let copy = if is_self { Some(caller.bulk) } else { finished[site.callee] };
                let Some(copy) = copy.filter(|copy| !is_self || copy.size <= SMALL_RECURSIVE) else {
                    continue;
                };
                if self.fits(caller, &grown, site, &copy) && self.pays(caller, site, &copy, bar) {
                    grown.size = (grown.size + copy.size).saturating_sub(site.size).max(1);
                    grown.weight += copy.weight;
                    grown.frame_bytes += copy.frame_bytes;
                    grown.has_loop |= copy.has_loop;
                    grown.ends_windows |= copy.ends_windows;
                    inlined[site.callee] += usize::from(!is_self);
                    chosen[symbol].push(*site);
                }
            }
            finished[symbol] = Some(grown);
        }
        let staying = callees_first.iter().filter(|&&symbol| inlined[symbol] < functions[symbol].mentions);
        (chosen, staying.filter_map(|&symbol| Some(finished[symbol]?.size)).sum())
    }

    /// Whether the copy would mean the same, and leave the caller of a size to work with.
    fn fits(&self, caller: &Summary, grown: &Bulk, site: &Site, copy: &Bulk) -> bool {
        let is_offered = match self.round {
            Round::Program => true,
            Round::Routines { after } => site.callee.index() >= after && copy.size <= SMALL_ROUTINE,
        };
        let room = if caller.may_recur { RECURSIVE_FRAME_BYTES } else { FRAME_BYTES };
        is_offered
            && self.survey.functions[site.callee].can_move
            && !(caller.keeps_windows && copy.ends_windows)
            && grown.frame_bytes - caller.bulk.frame_bytes + copy.frame_bytes <= room
            && (!site.may_repeat || copy.frame_bytes <= ZEROED_BYTES)
            && copy.weight <= HEAVIEST.0 + HEAVIEST.1 * copy.size
            && grown.weight - caller.bulk.weight + copy.weight <= MOST_WEIGHT
            && (copy.size <= SMALL_ROUTINE || grown.size + copy.size <= HUGE)
    }

    fn pays(&self, caller: &Summary, site: &Site, copy: &Bulk, bar: f32) -> bool {
        let callee = &self.survey.functions[site.callee];
        if copy.size <= site.size && copy.frame_bytes == 0 {
            return true;
        }
        // A call costs a loop little, and gives it an empty belt and scratchpad. A copy would also lose its
        // alias facts, and the goal that it was compiled for.
        let loop_suffers =
            copy.size > SMALL_LOOP || callee.has_restricted || callee.for_size || caller.for_size;
        let runs = caller.heat * site.frequency;
        if (copy.has_loop && loop_suffers) || site.frequency < COLD || runs <= 1.0 {
            return false;
        }
        if callee.mentions == 1 && copy.size <= if caller.for_size { 1 } else { MOVABLE } * self.belt {
            return true;
        }
        let eagerness = if callee.is_wanted { 4.0 } else { 1.0 } / if copy.has_loop { 4.0 } else { 1.0 };
        let saving = (SAVING.0 + SAVING.1 * site.constant_arguments as f32) * eagerness;
        let merit = runs * saving / copy.size as f32;
        !caller.for_size && copy.size <= SMALL * self.belt.min(16) && merit > bar
    }
}
