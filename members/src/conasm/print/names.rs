//! Spells the names of a program so that no two are alike.

use std::collections::BTreeSet;

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::Program;
use crate::conasm::listing::Listing;
use crate::conasm::position_named;
use crate::data::DatumId;
use crate::program::{EbbId, Label, RoutineId, Scope, ValueName};
use crate::text::Names;
use crate::text::lex::{quote, spell, spell_label};

/// What a label that the program lacks is printed as.
const MISSING: &str = "@\"?\"";

/// A function with a longer name, as in Rust, would crowd out the ops.
const LONGEST_SOURCE_NAME: usize = 24;

/// The second of a name is `name.2`.
fn no_names() -> Names {
    Names::counting_from(2)
}

pub(super) struct Symbols {
    routines: PrimaryMap<RoutineId, (String, PrimaryMap<EbbId, String>)>,
    data: PrimaryMap<DatumId, String>,
}

impl Symbols {
    pub fn new(program: &Program) -> Self {
        let routines = program.routines.values();
        let routines = routines.map(|routine| (&*routine.name, routine.ebbs.values().map(|ebb| &*ebb.name)));
        Self::of_names(routines, program.data.values().map(|datum| &*datum.name))
    }

    /// Each routine comes with the names of its EBBs.
    pub fn of_names<'a>(
        routines: impl Iterator<Item = (&'a str, impl Iterator<Item = &'a str>)>,
        data: impl Iterator<Item = &'a str>,
    ) -> Self {
        let mut globals = no_names();
        let mut global = |name: &str| format!("@{}", spell(&globals.claim(name)));
        let routines = routines.map(|(routine, ebbs)| {
            let mut labels = no_names();
            let label =
                |name: String| if position_named(&name).is_some() { quote(name) } else { spell_label(&name) };
            (global(routine), ebbs.map(|ebb| label(labels.claim(ebb))).collect())
        });
        Self { routines: routines.collect(), data: data.map(global).collect() }
    }

    pub fn routine(&self, id: RoutineId) -> &str {
        self.routines.get(id).map_or(MISSING, |(name, _)| name)
    }

    pub fn ebb(&self, routine: RoutineId, ebb: EbbId) -> &str {
        self.routines.get(routine).and_then(|(_, ebbs)| ebbs.get(ebb)).map_or(MISSING, String::as_str)
    }

    /// Within a routine, its own EBBs go by their labels alone.
    pub fn label(&self, label: Label, within: Option<RoutineId>) -> String {
        match label {
            Label::Data(id) => self.data.get(id).map_or(MISSING, String::as_str).to_owned(),
            Label::Code(routine, EbbId::ENTRY) => self.routine(routine).to_owned(),
            Label::Code(routine, ebb) if within == Some(routine) => self.ebb(routine, ebb).to_owned(),
            Label::Code(routine, ebb) => format!("{}:{}", self.routine(routine), self.ebb(routine, ebb)),
        }
    }
}

/// The names of one routine's values and sources.
pub(super) struct Locals {
    values: FxHashMap<ValueName, String>,
    sources: Vec<String>,
}

impl Locals {
    pub fn new(names: &[Box<str>], scopes: &[Scope], listing: &Listing) -> Self {
        let entries = listing.blocks.values().flat_map(|block| &block.entry);
        let declared = entries.chain(listing.statements().flat_map(|statement| &statement.results));
        let used: BTreeSet<ValueName> = declared
            .filter_map(|value| value.name)
            .chain(listing.reads.values().filter_map(|read| read.name))
            .collect();
        let (mut values, mut sources) = (no_names(), no_names());
        let value = |value: ValueName| {
            let name = names.get(value.as_u32() as usize).filter(|name| !name.is_empty());
            let name = name.map_or_else(|| value.as_u32().to_string(), |name| name.to_string());
            (value, format!("%{}", spell(&values.claim(&name))))
        };
        // Inlining brings in many functions of one file, and their names tell them apart better than numbers.
        let source = |scope: &Scope| {
            let (file, function) = (file_word(&scope.file), file_word(&scope.function));
            let by_function = sources.is_taken(&file) && function.len() <= LONGEST_SOURCE_NAME;
            sources.claim(if by_function { &function } else { &file })
        };
        Self { values: used.into_iter().map(value).collect(), sources: scopes.iter().map(source).collect() }
    }

    pub fn value(&self, name: ValueName) -> &str {
        &self.values[&name]
    }

    /// A short name for each of the routine's scopes.
    pub fn sources(&self) -> &[String] {
        &self.sources
    }
}

/// A file's own name, made into a word.
fn file_word(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
    let start = if name.starts_with(|c: char| c.is_ascii_alphabetic()) { "" } else { "_" };
    start
        .chars()
        .chain(name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '_' }))
        .collect()
}
