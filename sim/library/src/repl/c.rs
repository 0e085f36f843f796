//! Compiles the C that is typed or loaded, so that each part can use the others and be replaced by a later one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsStr;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use millsim_module::{Definition, Linkage};
use tempfile::TempDir;

use super::context::{self, Context, Entry};
use super::declare;
use super::items::{self, Item, Role};
use super::tokens::{self, Kind};
use crate::provided::is_in_library;
use crate::{Compiler, Error, Message, Module, Type, Warning, files};

/// What messages call typed text.
pub(super) const TYPED: &str = "input";
/// Older versions of clang would only warn, and guess.
const NO_GUESSES: &str = "-Werror=implicit-function-declaration";

/// A clone costs little, so a change is made to one, which is kept only if the machine takes the module.
#[derive(Clone)]
pub(super) struct Sources {
    compiler: Compiler,
    pub context: Context,
    /// The file that defines each name. Another file's `static` namesake has to stay private.
    owners: HashMap<String, PathBuf>,
}

/// C texts in files for clang, each with its name for messages.
struct Scratch {
    folder: TempDir,
    files: Vec<(PathBuf, String)>,
}

impl Scratch {
    fn new() -> Result<Self, Error> {
        let folder = TempDir::with_prefix("millsim-repl-");
        let folder = folder.map_err(|source| Error::Write { path: std::env::temp_dir(), source })?;
        Ok(Self { folder, files: Vec::new() })
    }

    fn add(&mut self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.folder.path().join(format!("{}.c", self.files.len()));
        std::fs::write(&path, text).map_err(|source| Error::Write { path: path.clone(), source })?;
        self.files.push((path.clone(), name.to_owned()));
        Ok(path)
    }

    fn with_names(&self, error: Error) -> Error {
        let rename =
            |text: String, (path, name): &(PathBuf, String)| text.replace(&*path.to_string_lossy(), name);
        let renamed = |message: Message| Message::of(self.files.iter().fold(message.to_string(), rename));
        match error {
            Error::Compile(message) => Error::Compile(renamed(message)),
            Error::Link(message) => Error::Link(renamed(message)),
            other => other,
        }
    }
}

fn compile_text(compiler: &Compiler, text: &str) -> Result<Module, Error> {
    let mut scratch = Scratch::new()?;
    let path = scratch.add(TYPED, text)?;
    compiler.compile(&[path]).map_err(|error| scratch.with_names(error))
}

fn with_functions_replaceable<'a>(compiler: Compiler, items: impl Iterator<Item = &'a Item<'a>>) -> Compiler {
    compiler.replaceable(items.filter(|item| item.role == Role::Function).flat_map(|item| item.names.clone()))
}

fn data_size(module: &Module, name: &str) -> Option<u32> {
    match &module.graph.symbols[module.graph.find(name)?].definition {
        Definition::Data(data) => Some(data.size),
        _ => None,
    }
}

fn is_definition(item: &Item) -> bool {
    matches!(item.role, Role::Function | Role::Variable)
}

impl Sources {
    pub fn new(compiler: Compiler) -> Self {
        // The preprocessor may leave out a function that the text has.
        let compiler = compiler.clone().flags(["-iquote", "."]).on_warning(move |warning| {
            if !matches!(warning, Warning::NotReplaceable(_)) {
                compiler.warn(warning);
            }
        });
        Self { compiler, context: Context::default(), owners: HashMap::new() }
    }

    pub fn warn(&self, warning: impl Display) {
        self.compiler.warn(Warning::Link(Message::of(warning)));
    }

    /// A module of typed C. `machine` is the module that it is to join.
    pub fn typed(&mut self, text: &str, machine: &Module) -> Result<Module, Error> {
        let tokens = tokens::tokens(text);
        let (items, _) = items::items(&tokens);
        let (mut context, mut body) = (self.context.clone(), text.to_owned());
        items.iter().flat_map(Item::privacy).for_each(|range| items::blank(&mut body, range));

        // A type that is defined again goes among the earlier declarations, of which some may need it.
        let is_again = |item: &Item| {
            item.role == Role::Type
                && item.types().iter().chain(&item.names).any(|name| context.has_type(name))
        };
        let goes_first = |item: &&Item| matches!(item.role, Role::Type | Role::Directive);
        let last_again =
            items.iter().rposition(is_again).filter(|_| items.iter().all(|it| it.nesting() == 0));
        let (early, late) = items.split_at(last_again.map_or(0, |last| last + 1));
        context.add(context::entries(early.iter().filter(goes_first), (TYPED, text), |_| None));
        early.iter().filter(goes_first).for_each(|item| items::blank(&mut body, item.range()));
        let rest = early.iter().filter(|item| !goes_first(item)).chain(late);
        context.make_way_for(&context::entries(rest, (TYPED, text), |_| None));

        let macros = late.iter().filter_map(Item::directive).filter(|&(keyword, _)| keyword == "define");
        let unmade: String = macros.map(|(_, name)| format!("#undef {name}\n")).collect();
        let mut whole = context.clone();
        whole.add(context::entries(&items, (TYPED, text), |_| None));
        let words: BTreeSet<&str> =
            tokens.iter().filter(|it| it.kind == Kind::Word).map(|it| it.text).collect();
        let derived = declare::in_c(machine, &whole, &words);

        // clang would otherwise take an earlier `abs` for the one that it knows.
        let is_own = |name: &&&str| {
            let entry = machine.graph.find(name).map(|symbol| &machine.graph.symbols[symbol]);
            entry.is_some_and(|it| it.linkage == Linkage::Public && it.definition != Definition::Undefined)
        };
        let not_built_in = words.iter().filter(is_own).map(|name| format!("-fno-builtin-{name}"));
        let compiler = with_functions_replaceable(
            self.compiler.clone().flags([NO_GUESSES]).flags(not_built_in),
            items.iter(),
        );
        let attempt = |more: &str| {
            let before = context.text(&format!("{more}{unmade}"));
            compile_text(&compiler, &format!("{before}{}{body}\n", context::place(TYPED, 1)))
        };
        // A header may have declared the same things already, in its own words.
        let module = match attempt("") {
            Err(Error::Compile(_)) if !derived.is_empty() => {
                let module = attempt(&derived)?;
                let tokens = tokens::tokens(&derived);
                let (made, _) = items::items(&tokens);
                self.context.add(context::entries(&made, ("the module", &derived), |_| None));
                module
            }
            other => other?,
        };
        self.remember(TYPED, context::entries(&items, (TYPED, text), |name| data_size(&module, name)));
        Ok(module)
    }

    /// One module of some inputs. What their C has as `static` becomes public, where that clashes with nothing.
    pub fn files(&mut self, inputs: &[&Path], machine: Option<&Module>) -> Result<Module, Error> {
        match self.try_files(inputs, machine, true) {
            Err(Error::Link(_)) => self.try_files(inputs, machine, false),
            other => other,
        }
    }

    fn try_files(
        &mut self,
        inputs: &[&Path],
        machine: Option<&Module>,
        exposes: bool,
    ) -> Result<Module, Error> {
        let read = |path: &&Path| {
            let is_c = files::has_extension(path, &["c"]);
            let bytes = is_c.then(|| files::read(&self.compiler.path(path))).transpose()?;
            // clang is to see a file with other bytes as it is, since they may stand in its strings.
            let bytes = bytes.filter(|bytes| str::from_utf8(bytes).is_ok());
            bytes.map(|bytes| files::decode(path, bytes)).transpose()
        };
        let texts: Vec<Option<String>> = inputs.iter().map(read).collect::<Result<_, Error>>()?;
        let tokens: Vec<_> =
            texts.iter().map(|text| tokens::tokens(text.as_deref().unwrap_or_default())).collect();
        let mut items: Vec<Vec<Item>> = tokens.iter().map(|tokens| items::items(tokens).0).collect();
        for (&path, items) in inputs.iter().zip(&items) {
            let public = items.iter().filter(|item| is_definition(item) && !item.has("static"));
            let file = self.identity(path);
            self.owners.extend(public.flat_map(|it| &it.names).map(|&name| (name.to_owned(), file.clone())));
        }

        let (mut scratch, mut paths) = (Scratch::new()?, Vec::new());
        for ((&path, text), items) in inputs.iter().zip(&texts).zip(&mut items) {
            let Some(mut text) = text.clone() else {
                paths.push(path.to_owned());
                continue;
            };
            let private = self.private_names(path, items, machine, exposes);
            items.retain(|item| item.role == Role::Type || !item.names.iter().any(|it| private.contains(it)));
            items.iter().flat_map(Item::privacy).for_each(|range| items::blank(&mut text, range));
            let name = path.to_string_lossy();
            paths.push(scratch.add(&name, &(context::place(&name, 1) + &text))?);
            let folder = Path::new(".").join(path.parent().unwrap_or(path));
            self.compiler = self.compiler.clone().flags([OsStr::new("-iquote"), folder.as_os_str()]);
        }
        let compiler = with_functions_replaceable(self.compiler.clone(), items.iter().flatten());
        let module = compiler.gather(&paths, machine.is_none() && compiler.has_libraries());
        let module = module.map_err(|error| scratch.with_names(error))?;
        for ((path, text), items) in inputs.iter().zip(&texts).zip(&items) {
            let place = (&*path.to_string_lossy(), text.as_deref().unwrap_or_default());
            self.remember(place.0, context::entries(items, place, |name| data_size(&module, name)));
        }
        Ok(module)
    }

    /// The same for every way to name one file.
    fn identity(&self, path: &Path) -> PathBuf {
        self.compiler.path(path).canonicalize().unwrap_or_else(|_| path.to_owned())
    }

    /// Those of a file's `static` names that have to stay so. It becomes the owner of the others.
    fn private_names<'a>(
        &mut self,
        path: &Path,
        items: &[Item<'a>],
        machine: Option<&Module>,
        exposes: bool,
    ) -> HashSet<&'a str> {
        let file = self.identity(path);
        let is_taken = |name: &&str| match self.owners.get(*name) {
            Some(owner) => *owner != file,
            None => is_in_library(name) || machine.is_some_and(|it| it.graph.find(name).is_some()),
        };
        let statics = items.iter().filter(|item| item.has("static"));
        let (private, public): (Vec<_>, Vec<_>) =
            statics.partition(|it| !exposes || it.names.iter().any(is_taken));
        let public = public.into_iter().flat_map(|item| &item.names);
        self.owners.extend(public.map(|&name| (name.to_owned(), file.clone())));
        private.into_iter().flat_map(|item| item.names.iter().copied()).collect()
    }

    /// Adds to what later C sees, if clang takes the result and finds no definition in it.
    fn remember(&mut self, origin: &str, entries: Vec<Entry>) {
        if entries.is_empty() {
            return;
        }
        let mut context = self.context.clone();
        context.add(entries);
        let reason = match compile_text(&self.compiler.clone().on_warning(drop), &context.text("")) {
            Ok(module) => {
                match module.graph.symbols.values().find(|it| it.definition != Definition::Undefined) {
                    Some(symbol) => format!("it would define `{}` again", symbol.name),
                    None => return self.context = context,
                }
            }
            Err(error) => error.to_string().lines().nth(1).unwrap_or_default().to_owned(),
        };
        let warning =
            format!("later C will see only the signatures of `{origin}`, not its declarations\n  {reason}");
        self.warn(warning);
    }

    /// The type that C has declared a variable with, and a module that has the structs in it.
    pub fn type_of(&self, name: &str) -> Option<(Type, Module)> {
        const HOLDER: &str = "__mill_holder";
        let probe = format!(
            "struct {HOLDER} {{ __typeof__({name}) it; }};\nvoid __mill_probe(struct {HOLDER} *it) {{}}"
        );
        let module =
            compile_text(&self.compiler.clone().flags(["-g"]).on_warning(drop), &self.context.text(&probe));
        let module = module.ok()?;
        Some((module.layout(HOLDER)?.fields.pop()?.ty, module))
    }
}
