//! Where a run's cycles went, by source function and line.

mod callgrind;
mod gather;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use millsim_host::with_commas;
use millsim_machine::Cost;

/// How many functions a profile prints.
const TOP: usize = 10;

/// Where a run's cycles went. Each cycle is charged to one source line; `docs/profiling.md` has the rules.
///
/// It prints as a table of the ten costliest functions.
#[derive(Clone, Debug)]
pub struct Profile {
    functions: Vec<FunctionProfile>,
    command: String,
    /// The member and the region, for people.
    description: String,
}

/// What one source function cost, wherever it was inlined.
#[derive(Clone, Debug)]
pub struct FunctionProfile {
    source: Source,
    own: Cost,
    /// What the calls of it cost, if there are any.
    called: Option<Cost>,
    lines: BTreeMap<u32, Cost>,
    /// By line and callee.
    calls: BTreeMap<(u32, Source), Calls>,
}

/// `static` functions of different files may share a name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Source {
    name: Arc<str>,
    file: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Calls {
    count: u64,
    cost: Cost,
}

impl Profile {
    /// The functions' own cycles together, which are the [run's](crate::Statistics::cycles).
    pub fn cycles(&self) -> u64 {
        self.total().cycles()
    }

    /// Those with the most cycles of their own come first.
    pub fn functions(&self) -> &[FunctionProfile] {
        &self.functions
    }

    fn total(&self) -> Cost {
        let mut total = Cost::default();
        self.functions.iter().for_each(|function| total += function.own);
        total
    }
}

impl FunctionProfile {
    /// Its name in the source.
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Its source file, if that is known.
    pub fn file(&self) -> Option<&str> {
        self.source.file.as_deref()
    }

    /// The cycles of its own lines: their instructions and their stalls.
    pub fn cycles(&self) -> u64 {
        self.own.cycles()
    }

    /// Its cycles with those of all that it calls. Recursion is counted once.
    pub fn inclusive_cycles(&self) -> u64 {
        let from_within =
            || self.cycles() + self.calls.values().map(|calls| calls.cost.cycles()).sum::<u64>();
        self.called.map_or_else(from_within, |cost| cost.cycles())
    }

    /// Its own lines' share of the instructions issued.
    pub fn instructions(&self) -> u64 {
        self.own.instructions
    }

    /// The stalls of its own lines by cause, such as `("load", 300)`.
    pub fn stalls(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.own.stalls.by_cause().into_iter()
    }

    /// Each line that ran, in order, with its cycles. Line 0 has what belongs to no line.
    pub fn lines(&self) -> impl Iterator<Item = (u32, u64)> {
        self.lines.iter().map(|(&line, cost)| (line, cost.cycles()))
    }
}

/// Names come from the program, and must not break a line of a table or of a file.
fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, "?")
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.cycles();
        let percent = |part: u64, all: u64| format!("{:.1}%", 100.0 * part as f64 / all.max(1) as f64);
        let mut rows =
            vec![["cycles", "own", "inclusive", "stalled", "mostly", "function"].map(String::from)];
        for function in self.functions.iter().take(TOP).filter(|function| function.cycles() > 0) {
            let cause = function.stalls().filter(|&(_, cycles)| cycles > 0).max_by_key(|&(_, cycles)| cycles);
            let hottest = function.lines().filter(|&(line, _)| line != 0).max_by_key(|&(_, cycles)| cycles);
            let place = function.file().zip(hottest).map_or_else(String::new, |(file, (line, _))| {
                format!(", {}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file))
            });
            rows.push([
                with_commas(function.cycles()),
                percent(function.cycles(), total),
                percent(function.inclusive_cycles(), total),
                percent(function.own.stalls.total(), function.cycles()),
                cause.map_or("", |(cause, _)| cause).into(),
                on_one_line(&format!("{}{place}", function.name())),
            ]);
        }
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let (digits, letters) = (width(0), width(4));
        for (index, [cycles, own, inclusive, stalled, cause, name]) in rows.iter().enumerate() {
            let start = if index == 0 { "" } else { "\n" };
            write!(
                f,
                "{start}  {cycles:>digits$}  {own:>6}  {inclusive:>9}  {stalled:>7}  {cause:letters$}  {name}"
            )?;
        }
        Ok(())
    }
}
