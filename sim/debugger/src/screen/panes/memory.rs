//! Bytes of memory, from an address that the user has chosen.

use millsim_members::bundle::BaseRegister;
use millsim_members::space::{self, Turf};
use ratatui::text::Line;

use super::{Pane, Places, Room, Scene, Sheet};
use crate::screen::canvas::span;
use crate::screen::look;

/// The bytes in a row and in a group, widest first.
const FORMS: [(u64, u64); 4] = [(16, 1), (8, 1), (8, 4), (4, 1)];

fn byte(scene: &Scene, address: u64) -> Option<u8> {
    let code =
        || scene.session.listing().image.code.get(usize::try_from(address.checked_sub(space::CODE)?).ok()?);
    scene.session.host().peek(address, 1).and_then(<[u8]>::first).or_else(code).copied()
}

/// The chosen frame's data frame if it has one, or else the globals.
fn usual_address(scene: &Scene) -> u64 {
    let [frame, data] =
        [BaseRegister::Fp, BaseRegister::Dp].map(|register| scene.state.registers[register as usize]);
    [frame, data].into_iter().find(|&address| byte(scene, address).is_some()).unwrap_or(space::CONSTANTS)
}

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let (marked, home) = (places.address, places.address.unwrap_or_else(|| usual_address(scene)));
    let digits = format!("{home:x}").len();
    let fits = |&(bytes, group): &(u64, u64)| digits + ((3 * bytes + bytes / group) as usize) < room.width;
    let (bytes, group) = FORMS.into_iter().find(fits).unwrap_or(FORMS[FORMS.len() - 1]);
    let scroll = &mut places[Pane::Memory];
    let first = (home / bytes).saturating_add_signed(scroll.moved as i64).min(u64::MAX / bytes);
    scroll.moved = first.wrapping_sub(home / bytes) as isize;
    let lines = (first..=u64::MAX / bytes).take(room.height).map(|row| {
        let mut spans = vec![span(format!("{:digits$x}", row * bytes), look::FAINT)];
        let mut text = String::from(" ");
        for address in row * bytes..=row * bytes + (bytes - 1) {
            let value = byte(scene, address);
            let style = match value {
                _ if Some(address) == marked => look::CURSOR,
                None | Some(0) => look::FAINT,
                Some(_) => look::PLAIN,
            };
            spans.extend((address % group == 0).then(|| span(" ", look::PLAIN)));
            spans.push(span(value.map_or("--".to_owned(), |value| format!("{value:02x}")), style));
            text.push(
                value.map_or(' ', |value| if (b' '..=b'~').contains(&value) { value.into() } else { '.' }),
            );
        }
        spans.push(span(text, look::NAME));
        Line::from(spans)
    });
    let top = if first == home / bytes { home } else { first * bytes };
    let segment = || Turf::owning(top).map(|(_, segment)| segment.to_string());
    let what = match byte(scene, top) {
        Some(_) => scene.session.listing().symbol_at(top).or_else(segment),
        None => Some("not in use".to_owned()),
    };
    Sheet::new(format!("{top:#x}{}", what.map_or(String::new(), |what| format!(", {what}"))), lines.collect())
}
