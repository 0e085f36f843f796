//! Time in a run, finer than cycles.

/// A time in the run: after so many whole instructions have issued, and so many steps since.
///
/// The rest of an instruction whose call has returned counts with the callee's last instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub instruction: u64,
    pub step: u32,
}

impl Moment {
    pub const NEVER: Self = Self { instruction: u64::MAX, step: 0 };

    pub fn after(instruction: u64) -> Self {
        Self { instruction, step: 0 }
    }
}
