//! Going on to another image between two calls, with the same memory.

use std::mem;
use std::ops::Range;

use millsim_members::{Image, Member};

use crate::code::{Code, NO_OP};
use crate::stepper::Stepper;
use crate::{Core, Host, Machine};

impl Machine<'_> {
    /// A machine that has this one's memory and files, and leaves it with none. `image` and `fresh` are those of a
    /// [successor](millsim_members::succession::Successor) to this one's image, for `member`.
    ///
    /// On the same member, the clock, the counters, the data caches and the choice of engine go on, and the code caches
    /// and the exit table are emptied. On another, all of them start afresh. No instruction is marked.
    pub fn hand_on<'next>(
        &mut self,
        image: &'next Image,
        member: &Member,
        fresh: &[Range<u32>],
    ) -> Machine<'next> {
        self.can_resume = false;
        self.core.stepper.abandon();
        let mut written = self.host_mut().extend_program(&image.memory, fresh);
        let code = Code::new(image, member);
        let new_core = |host| Box::new(Core::new(Stepper::new(member, image, host), &code));
        let mut core = if member == self.code.member() {
            let mut core = mem::replace(&mut self.core, new_core(Host::default()));
            core.stepper.op = NO_OP;
            core.stepper.timing.change_code(member, image);
            core.change_code(&code);
            core
        } else {
            written = self.host().lasting_memory();
            new_core(mem::take(self.host_mut()))
        };
        written.into_iter().for_each(|bytes| core.stepper.timing.host_wrote(bytes));
        Machine { code, core, max_cycles: self.max_cycles, can_resume: false }
    }
}
