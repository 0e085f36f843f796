//! The commands that show where the program is, and its code.

use millsim_host::with_commas;
use millsim_machine::view::Point;
use millsim_members::conasm::ListedOp;

use super::{Reply, Wish, count, say};
use crate::format::printable;
use crate::listing::{OpAt, entry_names};
use crate::{Activation, Done, Session, refuse};

const USUAL_CALLS: usize = 64;
/// A reply is held in memory, and endless recursion leaves millions of calls.
const MOST_CALLS: usize = 100_000;
const LISTED_LINES: u32 = 10;

fn instruction_text<'a>(ops: impl Iterator<Item = &'a ListedOp>) -> String {
    let ops: Vec<_> = ops.map(|op| &*op.text).collect();
    if ops.is_empty() { "nop".into() } else { ops.join(", ") }
}

impl Session<'_> {
    /// The cycle and the place, the source line, and what runs next.
    pub fn whereabouts(&self) -> Vec<String> {
        let (number, Activation { level, location, at, .. }) = self.selected();
        let cursor = self.cursor(level);
        let frame = if number > 0 { format!("frame {number}, ") } else { String::new() };
        let source = location
            .line
            .as_ref()
            .and_then(|(file, line)| Some(format!("{line:5}  {}", self.sources.line(file, *line)?)));
        let ops = instruction_text(self.listing().ops_left(cursor).map(|(_, op)| op));
        let next = format!("       {}, from its {} phase: {ops}", self.listing().label(at), cursor.phase);
        let lines = [format!("cycle {}, {frame}in {location}", with_commas(self.cycle()))]
            .into_iter()
            .chain(source)
            .chain([next]);
        lines.map(|line| printable(line.as_bytes())).collect()
    }

    pub(super) fn backtrace(&mut self, text: &str) -> Done<Reply> {
        let most = count(text)?.unwrap_or(USUAL_CALLS).min(MOST_CALLS);
        let lines = self.activations().take(most + 1).enumerate().map(|(number, activation)| {
            let mark = if number == self.focus.selected { '>' } else { ' ' };
            let inlined = if activation.inlined > 0 { " (inlined)" } else { "" };
            match number < most {
                true => format!("{mark} #{number} {}{inlined}", activation.location),
                false if most == MOST_CALLS => {
                    format!("  and more; `bt` lists {MOST_CALLS}, and `frame N` chooses any")
                }
                false => "  and more; `bt N` lists N".to_owned(),
            }
        });
        say(lines)
    }

    pub(super) fn list(&mut self, text: &str) -> Done<Reply> {
        let here = self.selected().1.location;
        let (file, line) = match (text.rsplit_once(':').unwrap_or(("", text)), &here.line) {
            (("", ""), line) => line.clone(),
            (("", line), Some((file, _))) if let Ok(line) = line.parse() => Some((file.clone(), line)),
            ((file, line), _) if let (Ok(line), true) = (line.parse(), self.sources.has(file)) => {
                Some((file.into(), line))
            }
            _ => {
                let site = self.place(text)?.0[0];
                let op =
                    site.op.map(|op| OpAt { at: site.at, op }).or_else(|| self.listing().first_op(site.at));
                op.and_then(|op| self.listing().location(op).line)
            }
        }
        .map_or_else(|| refuse("that code has no source lines; `disassemble` shows it"), Ok)?;
        let Some(lines) = self.sources.lines(&file) else {
            return refuse(format!("cannot find the source `{file}`"));
        };
        if line as usize > lines.len() {
            return refuse(format!("`{file}` has {} lines", lines.len()));
        }
        let first = line.saturating_sub(LISTED_LINES / 2).max(1);
        let listed = lines.iter().zip(1..).skip(first as usize - 1).take(LISTED_LINES as usize).map(
            |(text, number)| {
                let mark = if here.line == Some((file.clone(), number)) { '>' } else { ' ' };
                format!("{mark}{number:4}  {text}").trim_end().to_owned()
            },
        );
        Ok(Reply {
            lines: listed.collect(),
            has_moved: false,
            wish: Some(Wish::ShowSource(file.to_string(), line)),
        })
    }

    pub(super) fn disassemble(&mut self, text: &str) -> Done<Reply> {
        let cursor = self.cursor(self.selected().1.level);
        let at = if text.is_empty() { cursor.at } else { self.place(text)?.0[0].at };
        let listing = self.listing();
        let ebbs = if text.is_empty() {
            std::slice::from_ref(listing.ebb(at))
        } else {
            listing.ebbs(listing.routine_of(at))
        };
        let mut lines = Vec::new();
        for ebb in ebbs {
            lines.push(format!("{}({}):  // {:#x}", ebb.label, entry_names(ebb), ebb.address));
            for (instruction, number) in ebb.instructions.iter().zip(0..) {
                let mark =
                    if cursor.at == (Point { ebb: ebb.address, instruction: number }) { '>' } else { ' ' };
                lines.push(format!("{mark}{number:3}  {};", instruction_text(instruction.ops.iter())));
            }
        }
        say(lines)
    }
}
