//! From sources, modules and archives to one load module.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use millsim_llvm::driver::{Driver, Language, Made};
use millsim_llvm::runtime;
use millsim_members::conasm;
use millsim_module::file::File;
use millsim_module::graph::Inlining;
use millsim_module::link::{self, Library, Roots, Undefined, archive};
use millsim_module::{Definition, Function, Linkage, Symbol};

use crate::inputs::{self, Input};
use crate::module::unreadable;
use crate::region::is_called;
use crate::{Error, Image, Member, Message, Module, Specializer, Warning};

type WarningSink = Arc<dyn Fn(Warning) + Send + Sync>;

/// Compiles and links.
///
/// An *input* is the path of a `.c`, `.rs`, `.ll`, `.bc` or `.gen` file, of a load module under any name, or of
/// an `ar` archive of load modules; or it is the name of an [`Example`](crate::Example).
#[derive(Clone, Default)]
pub struct Compiler {
    driver: Driver,
    libraries: Vec<String>,
    library_folders: Vec<PathBuf>,
    warnings: Option<WarningSink>,
}

/// Inputs that have been read, each with its name.
#[derive(Default)]
pub(crate) struct Parts {
    modules: Vec<(String, Module)>,
    archives: Vec<(String, Vec<u8>)>,
}

/// What linking keeps of the inputs.
#[derive(Clone, Copy)]
pub(crate) enum Keep {
    /// What `main` reaches. All that it uses must be defined.
    Reached,
    /// Each public function too. A call of an undefined one faults.
    Public,
}

impl Parts {
    fn merge(self) -> Result<Module, Error> {
        if let Some((name, _)) = self.archives.first() {
            return Err(unreadable(name, "an archive is of use only when linking"));
        }
        match &self.modules[..] {
            [(_, only)] => Ok(only.clone()),
            modules => Ok(joined(link::merge(&link_inputs(modules)).map_err(not_linked)?, modules)),
        }
    }

    fn roots(&self, keep: Keep) -> Roots {
        match keep {
            Keep::Reached => Roots::default(),
            Keep::Public => {
                let names = if self.has_main() { Roots::default().names } else { Vec::new() };
                Roots { names, all_public: true, undefined: Undefined::Fault }
            }
        }
    }

    pub fn has_main(&self) -> bool {
        let mut symbols = self.modules.iter().flat_map(|(_, module)| module.graph.symbols.values());
        symbols.any(|symbol| {
            ["main", link::START].contains(&symbol.name.as_str())
                && symbol.definition != Definition::Undefined
        })
    }
}

impl Compiler {
    /// The sizes that [`Self::vector_bytes`] takes.
    pub const VECTOR_BYTES: &'static [u32] = &[0, 8, 16, 32, 64];

    /// A compiler for `-O2` with source lines, which looks for clang when it first needs one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses this clang, in place of `MILLSIM_CLANG` or a search.
    #[must_use]
    pub fn clang(mut self, path: impl Into<PathBuf>) -> Self {
        self.driver.clang = Some(path.into());
        self
    }

    /// Adds flags for clang, such as `-O1` or `-DSIZE=8`. rustc heeds `-O`, `-w` and `-msimd128`.
    #[must_use]
    pub fn flags(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.driver.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Vectorizes for one of [`Self::VECTOR_BYTES`], 16 by default; 0 turns the vectorizers off.
    pub fn vector_bytes(mut self, bytes: u32) -> Result<Self, Error> {
        if !Self::VECTOR_BYTES.contains(&bytes) {
            let sizes = Self::VECTOR_BYTES.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            let reason = format!("there are no vectors of {bytes} bytes; the sizes are {sizes}");
            return Err(Error::Input(Message::of(reason)));
        }
        self.driver.vector_bytes = Some(bytes);
        Ok(self)
    }

    /// Starts the relative paths of inputs, and those in flags for clang, at this directory.
    #[must_use]
    pub fn directory(mut self, path: impl Into<PathBuf>) -> Self {
        self.driver.directory = Some(path.into()).filter(|path| !path.as_os_str().is_empty());
        self
    }

    /// Its flags and its size of vectors, as the command line spells them.
    pub fn given_flags(&self) -> Vec<String> {
        let flags = self.driver.flags.iter().map(|flag| flag.to_string_lossy().into_owned());
        // A run is the same run on a terminal and off it.
        let flags = flags.filter(|flag| flag != "-fcolor-diagnostics");
        let flags = flags.chain(self.driver.replaceable.iter().map(|name| format!("--replaceable={name}")));
        flags.chain(self.driver.vector_bytes.map(|bytes| format!("--vector-bytes={bytes}"))).collect()
    }

    /// Compiles Rust in this edition, in place of 2021.
    #[must_use]
    pub fn edition(mut self, edition: impl Into<String>) -> Self {
        self.driver.edition = Some(edition.into());
        self
    }

    /// Keeps these functions of C and genAsm sources whole, so that [`Module::replace`] reaches every use of them.
    ///
    /// Each becomes public and keeps its declared signature, and clang lets no caller use its body or anything
    /// that follows from it. The `static` variables of its file are kept whole too. The specializer may still inline it.
    #[must_use]
    pub fn replaceable(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.driver.replaceable.extend(names.into_iter().map(Into::into));
        self
    }

    /// Keeps each call of these functions a call, so that a [`Region`](crate::Region) sees it.
    ///
    /// clang neither inlines them nor draws on their bodies or their callers' arguments, and the specializer does not
    /// inline them. What was inlined before an input became a module, or by rustc, stays so.
    #[must_use]
    pub fn out_of_line(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.driver.out_of_line.extend(names.into_iter().map(Into::into));
        self
    }

    /// Links with `libNAME.a` for each name, as `-l` does.
    #[must_use]
    pub fn libraries(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.libraries.extend(names.into_iter().map(Into::into));
        self
    }

    /// Looks for libraries in these folders, as `-L` does.
    #[must_use]
    pub fn library_folders(mut self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.library_folders.extend(folders.into_iter().map(Into::into));
        self
    }

    /// Hands warnings to `sink`. Without one, they are dropped.
    #[must_use]
    pub fn on_warning(mut self, sink: impl Fn(Warning) + Send + Sync + 'static) -> Self {
        self.warnings = Some(Arc::new(sink));
        self
    }

    /// What the C preprocessor makes of a file, or of standard input for `-`.
    pub fn preprocess(&self, path: impl AsRef<Path>) -> Result<Vec<u8>, Error> {
        self.driver.preprocess(path.as_ref()).map(|made| self.accept(made)).map_err(Error::from_driver)
    }

    /// One module with all that the inputs hold, not linked, as `cc -c` makes.
    pub fn compile(&self, inputs: &[impl AsRef<Path>]) -> Result<Module, Error> {
        self.read(inputs)?.merge()
    }

    /// A program: what `main` reaches of the inputs, the libraries and the C library.
    ///
    /// A single input that is a program already stays as it is, with its stored images.
    pub fn link(&self, inputs: &[impl AsRef<Path>]) -> Result<Module, Error> {
        self.link_parts(self.read(inputs)?, Keep::Reached)
    }

    /// Like [`Self::link`], for modules that are at hand. Each has a name, for messages.
    pub fn link_modules(&self, modules: &[(&str, &Module)]) -> Result<Module, Error> {
        let modules = modules.iter().map(|&(name, module)| (name.to_owned(), module.clone())).collect();
        self.link_parts(Parts { modules, archives: Vec::new() }, Keep::Reached)
    }

    /// Each public function of the inputs, whether `main` reaches it or not, with what it needs of the libraries.
    /// A call of an undefined function faults. With a `main`, it is a program as well.
    pub fn link_public(&self, inputs: &[impl AsRef<Path>]) -> Result<Module, Error> {
        self.link_parts(self.read(inputs)?, Keep::Public)
    }

    /// A module on whose [`Machine`](crate::Machine) `function` can be called, even if it is `static` in a C source.
    pub fn compile_for_call(&self, inputs: &[impl AsRef<Path>], function: &str) -> Result<Module, Error> {
        let module = self.gather(inputs, self.has_libraries())?;
        let linkage = module.graph.find(function).map(|symbol| module.graph.symbols[symbol].linkage);
        if linkage.is_some_and(|linkage| linkage != Linkage::Private) {
            return Ok(module);
        }
        // Only if need be, since a replaceable function is optimized less. The warnings would be the same again.
        self.clone().replaceable([function]).on_warning(drop).gather(inputs, self.has_libraries())
    }

    /// One module for a machine, which links with the C library itself. Other libraries have to be linked here.
    pub(crate) fn gather(&self, inputs: &[impl AsRef<Path>], needs_libraries: bool) -> Result<Module, Error> {
        let parts = self.read(inputs)?;
        if needs_libraries || !parts.archives.is_empty() {
            self.link_parts(parts, Keep::Public)
        } else {
            parts.merge()
        }
    }

    /// Links and specializes, or assembles if the one input is conAsm (`.con`).
    pub fn image(&self, inputs: &[impl AsRef<Path>], specializer: &Specializer) -> Result<Image, Error> {
        let found = self.find(inputs)?;
        match &found[..] {
            [(_, Input::ConAsm { text, file_name })] => {
                self.warn_of_other_member(text, file_name, specializer.member());
                specializer.assemble(text, file_name)
            }
            _ => specializer.image(&self.link_parts(self.load(found)?, Keep::Reached)?),
        }
    }

    /// Such code may assemble, and then mean something else under other latencies.
    fn warn_of_other_member(&self, text: &str, file_name: &str, member: &Member) {
        let (given, named) = (member.name(), conasm::printed_for(text));
        if let Some(named) = named.filter(|&named| named != given && Member::BUILTIN.contains(&named)) {
            self.warn(Warning::OtherMember(Message::of(format!(
                "`{file_name}` is conAsm for {named}, but the member is {given}\n  give `-m {named}`, or remove its first line"
            ))));
        }
    }

    /// Where an input of this name is.
    pub(crate) fn path(&self, input: &Path) -> PathBuf {
        self.driver.directory.as_deref().unwrap_or(Path::new("")).join(input)
    }

    pub(crate) fn has_libraries(&self) -> bool {
        !self.libraries.is_empty()
    }

    pub(crate) fn read(&self, inputs: &[impl AsRef<Path>]) -> Result<Parts, Error> {
        self.load(self.find(inputs)?)
    }

    fn find<'a>(&self, inputs: &'a [impl AsRef<Path>]) -> Result<Vec<(&'a Path, Input)>, Error> {
        let directory = self.driver.directory.as_deref().unwrap_or(Path::new(""));
        inputs.iter().map(|path| Ok((path.as_ref(), Input::find(directory, path.as_ref())?))).collect()
    }

    fn load(&self, inputs: Vec<(&Path, Input)>) -> Result<Parts, Error> {
        let mut parts = Parts::default();
        for (path, input) in inputs {
            let name = path.display().to_string();
            let module = match input {
                Input::Source(language, source) => {
                    let made = self.driver.compile_source(path, language, source);
                    let graph = self.accept(made.map_err(Error::from_driver)?);
                    match language {
                        Language::C | Language::Rust => self.made(graph),
                        _ => Module::new(graph),
                    }
                }
                Input::Module(bytes) => Module::from_file(bytes, &name)?,
                Input::GenAsm(program) => Module::from_genasm(program.source, program.file_name)?,
                Input::Archive(bytes) => {
                    parts.archives.push((name, bytes));
                    continue;
                }
                Input::ConAsm { .. } => {
                    let reason = "conAsm is one member's code, so it can only be run alone, on a cycle-accurate engine";
                    return Err(unreadable(&name, reason));
                }
            };
            parts.modules.push((name, module));
        }
        for name in &self.driver.replaceable {
            let has_it = |graph: &millsim_module::Module| {
                graph.function(graph.find(name)?).map(|it| it.is_replaceable)
            };
            if !parts.modules.iter().any(|(_, module)| has_it(&module.graph) == Some(true)) {
                self.warn(Warning::NotReplaceable(name.clone()));
            }
        }
        Ok(parts)
    }

    pub(crate) fn link_parts(&self, mut parts: Parts, keep: Keep) -> Result<Module, Error> {
        if let ([(_, only)], []) = (&parts.modules[..], &parts.archives[..])
            && only.file.is_some()
            && only.is_program()
        {
            return Ok(self.kept_out_of_line(only.clone()));
        }
        for name in &self.libraries {
            if let Some(path) = inputs::find_library(name, &self.library_folders)? {
                parts.archives.push((path.display().to_string(), crate::files::read(&path)?));
            }
        }
        let mut members = Vec::new();
        for (name, bytes) in &parts.archives {
            members.extend(archive_members(name, bytes)?);
        }
        let members: Vec<_> = members.iter().map(|(name, file)| link::Input::new(name, file)).collect();
        let libraries = [Library::Archive(&members), runtime::library()];
        let linked = link::program(&link_inputs(&parts.modules), &libraries, &parts.roots(keep))
            .map_err(not_linked)?;
        linked.warnings.iter().for_each(|warning| self.warn(Warning::Link(Message::of(warning))));
        Ok(self.kept_out_of_line(joined(linked.module, &parts.modules)))
    }

    /// A module that changes loses its stored images.
    fn kept_out_of_line(&self, mut module: Module) -> Module {
        let is_kept = |symbol: Symbol, function: &Function| {
            let own = &module.graph.symbols[symbol].name;
            self.driver.out_of_line.iter().any(|name| is_called(name, own, &function.scopes))
        };
        let changing = module
            .graph
            .functions()
            .filter(|&(symbol, function)| function.inlining != Inlining::Never && is_kept(symbol, function));
        for symbol in changing.map(|(symbol, _)| symbol).collect::<Vec<_>>() {
            if let Definition::Function(function) =
                &mut Arc::make_mut(&mut module.graph).symbols[symbol].definition
            {
                function.inlining = Inlining::Never;
                module.file = None;
            }
        }
        module
    }

    fn made(&self, graph: millsim_module::Module) -> Module {
        Module { flags: self.given_flags().into(), ..Module::new(graph) }
    }

    fn accept<T>(&self, made: Made<T>) -> T {
        if !made.warnings.is_empty() {
            self.warn(Warning::Tool(Message::of(made.warnings)));
        }
        made.product
    }

    pub(crate) fn warn(&self, warning: Warning) {
        if let Some(sink) = &self.warnings {
            sink(warning);
        }
    }
}

/// A module made of `parts`. It records only flags that one of them was compiled with.
fn joined(graph: millsim_module::Module, parts: &[(String, Module)]) -> Module {
    let flags = parts.iter().map(|(_, part)| &part.flags).find(|flags| !flags.is_empty());
    Module { flags: flags.cloned().unwrap_or_default(), ..Module::new(graph) }
}

fn link_inputs(modules: &[(String, Module)]) -> Vec<link::Input<'_>> {
    modules.iter().map(|(name, module)| link::Input::new(name, &*module.graph)).collect()
}

/// Files that are not load modules are passed over, as other linkers do, unless there is nothing else.
fn archive_members<'a>(name: &str, bytes: &'a [u8]) -> Result<Vec<(String, File<'a>)>, Error> {
    let mut entries = archive::entries(bytes).map_err(|error| unreadable(name, error))?;
    if entries.iter().any(|entry| inputs::starts_as_module(entry.bytes)) {
        entries.retain(|entry| inputs::starts_as_module(entry.bytes));
    }
    let open = |entry: archive::Entry<'a>| {
        let name = format!("{name}({})", entry.name);
        let file = File::open(entry.bytes).map_err(|error| unreadable(&name, error))?;
        Ok((name, file))
    };
    entries.into_iter().map(open).collect()
}

fn not_linked(error: link::LinkError) -> Error {
    Error::Link(Message::of(error))
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("flags", &self.driver.flags).finish_non_exhaustive()
    }
}
