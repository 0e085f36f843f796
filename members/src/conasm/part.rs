//! Assembled code that may use names that it does not define, and how it joins the code that does.

use cranelift_entity::PrimaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bundle::{Base, BaseRegister, Bundle};
use crate::data::{Datum, DatumId, Section};
use crate::program::{EbbId, Label, Routine, RoutineId};
use crate::text::Source;
use crate::text::lex::{Span, spell};
use crate::{Diagnostic, Op, Program};

/// What [`super::assemble_part`] makes.
#[derive(Clone, Debug)]
pub struct Part {
    /// Each undefined name is a routine with no EBBs. Those come last.
    pub(super) program: Program,
    pub(super) undefined: Undefined,
}

/// An error takes time to make, so only what it is made from is kept for each name.
#[derive(Clone, Debug)]
pub(super) struct Undefined {
    first_uses: Vec<(RoutineId, Span)>,
    file_name: String,
    /// As far as the line of the last of those uses.
    text: String,
}

impl Undefined {
    pub fn new(first_uses: Vec<(RoutineId, Span)>, Source { file_name, text }: Source) -> Self {
        let line_end = |offset: usize| text[offset..].find('\n').map_or(text.len(), |rest| offset + rest);
        let end = first_uses.last().map_or(0, |(_, span)| line_end(span.end));
        Self { first_uses, file_name: file_name.into(), text: text[..end].into() }
    }
}

impl Part {
    /// The routines and data that it uses but does not define.
    pub fn undefined(&self) -> impl Iterator<Item = &str> {
        self.undefined.first_uses.iter().map(|&(id, _)| self.program.routines[id].name.as_str())
    }

    pub fn defines_routine(&self, name: &str) -> bool {
        self.program.routines.values().any(|routine| routine.name == name && !routine.ebbs.is_empty())
    }

    /// The program, if it needs nothing else.
    pub fn into_program(self) -> Result<Program, Diagnostic> {
        self.check_names([]).map(|()| self.program)
    }

    /// Fails at the first undefined name that is not among those `provided`.
    pub fn check_names<'a>(&self, provided: impl IntoIterator<Item = &'a str>) -> Result<(), Diagnostic> {
        let (Program { routines, data }, Undefined { first_uses, file_name, text }) =
            (&self.program, &self.undefined);
        let provided: FxHashSet<&str> = provided.into_iter().collect();
        let Some((id, span)) = first_uses.iter().find(|(id, _)| !provided.contains(&*routines[*id].name))
        else {
            return Ok(());
        };
        let own = routines.values().filter(|routine| !routine.ebbs.is_empty()).map(|routine| &*routine.name);
        let known = own.chain(data.values().map(|datum| &*datum.name)).chain(provided);
        let name = &routines[*id].name;
        let error = Diagnostic::new(format!("`@{}` is not defined", spell(name)));
        Err(error.at(file_name, text, span.clone()).suggest(name, known))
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
        let routines = library.routines.iter().map(|(id, it)| (&*it.name, Label::Code(id, EbbId::ENTRY)));
        let data = library.data.iter().map(|(id, datum)| (&*datum.name, Label::Data(id)));
        let provided: FxHashMap<&str, Label> = routines.chain(data).collect();
        self.check_names(provided.keys().copied())?;
        let mut next_routine = library.routines.len() as u32;
        let home = |Routine { name, ebbs, .. }: &Routine| match provided.get(&**name) {
            Some(&label) if ebbs.is_empty() => label,
            Some(&label @ Label::Code(old, _))
                if library.routines[old].ebbs.is_empty() || exports.contains(&&**name) =>
            {
                label
            }
            _ => {
                next_routine += 1;
                Label::Code(RoutineId::from_u32(next_routine - 1), EbbId::ENTRY)
            }
        };
        let homes: PrimaryMap<RoutineId, Label> = self.program.routines.values().map(home).collect();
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
    for ebb in routine.ebbs.values_mut() {
        ebb.bundles = ebb.bundles.drain(..).map(|bundle| bundle.map(moved, |note| note)).collect();
    }
}
