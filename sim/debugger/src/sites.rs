//! Finds the ops that a breakpoint's place stands for.

use millsim_machine::view::{OpIndex, Point};
use millsim_members::conasm::{ListedEbb, ListedOp};
use millsim_members::image::RoutineInfo;
use millsim_members::ops::Phase;
use millsim_members::program::{Place, RoutineId, Scope};

use crate::format::file_name;
use crate::listing::{Listing, OpAt};
use crate::{Done, misspelt, refuse};

/// The run stops before the step that has the op, or with none before the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Site {
    pub at: Point,
    pub op: Option<OpIndex>,
}

/// Whether a path is the name, or ends in it.
fn is_file(path: &str, name: &str) -> bool {
    let name = name.strip_prefix("./").unwrap_or(name);
    path.strip_suffix(name).is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
}

/// Each line that has ops in the routine, with its scope.
fn places(info: &RoutineInfo) -> impl Iterator<Item = (Place, &Scope)> {
    let places = info.ebbs.iter().flat_map(|ebb| &ebb.notes).filter_map(|note| note.place);
    places
        .filter(|place| place.line != 0)
        .filter_map(|place| Some((place, info.scopes.get(place.scope.as_u32() as usize)?)))
}

impl Listing<'_> {
    /// The function's entry, and the first line of each copy of it that was inlined.
    pub(crate) fn function_sites(&self, name: &str) -> Done<Vec<Site>> {
        let mut sites = Vec::new();
        for (id, info) in self.routines() {
            let own = info.scopes.iter().find(|scope| scope.call.is_none());
            if info.name == name || own.is_some_and(|scope| &*scope.function == name) {
                sites.extend(
                    info.address().and_then(|entry| self.point_at(entry)).map(|at| Site { at, op: None }),
                );
            }
            let copies = info
                .scopes
                .iter()
                .zip(0..)
                .filter(|(scope, _)| scope.call.is_some() && &*scope.function == name);
            for (_, copy) in copies {
                let ops = self
                    .ebbs(id)
                    .iter()
                    .flat_map(|ebb| self.all_ops(ebb))
                    .filter(|&(op, _)| self.does_work(op));
                let within = |op: OpAt| self.nest(op).into_iter().find(|place| place.scope.as_u32() == copy);
                let first = ops.filter_map(|(op, _)| within(op)).min_by_key(|place| place.line);
                sites.extend(first.into_iter().flat_map(|place| self.sites_of(id, place)));
            }
        }
        if sites.is_empty() {
            let scopes =
                self.image.routines.iter().flat_map(|info| &info.scopes).map(|scope| &*scope.function);
            let known = self.image.routines.iter().map(|info| &*info.name).chain(scopes);
            let advice = format!("if the compiler has folded it away, `--replaceable {name}` keeps it");
            return misspelt(
                format!("the program has no code for a function `{name}`"),
                name,
                known,
                &advice,
            );
        }
        Ok(sites)
    }

    /// The sites of the first line from `line` on that has any, and that line.
    pub(crate) fn line_sites(&self, file: &str, line: u32) -> Done<(Vec<Site>, u32)> {
        let has_file = |info: &RoutineInfo| info.scopes.iter().any(|scope| is_file(&scope.file, file));
        let mut found: Vec<(u32, RoutineId, Place)> = Vec::new();
        for (id, info) in self.routines().filter(|(_, info)| has_file(info)) {
            let calls = info.scopes.iter().filter_map(|scope| scope.call);
            let calls = calls.filter_map(|call| Some((call, info.scopes.get(call.scope.as_u32() as usize)?)));
            let later = places(info)
                .chain(calls)
                .filter(|(place, scope)| place.line >= line && is_file(&scope.file, file));
            found.extend(later.map(|(place, _)| (place.line, id, place)));
        }
        found.sort_by_key(|&(line, id, place)| (line, id, place.scope));
        found.dedup();
        for same in found.chunk_by(|one, other| one.0 == other.0) {
            let sites: Vec<_> = same.iter().flat_map(|&(_, id, place)| self.sites_of(id, place)).collect();
            if !sites.is_empty() {
                return Ok((sites, same[0].0));
            }
        }
        if self.image.routines.iter().any(has_file) {
            return refuse(format!("`{file}` has no code at line {line} or after it"));
        }
        let files = self.image.routines.iter().flat_map(|info| &info.scopes);
        let known = files.map(|scope| file_name(&scope.file));
        misspelt(format!("the program has no code from a file `{file}`"), file, known, "")
    }

    /// The site of a label such as `main:loop+2` or `main+2`.
    pub(crate) fn label_site(&self, routine: &str, label: Option<&str>, instruction: u32) -> Done<Site> {
        let Some((id, _)) = self.routines().find(|(_, info)| info.name == routine) else {
            let known = self.image.routines.iter().map(|info| &*info.name);
            return misspelt(format!("there is no routine `{routine}`"), routine, known, "");
        };
        match self.ebbs(id).iter().find(|ebb| label.is_none_or(|label| ebb.label == label)) {
            Some(ebb) if (instruction as usize) < ebb.instructions.len() => {
                Ok(Site { at: Point { ebb: ebb.address, instruction }, op: None })
            }
            Some(ebb) => refuse(format!(
                "`{}` has {} instructions, numbered from 0",
                ebb.label,
                ebb.instructions.len()
            )),
            None => {
                let (label, known) = (label.unwrap_or_default(), self.ebbs(id).iter().map(|ebb| &*ebb.label));
                misspelt(
                    format!("`{routine}` has no EBB `{label}`"),
                    label,
                    known,
                    "`disassemble` shows the labels",
                )
            }
        }
    }

    fn all_ops<'s>(&'s self, ebb: &ListedEbb) -> impl Iterator<Item = (OpAt, &'s ListedOp)> + use<'s> {
        let (ebb, count) = (ebb.address, ebb.instructions.len() as u32);
        let ops: Vec<_> = (0..count).flat_map(|instruction| self.ops(Point { ebb, instruction })).collect();
        ops.into_iter()
    }

    /// One site in each EBB that has the line. Ops that only compute may have been moved to where the line does not
    /// run, so ops with effects are preferred, and no site is before another line's exit or effect that comes ahead of them.
    fn sites_of(&self, routine: RoutineId, place: Place) -> Vec<Site> {
        let is_ours = |&(id, _): &(OpAt, &ListedOp)| self.does_work(id) && self.nest(id).contains(&place);
        let acts = |op: &ListedOp| !op.op.opcode().row().speculable;
        let has_effect = |op: &(OpAt, &ListedOp)| is_ours(op) && acts(op.1);
        let ebbs: Vec<Vec<_>> = self.ebbs(routine).iter().map(|ebb| self.all_ops(ebb).collect()).collect();
        let any_has_effect = ebbs.iter().flatten().any(has_effect);
        let site = |ops: &Vec<(OpAt, &ListedOp)>| {
            let anchor =
                ops.iter().position(|op| if any_has_effect { has_effect(op) } else { is_ours(op) })?;
            let exit = ops[..anchor]
                .iter()
                .rposition(|&(id, op)| self.does_work(id) && acts(op) || op.op.phase() == Phase::Transfer);
            let (OpAt { at, op }, _) =
                *ops[exit.map_or(0, |exit| exit + 1)..].iter().find(|op| is_ours(op))?;
            Some(Site { at, op: Some(op) })
        };
        ebbs.iter().filter_map(site).collect()
    }
}
