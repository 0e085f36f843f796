//! One machine for each engine. They are told the same, and must show the same. `millsim-tests` uses this file too.

use std::fmt::Debug;

use millsim_host::{Capture, Ending, Host, Options, Streams};
use millsim_machine::{Counters, Engine, Machine};
use millsim_members::space::{CONSTANTS, Segment, Turf};
use millsim_members::{Image, Member, Operand};

pub struct Lockstep<'image> {
    /// The first is always on the stepper.
    sides: Vec<Side<'image>>,
    member: String,
}

struct Side<'image> {
    engine: Engine,
    machine: Machine<'image>,
    capture: Capture,
}

impl<'image> Lockstep<'image> {
    /// The stepper and `others`.
    pub fn new(image: &'image Image, member: &Member, others: &[Engine]) -> Self {
        let side = |&engine: &Engine| {
            let capture = Capture::default();
            let options = Options { streams: Streams::Captured(capture.clone()), ..Options::default() };
            let mut machine =
                Machine::new(image, member, Host::new(options).expect("no directory is opened"));
            machine.set_engine(engine);
            Side { engine, machine, capture }
        };
        Self { sides: [Engine::Step].iter().chain(others).map(side).collect(), member: member.name.clone() }
    }

    /// Does the same to each machine, and asserts that they give the same and are alike afterwards.
    #[track_caller]
    pub fn each<T: PartialEq + Debug>(&mut self, act: impl Fn(&mut Machine) -> T) -> T {
        let (stepped, others) = self.sides.split_first_mut().expect("there is a stepper");
        let expected = act(&mut stepped.machine);
        let dirty = stepped.machine.host_mut().take_dirty_pages();
        for Side { engine, machine, capture } in others {
            let who = format!("{engine:?} (left) and Step (right) on {} differ in", self.member);
            assert_eq!(act(machine), expected, "{who} how they ended");
            assert_eq!(machine.counters(), stepped.machine.counters(), "{who} their counters");
            let [belt, stepped_belt] = [&*machine, &stepped.machine].map(|it| it.belt().collect::<Vec<_>>());
            assert_eq!(belt, stepped_belt, "{who} their belts");
            assert_eq!(capture.output(), stepped.capture.output(), "{who} their output");
            assert_eq!(capture.error(), stepped.capture.error(), "{who} their standard error");
            assert_eq!(machine.host_mut().take_dirty_pages(), dirty, "{who} their dirty pages");
            assert_eq!(first_difference(machine.host(), stepped.machine.host()), None, "{who} memory");
        }
        expected
    }

    #[track_caller]
    pub fn call(&mut self, routine: &str, arguments: &[Operand]) -> Result<Vec<Operand>, Ending> {
        self.each(|machine| machine.call(routine, arguments))
    }

    pub fn set_max_cycles(&mut self, cycles: u64) {
        self.sides.iter_mut().for_each(|side| side.machine.set_max_cycles(cycles));
    }

    /// Gives the last machine another engine.
    pub fn switch_last(&mut self, engine: Engine) {
        self.sides[1..].last_mut().expect("there is more than the stepper").machine.set_engine(engine);
    }

    pub fn counters(&self) -> Counters {
        self.sides[0].machine.counters()
    }

    pub fn output(&self) -> Vec<u8> {
        self.sides[0].capture.output()
    }

    /// How many instructions ran translated on the machine that began with `engine`.
    pub fn translated(&self, engine: Engine) -> u64 {
        let side = self.sides.iter().find(|side| side.engine == engine);
        side.map_or(0, |side| side.machine.translated_instructions())
    }

    /// Without this, the engines might agree only because the stepper ran everything.
    #[track_caller]
    pub fn assert_translated(&self, engine: Engine, percent: u64) {
        let (translated, all) = (self.translated(engine), self.counters().instructions);
        assert!(
            !cfg!(feature = "jit") || 100 * translated >= percent * all,
            "on {}, {engine:?} ran only {translated} of {all} instructions translated",
            self.member
        );
    }
}

/// The first address, in hexadecimal, that differs or that only one host has in use.
fn first_difference(one: &Host, other: &Host) -> Option<String> {
    let turfs = (0..).map(Turf).take_while(|turf| one.peek(turf.base(Segment::Data), 0).is_some());
    let starts = turfs.flat_map(|turf| Segment::ALL.iter().map(move |&segment| turf.base(segment)));
    [CONSTANTS].into_iter().chain(starts).find_map(|start| {
        let (one, other) =
            Some((in_use(one, start), in_use(other, start))).filter(|(one, other)| one != other)?;
        let alike = one.iter().zip(other).take_while(|(one, other)| one == other).count();
        Some(format!("{:#x}", start + alike as u64))
    })
}

/// The bytes from `start` to the end of its segment.
fn in_use(host: &Host, start: u64) -> &[u8] {
    let fits = |size| host.peek(start, size).is_some();
    let size =
        (0..u32::BITS).rev().fold(0, |size, bit| if fits(size | 1 << bit) { size | 1 << bit } else { size });
    host.peek(start, size).unwrap_or_default()
}
