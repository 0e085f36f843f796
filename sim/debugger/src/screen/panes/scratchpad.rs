//! The operands that the chosen frame has spilled.

use millsim_machine::view::Spilled;

use super::operands::{Entry, Table};
use super::{Pane, Places, Room, Scene, Sheet};
use crate::screen::canvas::span;
use crate::screen::look;

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let Scene { state, lineage, .. } = scene;
    let title = format!("{} of {} bytes", state.scratchpad_bytes, scene.session.member().scratchpad);
    let near = state.scratchpad.iter().map(|&Spilled { offset, ref operand, is_on_the_way }| {
        let head = vec![
            span(if is_on_the_way { "→" } else { " " }, look::NEXT),
            span(format!("{offset:3}"), look::STRONG),
        ];
        Entry::new(scene, head, operand, look::PLAIN, lineage.spilled(offset, is_on_the_way))
    });
    let far = state.extended.iter().map(|Spilled { offset, operand, .. }| {
        let head = vec![span(format!("ex {offset}"), look::STRONG)];
        Entry::new(scene, head, operand, look::PLAIN, lineage.exspilled(*offset))
    });
    let mut lines = Table::all(scene, &near.chain(far).collect::<Vec<_>>(), room.width);
    if lines.is_empty() {
        return Sheet::saying(title, "This frame has spilled nothing.", room);
    }
    let rows = places[Pane::Scratchpad].rows_from_start(lines.len(), room.height);
    Sheet::new(title, lines.drain(rows).collect())
}
