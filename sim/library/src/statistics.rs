//! What a run counted, for programs, for people and as JSON.

use std::fmt;

use millsim_host::with_commas;
use millsim_machine::{Counters, Slots};
use serde::Serialize;

use crate::{Ending, Engine, Member, Module, Region, VERSION};

/// The counts of one run. It prints as a short summary.
#[derive(Clone, Debug)]
pub struct Statistics {
    pub(crate) counts: Counts,
    pub(crate) ending: Ending,
    pub(crate) conditions: Conditions,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(crate) enum Counts {
    Timed {
        #[serde(skip)]
        engine: Engine,
        #[serde(flatten)]
        counters: Box<Counters>,
        /// The member's.
        slots: Slots,
        code_bytes: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        region: Option<Visits>,
    },
    Abstract {
        ops: u64,
    },
}

/// The region that the counters are restricted to.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Visits {
    #[serde(flatten)]
    pub bounds: Region,
    pub visits: u64,
    pub ended_inside: bool,
    pub run_cycles: u64,
}

/// What is needed to repeat the run.
#[derive(Clone, Debug)]
pub(crate) struct Conditions {
    pub member: Member,
    pub module: Option<Module>,
    /// The compiler's, then the specializer's.
    pub flags: Vec<String>,
    pub arguments: Vec<String>,
    pub environment: Vec<String>,
    pub clock_hz: u64,
    pub max_cycles: Option<u64>,
}

/// The JSON, whose fields keep this order.
#[derive(Serialize)]
struct Report<'a> {
    member: &'a str,
    engine: &'static str,
    #[serde(flatten)]
    counts: &'a Counts,
    ending: &'static str,
    status: u8,
    versions: Versions,
    flags: &'a [String],
    arguments: &'a [String],
    environment: &'a [String],
    clock_hz: u64,
    max_cycles: Option<u64>,
    module_hash: Option<String>,
    member_definition: &'a millsim_members::Member,
}

#[derive(Serialize)]
struct Versions {
    millsim: &'static str,
    module_format: u32,
}

impl Statistics {
    fn counters(&self) -> Option<&Counters> {
        match &self.counts {
            Counts::Timed { counters, .. } => Some(counters),
            Counts::Abstract { .. } => None,
        }
    }

    /// The instructions and the stalls together. The abstract interpreter has none.
    pub fn cycles(&self) -> Option<u64> {
        Some(self.counters()?.cycles)
    }

    /// The instructions issued, empty ones included. The abstract interpreter has none.
    pub fn instructions(&self) -> Option<u64> {
        Some(self.counters()?.instructions)
    }

    /// The ops issued, without no-ops and gang continuations; or the operations interpreted.
    pub fn ops(&self) -> u64 {
        match &self.counts {
            Counts::Timed { counters, .. } => counters.ops,
            Counts::Abstract { ops } => *ops,
        }
    }

    /// The ops, among [`Self::ops`], that only keep values alive: spills, fills and rescues.
    pub fn upkeep_ops(&self) -> Option<u64> {
        Some(self.counters()?.keep_alive.total())
    }

    /// The cycles in which no instruction issued, by cause, such as `("load", 300)`.
    pub fn stalls(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.counters().into_iter().flat_map(|counters| counters.stalls.by_cause())
    }

    /// The names that [`Self::stalls`] gives.
    pub fn causes() -> impl Iterator<Item = &'static str> {
        Counters::default().stalls.by_cause().into_iter().map(|(cause, _)| cause)
    }

    /// The slots that the instructions filled, by kind, such as `("exu", 900)`. A gang fills all of its slots.
    pub fn filled_slots(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.counters().into_iter().flat_map(|counters| counters.filled_slots.by_kind())
    }

    /// The slots that each instruction had to fill, in the order of [`Self::filled_slots`].
    pub fn slots(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let slots = if let Counts::Timed { slots, .. } = self.counts { Some(slots) } else { None };
        slots.into_iter().flat_map(|slots| slots.by_kind())
    }

    /// How often the run entered [its region](crate::Run::measure), if it had one. All other counts are then the region's.
    pub fn visits(&self) -> Option<u64> {
        match &self.counts {
            Counts::Timed { region, .. } => Some(region.as_ref()?.visits),
            Counts::Abstract { .. } => None,
        }
    }

    /// Every count, and what is needed to repeat the run. `docs/command-line.md` lists the fields.
    pub fn to_json(&self) -> String {
        let Conditions { member, module, flags, arguments, environment, clock_hz, max_cycles } =
            &self.conditions;
        let report = Report {
            member: member.name(),
            engine: match self.counts {
                Counts::Timed { engine, .. } => engine.name(),
                Counts::Abstract { .. } => "abstract",
            },
            counts: &self.counts,
            ending: match self.ending {
                Ending::Exit(_) => "exit",
                Ending::Abort(_) => "abort",
                Ending::Fault(_) => "fault",
                Ending::Limit => "limit",
                Ending::Interrupted => "interrupted",
            },
            status: self.ending.status(),
            versions: Versions { millsim: VERSION, module_format: millsim_module::file::VERSION },
            flags,
            arguments,
            environment,
            clock_hz: *clock_hz,
            max_cycles: *max_cycles,
            module_hash: module.as_ref().map(Module::hash),
            member_definition: &member.0,
        };
        serde_json::to_string_pretty(&report).expect("numbers and strings under string keys are JSON") + "\n"
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts::Timed { counters, code_bytes, region, .. } = &self.counts else {
            return write!(f, "abstract: {} operations", with_commas(self.ops()));
        };
        let rate = counters.ops as f64 / counters.cycles.max(1) as f64;
        let [cycles, instructions, ops, code_bytes] =
            [counters.cycles, counters.instructions, counters.ops, *code_bytes].map(with_commas);
        let member = self.conditions.member.name();
        write!(f, "{member}: {cycles} cycles, {instructions} instructions, {ops} ops ({rate:.2} a cycle), ")?;
        write!(f, "{code_bytes} bytes of code")?;
        for (index, (cause, cycles)) in self.stalls().filter(|&(_, cycles)| cycles > 0).enumerate() {
            write!(f, "{}{cause} {}", if index == 0 { "\n  stalls: " } else { ", " }, with_commas(cycles))?;
        }
        if let Some(Visits { bounds, visits, ended_inside, run_cycles }) = region {
            let share = 100.0 * counters.cycles as f64 / (*run_cycles).max(1) as f64;
            let plural = if *visits == 1 { "" } else { "s" };
            write!(f, "\n  {bounds}: {} visit{plural}, ", with_commas(*visits))?;
            write!(f, "{share:.1}% of the run's {} cycles", with_commas(*run_cycles))?;
            if *ended_inside {
                f.write_str("; the run ended there")?;
            }
        }
        Ok(())
    }
}
