//! The fewest instructions that a run could issue.

use millsim_interpreter::Observer;
use millsim_llvm::runtime;
use millsim_members::program::RoutineId;
use millsim_module::Block;
use millsim_specializer::bound::{Canonical, Meter};

use crate::{Error, Member, Message, Module, Run};

/// The interpreter and the specializer do not know each other.
struct Watch<'a>(Meter<'a>);

impl Observer for Watch<'_> {
    fn call(&mut self, routine: RoutineId) {
        self.0.call(routine);
    }

    fn follow(&mut self, edge: usize) {
        self.0.follow(edge);
    }

    fn leave(&mut self) {
        self.0.leave();
    }

    fn unwind(&mut self, frames: usize, handler: Block) {
        self.0.unwind(frames, handler);
    }
}

impl Run {
    /// A lower bound on the instructions that a linked module issues on `member` in this run, whatever the
    /// specializer's options. `docs/bench.md` has the definition.
    ///
    /// It runs the program on the abstract interpreter, so the program's effects happen. If that run is cut
    /// short, the bound is for the part that ran.
    pub fn lower_bound(&self, module: &Module, member: &Member) -> Result<u64, Error> {
        self.refuse_region("the lower bound")?;
        module.check_linked()?;
        let canonical = Canonical::new(&module.graph, &member.0, runtime::emulation())
            .map_err(|error| Error::Specialize(Message::of(error)))?;
        let mut watch = Watch(Meter::new(&canonical));
        self.on_interpreter(&canonical.module, None, member, &mut watch)?;
        Ok(watch.0.instructions())
    }
}
