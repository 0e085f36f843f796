//! The ways in which one trace can be packed.

use crate::timing::Time;

/// The choices that the list scheduler leaves open.
#[derive(Clone, Copy)]
pub struct Tactics {
    /// How many eighths of the belt have to be in use before an op with time to spare is held back.
    pub crowded_eighths: usize,
    /// How many instructions count as time to spare.
    pub slack: Time,
    /// How many eighths of the belt upkeep frees for the next instruction, at most.
    pub headroom_eighths: usize,
    /// How far ranks are stirred.
    pub jitter: u32,
    /// How many sixteenths of an op's rank come from its place in the program.
    pub program_order: i32,
    /// How likely an op must at least be to be wanted, for it to rise above an exit.
    pub odds: f32,
    /// How many instructions ahead of its reader a constant may drop, to leave its slot free then.
    pub foresight: Time,
    seed: u32,
}

impl Tactics {
    pub const USUAL: Self = Self {
        crowded_eighths: 5,
        slack: 2,
        headroom_eighths: 3,
        jitter: 0,
        program_order: 0,
        odds: 0.0,
        foresight: 0,
        seed: 0,
    };

    pub fn numbered(seed: u32) -> Self {
        let choose = |which: u32, ways: u32| scramble(seed, which) % ways;
        Self {
            crowded_eighths: 3 + choose(0, 5) as usize,
            slack: choose(1, 5) as Time - 1,
            headroom_eighths: 1 + choose(2, 4) as usize,
            jitter: [0, 1, 2, 4][choose(3, 4) as usize],
            program_order: [0, 0, 4, 16][choose(4, 4) as usize],
            foresight: [0, 1, 1, 2][choose(5, 4) as usize],
            odds: [0.0, 0.2, 0.6, 0.95][seed as usize % 4],
            seed,
        }
    }

    /// The rank of the node at `position`, from what the user's priority gave it.
    pub fn stir(&self, rank: i32, position: u32) -> i32 {
        if self.seed == 0 {
            return rank;
        }
        let noise = scramble(self.seed, position + 8) % (16 * self.jitter + 1);
        let blend = rank.saturating_mul(16 - self.program_order);
        blend.saturating_add(position as i32 * self.program_order / 2 + noise as i32)
    }
}

/// The same on every host, so that the bytes are.
fn scramble(seed: u32, which: u32) -> u32 {
    let mixed = (u64::from(seed) << 32 | u64::from(which)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as u32
}
