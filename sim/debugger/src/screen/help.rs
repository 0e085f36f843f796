//! The keys that move, and the text that `?` shows.

use ratatui::text::Line;

use super::canvas::{line, span};
use super::look;
use crate::COMMANDS;

/// A key that moves forward. Its capital runs the command's reverse.
pub struct MoveKey {
    pub key: char,
    pub command: &'static str,
    /// In the bar, if it is there.
    pub label: Option<&'static str>,
}

pub const MOVES: &[MoveKey] = &[
    MoveKey { key: 'p', command: "phase", label: Some("phase") },
    MoveKey { key: 'i', command: "stepi", label: Some("instruction") },
    MoveKey { key: 'o', command: "nexti", label: None },
    MoveKey { key: 's', command: "step", label: Some("step") },
    MoveKey { key: 'n', command: "next", label: Some("next") },
    MoveKey { key: 'f', command: "finish", label: Some("finish") },
    MoveKey { key: 'c', command: "continue", label: Some("continue") },
];

const KEYS: &[(&str, &str)] = &[
    ("Enter", "repeat the last move"),
    ("Esc, Ctrl-C", "stop a long move; Esc also brings the panes back to the present"),
    ("Tab", "choose a pane; 1 to 7 bring up the others; z enlarges it"),
    ("arrows", "move in that pane, as do j, k, PgUp, PgDn, Home and End"),
    ("b", "set or delete a breakpoint at the source's or conAsm's cursor"),
    ("m", "go back to where the chosen operand was made"),
    ("w", "go back to where its NaR, or the fault's, was born"),
    ("x", "show the memory that it points to"),
    ("v", "show values as signed, hex or float"),
    (":", "type a command; Up recalls one, and Tab completes its name"),
    ("q", "quit"),
];

const MARKS: &[(&str, &str)] = &[
    ("▶", "the current line; the ops that run next; the chosen frame"),
    ("·", "another line with ops in this instruction; an op still to run"),
    ("✓", "an op that has run"),
    ("»", "the op that the current line is taken from"),
    ("●", "a breakpoint"),
    ("r e p w f", "reader, exu, pick, writer and flow slots; e0+ is a gang"),
    ("+ * -", "the last step dropped this operand, read it, or pushed it off"),
    (">", "the chosen operand"),
    ("None", "a lane with no value: storing it does nothing"),
    ("NaR", "Not a Result: ops pass it on, and storing it is a fault"),
    ("→", "a spill that a fill would not see yet"),
    ("in 2", "drops two instructions after this one; `now` is in this one"),
];

pub fn lines() -> Vec<Line<'static>> {
    let entry = |name: &str, width: usize, text: &str| {
        Line::from(vec![span(format!(" {name:width$} "), look::KEY), span(text, look::PLAIN)])
    };
    let mut lines = vec![line("Moves. The capital goes backwards.", look::STRONG)];
    for it in MOVES {
        let summary =
            COMMANDS.iter().find(|command| command.names[0] == it.command).map_or("", |it| it.summary);
        lines.push(entry(&format!("{} {}", it.key, it.key.to_ascii_uppercase()), 12, summary));
    }
    for (title, entries) in [("Other keys", KEYS), ("Marks", MARKS)] {
        lines.extend([Line::default(), line(title, look::STRONG)]);
        lines.extend(entries.iter().map(|(name, text)| entry(name, 12, text)));
    }
    lines.extend([Line::default(), line("Commands, after `:`. `help NAME` gives examples.", look::STRONG)]);
    for command in COMMANDS {
        let usage = format!("{} {}", command.names.join(", "), command.arguments);
        if usage.len() > 26 || command.summary.len() > 50 {
            lines.extend([entry(&usage, 0, ""), entry("", 4, command.summary)]);
        } else {
            lines.push(entry(&usage, 26, command.summary));
        }
    }
    lines
}
