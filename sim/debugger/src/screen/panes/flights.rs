//! The results in flight, and the retire stations that loads hold.

use millsim_machine::view::{Coming, Due, InFlight};

use super::operands::{Entry, Table};
use super::{Pane, Places, Room, Scene, Sheet};
use crate::format::{countdown, data_arrival, nar};
use crate::screen::canvas::{line, span};
use crate::screen::look;

/// The first cycle in which a load's data can be used, if the load could be due before then.
fn late_data(scene: &Scene, flight: &InFlight) -> Option<u64> {
    let Coming::Load { ready, .. } = flight.coming else { return None };
    let instructions = if let Due::In(count) = flight.due { count } else { 0 };
    ready.filter(|&ready| ready > scene.session.cycle() + u64::from(instructions) + 1)
}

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
        if let Some(cycle) = late_data(scene, flight) {
            lines.push(line(format!("     {}", data_arrival(cycle)), look::STALL));
        }
    }
    let rows = places[Pane::Flights].rows_from_start(lines.len(), room.height);
    Sheet::new(title, lines.drain(rows).collect())
}
