//! Finds what a program needs, copying each definition when it is first reached.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::bind::{Binder, Spot, Target, Unit};
use super::gather::Gathering;
use super::messages::SHOWN;
use super::{LinkError, Missing, made};
use crate::file::source::Kind;
use crate::{Definition, Linkage, SymbolData};

#[derive(Default)]
pub(super) struct Reached {
    pub gathering: Gathering,
    /// By the declaration that stands for each, which is kept as a weak one.
    pub missing: BTreeMap<Spot, Missing>,
}

pub(super) enum Stop {
    /// A library wants what a member of an archive defines, as start-up wants `main`.
    NeedsMember(Unit),
    Failed(LinkError),
}

impl From<LinkError> for Stop {
    fn from(error: LinkError) -> Self {
        Self::Failed(error)
    }
}

pub(super) fn from(binder: &mut Binder, starts: &[Spot]) -> Result<Reached, Stop> {
    let hooks = binder.hooks().concat().into_iter().map(|(_, function)| function);
    let mut pending: VecDeque<(Spot, Option<Spot>)> =
        starts.iter().copied().chain(hooks).map(|spot| (spot, None)).collect();
    let mut reached = Reached::default();
    let mut aliases = FxHashMap::default();
    let Gathering { kept, targets } = &mut reached.gathering;
    while let Some((spot, user)) = pending.pop_front() {
        if targets.contains_key(&spot) {
            continue;
        }
        let (target, last) = through_aliases(binder, spot, &mut aliases)?;
        targets.insert(spot, target);
        let home = target.home;
        let heading = binder.heading(home);
        let is_made = made::is_hook_caller(heading);
        if heading.kind == Kind::Undefined && !is_made && binder.heading(last).linkage != Linkage::Weak {
            let is_among_first = reached.missing.len() < SHOWN;
            reached.missing.entry(home).or_insert_with(|| Missing {
                name: heading.name.to_owned(),
                wanted_by: user
                    .map(|user| (binder.heading(user).name.to_owned(), binder.input_name(user).to_owned())),
                private_in: None,
                similar: is_among_first.then(|| binder.meant_by(heading.name, user)).flatten(),
            });
        }
        if kept.contains_key(&home) {
            continue;
        }
        let mut entry = match heading.kind == Kind::Undefined || is_made {
            true => SymbolData::new(heading.name, Linkage::Weak, Definition::Undefined),
            false => binder.copy(home)?,
        };
        if let Definition::Function(function) = &mut entry.definition {
            function.empty_unreachable_blocks();
        }
        entry.definition.each_symbol(|symbol| pending.push_back((Spot { symbol, ..home }, Some(home))));
        kept.insert(home, entry);
    }
    note_private_namesakes(binder, &mut reached.missing);
    Ok(reached)
}

/// A target, and the last symbol on the way to it, whose linkage says whether it may stay undefined.
type Followed = (Target, Spot);

/// `known` has where each alias that has been passed leads, so that no chain is followed twice.
fn through_aliases(
    binder: &mut Binder,
    mut spot: Spot,
    known: &mut FxHashMap<Spot, Followed>,
) -> Result<Followed, Stop> {
    let (mut passed, mut path) = (FxHashSet::default(), Vec::new());
    let (mut target, last) = loop {
        if let Some(member) = binder.member_for(spot) {
            return Err(Stop::NeedsMember(member));
        }
        let home = binder.home(spot);
        if let Some(&followed) = known.get(&home) {
            break followed;
        }
        let alias =
            (binder.heading(home).kind == Kind::Alias).then(|| binder.definition(home)).transpose()?;
        let Some(Definition::Alias { target, offset }) = alias else {
            break (Target { home, offset: 0 }, spot);
        };
        if !passed.insert(home) {
            return Err(LinkError::AliasCycle(binder.heading(home).name.to_owned()).into());
        }
        path.push((home, offset));
        spot = Spot { symbol: target, ..home };
    };
    for (alias, offset) in path.into_iter().rev() {
        target.offset = target.offset.wrapping_add(offset);
        known.insert(alias, (target, last));
    }
    Ok((target, last))
}

fn note_private_namesakes(binder: &Binder, missing: &mut BTreeMap<Spot, Missing>) {
    if missing.is_empty() {
        return;
    }
    let private =
        binder.program_symbols().into_iter().filter(|&spot| binder.heading(spot).linkage == Linkage::Private);
    let inputs: FxHashMap<&str, &str> =
        private.map(|spot| (binder.heading(spot).name, binder.input_name(spot))).collect();
    for missing in missing.values_mut() {
        missing.private_in = inputs.get(&*missing.name).map(|&input| input.to_owned());
    }
}
