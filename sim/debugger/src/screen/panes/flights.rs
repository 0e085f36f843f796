//! The results in flight, and the retire stations that loads hold.

use millsim_host::with_commas;
use millsim_machine::view::{Coming, InFlight};

use super::operands::{Entry, Table};
use super::{Pane, Places, Room, Scene, Sheet};
use crate::format::{countdown, nar};
use crate::screen::canvas::{line, span};
use crate::screen::look;

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let flights = &scene.state.flights;
    let stations = flights.iter().filter(|flight| !matches!(flight.coming, Coming::Result(_))).count();
    let title = format!("retire stations {stations}/{}", scene.session.member().retire_stations);
    if flights.is_empty() {
        return Sheet::saying(title, "No result is on its way.", room);
    }
    let mut tags = scene.lineage.flights();
    let entry = |flight: &InFlight| {
        let (due, tag) = (countdown(flight, scene.cursor.has_begun), tags.next());
        let head = vec![span(format!("{due:4}"), if due == "now" { look::NEXT } else { look::STRONG })];
        match flight.coming {
            Coming::Result(ref operand) | Coming::Exfill(ref operand) => {
                Entry::new(scene, head, operand, look::PLAIN, tag)
            }
            Coming::Load { shape, address, .. } => {
                let address = match address {
                    Ok(address) => span(format!("[{address:#x}]"), look::PLAIN),
                    Err(bad) => {
                        span(format!("[{}]", nar(bad)), if bad.is_none() { look::NONE } else { look::NAR })
                    }
                };
                Entry { head, shape, value: vec![address], tag }
            }
        }
    };
    let entries: Vec<_> = flights.iter().map(entry).collect();
    let (table, mut lines) = (Table::new(scene, entries.iter(), room.width), Vec::new());
    for (flight, entry) in flights.iter().zip(&entries) {
        lines.push(table.line(scene, entry));
        lines.extend(table.overflow(entry));
        if let Coming::Load { ready: Some(cycle), .. } = flight.coming {
            lines.push(line(format!("     data comes in cycle {}", with_commas(cycle)), look::FAINT));
        }
    }
    let rows = places[Pane::Flights].rows_from_start(lines.len(), room.height);
    Sheet::new(title, lines.drain(rows).collect())
}
