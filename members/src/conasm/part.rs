//! Assembled code that may use names that it does not define, and how it joins the code that does.

use cranelift_entity::PrimaryMap;

use crate::bundle::{Base, BaseRegister, Bundle, Placed};
use crate::data::{Datum, DatumId, Section};
use crate::program::{EbbId, Label, Routine, RoutineId};
use crate::{Diagnostic, Op, Program};

/// What [`super::assemble_part`] makes.
#[derive(Clone, Debug)]
pub struct Part {
    /// Each undefined name is a routine with no EBBs. Those come last.
    pub(super) program: Program,
    /// With the error to give if nothing defines it.
    pub(super) undefined: Vec<(RoutineId, Diagnostic)>,
}

impl Part {
    /// The routines and data that it uses but does not define.
    pub fn undefined(&self) -> impl Iterator<Item = &str> {
        self.undefined.iter().map(|&(id, _)| self.program.routines[id].name.as_str())
    }

    pub fn defines_routine(&self, name: &str) -> bool {
        self.program.routines.values().any(|routine| routine.name == name && !routine.ebbs.is_empty())
    }

    /// The program, if it needs nothing else.
    pub fn into_program(self) -> Result<Program, Diagnostic> {
        self.undefined.into_iter().next().map_or(Ok(self.program), |(_, error)| Err(error))
    }

    /// Adds this part to `library`, which gives it its undefined names. A routine of the part takes the place
    /// of the library's of the same name if `exports` lists it, or if the library's has no EBBs.
    ///
    /// The library's code has the offsets of its data built in, so the part's data goes after all of it, and
    /// the part cannot address its own through `dp`.
    pub fn join(self, mut library: Program, exports: &[&str]) -> Result<Program, Diagnostic> {
        if let Some(routine) = self.program.routines.values().find(|routine| uses_dp(routine)) {
            let message = format!("`{}` uses `dp`, but the library's data lies there", routine.name);
            return Err(Diagnostic::new(message).advice("take a datum's address with `con(d, @name)`"));
        }
        let routine_named = |name: &str| library.routines.iter().find(|(_, routine)| routine.name == name);
        let mut next_routine = library.routines.len() as u32..;
        let mut homes = PrimaryMap::<RoutineId, Label>::new();
        for routine in self.program.routines.values().filter(|routine| !routine.ebbs.is_empty()) {
            let replaced = routine_named(&routine.name)
                .filter(|(_, old)| old.ebbs.is_empty() || exports.contains(&&*old.name));
            let id = replaced.map(|(id, _)| id).or_else(|| next_routine.next().map(RoutineId::from_u32));
            homes.push(Label::Code(id.expect("the range has no end"), EbbId::ENTRY));
        }
        for (id, error) in self.undefined {
            let name = &self.program.routines[id].name;
            let datum =
                || library.data.iter().find(|(_, datum)| datum.name == *name).map(|(id, _)| Label::Data(id));
            homes.push(
                routine_named(name)
                    .map(|(id, _)| Label::Code(id, EbbId::ENTRY))
                    .or_else(datum)
                    .ok_or(error)?,
            );
        }
        let first_datum = library.data.len() as u32;
        let moved = |&label: &Label| match label {
            Label::Data(id) => Label::Data(DatumId::from_u32(first_datum + id.as_u32())),
            Label::Code(id, ebb) => match homes[id] {
                Label::Code(id, _) => Label::Code(id, ebb),
                datum @ Label::Data(_) => datum,
            },
        };
        for (id, mut routine) in
            self.program.routines.into_iter().filter(|(_, routine)| !routine.ebbs.is_empty())
        {
            relabel(&mut routine, moved);
            match homes[id] {
                Label::Code(home, _) if library.routines.is_valid(home) => library.routines[home] = routine,
                _ => _ = library.routines.push(routine),
            }
        }
        for (_, mut datum) in self.program.data {
            for relocation in &mut datum.relocations {
                (relocation.target, relocation.minus) =
                    (moved(&relocation.target), relocation.minus.as_ref().map(moved));
            }
            let section =
                if datum.section == Section::Constant { Section::Constant } else { Section::Appended };
            library.data.push(Datum { section, ..datum });
        }
        Ok(library)
    }
}

fn uses_dp(routine: &Routine) -> bool {
    routine.ebbs.values().flat_map(|ebb| &ebb.bundles).flat_map(Bundle::ops).any(|placed| match &placed.op {
        Op::Load { address, .. } | Op::Store { address, .. } | Op::Lea(address) => {
            address.base == Base::Register(BaseRegister::Dp)
        }
        _ => false,
    })
}

fn relabel(routine: &mut Routine, moved: impl Fn(&Label) -> Label + Copy) {
    let placed =
        |Placed { slot, op, note }| Placed { slot, op: Op::map(&op, |&position| position, moved), note };
    for ebb in routine.ebbs.values_mut() {
        ebb.bundles = ebb
            .bundles
            .drain(..)
            .map(|bundle| Bundle::new(bundle.into_ops().into_iter().map(placed).collect()))
            .collect();
    }
}
