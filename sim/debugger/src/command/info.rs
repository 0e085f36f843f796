//! `info`: the screen's panes, as text.

use std::collections::BTreeMap;

use millsim_host::with_commas;
use millsim_machine::view::{Coming, Spilled};
use millsim_members::Operand;
use millsim_members::bundle::BaseRegister;

use super::{Reply, say};
use crate::format::{countdown, data_arrival, printable};
use crate::lineage::Tag;
use crate::travel::Activity;
use crate::{Done, Session, misspelt, refuse};

const TIMELINE_BEATS: usize = 20;
const OUTPUT_BYTES: usize = 1 << 14;

type Topic = (&'static str, fn(&Session, usize) -> Vec<String>, &'static str);

/// Each with what to say if there is nothing. Of two that a word begins, the first is meant.
const TOPICS: &[Topic] = &[
    (
        "breakpoints",
        |it, _| it.stops.all().keys().map(|&id| it.describe_stop(id)).collect(),
        "there are no stops",
    ),
    ("belt", |it, level| it.belt_lines(level), "the belt is empty"),
    ("flight", |it, level| it.flight_lines(level), "nothing is in flight"),
    ("scratchpad", |it, level| it.scratchpad_lines(level), "the scratchpad is empty"),
    ("locals", |it, level| it.local_lines(level), "the frame holds no named value"),
    ("registers", |it, level| it.register_lines(level), ""),
    ("timeline", |it, _| it.timeline_lines(), "no cycle has passed"),
    ("counters", |it, _| it.counter_lines(), ""),
    ("output", |it, _| it.output_lines(), "the program has written nothing"),
];

impl Session<'_> {
    pub(super) fn info(&mut self, text: &str) -> Done<Reply> {
        let Some((_, lines, nothing)) =
            TOPICS.iter().find(|(name, ..)| !text.is_empty() && name.starts_with(text))
        else {
            let names: Vec<_> = TOPICS.iter().map(|(name, ..)| *name).collect();
            let advice = format!("`info` takes one of {}", names.join(", "));
            return match text {
                "" => refuse(advice),
                _ => misspelt(format!("there is no topic `{text}`"), text, names, &advice),
            };
        };
        let lines = lines(self, self.selected().1.level);
        say(if lines.is_empty() { vec![(*nothing).to_owned()] } else { lines })
    }

    /// Its name, and the op that dropped it, with that op's line.
    fn pedigree(&self, tag: Option<&Tag>) -> String {
        let dropper = tag.and_then(|tag| tag.dropper).map(|op| {
            let line = self
                .listing()
                .location(op)
                .line
                .map_or(String::new(), |(file, line)| format!(", {file}:{line}"));
            format!("from {}{line}", self.listing().op(op).op.opcode())
        });
        format!(
            "{:12} {}",
            tag.and_then(|tag| tag.name.as_deref()).unwrap_or_default(),
            dropper.unwrap_or_default()
        )
    }

    fn operand_line(&self, head: String, operand: &Operand, tag: Option<&Tag>) -> String {
        let (shape, value) = (operand.shape().to_string(), self.value(operand));
        format!("{head} {shape:3} {value:20} {}", self.pedigree(tag)).trim_end().to_owned()
    }

    fn belt_lines(&self, level: usize) -> Vec<String> {
        let (frame, began) = (self.lineage(level), Some(self.step_began()).filter(|_| level == 0));
        let mark = |at, sign| if began.is_some() && at >= began { sign } else { ' ' };
        let held = frame.belt().enumerate().map(|(position, tag)| {
            let head = format!("{}{} b{position:<2}", mark(tag.dropped, '+'), mark(tag.read, '*'));
            self.operand_line(head, &tag.operand, Some(tag))
        });
        let gone = began.into_iter().flat_map(|began| frame.pushed_off(began));
        held.chain(
            gone.map(|tag| {
                self.operand_line(format!("-{}    ", mark(tag.read, '*')), &tag.operand, Some(tag))
            }),
        )
        .collect()
    }

    fn flight_lines(&self, level: usize) -> Vec<String> {
        let (frame, has_issued) = (self.lineage(level), self.cursor(level).has_begun);
        let mut tags = frame.flights();
        let flights = self.frame(level).flights.into_iter().map(|flight| {
            let data = match flight.coming {
                Coming::Load { ready: Some(cycle), .. } => format!("; {}", data_arrival(cycle)),
                _ => String::new(),
            };
            let line = format!(
                "{:6} {:24} {}",
                countdown(&flight, has_issued),
                self.format.coming(&flight.coming),
                self.pedigree(tags.next())
            );
            line.trim_end().to_owned() + &data
        });
        flights.collect()
    }

    fn scratchpad_lines(&self, level: usize) -> Vec<String> {
        let (frame, state) = (self.lineage(level), self.frame(level));
        let near = state.scratchpad.iter().map(|&Spilled { offset, ref operand, is_on_the_way }| {
            let line =
                self.operand_line(format!("{offset:6}"), operand, frame.spilled(offset, is_on_the_way));
            if is_on_the_way { line + " (on its way)" } else { line }
        });
        let far = state.extended.iter().map(|it| {
            self.operand_line(format!("ex {:3}", it.offset), &it.operand, frame.exspilled(it.offset))
        });
        near.chain(far).collect()
    }

    fn local_lines(&self, level: usize) -> Vec<String> {
        let frame = self.lineage(level);
        let mut held: Vec<_> = frame.held().filter_map(|tag| Some((tag.name.as_deref()?, tag))).collect();
        held.sort_by_key(|(_, tag)| tag.dropped);
        let named = BTreeMap::from_iter(held)
            .into_iter()
            .filter(|(name, _)| !name[1..].starts_with(|it: char| it.is_ascii_digit()));
        named
            .map(|(name, tag)| format!("{name} = {} {}", tag.operand.shape(), self.value(&tag.operand)))
            .collect()
    }

    fn register_lines(&self, level: usize) -> Vec<String> {
        let bases = BaseRegister::ALL.iter().map(|register| register.name()).zip(self.frame(level).registers);
        bases
            .chain([("sp", self.host().sp())])
            .map(|(name, address)| format!("${name:4} {address:#x}"))
            .collect()
    }

    fn timeline_lines(&self) -> Vec<String> {
        let beats: Vec<_> = self.timeline().rev().take(TIMELINE_BEATS).collect();
        let lines = beats.into_iter().rev().map(|beat| {
            let what = match beat.activity {
                Activity::Issue(at) => {
                    format!("{}, ops: {}", self.listing().label(at), self.listing().instruction(at).ops.len())
                }
                Activity::Stall(cause) => format!("  stalled for {}: {cause}", beat.cycles),
            };
            format!("{:>13}  {what}", with_commas(beat.first_cycle))
        });
        lines.collect()
    }

    fn counter_lines(&self) -> Vec<String> {
        let counters = self.counters();
        let totals =
            [("cycles", counters.cycles), ("instructions", counters.instructions), ("ops", counters.ops)];
        let stalls = counters.stalls.by_cause().map(|(cause, cycles)| (format!("{cause} stalls"), cycles));
        let all = totals.map(|(name, count)| (name.to_owned(), count)).into_iter().chain(stalls);
        let memory = format!("the snapshots take {} MiB", self.snapshot_bytes().div_ceil(1 << 20));
        all.map(|(name, count)| format!("{name:18} {:>15}", with_commas(count))).chain([memory]).collect()
    }

    fn output_lines(&self) -> Vec<String> {
        let output = self.output(OUTPUT_BYTES);
        let lines = output.split_inclusive(|&byte| byte == b'\n');
        lines.map(|line| printable(line.strip_suffix(b"\n").unwrap_or(line))).collect()
    }
}
