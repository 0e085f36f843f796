//! Images as a module stores them, loaded and run. The first byte chooses a member, and a second way to run the
//! image, which has to agree with the stepper.

use std::sync::LazyLock;

use millsim_host::world::{Answer, Errno, Request, World};
use millsim_host::{Ending, Host, Options};
use millsim_machine::{Bounds, Engine, Machine};
use millsim_members::image::START;
use millsim_members::{Image, Member, conasm, encoding};

use super::conasm::{MEMBERS, images};
use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "image", form: Form::Binary, seeds, check };

/// Translated code runs only while the limit is further off than the longest stalls could bring it.
const CYCLES: u64 = 12_000;

/// The built-in members, with those stalls short.
static QUICK: LazyLock<[Member; 4]> = LazyLock::new(|| {
    let settings = [("latency.dram", "12"), ("plb.miss", "1"), ("spiller.stack_mib", "1")];
    MEMBERS.each_ref().map(|member| member.with_settings(&settings).expect("they are in range"))
});

#[derive(Clone, Copy)]
enum Way {
    Profiled,
    ByPhases,
    Translated,
}

const WAYS: [Way; 3] = [Way::Profiled, Way::ByPhases, Way::Translated];

/// Has no files, so that no input can fill a disk.
struct Nowhere;

impl World for Nowhere {
    fn serve(&mut self, _: &Request) -> Result<Answer, Errno> {
        Err(Errno::EIO)
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (number, member) in QUICK.iter().enumerate() {
        let own = conasm::assemble(include_str!("image.con"), "image.con", member);
        let own =
            encoding::link(&own.unwrap_or_else(|error| panic!("{error}")), member).expect("it is small");
        for mut image in images(member).into_iter().chain([own]) {
            image.routines.iter_mut().filter(|it| it.name == "main").for_each(|it| it.name = START.into());
            // Without notes, most damage is to the code.
            let mut bare = image.clone();
            bare.routines.iter_mut().for_each(|routine| routine.names.clear());
            for ebb in bare.routines.iter_mut().flat_map(|routine| &mut routine.ebbs) {
                (ebb.entry, ebb.notes) = Default::default();
            }
            for (way, image) in [&image, &bare, &bare].into_iter().enumerate() {
                let choice = vec![(way * QUICK.len() + number) as u8];
                seeds.push(postcard::to_extend(image, choice).expect("an image is plain data"));
            }
        }
    }
    seeds
}

fn check(input: &[u8]) -> Verdict {
    let Some((&choice, stored)) = input.split_first() else { return Verdict::Refused };
    let (way, member) = (usize::from(choice) / QUICK.len(), usize::from(choice) % QUICK.len());
    verdict(postcard::from_bytes(stored).inspect(|image| run(image, &QUICK[member], WAYS[way % WAYS.len()])))
}

fn run(image: &Image, member: &Member, way: Way) {
    let [mut stepped, mut other] = [(); 2].map(|()| {
        let options = Options { memory_limit: 1 << 20, ..Options::default() };
        let mut machine = Machine::new(image, member, Host::with_world(options, Box::new(Nowhere)));
        machine.set_engine(Engine::Step);
        machine.set_max_cycles(CYCLES);
        machine
    });
    let (ending, counters) = (stepped.start(), stepped.counters());
    assert_eq!(counters.cycles, counters.instructions + counters.stalls.total());
    let other_ending = match way {
        Way::Profiled => other.measure(&Bounds::WholeRun, true).0,
        Way::ByPhases => by_phases(&mut other),
        Way::Translated => {
            other.set_engine(Engine::Eager);
            other.start()
        }
    };
    assert_eq!((other_ending, other.counters()), (ending, counters));
}

/// As a debugger runs it.
fn by_phases(machine: &mut Machine) -> Ending {
    let mut ending = machine.begin().err();
    while ending.is_none() && (machine.cycle() < CYCLES || machine.cursor(0).has_begun) {
        ending = machine.step().1;
    }
    ending.unwrap_or(Ending::Limit)
}
