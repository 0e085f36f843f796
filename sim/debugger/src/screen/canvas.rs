//! Puts text into cells. All of it passes through [`paint`], so no control character reaches the terminal.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::look;
use crate::format::printable;

pub type Spans = Vec<Span<'static>>;

pub fn span(text: impl AsRef<str>, style: Style) -> Span<'static> {
    Span::styled(printable(text.as_ref().as_bytes()), style)
}

pub fn line(text: impl AsRef<str>, style: Style) -> Line<'static> {
    span(text, style).into()
}

pub fn columns(text: &str) -> usize {
    Span::raw(text).width()
}

pub fn width(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

/// The beginning of the text that fits, and the rest.
fn split(text: &str, room: usize) -> (&str, &str) {
    let mut used = 0;
    let overflows = |&(_, character): &(usize, char)| {
        used += columns(character.encode_utf8(&mut [0; 4]));
        used > room
    };
    text.split_at(text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at))
}

/// Cut short with `…`, or filled with spaces, to take just so many columns.
pub fn fit(spans: Spans, room: usize) -> Spans {
    let is_cut = width(&spans) > room && room > 0;
    let mut left = room - usize::from(is_cut);
    let mut kept = Vec::new();
    for Span { content, style } in spans {
        let (head, rest) = split(&content, left);
        left = left.saturating_sub(columns(head));
        kept.push(Span::styled(head.to_owned(), style));
        if !rest.is_empty() {
            kept.extend(is_cut.then(|| Span::styled("…", style)));
            break;
        }
    }
    kept.push(Span::raw(" ".repeat(left)));
    kept
}

/// Breaks at spaces where it can. There is always a line.
pub fn wrap(mut text: &str, room: usize) -> Vec<&str> {
    let mut lines = Vec::new();
    loop {
        // The widest character takes two columns.
        let (head, rest) = split(text, room.max(2));
        if rest.is_empty() || head.is_empty() {
            lines.push(text);
            return lines;
        }
        let space = head.rfind(' ').filter(|&at| !rest.starts_with(' ') && !head[..at].trim().is_empty());
        let (head, rest) = text.split_at(space.unwrap_or(head.len()));
        lines.push(head);
        text = rest.trim_start();
        if text.is_empty() {
            return lines;
        }
    }
}

/// Sideways scrolling: after `kept` columns, `skipped` are left out.
#[derive(Clone, Copy, Default)]
pub struct Shift {
    pub kept: usize,
    pub skipped: usize,
}

/// Draws a line in the first row of the area, with `…` if there is more of it.
pub fn paint(buffer: &mut Buffer, area: Rect, line: &Line, Shift { kept, skipped }: Shift) {
    let area = Rect { height: area.height.min(1), ..area }.intersection(buffer.area);
    if area.is_empty() {
        return;
    }
    let safe: Line = line.spans.iter().map(|it| span(&it.content, it.style)).collect();
    let (mut column, mut x) = (0, area.x);
    for grapheme in safe.styled_graphemes(look::PLAIN) {
        let (start, cells) = (column, columns(grapheme.symbol));
        column += cells;
        if (kept..kept + skipped).contains(&start) {
            continue;
        }
        let room = usize::from(area.right() - x);
        if cells <= room {
            x = buffer.set_stringn(x, area.y, grapheme.symbol, room, grapheme.style).0;
        } else if grapheme.symbol != " " {
            let last = area.right() - 1;
            if last > area.x && columns(buffer[(last - 1, area.y)].symbol()) > 1 {
                buffer[(last - 1, area.y)].set_symbol(" ");
            }
            buffer[(last, area.y)].set_symbol("…");
            break;
        }
    }
    // A cursor is a bar of one colour.
    if line.style != look::PLAIN {
        buffer.set_style(area, line.style.fg(line.style.fg.unwrap_or_default()));
    }
}

pub fn paint_all(buffer: &mut Buffer, area: Rect, lines: &[Line], shift: Shift) {
    area.rows().zip(lines).for_each(|(row, line)| paint(buffer, row, line, shift));
}

/// Draws a rule with a title in the first row of the area, and gives the rows below.
pub fn heading(buffer: &mut Buffer, area: Rect, mut title: Spans) -> Rect {
    title.insert(0, span("─", look::FAINT));
    title.push(span("─".repeat(usize::from(area.width).saturating_sub(width(&title))), look::FAINT));
    paint(buffer, area, &title.into(), Shift::default());
    Rect { y: area.y + area.height.min(1), height: area.height.saturating_sub(1), ..area }
}
