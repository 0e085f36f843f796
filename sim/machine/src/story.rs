//! Where an op came from, for a fault's story or a profile. Only here are the image's notes read.

use millsim_host::{Cause, Location, Maker};
use millsim_members::Origin;
use millsim_members::image::RoutineInfo;
use millsim_members::program::{Note, Place};

use crate::code::Code;

fn note<'image>(code: &Code<'image>, op: Origin) -> Option<(&'image RoutineInfo, Option<&'image Note>)> {
    let (ebb, index) = code.find_op(op)?;
    let (routine, info) = code.image().ebb_at(ebb.address)?;
    Some((routine, info.notes.get(index)))
}

pub fn place(code: &Code, op: Origin) -> Option<Place> {
    note(code, op)?.1?.place
}

pub fn locations(code: &Code, op: Origin) -> impl Iterator<Item = Location> {
    note(code, op).into_iter().flat_map(|(routine, note)| {
        Location::with_calls(&routine.name, &routine.scopes, note.and_then(|note| note.place))
    })
}

pub fn maker(code: &Code, op: Origin) -> Option<Maker> {
    let (ebb, index) = code.find_op(op)?;
    Some(Maker { op: ebb.opcodes[index].name().to_owned(), location: locations(code, op).next()? })
}

pub fn trap(code: &Code, op: Origin) -> Cause {
    match note(code, op).and_then(|(_, note)| note?.reason.as_deref()) {
        Some(reason) => Cause::new(format!("reached unsupported code ({reason})")),
        None => Cause::new("reached a trap"),
    }
}
