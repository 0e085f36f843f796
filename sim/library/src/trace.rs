//! A line of JSON for each instruction that a run issues.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;

use millsim_host::{Ending, Location};
use millsim_machine::Machine;
use millsim_machine::view::{Alarms, Cursor, Halt, Point};
use millsim_members::conasm::{Disassembler, ListedEbb};
use millsim_members::image::RoutineInfo;
use millsim_members::program::RoutineId;
use millsim_members::{Image, Member, Operand};
use serde::Serialize;
use serde_json::{Map, Value};

/// The fields keep this order. `docs/command-line.md` describes them.
#[derive(Serialize)]
struct Line<'a> {
    cycle: u64,
    instruction: u64,
    depth: usize,
    routine: &'a str,
    ebb: &'a str,
    address: u64,
    index: u32,
    ops: Vec<OpLine<'a>>,
    drops: Vec<Dropped>,
    stalls: Map<String, Value>,
}

#[derive(Serialize)]
struct OpLine<'a> {
    phase: &'static str,
    slot: u8,
    text: &'a str,
    function: String,
    file: Option<String>,
    line: Option<u32>,
}

/// Lanes are text, because JSON's readers round large integers.
#[derive(Serialize)]
struct Dropped {
    shape: String,
    lanes: Vec<String>,
}

impl Dropped {
    fn new(operand: &Operand) -> Self {
        let lanes = operand.lanes().map(|lane| match lane {
            Ok(bits) => format!("{bits:#x}"),
            Err(nar) if nar.is_none() => "None".to_owned(),
            Err(nar) => format!("NaR({})", nar.kind()),
        });
        Self { shape: operand.shape().to_string(), lanes: lanes.collect() }
    }
}

struct Code<'a> {
    image: &'a Image,
    disassembler: Disassembler<'a>,
    ebbs: HashMap<u64, (&'a RoutineInfo, ListedEbb)>,
}

impl<'a> Code<'a> {
    fn ebb(&mut self, address: u64) -> &(&'a RoutineInfo, ListedEbb) {
        if !self.ebbs.contains_key(&address) {
            let has_it = |(info, _): &(&RoutineInfo, u32)| info.ebbs.iter().any(|ebb| ebb.address == address);
            for (info, id) in self.image.routines.iter().zip(0..).filter(has_it) {
                let listed = self.disassembler.routine(RoutineId::from_u32(id));
                self.ebbs.extend(listed.into_iter().map(|ebb| (ebb.address, (info, ebb))));
            }
        }
        &self.ebbs[&address]
    }
}

/// Runs the program, and writes the instructions that issue in these cycles.
pub(crate) fn run(
    machine: &mut Machine,
    (image, member): (&Image, &Member),
    (cycles, limit): (Range<u64>, u64),
    output: &mut dyn Write,
) -> io::Result<Ending> {
    let run_to = |machine: &mut Machine, cycle| match machine.advance(u64::MAX, cycle, &Alarms::default()) {
        Halt::Ended(ending) => Some(ending),
        _ => None,
    };
    // An instruction may wait long for its bytes, so the first to be watched may have begun well before the range.
    let early = cycles.start.saturating_sub(2 + 2 * u64::from(member.latency.dram.max(member.latency.l2)));
    let mut ending = machine.begin().err().or_else(|| run_to(machine, early.min(limit)));
    let mut code = Code { image, disassembler: Disassembler::new(image, member), ebbs: HashMap::new() };
    while ending.is_none() && machine.cycle() < cycles.end.min(limit) {
        let (Cursor { at, .. }, depth, before) = (machine.cursor(0), machine.depth(), machine.stall_clock());
        let (mut drops, mut issued) = (Vec::new(), None);
        while ending.is_none() && (issued.is_none() || machine.cursor(0).has_begun) {
            let (step, began);
            (began, (step, ending)) = (machine.cycle(), machine.step());
            issued.get_or_insert(began + 1 + machine.stall_clock().fetch - before.fetch);
            drops.extend(step.drops.iter().map(|(_, operand)| Dropped::new(operand)));
        }
        if let Some(cycle) = issued.filter(|cycle| cycles.contains(cycle)) {
            let stalls = machine.stall_clock().by_cause().into_iter().zip(before.by_cause());
            let stalls = stalls
                .filter(|(now, then)| now != then)
                .map(|((cause, now), (_, then))| (cause.into(), (now - then).into()));
            let (routine, ebb) = code.ebb(at.ebb);
            let line = Line {
                cycle,
                instruction: machine.instructions(),
                depth,
                drops,
                stalls: stalls.collect(),
                ..Line::of(routine, ebb, at)
            };
            serde_json::to_writer(&mut *output, &line)?;
            output.write_all(b"\n")?;
        }
        ending = ending.or_else(|| machine.host().is_interrupted().then_some(Ending::Interrupted));
    }
    output.flush()?;
    let ending = ending.or_else(|| run_to(machine, limit)).unwrap_or(Ending::Limit);
    if ending == Ending::Interrupted {
        writeln!(output, r#"{{"ending":"interrupted","cycle":{}}}"#, machine.cycle())?;
        output.flush()?;
    }
    Ok(ending)
}

impl<'a> Line<'a> {
    /// What does not depend on the run.
    fn of(routine: &'a RoutineInfo, ebb: &'a ListedEbb, at: Point) -> Self {
        let ops = ebb.instructions[at.instruction as usize].ops.iter().map(|op| {
            let location = Location::with_calls(&routine.name, &routine.scopes, op.place).next();
            let Location { function, line } = location.expect("every op is in some function");
            let (file, line) = line.map(|(file, line)| (file.to_string(), line)).unzip();
            OpLine {
                phase: op.op.phase().name(),
                slot: op.slot.0,
                text: &op.text,
                function: function.to_string(),
                file,
                line,
            }
        });
        let (cycle, instruction, depth, drops, stalls) = Default::default();
        Self {
            cycle,
            instruction,
            depth,
            routine: &routine.name,
            ebb: &ebb.label,
            address: at.ebb,
            index: at.instruction,
            ops: ops.collect(),
            drops,
            stalls,
        }
    }
}
