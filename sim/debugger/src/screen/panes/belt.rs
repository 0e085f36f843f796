//! The belt, and what the last step did to it.

use millsim_members::Operand;

use super::operands::{Entry, Table};
use super::{Pane, Places, Room, Scene, Sheet};
use crate::screen::canvas::span;
use crate::screen::look;
use crate::{Moment, Tag};

/// The operand at the cursor, and its position.
pub fn chosen(scene: &Scene, places: &mut Places) -> Option<(usize, Operand)> {
    let position = places[Pane::Belt].cursor(0, scene.lineage.belt().len());
    Some((position, scene.lineage.belt().nth(position)?.operand.clone()))
}

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    // A frame that waits had no part in the last step.
    let began = if scene.activation.level == 0 { scene.session.step_began() } else { Moment::NEVER };
    let is_recent = |moment: Option<Moment>| moment >= Some(began);
    let read_mark = |tag: &Tag| span(if is_recent(tag.read) { "*" } else { " " }, look::READ);
    let cursor = chosen(scene, places).map_or(0, |(position, _)| position);
    let held = scene.lineage.belt().enumerate().map(|(position, tag)| {
        let (sign, style) = match (is_recent(tag.dropped), is_recent(tag.read)) {
            (true, _) => ("+", look::DROPPED),
            (false, true) => (" ", look::READ),
            (false, false) => (" ", look::PLAIN),
        };
        let has_cursor = position == cursor && scene.focus == Pane::Belt;
        let head = vec![
            span(sign, style),
            read_mark(tag),
            span(if position == cursor { ">" } else { " " }, look::KEY),
            span(format!("b{position:<2}"), if has_cursor { style.patch(look::CURSOR) } else { style }),
        ];
        Entry::new(scene, head, &tag.operand, style, Some(tag))
    });
    let gone = scene.lineage.pushed_off(began).map(|tag| {
        let head = vec![span("-", look::PUSHED_OFF), read_mark(tag), span(" off", look::PUSHED_OFF)];
        Entry::new(scene, head, &tag.operand, look::PUSHED_OFF, Some(tag))
    });
    let (held, gone): (Vec<_>, Vec<_>) = (held.collect(), gone.collect());
    let mut title = format!("{} of {}", held.len(), scene.session.member().belt);
    if !gone.is_empty() {
        title += &format!(", {} pushed off", gone.len());
    }
    if held.is_empty() && gone.is_empty() {
        return Sheet::saying(title, "The belt is empty.", room);
    }
    let table = Table::new(scene, held.iter().chain(&gone), room.width);
    let mut overflow = held.get(cursor).map_or(Vec::new(), |entry| table.overflow(entry));
    overflow.truncate(room.height.saturating_sub(1));
    // What was pushed off shows even if the end of the belt does not.
    let height = room.height - overflow.len();
    let gone_rows = gone.len().min(if height > held.len() { height - held.len() } else { height / 4 });
    let rows = places[Pane::Belt].window(cursor, cursor..cursor + 1, held.len(), height - gone_rows);
    if rows.end < held.len() {
        title += &format!(", {} below", held.len() - rows.end);
    }
    let mut lines = Vec::new();
    for position in rows {
        lines.push(table.line(scene, &held[position]));
        if position == cursor {
            lines.append(&mut overflow);
        }
    }
    lines.extend(gone[..gone_rows].iter().map(|entry| table.line(scene, entry)));
    Sheet::new(title, lines)
}
