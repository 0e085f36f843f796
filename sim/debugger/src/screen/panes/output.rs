//! What the program has written by now.

use super::{Pane, Places, Room, Scene, Sheet};
use crate::format::printable;
use crate::screen::canvas::{line, wrap};
use crate::screen::look;

const MOST_BYTES: usize = 1 << 16;

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let output = scene.session.output(MOST_BYTES);
    if output.is_empty() {
        return Sheet::saying(String::new(), "The program has written nothing yet.", room);
    }
    let lines = output.strip_suffix(b"\n").unwrap_or(&output).split(|&byte| byte == b'\n');
    let lines: Vec<_> = lines.map(printable).collect();
    let pieces: Vec<_> = lines.iter().flat_map(|text| wrap(text, room.width)).collect();
    let rows = places[Pane::Output].rows_from_end(pieces.len(), room.height);
    let title = match (rows.start, pieces.len() - rows.end) {
        (0, 0) => String::new(),
        (above, 0) => format!("{above} rows above"),
        (_, below) => format!("{below} rows below"),
    };
    Sheet::new(title, pieces[rows].iter().map(|piece| line(piece, look::PLAIN)).collect())
}
