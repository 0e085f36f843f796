//! The command language, with GDB's names.

mod code;
mod going;
mod info;
mod stopping;
mod values;

use crate::format::printable;
use crate::moves::Calls::{Into, Over};
use crate::moves::Move;
use crate::search::Direction::{Backward, Forward};
use crate::stops::Stop;
use crate::travel::Origin;
use crate::{Done, Session, Trouble, misspelt, refuse};

/// Room for the longest path. Each misspelt name is compared with all of a program's, which takes time by its length.
const LONGEST_COMMAND: usize = 4096;

/// What a command has to say. Its lines are safe to show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    pub lines: Vec<String>,
    /// Whether the moment or the chosen frame may be another. [`Session::whereabouts`] describes them.
    pub has_moved: bool,
    pub wish: Option<Wish>,
}

/// What a command wants of whoever shows the session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Wish {
    Quit,
    ShowMemory(u64),
    ShowSource(String, u32),
}

pub struct Command {
    /// The first is its full name.
    pub names: &'static [&'static str],
    pub arguments: &'static str,
    pub summary: &'static str,
    /// For `help NAME`.
    pub examples: &'static [&'static str],
    run: fn(&mut Session, &str) -> Done<Reply>,
}

const fn command(
    names: &'static [&'static str],
    arguments: &'static str,
    summary: &'static str,
    run: fn(&mut Session, &str) -> Done<Reply>,
) -> Command {
    Command { names, arguments, summary, examples: &[], run }
}

impl Command {
    const fn with(self, examples: &'static [&'static str]) -> Self {
        Self { examples, ..self }
    }
}

#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(&["phase", "sp"], "[N]", "run one phase, or one call", |it, n| it.repeat(Move::Phase, Forward, n)),
    command(&["stepi", "si"], "[N]", "run one instruction", |it, n| it.repeat(Move::Instruction(Into), Forward, n)),
    command(&["nexti", "ni"], "[N]", "run one instruction, with all that it calls", |it, n| it.repeat(Move::Instruction(Over), Forward, n)),
    command(&["step", "s"], "[N]", "go to the next source line, into calls", |it, n| it.repeat(Move::Line(Into), Forward, n)),
    command(&["next", "n"], "[N]", "go to the next source line, over calls", |it, n| it.repeat(Move::Line(Over), Forward, n)),
    command(&["finish", "fin"], "", "run until the chosen frame returns", |it, n| it.repeat(Move::Finish, Forward, n)),
    command(&["continue", "c", "cont"], "[N]", "run to the next stop, or to the Nth", |it, n| it.repeat(Move::Continue, Forward, n)),
    command(&["reverse-phase", "rp"], "[N]", "go back one phase", |it, n| it.repeat(Move::Phase, Backward, n)),
    command(&["reverse-stepi", "rsi"], "[N]", "go back one instruction", |it, n| it.repeat(Move::Instruction(Into), Backward, n)),
    command(&["reverse-nexti", "rni"], "[N]", "go back one instruction, over calls", |it, n| it.repeat(Move::Instruction(Over), Backward, n)),
    command(&["reverse-step", "rs"], "[N]", "go back one source line, into calls", |it, n| it.repeat(Move::Line(Into), Backward, n)),
    command(&["reverse-next", "rn"], "[N]", "go back one source line, over calls", |it, n| it.repeat(Move::Line(Over), Backward, n)),
    command(&["reverse-finish", "rf"], "", "go back to the call of the chosen frame", |it, n| it.repeat(Move::Finish, Backward, n)),
    command(&["reverse-continue", "rc"], "[N]", "go back to the last stop, or to the start", |it, n| it.repeat(Move::Continue, Backward, n)),
    command(&["goto"], "CYCLE", "go to a cycle, past all stops", |it, text| it.goto(text)).with(&["goto 1,200", "goto -50", "goto +50", "goto end"]),
    command(&["start"], "", "go to the beginning of main", |it, text| it.start(text)),
    command(&["run", "r"], "", "go to the first stop of the whole run", |it, text| it.run(text)),
    command(&["made"], "[OPERAND]", "go back to where an operand was made; b0 by default", |it, text| it.origin(text, Origin::OfOperand)).with(&["made b3", "made %sum"]),
    command(&["born"], "[OPERAND]", "go back to where a NaR was born; by default the fault's", |it, text| it.origin(text, Origin::OfNar)).with(&["born", "born b2"]),
    command(&["break", "b"], "[PLACE] [if CONDITION]", "stop at a function, a line, a label or an address", |it, text| it.set_break(text, stopping::Term::Lasting))
        .with(&["break append", "break list.c:41", "break 41 if n == 0", "break main:loop+2", "break *0x80000040"]),
    command(&["tbreak"], "[PLACE] [if CONDITION]", "stop there once", |it, text| it.set_break(text, stopping::Term::Once)),
    command(&["watch"], "OBJECT [if CONDITION]", "stop when memory changes", |it, text| it.set_watch(text))
        .with(&["watch total", "watch total if total > 100", "watch *(int *)0x200000010", "watch *b0"]),
    command(&["catch"], "mispredict|nar [if CONDITION]", "stop at a mispredict, or the birth of a NaR; a fault always stops", |it, text| it.set_catch(text)),
    command(&["condition"], "N [CONDITION]", "give stop N a condition, or take it away", |it, text| it.set_condition(text)),
    command(&["ignore"], "N COUNT", "pass over stop N so many times", |it, text| it.set_ignored(text)),
    command(&["delete", "d"], "[N...]", "remove these stops, or all", |it, text| it.each_stop(text, |_| None)),
    command(&["disable"], "[N...]", "turn stops off", |it, text| it.each_stop(text, |stop| Some(Stop { is_enabled: false, ..stop }))),
    command(&["enable"], "[N...]", "turn stops on", |it, text| it.each_stop(text, |stop| Some(Stop { is_enabled: true, ..stop }))),
    command(&["backtrace", "bt", "where"], "[N]", "list the calls in progress", |it, text| it.backtrace(text)),
    command(&["frame", "f"], "[N]", "choose a frame by its number there", |it, text| it.choose_frame(text, |now, n| Some(n.unwrap_or(now)))),
    command(&["up"], "[N]", "choose the caller", |it, text| it.choose_frame(text, |now, n| now.checked_add(n.unwrap_or(1)))),
    command(&["down"], "[N]", "choose the callee", |it, text| it.choose_frame(text, |now, n| now.checked_sub(n.unwrap_or(1)))),
    command(&["print", "p"], "[/x|d|u|f|c] EXPRESSION", "show a global, a named value, a belt position, or arithmetic on them", |it, text| it.print(text))
        .with(&["print total", "print/x %sum", "print b0 + b1", "print b2[3]", "print ((int *)table)[3]", "print (char *)argv", "print *(long *)($fp + 8)", "print $cycle"]),
    command(&["x"], "[/COUNT x|d|u|f|c|s b|h|w|g] ADDRESS", "show memory", |it, text| it.examine(text)).with(&["x/4dw table", "x/s b0", "x/2xg $fp"]),
    command(&["info", "i"], "TOPIC", "show belt, flight, scratchpad, locals, registers, breakpoints, timeline, counters or output", |it, text| it.info(text)),
    command(&["list", "l"], "[PLACE]", "show source lines", |it, text| it.list(text)),
    command(&["disassemble", "disas"], "[FUNCTION]", "show the conAsm of this EBB, or of a function", |it, text| it.disassemble(text)),
    command(&["format"], "hex|signed|float", "choose how values are shown", |it, text| it.set_format(text)),
    command(&["help", "h"], "[COMMAND]", "list the commands, or describe one", |_, text| help(text)),
    command(&["quit", "q", "exit"], "", "leave", |_, _| Ok(Reply { wish: Some(Wish::Quit), ..Reply::default() })),
];

fn find(name: &str) -> Done<&'static Command> {
    let all_names = || COMMANDS.iter().flat_map(|command| command.names).copied();
    let begun: Vec<_> = COMMANDS.iter().filter(|command| command.names[0].starts_with(name)).collect();
    match (COMMANDS.iter().find(|command| command.names.contains(&name)), &begun[..]) {
        (Some(command), _) | (None, &[command]) => Ok(command),
        (None, []) => {
            misspelt(format!("there is no command `{name}`"), name, all_names(), "`help` lists them")
        }
        (None, several) => {
            let names: Vec<_> = several.iter().map(|command| command.names[0]).collect();
            refuse(format!("`{name}` could be {}", names.join(", ")))
        }
    }
}

fn help(name: &str) -> Done<Reply> {
    if name.is_empty() {
        let names = |command: &Command| command.names[..command.names.len().min(2)].join(", ");
        return say(COMMANDS.iter().map(|command| format!("{:21} {}", names(command), command.summary)));
    }
    let Command { names, arguments, summary, examples, .. } = find(name)?;
    let examples = examples.iter().map(|example| format!("    {example}"));
    say([format!("{} {arguments}", names.join(", ")), format!("  {summary}")].into_iter().chain(examples))
}

fn say(lines: impl IntoIterator<Item = String>) -> Done<Reply> {
    Ok(Reply { lines: lines.into_iter().collect(), ..Reply::default() })
}

fn moved(lines: Vec<String>) -> Reply {
    Reply { lines, has_moved: true, wish: None }
}

/// Commas and underscores may part the digits. `None` if there is no text.
fn count<T: std::str::FromStr>(text: &str) -> Done<Option<T>> {
    match text.replace([',', '_'], "").parse() {
        _ if text.is_empty() => Ok(None),
        Ok(count) => Ok(Some(count)),
        Err(_) => refuse(format!("expected a count, and found `{text}`")),
    }
}

impl Session<'_> {
    /// Carries out one line.
    pub fn execute(&mut self, line: &str) -> Done<Reply> {
        if line.len() > LONGEST_COMMAND {
            return refuse(format!("a command can have {LONGEST_COMMAND} bytes"));
        }
        let line = line.trim().replace(char::is_whitespace, " ");
        let (name, rest) = line.split_at(line.find([' ', '/']).unwrap_or(line.len()));
        let reply = if line.is_empty() {
            say([])
        } else {
            find(name).and_then(|command| (command.run)(self, rest.trim()))
        };
        let safe = |line: &String| printable(line.as_bytes());
        match reply {
            Ok(reply) => Ok(Reply { lines: reply.lines.iter().map(safe).collect(), ..reply }),
            Err(Trouble::Refused(reason)) => refuse(safe(&reason)),
            Err(Trouble::Interrupted) => Err(Trouble::Interrupted),
        }
    }
}
