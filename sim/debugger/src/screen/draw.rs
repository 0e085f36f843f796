//! Puts the bars, the panes, the lesson and the message together.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Color;
use ratatui::text::Line;

use super::bars;
use super::canvas::{Shift, columns, heading, line, paint, paint_all, span, wrap};
use super::layout::{self, take_bottom, take_top};
use super::look::{self, Colours};
use super::panes::{Pane, Scene};
use super::state::{MOST_MESSAGE_LINES, Mode, Overlay, Screen};

/// Lines that are too long are broken, and keep the style of their end.
fn wrapped(lines: &[Line<'static>], room: u16) -> Vec<Line<'static>> {
    let pieces = |whole: &Line<'static>| match whole.spans.last() {
        Some(last) if whole.width() > room.into() => {
            wrap(&whole.to_string(), room.into()).into_iter().map(|piece| line(piece, last.style)).collect()
        }
        _ => vec![whole.clone()],
    };
    lines.iter().flat_map(pieces).collect()
}

impl Overlay {
    fn draw(&mut self, buffer: &mut Buffer, area: Rect) {
        let lines = wrapped(&self.lines, area.width);
        self.scroll.page = usize::from(area.height.saturating_sub(1));
        let rows = self.scroll.rows_from_start(lines.len(), self.scroll.page);
        let mut title = vec![span(format!(" {} ", self.title), look::FOCUSED)];
        if rows.len() < lines.len() {
            title.push(span(
                format!(" lines {} to {} of {} ", rows.start + 1, rows.end, lines.len()),
                look::PLAIN,
            ));
        }
        let inside = heading(buffer, area, title);
        paint_all(buffer, inside, &lines[rows], Shift::default());
    }
}

impl Screen<'_> {
    pub fn draw(&mut self, frame: &mut Frame) {
        let (mut area, buffer) = (frame.area(), frame.buffer_mut());
        let room = usize::from(area.width);
        let scene = Scene::new(&self.session, self.focus);
        paint(buffer, take_top(&mut area, 1), &bars::header(&self.program, &scene, room), Shift::default());
        let keys = bars::keys(&self.mode, room);
        paint_all(buffer, take_bottom(&mut area, keys.len()), &keys, Shift::default());
        // The choice of panes does not depend on the message, so that they stay put.
        let rows = layout::rows(area, self.tab);
        let cursor = self.draw_message(buffer, &mut area);
        if let Mode::Reading(overlay) = &mut self.mode {
            overlay.draw(buffer, area);
        } else {
            if let Some(lesson) = self.lesson {
                let text = lesson.lines(room);
                let lesson_area = take_bottom(&mut area, text.len() + 1);
                let inside = heading(buffer, lesson_area, lesson.heading(&self.stalls));
                paint_all(buffer, inside, &text, Shift::default());
            }
            self.draw_panes(buffer, area, rows);
        }
        if self.colours == Colours::Unused {
            buffer.content.iter_mut().for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
        }
        if let Some(position) = cursor {
            frame.set_cursor_position(position);
        }
    }

    /// Draws the reply or the command line at the bottom of the area, and gives the place of the text cursor.
    fn draw_message(&self, buffer: &mut Buffer, area: &mut Rect) -> Option<Position> {
        if !matches!(self.mode, Mode::Typing) {
            let is_covered = matches!(self.mode, Mode::Reading(_));
            let lines = if is_covered { Vec::new() } else { wrapped(&self.message, area.width) };
            let least = usize::from(self.lesson.is_none());
            let rows = take_bottom(area, lines.len().clamp(least, 2 * MOST_MESSAGE_LINES));
            paint_all(buffer, rows, &lines, Shift::default());
            return None;
        }
        let (row, before) = (take_bottom(area, 1), span(&self.prompt.before_cursor, look::PLAIN));
        let column = 1 + columns(&before.content);
        let skipped = (column + 2).saturating_sub(row.width.into()).min(column - 1);
        let text = vec![span(":", look::KEY), before, span(&self.prompt.after_cursor, look::PLAIN)];
        paint(buffer, row, &text.into(), Shift { kept: 1, skipped });
        Some(Position::new(row.x + (column - skipped) as u16, row.y)).filter(|&cursor| row.contains(cursor))
    }

    fn draw_panes(&mut self, buffer: &mut Buffer, mut area: Rect, mut rows: Vec<Vec<Pane>>) {
        // A smaller terminal may have no room left for the pane that has the arrows.
        if self.is_zoomed {
            rows = vec![vec![self.focus]];
            self.tab = if Pane::TABS.contains(&self.focus) { self.focus } else { self.tab };
        } else if !rows.concat().contains(&self.focus) {
            self.focus = self.tab;
        }
        self.shown = rows.concat();
        if self.lesson.is_none() || area.height > 20 {
            let tabs = if self.shown.len() < Pane::ALL.len() { bars::tabs(&self.shown) } else { Vec::new() };
            heading(buffer, take_bottom(&mut area, 1), tabs);
        }
        let scene = Scene::new(&self.session, self.focus);
        // The tour shows all of its belt, below a title and above an operand that was pushed off.
        let belt_height = self.lesson.map_or(0, |_| self.session.member().belt as usize + 2);
        for (pane, place) in layout::place(&rows, area, belt_height) {
            pane.draw(&scene, &mut self.places, buffer, place);
            for (y, sign) in (place.y..place.bottom()).zip(["┬"].into_iter().chain(std::iter::repeat("│")))
            {
                paint(buffer, Rect::new(place.right(), y, 1, 1), &line(sign, look::FAINT), Shift::default());
            }
        }
    }
}
