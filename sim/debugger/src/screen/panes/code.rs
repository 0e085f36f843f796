//! The conAsm of the chosen frame's routine: one op a row, with its phase and its slot.

use millsim_machine::view::{OpIndex, Point};
use millsim_members::conasm::{ListedEbb, ListedOp};
use ratatui::style::Style;
use ratatui::text::Line;

use super::{Pane, Places, Room, Scene, Sheet};
use crate::listing::OpAt;
use crate::screen::canvas::{Spans, span, wrap};
use crate::screen::look;

/// From this width, the kinds of slot are spelt out.
const WIDE: usize = 66;
const PHASE_COLUMNS: usize = "transfer".len();

#[derive(Clone, Copy, PartialEq, Eq)]
enum Row {
    /// By its first instruction.
    Label(Point),
    Nop(Point),
    Op(OpAt),
}

impl Row {
    fn at(self) -> Point {
        match self {
            Self::Label(at) | Self::Nop(at) | Self::Op(OpAt { at, .. }) => at,
        }
    }

    fn is_in(self, at: Point) -> bool {
        self.at() == at && !matches!(self, Self::Label(_))
    }
}

/// The routine's rows, and which of them the cursor is on.
fn rows(scene: &Scene, places: &mut Places) -> (Vec<Row>, usize) {
    let (listing, mut rows) = (scene.session.listing(), Vec::new());
    for ListedEbb { address, instructions, .. } in listing.ebbs(listing.routine_of(scene.cursor.at)) {
        rows.push(Row::Label(Point { ebb: *address, instruction: 0 }));
        for (instruction, number) in instructions.iter().zip(0..) {
            let at = Point { ebb: *address, instruction: number };
            rows.extend(instruction.ops.is_empty().then_some(Row::Nop(at)));
            rows.extend((0..instruction.ops.len() as u16).map(|op| Row::Op(OpAt { at, op: OpIndex(op) })));
        }
    }
    let next = listing.ops_left(scene.cursor).next().map(|(op, _)| Row::Op(op));
    let home = rows.iter().position(|&row| Some(row) == next);
    let home = home.or_else(|| rows.iter().rposition(|row| row.is_in(scene.cursor.at))).unwrap_or(0);
    let cursor = places[Pane::Code].cursor(home, rows.len());
    (rows, cursor)
}

/// The cursor's instruction as `break` takes it, and the breakpoints that are there.
pub fn breakpoint_place(scene: &Scene, places: &mut Places) -> (String, Vec<u32>) {
    let (rows, cursor) = rows(scene, places);
    let here = scene.session.breakpoints().filter(|(_, at, _)| *at == rows[cursor].at());
    (scene.session.listing().label(rows[cursor].at()), here.map(|(number, ..)| number).collect())
}

struct Writer<'s> {
    scene: &'s Scene<'s>,
    breakpoints: Vec<Point>,
    digits: usize,
    width: usize,
}

impl Writer<'_> {
    fn slot_columns(&self) -> usize {
        if self.width >= WIDE { "reader 0".len() } else { "e0+".len() }
    }

    fn gutter(&self) -> usize {
        self.digits + PHASE_COLUMNS + self.slot_columns() + 4
    }

    fn slot(&self, op: &ListedOp) -> String {
        let (kind, first) = (op.op.slot_kind().name(), u32::from(op.slot.0));
        match (self.width >= WIDE, op.slots > 1) {
            (true, true) => format!("{kind} {first}-{}", first + op.slots - 1),
            (true, false) => format!("{kind} {first}"),
            (false, is_gang) => format!("{}{first}{}", &kind[..1], if is_gang { "+" } else { "" }),
        }
    }

    /// Whether an op has run, runs next, or is still to run.
    fn progress(&self, row: Row) -> (&'static str, Style) {
        let (listing, cursor) = (self.scene.session.listing(), self.scene.cursor);
        match row {
            _ if row.at() != cursor.at => (" ", look::PLAIN),
            Row::Op(op) if listing.next_ops(cursor).any(|(next, _)| next == op) => ("▶", look::NEXT),
            Row::Op(op) if listing.ops_left(cursor).any(|(left, _)| left == op) => ("·", look::STRONG),
            Row::Op(_) => ("✓", look::DROPPED),
            Row::Nop(_) | Row::Label(_) => ("▶", look::NEXT),
        }
    }

    /// The breakpoint and the instruction's number, beside its first op.
    fn margin(&self, at: Point, is_first: bool, has_cursor: bool) -> Spans {
        let number = if is_first { at.instruction.to_string() } else { String::new() };
        vec![
            span(if is_first && self.breakpoints.contains(&at) { "●" } else { " " }, look::BREAKPOINT),
            span(format!("{number:>0$}", self.digits), if has_cursor { look::CURSOR } else { look::FAINT }),
        ]
    }

    /// An op of the current instruction takes as many lines as it needs.
    fn lines(&self, row: Row, has_cursor: bool) -> Vec<Line<'static>> {
        let listing = self.scene.session.listing();
        let (sign, style) = self.progress(row);
        let id = match row {
            Row::Label(at) => {
                let ebb = listing.ebb(at);
                let entry: Vec<_> = ebb.entry.iter().map(|name| name.as_deref().unwrap_or("_")).collect();
                let entry =
                    if entry.is_empty() { ":".to_owned() } else { format!("({}):", entry.join(", ")) };
                let label = span(&ebb.label, if has_cursor { look::CURSOR } else { look::NAME });
                return vec![vec![label, span(entry, look::FAINT)].into()];
            }
            Row::Nop(at) => {
                let text = format!("{sign}{:1$}nop;", "", self.gutter() - self.digits - 2);
                return vec![[self.margin(at, true, has_cursor), vec![span(text, style)]].concat().into()];
            }
            Row::Op(id) => id,
        };
        let (ops, index) = (&listing.instruction(id.at).ops, usize::from(id.op.0));
        let (op, is_current) = (&ops[index], id.at == self.scene.cursor.at);
        let begins_phase = index == 0 || ops[index - 1].op.phase() != op.op.phase();
        let phase = if begins_phase { op.op.phase().name() } else { "" };
        let is_shown = self.scene.session.shown_op(self.scene.activation.level) == Some(id);
        let mut head = self.margin(id.at, index == 0, has_cursor);
        head.extend([
            span(sign, style),
            span(
                format!("{phase:PHASE_COLUMNS$} "),
                if is_current { look::phase(op.op.phase()) } else { look::FAINT },
            ),
            span(
                format!("{:1$}", self.slot(op), self.slot_columns()),
                if is_current { look::PLAIN } else { look::FAINT },
            ),
            span(if is_shown { "»" } else { " " }, look::NEXT),
        ]);
        let text = format!("{}{}", op.text, if index + 1 == ops.len() { ';' } else { ',' });
        let room = self.width.saturating_sub(self.gutter());
        let first = if is_current { wrap(&text, room)[0] } else { &text };
        let rest = Some(text[first.len()..].trim_start()).filter(|rest| !rest.is_empty());
        head.push(span(first, style));
        let more = rest.into_iter().flat_map(|rest| wrap(rest, room.saturating_sub(2)));
        let more = more.map(|piece| span(format!("{:1$}{piece}", "", self.gutter() + 2), style).into());
        [head.into()].into_iter().chain(more).collect()
    }
}

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let ((rows, cursor), at) = (rows(scene, places), scene.cursor.at);
    let last_number = rows.iter().map(|row| row.at().instruction).max().unwrap_or(0);
    let writer = Writer {
        scene,
        breakpoints: scene.session.breakpoints().map(|(_, at, _)| at).collect(),
        digits: last_number.to_string().len(),
        width: room.width,
    };
    let first = rows.iter().position(|row| row.is_in(at)).unwrap_or(0);
    let current = first..first + rows[first..].iter().take_while(|row| row.is_in(at)).count();
    let extra: usize = rows[current.clone()].iter().map(|&row| writer.lines(row, false).len() - 1).sum();
    let scroll = &mut places[Pane::Code];
    let has_cursor = scene.focus == Pane::Code || scroll.moved != 0;
    let wanted = if scroll.moved == 0 { current } else { cursor..cursor + 1 };
    let top = scroll.window(cursor, wanted, rows.len(), room.height.saturating_sub(extra)).start;
    let lines = (top..rows.len()).flat_map(|index| writer.lines(rows[index], has_cursor && index == cursor));
    Sheet {
        title: format!("{}, {} phase", scene.session.listing().label(at), scene.cursor.phase),
        lines: lines.take(room.height).collect(),
        gutter: writer.gutter(),
    }
}
