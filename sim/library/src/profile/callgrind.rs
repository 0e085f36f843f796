//! A profile in callgrind's format.

use std::collections::HashMap;

use millsim_machine::Cost;

use super::{Profile, Source, on_one_line};
use crate::VERSION;

/// The format spells a name out once, and gives it a number for later.
#[derive(Default)]
struct Names<'a>(HashMap<&'a str, usize>);

impl<'a> Names<'a> {
    fn spell(&mut self, name: &'a str) -> String {
        let next = self.0.len() + 1;
        match *self.0.entry(name).or_insert(next) {
            number if number == next => format!("({number}) {}", on_one_line(name)),
            number => format!("({number})"),
        }
    }
}

fn file(source: &Source) -> &str {
    source.file.as_deref().unwrap_or("???")
}

fn figures(cost: &Cost) -> String {
    let stalls = cost.stalls.by_cause().map(|(_, cycles)| cycles);
    let all = [cost.cycles(), cost.instructions, cost.ops].into_iter().chain(stalls);
    all.map(|figure| figure.to_string()).collect::<Vec<_>>().join(" ")
}

impl Profile {
    /// The text that KCachegrind and `callgrind_annotate` read, with lines, calls and inclusive costs.
    pub fn to_callgrind(&self) -> String {
        let total = self.total();
        let causes =
            total.stalls.by_cause().map(|(cause, _)| (cause[..1].to_uppercase() + &cause[1..], cause));
        let mut lines = vec![
            format!("# callgrind format\nversion: 1\ncreator: millsim {VERSION}"),
            format!("cmd: {}\ndesc: Mill: {}", on_one_line(&self.command), on_one_line(&self.description)),
            "desc: Note: the numbers of inlined calls are estimates".to_owned(),
            "positions: line".to_owned(),
        ];
        lines.extend(causes.iter().map(|(event, cause)| format!("event: {event} : Stalls for {cause}")));
        lines.push(format!("events: Cycles Instructions Ops {}", causes.map(|(event, _)| event).join(" ")));
        lines.push(format!("summary: {}", figures(&total)));
        let (mut files, mut names) = (Names::default(), Names::default());
        for function in &self.functions {
            let source = &function.source;
            lines.push(format!("\nfl={}\nfn={}", files.spell(file(source)), names.spell(&source.name)));
            lines.extend(function.lines.iter().map(|(line, cost)| format!("{line} {}", figures(cost))));
            for ((line, callee), calls) in &function.calls {
                if callee.file != source.file {
                    lines.push(format!("cfi={}", files.spell(file(callee))));
                }
                lines.push(format!("cfn={}\ncalls={} 0", names.spell(&callee.name), calls.count));
                lines.push(format!("{line} {}", figures(&calls.cost)));
            }
        }
        lines.push(format!("\ntotals: {}\n", figures(&total)));
        lines.join("\n")
    }
}
