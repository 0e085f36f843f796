//! A machine that is driven by lines of text: calls, definitions and commands. `docs/repl.md` describes them.
//!
//! `entry` tells what a text is. `c` compiles C after a `context` of declarations, which `items` finds in earlier
//! C and `declare` makes from the module.

mod c;
mod commands;
mod context;
mod declare;
mod entry;
mod items;
mod tokens;

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::path::Path;

use millsim_host::with_commas;
use millsim_module::{Definition, Linkage};

use self::c::{Sources, TYPED};
use self::entry::Entry;
use crate::machine::Variables;
use crate::value::decode;
use crate::{Compiler, Error, Machine, Message, Module, Run, Specializer, Value};

/// How much is shown of a global whose type is not known.
const MOST_BYTES_SHOWN: usize = 256;

/// What `millsim repl` does, without its terminal.
///
/// ```
/// use millsim::{Compiler, Member, Repl, Reply, Run, Specializer};
///
/// let inputs: [&str; 0] = [];
/// let mut repl = Repl::new(&Compiler::new(), &Specializer::new(Member::builtin("tin")?), &Run::new("repl"), &inputs)?;
/// repl.enter("func @twice(%x: w) -> w {\n %y = add %x, %x\n retn %y\n}")?;
/// repl.enter("twice(10)")?;
/// assert!(matches!(repl.enter("twice($1)")?, Reply::Text(text) if text.starts_with("$2 = 40\n")));
/// # Ok::<(), millsim::Error>(())
/// ```
pub struct Repl {
    machine: Machine,
    sources: Sources,
    /// `$1` and so on.
    results: Vec<Value>,
}

/// What a [`Repl`] answers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reply {
    /// Whole lines to show. There may be none.
    Text(String),
    /// The user asks to leave.
    Quit,
}

fn refused(text: impl fmt::Display) -> Error {
    Error::Input(Message::of(text))
}

/// Does all with an entry that needs neither clang nor a machine, and gives the text that would be passed on. It
/// is for the fuzzer.
#[cfg(feature = "internal")]
pub fn outline(text: &str, results: &[Value]) -> Result<String, Error> {
    match entry::classify(text, |_| false).0 {
        Entry::Call { arguments: values, .. } | Entry::Result(values) => entry::with_results(values, results),
        Entry::GenAsm => Ok(declare::in_genasm(&Default::default(), &tokens::tokens(text))),
        _ => {
            let (tokens, mut context) = (tokens::tokens(text), context::Context::default());
            let (items, mut body) = (items::items(&tokens).0, text.to_owned());
            items.iter().flat_map(items::Item::privacy).for_each(|range| items::blank(&mut body, range));
            context.add(context::entries(&items, (TYPED, text), |_| Some(1)));
            Ok(context.text(&body))
        }
    }
}

impl Repl {
    /// Starts with the functions and data of some [inputs](Compiler), or of none.
    pub fn new(
        compiler: &Compiler,
        specializer: &Specializer,
        run: &Run,
        inputs: &[impl AsRef<Path>],
    ) -> Result<Self, Error> {
        let mut sources = Sources::new(compiler.clone());
        let module = sources.files(&inputs.iter().map(AsRef::as_ref).collect::<Vec<_>>(), None)?;
        Ok(Self { machine: Machine::new(&module, specializer, run)?, sources, results: Vec::new() })
    }

    /// Its machine.
    pub fn machine(&mut self) -> &mut Machine {
        &mut self.machine
    }

    /// Whether the lines so far make an entry, or more are to be read first.
    pub fn is_complete(&self, text: &str) -> bool {
        self.classify(text).1
    }

    /// Does what an entry says. After an error, a fault included, the next entry can follow.
    pub fn enter(&mut self, text: &str) -> Result<Reply, Error> {
        Ok(Reply::Text(match self.classify(text).0 {
            Entry::Nothing => String::new(),
            Entry::Command { name, argument } => return self.command(name, argument),
            Entry::Call { function, arguments } => self.call(function, arguments)?,
            Entry::Name(name) => self.show(name)?,
            Entry::Result(text) => {
                format!("{}\n", entry::with_results(text, &self.results)?.parse::<Value>()?)
            }
            Entry::GenAsm => {
                let known = declare::in_genasm(self.machine.linked(), &tokens::tokens(text));
                let module = Module::from_genasm(&format!("{text}\n{known}"), &format!("{TYPED}.gen"))?;
                self.define(&module, Variables::Reset)?
            }
            Entry::C => self.define_with(Variables::Reset, |sources, module| sources.typed(text, module))?,
            Entry::Other => {
                return Err(refused(
                    "this is no call, definition or command\n  \
                     an expression has to stand in a function; `:help` says what can be typed",
                ));
            }
        }))
    }

    fn classify<'a>(&self, text: &'a str) -> (Entry<'a>, bool) {
        entry::classify(text, |name| self.machine.module().graph.find(name).is_some())
    }

    /// Keeps a value, and gives its name.
    fn keep(&mut self, value: &Value) -> String {
        self.results.push(value.clone());
        format!("${}", self.results.len())
    }

    fn call(&mut self, function: &str, arguments: &str) -> Result<String, Error> {
        let arguments = Value::parse_list(&entry::with_results(arguments, &self.results)?)?;
        self.machine.link_from_library(function)?;
        let signature = self.machine.signature(function)?;
        let returned = self.machine.call(function, &arguments)?;
        let shown = self.machine.show(&signature, &returned);
        let values = returned.results.iter().chain(returned.outputs.iter().map(|output| &output.value));
        let mut text = String::new();
        for (index, (value, line)) in values.zip(shown.lines()).enumerate() {
            // A buffer's line has its name already.
            let joint = if index < returned.results.len() { " =" } else { ":" };
            _ = writeln!(text, "{}{joint} {line}", self.keep(value));
        }
        let plural = if returned.cycles == 1 { "" } else { "s" };
        Ok(format!("{text}{} cycle{plural}\n", with_commas(returned.cycles)))
    }

    /// A function's signature, or a global's value.
    fn show(&mut self, name: &str) -> Result<String, Error> {
        let graph = self.machine.linked();
        let size = match graph.find(name).map(|symbol| &graph.symbols[symbol].definition) {
            Some(Definition::Data(data)) => data.size as usize,
            _ => return Ok(format!("{}\n", self.machine.signature(name)?)),
        };
        let address = self.machine.address(name)?;
        let typed = self.sources.context.has_object(name).then(|| self.sources.type_of(name)).flatten();
        let memory = self.machine.memory();
        let bytes = memory.read(address, size)?;
        let typed = typed.and_then(|(ty, module)| {
            let (source, records) = (ty.source()?, &module.graph.records);
            decode::size(&source, records).ok().filter(|&wanted| wanted <= size)?;
            Some((decode::value(&source, bytes, records).ok()?, ty))
        });
        let Some((value, ty)) = typed else {
            let shown: String =
                bytes.iter().take(MOST_BYTES_SHOWN).map(|byte| format!(" {byte:02x}")).collect();
            let more = if size > MOST_BYTES_SHOWN { " ..." } else { "" };
            return Ok(format!("{size} bytes of no known type:{shown}{more}\n"));
        };
        let shown = memory.as_shown(&ty, &value);
        Ok(format!("{} = {shown}\n", self.keep(&value)))
    }

    fn define_with(
        &mut self,
        variables: Variables,
        compile: impl FnOnce(&mut Sources, &Module) -> Result<Module, Error>,
    ) -> Result<String, Error> {
        let mut sources = self.sources.clone();
        let module = compile(&mut sources, self.machine.module())?;
        let report = self.define(&module, variables)?;
        self.sources = sources;
        Ok(report)
    }

    /// Says what is new, and what has been replaced.
    fn define(&mut self, module: &Module, variables: Variables) -> Result<String, Error> {
        let defined = |module: &Module| -> BTreeSet<String> {
            let symbols = module.graph.symbols.values();
            let public =
                symbols.filter(|it| it.linkage == Linkage::Public && it.definition != Definition::Undefined);
            // clang gives some `main`s a second name.
            public.map(|symbol| symbol.name.clone()).filter(|name| name != "__main_void").collect()
        };
        if module.graph.symbols.values().all(|symbol| symbol.definition == Definition::Undefined) {
            return Ok(String::new());
        }
        let before = defined(self.machine.module());
        let edit = self.machine.define_with(module, variables)?;
        edit.warnings.iter().for_each(|warning| self.sources.warn(warning));
        let (old, new): (Vec<_>, Vec<_>) =
            defined(module).into_iter().partition(|name| before.contains(name));
        let is_kept = |name: &String| variables == Variables::Keep && module.signature(name).is_none();
        let (kept, replaced) = old.into_iter().partition(is_kept);
        let lists = [("defined", new), ("replaced", replaced), ("kept", kept)];
        let lines = lists.into_iter().filter(|(_, names)| !names.is_empty());
        Ok(lines.map(|(verb, names)| format!("{verb} {}\n", names.join(", "))).collect())
    }
}

impl fmt::Debug for Repl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Repl").field("machine", &self.machine).finish_non_exhaustive()
    }
}
