//! What a new C definition sees: the directives, types and declarations of the C that came before it.

use std::collections::HashSet;
use std::fmt::Write;

use super::items::{Item, Role};
use super::tokens::{self, Kind};

/// An item as later text needs it, or all the items of one `#if`.
#[derive(Clone, Default)]
pub(super) struct Entry {
    /// A `#line` directive.
    place: String,
    text: String,
    /// The tags, `typedef`s and constants that it defines, which C lets nothing define again.
    types: Vec<String>,
    /// The functions and variables that it declares.
    objects: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct Context {
    entries: Vec<Entry>,
}

/// A `#line` directive.
pub(super) fn place(origin: &str, line: usize) -> String {
    format!("#line {line} \"{}\"\n", origin.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " "))
}

/// The entries for some items of `text`. `size` gives a variable's bytes.
pub(super) fn entries<'a>(
    items: impl IntoIterator<Item = &'a Item<'a>>,
    (origin, text): (&str, &str),
    size: impl Fn(&str) -> Option<u32>,
) -> Vec<Entry> {
    let (mut entries, mut entry, mut nesting) = (Vec::new(), Entry::default(), 0);
    let (mut line, mut counted) = (1, 0);
    for item in items.into_iter().filter(|item| item.role != Role::Unknown) {
        let start = item.range().start;
        line += text[std::mem::replace(&mut counted, start)..start].matches('\n').count();
        if nesting == 0 {
            entry.place = place(origin, line);
        }
        _ = writeln!(entry.text, "{}", item.declaration(text, &size));
        entry.types.extend(item.types().into_iter().map(str::to_owned));
        let names = if item.role == Role::Type { &mut entry.types } else { &mut entry.objects };
        names.extend(item.names.iter().map(|&name| name.to_owned()));
        nesting = (nesting + item.nesting()).max(0);
        if nesting == 0 {
            entries.push(std::mem::take(&mut entry));
        }
    }
    entries
}

impl Entry {
    fn is_outdated_by(&self, new: &Self) -> bool {
        let is_redeclared = self.objects.iter().all(|name| new.objects.contains(name));
        self.types.iter().any(|name| new.types.contains(name))
            || (self.types.is_empty() && !self.objects.is_empty() && is_redeclared)
    }

    fn mentions(&self, names: &HashSet<String>) -> bool {
        tokens::tokens(&self.text).iter().any(|token| token.kind == Kind::Word && names.contains(token.text))
    }
}

impl Context {
    /// Puts each entry in place of any that it outdates, and what depended on those after it.
    pub fn add(&mut self, entries: impl IntoIterator<Item = Entry>) {
        for new in entries {
            let (mut moved_types, mut moved) = (HashSet::new(), Vec::new());
            for old in std::mem::take(&mut self.entries) {
                if old.is_outdated_by(&new) {
                    moved_types.extend(old.types);
                } else if !moved_types.is_empty() && old.mentions(&moved_types) {
                    moved_types.extend(old.types.iter().cloned());
                    moved.push(old);
                } else {
                    self.entries.push(old);
                }
            }
            self.entries.push(new);
            self.entries.extend(moved);
        }
    }

    /// Forgets the declarations that these entries outdate.
    pub fn make_way_for(&mut self, entries: &[Entry]) {
        self.entries.retain(|old| !entries.iter().any(|new| old.is_outdated_by(new)));
    }

    pub fn has_type(&self, name: &str) -> bool {
        self.entries.iter().flat_map(|entry| &entry.types).any(|own| own == name)
    }

    pub fn has_object(&self, name: &str) -> bool {
        self.entries.iter().flat_map(|entry| &entry.objects).any(|own| own == name)
    }

    /// As C, with `more` after it. It has been warned about before.
    pub fn text(&self, more: &str) -> String {
        let entries: String = self.entries.iter().flat_map(|entry| [&*entry.place, &*entry.text]).collect();
        format!(
            "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n\
             {entries}{}{more}\n#pragma clang diagnostic pop\n",
            place("the module", 1)
        )
    }
}
