//! The single lines above and below the panes.

use millsim_host::{Ending, with_commas};
use ratatui::text::Line;

use super::canvas::{Spans, fit, span, width};
use super::help::MOVES;
use super::look;
use super::panes::{Pane, Scene, place_name};
use super::state::Mode;

const PANE_KEYS: &[(&str, &str)] = &[
    ("b", "break"),
    ("m", "made"),
    ("w", "born"),
    ("x", "memory"),
    ("v", "values"),
    ("Tab", "pane"),
    (":", "command"),
    ("?", "help"),
    ("q", "quit"),
];
const TYPING_KEYS: &[(&str, &str)] = &[
    ("Enter", "run"),
    ("↑↓", "history"),
    ("Tab", "complete"),
    ("Esc", "cancel"),
    ("help", "lists the commands"),
];
const READING_KEYS: &[(&str, &str)] =
    &[("↑↓", "scroll"), ("Space", "page"), ("Esc", "close"), (":", "command")];

/// The program, the cycle, and the place or the ending.
pub fn header(program: &str, scene: &Scene, room: usize) -> Line<'static> {
    let session = scene.session;
    let mut text =
        format!(" {program} on {} │ cycle {} │ ", session.member().name, with_commas(session.cycle()));
    text += &match session.ending() {
        Some(Ending::Exit(status)) => format!("EXITED with status {status} │ "),
        Some(Ending::Fault(_)) => "FAULTED │ ".to_owned(),
        Some(Ending::Abort(_)) => "ABORTED │ ".to_owned(),
        Some(Ending::Limit | Ending::Interrupted) | None => String::new(),
    };
    if scene.number > 0 {
        text += &format!("#{} ", scene.number);
    }
    text += &place_name(&scene.activation.location);
    let format = span(format!(" {} ", session.format), look::PLAIN);
    let mut spans = fit(vec![span(text, look::STRONG)], room.saturating_sub(format.width()));
    spans.push(format);
    Line::from(spans).style(look::CURSOR)
}

pub fn tabs(shown: &[Pane]) -> Spans {
    let tab = |(pane, number): (&Pane, u8)| {
        let style = if shown.contains(pane) { look::STRONG } else { look::FAINT };
        [span(format!(" {number} "), look::KEY), span(pane.name().to_lowercase(), style)]
    };
    Pane::TABS.iter().zip(1..).flat_map(tab).chain([span(" ", look::PLAIN)]).collect()
}

/// One line if that holds them all, and otherwise two.
pub fn keys(mode: &Mode, room: usize) -> Vec<Line<'static>> {
    let entry = |key: &str, label: &str| [span(key, look::KEY), span(format!(" {label}  "), look::PLAIN)];
    let all =
        |keys: &[(&str, &str)]| keys.iter().flat_map(|(key, label)| entry(key, label)).collect::<Spans>();
    let moves = MOVES.iter().filter_map(|it| Some(entry(&it.key.to_string(), it.label?))).flatten();
    let moves: Spans = moves.chain(entry("CAPITAL", "goes back")).collect();
    let others = all(match mode {
        Mode::Typing => TYPING_KEYS,
        Mode::Reading(_) => READING_KEYS,
        Mode::Panes | Mode::Quitting => PANE_KEYS,
    });
    let is_one_line = width(&moves) + width(&all(PANE_KEYS)) <= room + 2;
    let moves = if matches!(mode, Mode::Panes) { moves } else { Vec::new() };
    if is_one_line { vec![[moves, others].concat().into()] } else { vec![moves.into(), others.into()] }
}
