//! What stands for the compiled engine in a build without it.

use std::ops::Range;

use millsim_host::Stop;
use millsim_members::Operand;

use crate::code::Code;
use crate::stepper::{Pause, Stepper};
use crate::{Counters, Engine, Limits};

#[derive(Clone, Copy)]
pub struct TranslatedCounts;

pub struct Core {
    pub stepper: Stepper,
}

impl Core {
    pub fn new(stepper: Stepper, _: &Code) -> Self {
        Self { stepper }
    }

    pub fn set_engine(&mut self, _: Engine, _: &Code) {}

    pub fn change_code(&mut self, _: &Code) {}

    pub fn expect_changes_to_host(&mut self) {}

    pub fn counters(&self) -> Counters {
        self.stepper.counters()
    }

    pub fn translated_instructions(&self) -> u64 {
        0
    }

    pub fn gather_counts(&mut self) -> TranslatedCounts {
        TranslatedCounts
    }

    pub fn set_counts(&mut self, _: TranslatedCounts) {}

    pub fn gathered_counters(&self) -> Counters {
        self.counters()
    }

    pub fn gathered_instructions(&self) -> u64 {
        self.stepper.instructions
    }

    pub fn watch_bytes(&mut self, _: &[Range<u64>]) {}

    pub fn forget_translations(&mut self, _: &Code) {}

    pub fn run(&mut self, code: &Code, Limits { roughly, exactly }: Limits) -> Result<Vec<Operand>, Stop> {
        let (stepper, max_cycles) = (&mut self.stepper, roughly.min(exactly));
        loop {
            let pause = if stepper.watch.is_set {
                stepper.run_watched(code, max_cycles, &mut |_, _| false)?
            } else {
                stepper.run_on(code, max_cycles)?
            };
            if let Pause::Returned(results) = pause {
                return Ok(results);
            }
        }
    }
}
