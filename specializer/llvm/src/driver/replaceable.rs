//! Compiles C so that some functions can be replaced later.
//!
//! LLVM neither inlines a weak function nor believes anything that it learns from its body. So clang runs twice:
//! once with no passes, and once on that IR with those functions made weak. The file's `static` variables are made
//! external as well, or LLVM would fold, shrink or split what another body is to share. Both are undone after the import.
//!
//! A function that is only to stay out of line is made weak too, and nothing else changes for it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use millsim_module::{Definition, Linkage, Module};
use tempfile::TempDir;

use super::{Driver, Error, Made};

const INLINE_ALWAYS: &str = " alwaysinline ";

/// The linkage that each symbol is to have in the module.
#[derive(Default)]
pub(super) struct Disguises(HashMap<String, Linkage>);

/// Optimized IR, and what to undo once it has been imported.
type Disguised = (Made<Vec<u8>>, Disguises);

impl Driver {
    /// `None` if the file defines none of the functions.
    pub(super) fn c_to_replaceable_ir(&self, path: &Path) -> Result<Option<Disguised>, Error> {
        let names = [&self.replaceable[..], &self.out_of_line].concat();
        if names.is_empty() {
            return Ok(None);
        }
        // Otherwise clang would leave out a `static` function that nothing calls, and take `abs` for its own.
        let first = ["-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-femit-all-decls", "-x", "c"];
        let not_built_in = names.iter().map(|name| OsString::from(format!("-fno-builtin-{name}")));
        let Made { product, warnings } =
            self.run_as_cc(path, not_built_in.chain(first.map(OsString::from)))?;
        let Some((text, disguises)) = disguise(&String::from_utf8_lossy(&product), &names, &self.replaceable)
        else {
            return Ok(None);
        };
        let scratch = TempDir::with_prefix("millsim-ir-").map_err(Error::Scratch)?;
        let file = scratch.path().join("unoptimized.ll");
        fs::write(&file, text).map_err(Error::Scratch)?;
        let second = ["-S", "-emit-llvm", "-w", "-Qunused-arguments", "-x", "ir"];
        let Made { product, .. } = self.run_as_cc(&file, second.map(OsString::from))?;
        Ok(Some((Made { product, warnings }, disguises)))
    }

    /// For a module whose functions were compiled with no knowledge of those bodies.
    pub(super) fn mark_replaceable(&self, module: &mut Module) {
        for entry in module.symbols.values_mut().filter(|entry| self.replaceable.contains(&entry.name)) {
            if let Definition::Function(function) = &mut entry.definition {
                function.is_replaceable = true;
                if entry.linkage == Linkage::Private {
                    entry.linkage = Linkage::Public;
                }
            }
        }
    }
}

impl Disguises {
    pub fn undo(&self, module: &mut Module) {
        for entry in module.symbols.values_mut() {
            entry.linkage = self.0.get(&entry.name).copied().unwrap_or(entry.linkage);
        }
    }
}

/// `replaceable` are among `names`.
fn disguise(text: &str, names: &[String], replaceable: &[String]) -> Option<(String, Disguises)> {
    let shares_statics =
        text.lines().any(|line| line.starts_with("define ") && named_function(line, replaceable).is_some());
    let groups: HashMap<&str, &str> =
        text.lines().filter_map(|line| line.strip_prefix("attributes #")?.split_once(" = ")).collect();
    let (mut disguises, mut defines_any) = (Disguises::default(), false);
    let (mut lines, mut new_groups) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let mut line = line.to_owned();
        if let Some((name, rest)) = line.strip_prefix('@').and_then(|line| line.split_once(" = internal "))
            && shares_statics
            && rest.split(' ').take(3).any(|word| word == "global")
            && !name.starts_with('"')
        {
            disguises.0.insert(name.to_owned(), Linkage::Private);
            line = format!("@{name} = {rest}");
        } else if let Some(name) = named_function(&line, names).filter(|_| !line.starts_with(['@', '!'])) {
            if let Some(rest) = line.strip_prefix("define ") {
                let (word, after) = rest.split_once(' ')?;
                let (linkage, rest) = match word {
                    "internal" | "private" if replaceable.contains(name) => (Linkage::Public, after),
                    "internal" | "private" => (Linkage::Private, after),
                    // The `inline` of C99, whose real definition is in some other file.
                    "available_externally" | "weak" | "weak_odr" | "linkonce" | "linkonce_odr" => {
                        (Linkage::Weak, after)
                    }
                    _ => (Linkage::Public, rest),
                };
                disguises.0.insert(name.clone(), linkage);
                (line, defines_any) = (format!("define weak {rest}"), true);
            }
            // `always_inline` on the function, or `flatten` on a caller, would override weakness.
            let number = line.rsplit_once(" #").and_then(|(_, rest)| rest.split([' ', ',']).next());
            if let Some((number, group)) = number.and_then(|number| groups.get_key_value(number))
                && group.contains(INLINE_ALWAYS)
            {
                let new = groups.len() + new_groups.len();
                new_groups
                    .push(format!("attributes #{new} = {}", group.replace(INLINE_ALWAYS, " inlinehint ")));
                line = line.replacen(&format!(" #{number}"), &format!(" #{new}"), 1);
            }
        }
        lines.push(line);
    }
    lines.extend(new_groups);
    defines_any.then(|| (lines.join("\n") + "\n", disguises))
}

/// The one of the functions that a line of IR defines or calls.
fn named_function<'a>(line: &str, names: &'a [String]) -> Option<&'a String> {
    let (spelt, _) = line.split_once(" @")?.1.split_once('(')?;
    let name = match spelt.trim_matches('"') {
        "__main_argc_argv" => "main",
        name => name,
    };
    names.iter().find(|own| *own == name)
}
