//! Member files and `--set`: both are lists of changes to fields.

use std::fmt::{self, Write};
use std::path::Path;

use ron::value::RawValue;
use serde::de::{self, DeserializeSeed, MapAccess, Visitor};

use super::keys::{groups, unknown_field};
use super::validate::Flaw;
use super::{Key, Limit, Member};
use crate::Diagnostic;
use crate::text::Source;

const BASE: &str = "base";
const FORM: &str = "a member file is RON, such as `(base: \"silver\", belt: 32, exu: (slots: 6))`";
/// Hundreds of times the size of a whole member with its comments.
const FILE_LIMIT: usize = 1 << 20;

/// A field as a file gives it. `name` and `value` are slices of the file, which is how they are located.
struct Entry<'a> {
    key: String,
    name: &'a str,
    value: &'a str,
}

/// Collects the fields of the whole file, or of one of its groups.
struct Group<'a, 'text> {
    prefix: &'a str,
    entries: &'a mut Vec<Entry<'text>>,
}

impl<'text> DeserializeSeed<'text> for Group<'_, 'text> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'text>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'text> Visitor<'text> for Group<'_, 'text> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("fields in parentheses, as in `(name: value, ...)`,")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<M: MapAccess<'text>>(self, mut fields: M) -> Result<(), M::Error> {
        while let Some(name) = fields.next_key::<&str>()? {
            let key = format!("{}{name}", self.prefix);
            if groups().any(|group| group == key) {
                fields.next_value_seed(Group { prefix: &format!("{key}."), entries: self.entries })?;
            } else {
                let value = fields.next_value::<&RawValue>()?.trim().get_ron();
                self.entries.push(Entry { key, name, value });
            }
        }
        Ok(())
    }
}

/// A value that is not of the field's type.
fn wrong_type(key: &Key, value: &str) -> Diagnostic {
    let switches = ["true", "false"].into_iter().filter(|_| key.limit == Limit::Switch);
    Flaw::outside_limit(key).diagnostic.suggest(value, switches)
}

struct File<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> File<'a> {
    fn at(&self, diagnostic: Diagnostic, part: &str) -> Diagnostic {
        let span = self.text.as_bytes().as_ptr_range();
        let start = part.as_ptr().addr().clamp(span.start.addr(), span.end.addr()) - span.start.addr();
        diagnostic.at(self.name, self.text, start..start + part.len())
    }

    /// Finds a field that is spelled as `--set` spells it, which RON cannot read.
    fn dotted_field(&self) -> Option<Diagnostic> {
        let lines = self.text.lines().filter_map(|line| line.split("//").next());
        lines.flat_map(|line| line.split([',', '(', ')'])).find_map(|field| {
            let (name, value) = field.split_once(':')?;
            let (name, value) = (name.trim(), value.trim());
            let (group, inner) =
                name.split_once('.').filter(|(group, _)| groups().any(|known| known == *group))?;
            let value = if value.is_empty() || value.starts_with('[') { "..." } else { value };
            let diagnostic = Diagnostic::new("a field's name cannot have a dot in a member file");
            Some(self.at(diagnostic.advice(format!("write `{group}: ({inner}: {value})`")), name))
        })
    }

    fn entries(&self) -> Result<Vec<Entry<'a>>, Diagnostic> {
        if self.text.trim().is_empty() {
            return Err(Diagnostic::new(format!("{} is empty", self.name)).advice(FORM));
        }
        let mut entries = Vec::new();
        let seed = Group { prefix: "", entries: &mut entries };
        ron::Options::default().from_str_seed(self.text, seed).map_err(|error| {
            self.dotted_field().unwrap_or_else(|| {
                Diagnostic::new(error.code.to_string()).advice(FORM).at_ron(self.name, self.text, &error.span)
            })
        })?;
        for (index, Entry { key, name, .. }) in entries.iter().enumerate() {
            if key != BASE && Key::named(key).is_none() {
                return Err(self.at(unknown_field(key, Some(BASE)), name));
            }
            if entries[..index].iter().any(|earlier| earlier.key == *key) {
                return Err(
                    self.at(Diagnostic::new(format!("`{key}` is given twice")).advice("remove one"), name)
                );
            }
        }
        Ok(entries)
    }

    /// The member that the entries change. If they name no base, they must replace all of it.
    fn base(&self, entries: &[Entry]) -> Result<Member, Diagnostic> {
        if let Some(Entry { value, .. }) = entries.iter().find(|entry| entry.key == BASE) {
            if Member::builtin(value).is_some() {
                let diagnostic = Diagnostic::new("the name of the base needs quotes");
                return Err(self.at(diagnostic.advice(format!("write `base: \"{value}\"`")), value));
            }
            return ron::from_str::<String>(value).ok().and_then(|name| Member::builtin(&name)).ok_or_else(
                || {
                    let message = "`base` must be \"tin\", \"copper\", \"silver\" or \"gold\"";
                    self.at(Diagnostic::new(message).suggest(value.trim_matches('"'), Member::BUILTIN), value)
                },
            );
        }
        // Files are kept for good, so a field that is added in a later release has to be exempt here too, and be
        // given the value that leaves such a member as it was.
        let is_given =
            |key: &&Key| key.limit == Limit::Text || entries.iter().any(|entry| entry.key == key.name);
        let mut missing = Member::keys().iter().filter(|key| !is_given(key));
        let Some(first) = missing.next() else {
            return Ok(Member::builtin(Member::BUILTIN[0]).expect("it is built in"));
        };
        let message = match missing.count() {
            0 => format!("`{}` is missing", first.name),
            more => format!("`{}` and {more} more are missing", first.name),
        };
        let advice = "give every field, or add `base: \"silver\"` to list only changes";
        Err(self.at(
            Diagnostic::new(message).advice(advice),
            entries.first().map_or(&self.text[..0], |entry| entry.name),
        ))
    }
}

impl Member {
    /// Reads a valid member: all its fields, or a `base` and changes to it. One that gives no `name` is named
    /// after the file.
    pub fn from_ron(text: &str, file_name: &str) -> Result<Self, Diagnostic> {
        if text.len() > FILE_LIMIT {
            return Err(Diagnostic::new(format!("{file_name}: a member file can have at most 1 MiB")));
        }
        let file = File { name: file_name, text: Source::new(file_name, text)?.text };
        let entries = file.entries()?;
        let mut member = file.base(&entries)?;
        member.name =
            Path::new(file_name).file_stem().map_or("member".into(), |stem| stem.to_string_lossy().into());
        for (key, value) in entries.iter().filter_map(|entry| Some((Key::named(&entry.key)?, entry.value))) {
            key.set(&mut member, value).ok_or_else(|| file.at(wrong_type(key, value), value))?;
        }
        member.find_flaw().map_err(|Flaw { keys, diagnostic }| {
            match keys.iter().find_map(|key| entries.iter().find(|entry| entry.key == *key)) {
                Some(entry) => file.at(diagnostic, entry.value),
                None => diagnostic,
            }
        })?;
        Ok(member)
    }

    /// This member with some fields changed, in order. Only the final result has to be valid.
    pub fn with_settings(&self, settings: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Self, Diagnostic> {
        let settings = || settings.iter().map(|(key, value)| (key.as_ref().trim(), value.as_ref().trim()));
        let blame = |diagnostic: Diagnostic, key: &str, value: &str| {
            let setting = format!("{key}={value}");
            diagnostic.at("--set", &setting, 0..setting.len())
        };
        let mut member = self.clone();
        for (name, value) in settings() {
            if name == BASE {
                let diagnostic = Diagnostic::new("only a member file has a `base`");
                return Err(blame(diagnostic.advice("choose the member with -m"), name, value));
            }
            let key = Key::find(name).map_err(|error| blame(error, name, value))?;
            if key.set(&mut member, value).is_none() {
                if key.limit != Limit::Text {
                    return Err(blame(wrong_type(key, value), name, value));
                }
                // A shell takes the quotes off a name.
                member.name = value.to_owned();
            }
        }
        member.find_flaw().map_err(|Flaw { keys, diagnostic }| {
            match keys.iter().find_map(|key| settings().rfind(|(name, _)| name == key)) {
                Some((name, value)) => blame(diagnostic, name, value),
                None => diagnostic,
            }
        })?;
        Ok(member)
    }

    /// A whole member file, with a comment on each field.
    pub fn to_ron(&self) -> String {
        let group = |key: &Key| key.name.split_once('.').map(|(group, _)| group);
        let mut text = String::from("(\n");
        for keys in Self::keys().chunk_by(|a, b| group(a) == group(b)) {
            let (mut lines, indent) = (String::new(), if group(&keys[0]).is_some() { 8 } else { 4 });
            for key in keys {
                let name = key.name.rsplit('.').next().unwrap_or_default();
                let field = format!("{:indent$}{name}: {},", "", key.value(self));
                writeln!(lines, "{field:31} // {}", key.summary).expect("a string takes any text");
            }
            text += &match group(&keys[0]) {
                Some(group) => format!("    {group}: (\n{lines}    ),\n"),
                None => lines,
            };
        }
        text + ")\n"
    }
}
