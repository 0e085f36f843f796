//! What stands for the compiled engine in a build without it.

use millsim_host::Stop;
use millsim_members::Operand;

use crate::code::Code;
use crate::stepper::{Pause, Stepper};
use crate::{Counters, Engine};

pub struct Core {
    pub stepper: Stepper,
}

impl Core {
    pub fn new(stepper: Stepper, _: &Code) -> Self {
        Self { stepper }
    }

    pub fn set_engine(&mut self, _: Engine, _: &Code) {}

    pub fn expect_changes_to_host(&mut self) {}

    pub fn counters(&self) -> Counters {
        self.stepper.counters()
    }

    pub fn translated_instructions(&self) -> u64 {
        0
    }

    pub fn run(&mut self, code: &Code, max_cycles: u64) -> Result<Vec<Operand>, Stop> {
        loop {
            if let Pause::Returned(results) = self.stepper.run_on(code, max_cycles)? {
                return Ok(results);
            }
        }
    }
}
