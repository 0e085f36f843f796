//! Images as a module stores them, loaded and run.

use millsim_host::Host;
use millsim_machine::{Engine, Machine};
use millsim_members::Image;

use super::conasm::{MEMBERS, images};
use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "image", form: Form::Binary, seeds, check };

const CYCLES: u64 = 5000;

fn seeds() -> Vec<Vec<u8>> {
    images(&MEMBERS[3])
        .iter()
        .map(|image| postcard::to_stdvec(image).expect("an image is plain data"))
        .collect()
}

fn check(input: &[u8]) -> Verdict {
    verdict(postcard::from_bytes(input).inspect(run))
}

fn run(image: &Image) {
    let mut machine = Machine::new(image, &MEMBERS[3], Host::default());
    machine.set_engine(Engine::Step);
    machine.set_max_cycles(CYCLES);
    let _ = machine.call("main", &[]);
    let counters = machine.counters();
    assert_eq!(counters.cycles, counters.instructions + counters.stalls.total());
}
