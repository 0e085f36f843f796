//! The conAsm of the chosen frame's routine: one op a row, with its phase and its slot.

use millsim_machine::view::{OpIndex, Point};
use millsim_members::conasm::{ListedEbb, ListedOp};
use ratatui::style::Style;
use ratatui::text::Line;

use super::{Pane, Places, Room, Scene, Sheet};
use crate::listing::{OpAt, entry_names};
use crate::screen::canvas::{Spans, span, wrap};
use crate::screen::look;

/// From this width, the kinds of slot are spelt out.
const WIDE: usize = 66;
const NEXT_SIGN: &str = "▶";
const PHASE_COLUMNS: usize = "transfer".len();

#[derive(Clone, Copy, PartialEq, Eq)]
enum Row {
    /// By its first instruction.
    Label(Point),
    Nop(Point),
    /// The op phase is a step even if it has no ops, because results in flight drop in it.
    EmptyPhase(Point),
    Op(OpAt),
}

impl Row {
    fn at(self) -> Point {
        match self {
            Self::Label(at) | Self::Nop(at) | Self::EmptyPhase(at) | Self::Op(OpAt { at, .. }) => at,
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
    let last = rows.iter().rposition(|row| row.is_in(scene.cursor.at)).unwrap_or(0);
    let mut home = rows.iter().position(|&row| Some(row) == next).unwrap_or(last);
    if matches!(rows[home], Row::Op(_)) && listing.next_ops(scene.cursor).next().is_none() {
        if next.is_none() {
            home += 1;
        }
        rows.insert(home, Row::EmptyPhase(scene.cursor.at));
    }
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
    first_current: Row,
    /// Whether all of the current instruction fits the pane.
    has_room: bool,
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
            Row::Op(op) if listing.next_ops(cursor).any(|(next, _)| next == op) => (NEXT_SIGN, look::NEXT),
            Row::Op(op) if listing.ops_left(cursor).any(|(left, _)| left == op) => ("·", look::STRONG),
            Row::Op(_) => ("✓", look::DROPPED),
            Row::Nop(_) | Row::EmptyPhase(_) | Row::Label(_) => (NEXT_SIGN, look::NEXT),
        }
    }

    /// The breakpoint and the instruction's number, beside its first row.
    fn margin(&self, row: Row, has_cursor: bool) -> Spans {
        let at = row.at();
        let is_first = match row {
            _ if at == self.scene.cursor.at => row == self.first_current,
            Row::Op(id) => id.op == OpIndex(0),
            _ => true,
        };
        let number = if is_first { at.instruction.to_string() } else { String::new() };
        vec![
            span(if is_first && self.breakpoints.contains(&at) { "●" } else { " " }, look::BREAKPOINT),
            span(format!("{number:>0$}", self.digits), if has_cursor { look::CURSOR } else { look::FAINT }),
        ]
    }

    /// An op that runs next takes as many lines as it needs, and if there is room, so do the others of its instruction.
    fn lines(&self, row: Row, has_cursor: bool) -> Vec<Line<'static>> {
        let listing = self.scene.session.listing();
        let (sign, style) = self.progress(row);
        let id = match row {
            Row::Label(at) => {
                let ebb = listing.ebb(at);
                let entry =
                    if ebb.entry.is_empty() { ":".to_owned() } else { format!("({}):", entry_names(ebb)) };
                let label = span(&ebb.label, if has_cursor { look::CURSOR } else { look::NAME });
                return vec![vec![label, span(entry, look::FAINT)].into()];
            }
            Row::Nop(_) => {
                let text = format!("{sign}{:1$}nop;", "", self.gutter() - self.digits - 2);
                return vec![[self.margin(row, has_cursor), vec![span(text, style)]].concat().into()];
            }
            Row::EmptyPhase(_) => {
                let phase = self.scene.cursor.phase;
                let name = span(format!("{phase:0$}", self.gutter() - self.digits - 2), look::phase(phase));
                let text = vec![span(sign, style), name, span("(only results in flight)", look::FAINT)];
                return vec![[self.margin(row, has_cursor), text].concat().into()];
            }
            Row::Op(id) => id,
        };
        let (ops, index) = (&listing.instruction(id.at).ops, usize::from(id.op.0));
        let (op, is_current) = (&ops[index], id.at == self.scene.cursor.at);
        let begins_phase = index == 0 || ops[index - 1].op.phase() != op.op.phase();
        let phase = if begins_phase { op.op.phase().name() } else { "" };
        let is_shown = self.scene.session.shown_op(self.scene.activation.level) == Some(id);
        let mut head = self.margin(row, has_cursor);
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
        let is_whole = is_current && (self.has_room || sign == NEXT_SIGN);
        // A position stays with its name.
        let tied = text.replace(" %", "\u{a0}%").replace(")\u{a0}", ") ");
        let first = if is_whole { wrap(&tied, room)[0] } else { &tied };
        let rest = Some(tied[first.len()..].trim_start()).filter(|rest| !rest.is_empty());
        let untied =
            |indent: usize, piece: &str| span(" ".repeat(indent) + &piece.replace('\u{a0}', " "), style);
        head.push(untied(0, first));
        let more = rest.into_iter().flat_map(|rest| wrap(rest, room.saturating_sub(2)));
        let more = more.map(|piece| untied(self.gutter() + 2, piece).into());
        [head.into()].into_iter().chain(more).collect()
    }
}

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let ((rows, cursor), at) = (rows(scene, places), scene.cursor.at);
    let last_number = rows.iter().map(|row| row.at().instruction).max().unwrap_or(0);
    let first = rows.iter().position(|row| row.is_in(at)).unwrap_or(0);
    let mut writer = Writer {
        scene,
        breakpoints: scene.session.breakpoints().map(|(_, at, _)| at).collect(),
        digits: last_number.to_string().len(),
        width: room.width,
        first_current: rows[first],
        has_room: true,
    };
    let current = first..first + rows[first..].iter().take_while(|row| row.is_in(at)).count();
    let height = |writer: &Writer| {
        rows[current.clone()].iter().map(|&row| writer.lines(row, false).len()).sum::<usize>()
    };
    writer.has_room = height(&writer) <= room.height;
    let extra = height(&writer) - current.len();
    let scroll = &mut places[Pane::Code];
    let has_cursor = scene.focus == Pane::Code || scroll.moved != 0;
    let wanted = match scroll.moved {
        0 if writer.has_room => current,
        0 => cursor..current.end,
        _ => cursor..cursor + 1,
    };
    let top = scroll.window(cursor, wanted, rows.len(), room.height.saturating_sub(extra)).start;
    let lines = (top..rows.len()).flat_map(|index| writer.lines(rows[index], has_cursor && index == cursor));
    Sheet {
        title: format!("{} phase of {}", scene.cursor.phase, scene.session.listing().label(at)),
        lines: lines.take(room.height).collect(),
        gutter: writer.gutter(),
    }
}
