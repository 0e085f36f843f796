//! The bytes of the current EBB. The exu stream runs down from its entry, to the left, and the flow stream runs up.

use std::ops::Range;

use millsim_members::space;
use ratatui::text::Line;

use super::{Pane, Places, Room, Scene, Sheet};
use crate::format::hex_bytes;
use crate::screen::canvas::{line, span};
use crate::screen::look;

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let (listing, at) = (scene.session.listing(), scene.cursor.at);
    let instructions = &listing.ebb(at).instructions;
    let bytes = |range: &Range<u64>| {
        let offset = |address: u64| address.saturating_sub(space::CODE) as usize;
        listing.image.code.get(offset(range.start)..offset(range.end)).unwrap_or_default()
    };
    let hex = |bytes: Option<&[u8]>| hex_bytes(bytes.unwrap_or_default());
    let digits = instructions.len().saturating_sub(1).to_string().len();
    let across = ((room.width.saturating_sub(digits + 4) / 2 + 1) / 3).max(1);
    let side = 3 * across - 1;
    let (mut lines, mut home) = (Vec::new(), 0);
    for (instruction, number) in instructions.iter().zip(0..) {
        let (mut exu, mut flow) =
            (bytes(&instruction.exu).rchunks(across), bytes(&instruction.flow).chunks(across));
        let is_current = number == at.instruction;
        let (left, right, style) =
            if is_current { ('◀', '▶', look::NEXT) } else { ('│', '│', look::PLAIN) };
        if is_current {
            home = lines.len();
        }
        for row in 0..exu.len().max(flow.len()).max(1) {
            let number = if row == 0 { number.to_string() } else { String::new() };
            lines.push(Line::from(vec![
                span(format!("{:>side$} ", hex(exu.next())), style),
                span(format!("{left}{number:>digits$}{right}"), if is_current { style } else { look::FAINT }),
                span(format!(" {}", hex(flow.next())), style),
            ]));
        }
    }
    let height = room.height.saturating_sub(1);
    let rows = places[Pane::Streams].page_at(home.saturating_sub(height / 3), lines.len(), height);
    let legend = line(format!("{:>side$}  {:digits$}  flow, up →", "← exu, down", ""), look::NAME);
    Sheet::new(format!("from {:#x}", at.ebb), [legend].into_iter().chain(lines.drain(rows)).collect())
}
