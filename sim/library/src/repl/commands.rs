//! The entries that start with a colon.

use std::fmt::Write;
use std::path::Path;

use millsim_module::symbols::Mutability;
use millsim_module::{Definition, Linkage};

use super::{Repl, Reply, refused};
use crate::files::has_extension;
use crate::machine::Variables;
use crate::{Error, Member, write_file};

type Action = fn(&mut Repl, &str) -> Result<String, Error>;

struct Command {
    name: &'static str,
    /// In brackets if it may be left out.
    argument: &'static str,
    summary: &'static str,
    /// `None` to leave.
    action: Option<Action>,
}

const fn command(
    name: &'static str,
    argument: &'static str,
    summary: &'static str,
    action: Action,
) -> Command {
    Command { name, argument, summary, action: Some(action) }
}

/// Each has a first letter of its own.
const COMMANDS: [Command; 7] = [
    command(
        "functions",
        "[TEXT]",
        "list the functions, or those whose names have this text",
        Repl::functions,
    ),
    command("globals", "[TEXT]", "list the globals, with their sizes", Repl::globals),
    command("load", "INPUT", "add or replace what a file defines; variables keep their values", Repl::load),
    command("save", "FILE", "write the load module, as genAsm if the name ends in .gen", Repl::save),
    command(
        "member",
        "[NAME|FILE.ron]",
        "show the member, or move to another with the same memory",
        Repl::member,
    ),
    command("help", "", "show this", Repl::help),
    Command { name: "quit", argument: "", summary: "leave", action: None },
];

const FORMS: [(&str, &str); 6] = [
    ("gcd(12, 18)", "call a function; values: 1.5 \"text\" {1, 2} [1, 2] &[1, 2] out[16] @name null"),
    ("$  $2  $2.x  $2[0]", "the last result, the second, or a part of it; also as an argument"),
    ("NAME", "show a global's value, or a function's signature"),
    ("int f(void) { ... }", "add or replace a function, a variable or a type in C; #include works too"),
    ("func @f() { ... }", "the same in genAsm"),
    ("Ctrl-C", "stop a call, or drop the lines that are being typed"),
];

impl Repl {
    pub(super) fn command(&mut self, name: &str, argument: &str) -> Result<Reply, Error> {
        let command = COMMANDS.iter().find(|command| !name.is_empty() && command.name.starts_with(name));
        let command =
            command.ok_or_else(|| refused(format!("there is no command `:{name}`; `:help` lists them")))?;
        if !command.argument.starts_with('[') && command.argument.is_empty() != argument.is_empty() {
            return Err(refused(format!("the form is `{}`", command.form())));
        }
        command.action.map_or(Ok(Reply::Quit), |action| action(self, argument).map(Reply::Text))
    }

    /// The module's own names that have this text, in the order of the alphabet.
    fn named<'a>(&'a self, text: &str) -> Vec<(&'a str, &'a Definition)> {
        let symbols = self.machine.module().graph.symbols.values();
        let own =
            symbols.filter(|it| !matches!(it.linkage, Linkage::Weak) && !it.name.starts_with("__mill_"));
        let is_usable = |linkage, definition: &Definition| match definition {
            Definition::Data(data) => linkage != Linkage::Private || data.mutability == Mutability::Writable,
            Definition::Undefined => false,
            _ => linkage != Linkage::Private,
        };
        let chosen = own.filter(|it| it.name.contains(text) && is_usable(it.linkage, &it.definition));
        let mut found: Vec<_> = chosen.map(|it| (&*it.name, &it.definition)).collect();
        found.sort_by_key(|&(name, _)| name);
        found
    }

    fn functions(&mut self, text: &str) -> Result<String, Error> {
        let signatures =
            self.named(text).into_iter().filter_map(|(name, _)| self.machine.module().signature(name));
        Ok(signatures.map(|signature| format!("{signature}\n")).collect())
    }

    fn globals(&mut self, text: &str) -> Result<String, Error> {
        let mut lines = String::new();
        for (name, definition) in self.named(text) {
            if let Definition::Data(data) = definition {
                _ = writeln!(lines, "{name}: {} byte{}", data.size, if data.size == 1 { "" } else { "s" });
            }
        }
        Ok(lines)
    }

    fn load(&mut self, input: &str) -> Result<String, Error> {
        self.define_with(Variables::Keep, |sources, module| sources.files(&[Path::new(input)], Some(module)))
    }

    fn save(&mut self, file: &str) -> Result<String, Error> {
        let module = self.machine.module();
        if has_extension(file, &["gen"]) {
            write_file(file, module.to_genasm())?;
        } else if has_extension(file, &["mill", "o"]) {
            module.save(file)?;
        } else {
            return Err(refused(format!(
                "`{file}` has to end in .mill, .o or .gen, so that no source is lost"
            )));
        }
        Ok(format!("saved {file}\n"))
    }

    fn member(&mut self, name: &str) -> Result<String, Error> {
        if !name.is_empty() {
            self.machine.move_to(Member::find(name)?)?;
        }
        let member = self.machine.member();
        Ok(format!("{}: {}\n", member.name(), member.summary()))
    }

    fn help(&mut self, _: &str) -> Result<String, Error> {
        let forms = FORMS.iter().map(|&(form, summary)| (form.to_owned(), summary));
        let commands = COMMANDS.iter().map(|command| (command.form(), command.summary));
        Ok(forms.chain(commands).map(|(form, summary)| format!("{form:25}{summary}\n")).collect())
    }
}

impl Command {
    fn form(&self) -> String {
        format!(":{} {}", self.name, self.argument).trim_end().to_owned()
    }
}
