//! The calls in progress.

use millsim_host::with_commas;
use ratatui::text::Line;

use super::{Pane, Places, Room, Scene, Sheet, place_name};
use crate::screen::canvas::span;
use crate::screen::look;

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let (session, chosen) = (scene.session, scene.number);
    // The stack may be very deep, so it is counted only as far as could show.
    let count = session.activations().take(chosen + room.height + 1).count();
    let rows = places[Pane::Stack].window(chosen, chosen..chosen + 1, count, room.height);
    let lines =
        session.activations().enumerate().skip(rows.start).take(rows.len()).map(|(number, activation)| {
            let (sign, style) = if number == chosen { ("▶", look::NEXT) } else { (" ", look::PLAIN) };
            let has_cursor = number == chosen && scene.focus == Pane::Stack;
            Line::from(vec![
                span(sign, style),
                span(format!("#{number}"), if has_cursor { look::CURSOR } else { look::FAINT }),
                span(format!(" {}", place_name(&activation.location)), style),
                span(if activation.inlined > 0 { " (inlined)" } else { "" }, look::FAINT),
            ])
        });
    let title = match session.depth() {
        1 => "1 frame".to_owned(),
        depth => format!("{} frames", with_commas(depth as u64)),
    };
    Sheet::new(title, lines.collect())
}
