//! Tells when a donor's private variable is one that the module has already.
//!
//! A new version of a function has the `static` variables of the old, and must go on sharing them with the rest of
//! its file. But two files may also pick one name by chance. So besides the name, the size and the first value, it
//! takes a link between the two: the old body uses the variable, or a function from the new body's file does.

use std::collections::BTreeSet;
use std::path::Path;

use super::{folded, reach};
use crate::symbols::{Mutability, Reference};
use crate::{Data, Definition, Function, Module, Symbol};

pub(super) struct Statics<'a> {
    module: &'a Module,
    donor: &'a Module,
    /// The module's variables that have such a link, and that no variable of the donor has been found to be.
    candidates: Vec<Symbol>,
}

pub(super) enum Match {
    Same(Symbol),
    /// It has another size or first value.
    Namesake(Symbol),
}

impl<'a> Statics<'a> {
    pub fn new(module: &'a Module, replaced: &[Symbol], donor: &'a Module, taken: &[Symbol]) -> Self {
        let file = |function: &'a Function| Path::new(folded::source_file(function)?).file_name();
        let files: BTreeSet<_> = taken.iter().filter_map(|&symbol| file(donor.function(symbol)?)).collect();
        let neighbours = module.functions().filter(|(_, it)| file(it).is_some_and(|it| files.contains(it)));
        let neighbours: Vec<Symbol> = neighbours.map(|(symbol, _)| symbol).collect();
        let parts =
            [replaced, &neighbours].into_iter().flat_map(|starts| reach::private_parts(module, starts));
        Self {
            module,
            donor,
            candidates: parts.filter(|&symbol| variable(module, symbol).is_some()).collect(),
        }
    }

    pub fn find(&mut self, other: Symbol) -> Option<Match> {
        let (wanted, name) = (variable(self.donor, other)?, &self.donor.symbols[other].name);
        let named = |symbol: &Symbol| &*self.module.symbols[*symbol].name;
        // Linking may have given the module's a number. An exact name comes first.
        let exact = self.candidates.iter().filter(|it| named(it) == name);
        let is_donors_own = |symbol: &Symbol| self.donor.find(named(symbol)).is_some();
        let numbered = self.candidates.iter().filter(|it| stem(named(it)) == name && !is_donors_own(it));
        let namesakes: Vec<Symbol> = exact.chain(numbered).copied().collect();
        let is_same =
            |&own: &Symbol| variable(self.module, own).is_some_and(|own| self.start_alike(own, wanted));
        let Some(same) = namesakes.iter().copied().find(is_same) else {
            return namesakes.first().copied().map(Match::Namesake);
        };
        self.candidates.retain(|&candidate| candidate != same);
        Some(Match::Same(same))
    }

    fn start_alike(&self, own: &Data, other: &Data) -> bool {
        let addresses = |module: &'a Module, data: &Data| {
            let name = |reference: Reference| stem(&module.symbols[reference.symbol].name);
            let each = data.relocations.iter();
            each.map(|it| (it.offset, it.width, it.addend, name(it.target), it.minus.map(name)))
                .collect::<Vec<_>>()
        };
        own.size == other.size
            && own.align >= other.align
            && significant(&own.bytes) == significant(&other.bytes)
            && addresses(self.module, own) == addresses(self.donor, other)
    }
}

/// A table of labels belongs to one body, so it is no variable.
fn variable(module: &Module, symbol: Symbol) -> Option<&Data> {
    let Definition::Data(data) = &module.symbols[symbol].definition else { return None };
    (data.mutability == Mutability::Writable && data.references().all(|it| it.block.is_none()))
        .then_some(data)
}

/// Without a last `.1`, `.2` and so on.
fn stem(name: &str) -> &str {
    name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok()).map_or(name, |(stem, _)| stem)
}

/// Without the zeros at the end.
pub(super) fn significant(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
