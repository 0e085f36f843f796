//! The last cycles: the slots that each instruction used, and the stalls.

use millsim_host::with_commas;
use millsim_machine::view::Point;
use millsim_members::ops::SlotKind;
use ratatui::text::Line;

use super::{Pane, Places, Room, Scene, Sheet};
use crate::screen::canvas::{Spans, columns, line, span, width};
use crate::screen::look;
use crate::{Activity, Beat};

/// The columns that are kept for an instruction's label.
const LEAST_LABEL: usize = 10;

#[derive(Clone, Copy)]
enum Detail {
    EachSlot,
    CountOfEachKind,
}

fn slots(scene: &Scene, at: Point, kind: SlotKind, detail: Detail) -> Spans {
    let ops = scene.session.listing().instruction(at).ops.iter().filter(|op| op.op.slot_kind() == kind);
    let mut spans = match detail {
        Detail::CountOfEachKind => match ops.map(|op| op.slots).sum::<u32>() {
            0 => vec![span("·", look::FAINT)],
            count => vec![span(count.to_string(), look::DROPPED)],
        },
        Detail::EachSlot => {
            let cell = |slot: u32| {
                let user =
                    ops.clone().find(|op| (0..op.slots).contains(&slot.wrapping_sub(op.slot.0.into())));
                user.map_or(span("·", look::FAINT), |op| span("■", look::phase(op.op.phase())))
            };
            (0..scene.session.member().slot_count(kind)).map(cell).collect()
        }
    };
    spans.push(span(" ", look::PLAIN));
    spans
}

pub(super) fn sheet(scene: &Scene, places: &mut Places, room: Room) -> Sheet {
    let (session, member) = (scene.session, scene.session.member());
    let beats: Vec<_> = session.timeline().collect();
    let Some(last) = beats.last() else { return Sheet::saying(String::new(), "No cycle has passed.", room) };
    let digits = with_commas(last.first_cycle).len().max("cycle".len());
    let kinds = SlotKind::ALL.iter().copied().filter(|&kind| member.slot_count(kind) > 0);
    let all_slots: usize = kinds.clone().map(|kind| member.slot_count(kind) as usize + 1).sum();
    let detail = if digits + all_slots + LEAST_LABEL < room.width {
        Detail::EachSlot
    } else {
        Detail::CountOfEachKind
    };
    let names = kinds.clone().map(|kind| {
        let cells = if let Detail::EachSlot = detail { member.slot_count(kind) as usize } else { 1 };
        format!("{:cells$} ", if kind.name().len() <= cells { kind.name() } else { &kind.name()[..1] })
    });
    let legend = line(format!("{:>digits$} {}", "cycle", names.collect::<String>()), look::NAME);
    let row = |&&Beat { first_cycle, cycles, activity }: &&Beat| {
        let mut spans = vec![span(format!("{:>digits$} ", with_commas(first_cycle)), look::FAINT)];
        match activity {
            Activity::Issue(at) => {
                spans.extend(kinds.clone().flat_map(|kind| slots(scene, at, kind, detail)));
                // The end of a label tells the rows apart.
                let label = session.listing().label(at);
                let is_long = width(&spans) + columns(&label) > room.width;
                let short = label.rfind(':').filter(|_| is_long).map_or(&*label, |colon| &label[colon..]);
                spans.push(span(short, look::PLAIN));
            }
            Activity::Stall(cause) => {
                spans.push(span(format!("stall of {}: {cause}", with_commas(cycles)), look::STALL))
            }
        }
        Line::from(spans)
    };
    let rows = places[Pane::Timeline].rows_from_end(beats.len(), room.height.saturating_sub(1));
    let counters = session.counters();
    let title = format!("{:.2} ops a cycle", counters.ops as f64 / counters.cycles.max(1) as f64);
    Sheet::new(title, [legend].into_iter().chain(beats[rows].iter().map(row)).collect())
}
