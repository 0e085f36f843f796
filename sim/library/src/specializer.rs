//! From a load module, or from conAsm, to one member's image.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use millsim_llvm::runtime;
use millsim_members::succession::Predecessor;
use millsim_members::{Program, conasm, encoding};
use millsim_module::file::{File, ImageKey, StoredImage};
use millsim_module::link::{self, LinkError, Roots};
use millsim_specializer::{Options, Prepared, Specialized};
use sha2::{Digest, Sha256};

use crate::provided::library_test;
use crate::{Error, Member, Message, Module, VERSION};

/// Makes code for one member.
#[derive(Clone, Debug)]
pub struct Specializer {
    member: Member,
    pub(crate) options: Options,
}

/// The bytes that one member runs, with its data. Clones are cheap.
#[derive(Clone)]
pub struct Image {
    pub(crate) content: Arc<millsim_members::Image>,
    pub(crate) member: Member,
    /// `None` if it was assembled.
    pub(crate) module: Option<Module>,
    /// The specializer's.
    pub(crate) flags: Arc<[String]>,
}

fn failed(error: impl fmt::Display) -> Error {
    Error::Specialize(Message::of(error))
}

impl Specializer {
    /// A specializer for `member`, with the checker off.
    pub fn new(member: Member) -> Self {
        Self { member, options: Options::default() }
    }

    /// The member that it makes code for.
    pub fn member(&self) -> &Member {
        &self.member
    }

    /// Whether the independent checker proves each function's code. If so, no stored image is used.
    #[must_use]
    pub fn check(mut self, check: bool) -> Self {
        self.options.check = check;
        self
    }

    /// The image of a linked module. One that is stored in the module is used if this version of millsim made
    /// it for this very member, with the same [flags](Self::flags).
    pub fn image(&self, module: &Module) -> Result<Image, Error> {
        let content = match self.stored(module) {
            Some(stored) => stored,
            None => self.prepare(module, &self.options)?.image().map_err(failed)?,
        };
        Ok(self.made(content, Some(module.clone())))
    }

    /// A linked module with its image stored in it, in place of any for a member of the same name.
    pub fn store(&self, module: &Module) -> Result<Module, Error> {
        /// What is known about the ops takes a few times as many bytes as they do.
        const BYTES_PER_CODE_BYTE: usize = 8;
        let content = self.image(module)?.content;
        let room = Vec::with_capacity(BYTES_PER_CODE_BYTE * content.code.len());
        let bytes = postcard::to_extend(&*content, room).map_err(failed)?;
        let (before, hash) = (module.file.clone().unwrap_or_else(|| module.to_bytes().into()), self.hash());
        let image = StoredImage { key: self.key(&hash), bytes: &bytes };
        let after = File::open(&before).map_err(failed)?.with_image(image);
        Ok(Module { file: Some(after.into()), ..module.clone() })
    }

    /// Whether a module has a sound stored image for this very member and these options, from this version of millsim.
    pub fn is_stored(&self, module: &Module) -> bool {
        self.clone().check(false).stored(module).is_some()
    }

    /// The code of a linked module, as text that [`Self::assemble`] takes.
    pub fn conasm(&self, module: &Module) -> Result<String, Error> {
        Ok(conasm::print(&self.program(module)?, &self.member.0))
    }

    /// The image of a program that was scheduled by hand. `file_name` is for messages.
    ///
    /// The program starts at `main`, and the C library gives it the names that it does not define.
    pub fn assemble(&self, text: &str, file_name: &str) -> Result<Image, Error> {
        let refused = |error: &dyn fmt::Display| Error::Compile(Message::of(error));
        let part = conasm::assemble_part(text, file_name, &self.member.0).map_err(|error| refused(&error))?;
        let program = if part.defines_routine(link::START) && part.undefined().next().is_none() {
            part.into_program()
        } else {
            part.check_names(runtime::library_names()).map_err(|error| refused(&error))?;
            // Inlining would remove functions that only the conAsm calls.
            let library = self.clone().without("inline")?.program(&library_for(&part, file_name)?)?;
            part.join(library, &["main"])
        };
        let program = program.map_err(|error| refused(&error))?;
        let content = encoding::link(&program, &self.member.0).map_err(|error| refused(&error))?;
        Ok(self.made(content, None))
    }

    /// The same options for another member.
    pub(crate) fn for_member(&self, member: Member) -> Self {
        Self { member, options: self.options.clone() }
    }

    /// An image for a machine that keeps its memory, and the parts of its data that the machine is to take. Those
    /// include the variables in `reset`.
    pub(crate) fn successor(
        &self,
        module: &Module,
        predecessor: Predecessor,
        reset: &[&str],
    ) -> Result<(Image, Vec<Range<u32>>), Error> {
        let mut successor = self.prepare(module, &self.options)?.successor(predecessor).map_err(failed)?;
        reset.iter().for_each(|name| successor.reset(name));
        Ok((self.made(successor.image, Some(module.clone())), successor.fresh))
    }

    fn made(&self, content: millsim_members::Image, module: Option<Module>) -> Image {
        Image { content: Arc::new(content), member: self.member.clone(), module, flags: self.flags().into() }
    }

    fn program(&self, module: &Module) -> Result<Program, Error> {
        Ok(self.specialize(module, &self.options)?.program)
    }

    pub(crate) fn specialize(&self, module: &Module, options: &Options) -> Result<Specialized, Error> {
        self.prepare(module, options)?.finish().map_err(failed)
    }

    fn prepare<'a>(&'a self, module: &Module, options: &'a Options) -> Result<Prepared<'a>, Error> {
        module.check_linked()?;
        Prepared::new(&module.graph, &self.member.0, runtime::emulation(), options).map_err(failed)
    }

    /// Stored images are a cache, so one that cannot be read is simply made again.
    fn stored(&self, module: &Module) -> Option<millsim_members::Image> {
        let file = module.opened().filter(|file| !self.options.check && !file.images().is_empty())?;
        let image: millsim_members::Image = postcard::from_bytes(file.image(self.key(&self.hash()))?).ok()?;
        // Zeros read as a sound image of nothing.
        (image.routine(link::START).is_some() || !module.is_program()).then_some(image)
    }

    fn key<'a>(&'a self, hash: &'a str) -> ImageKey<'a> {
        ImageKey { member: self.member.name(), hash, tool_version: VERSION }
    }

    fn hash(&self) -> String {
        let hash = Sha256::new().chain_update(self.member.0.to_ron()).chain_update(runtime::EMULATION_FILE);
        format!("{:x}", hash.chain_update(self.flags().join(" ")).finalize())
    }
}

/// What conAsm needs of the C library, with a `main` whose place the real one is to take.
fn library_for(part: &conasm::Part, file_name: &str) -> Result<Module, Error> {
    const STAND_IN: &str = "func @main(%argc: w, %argv: p, %envp: p) -> w noinline {\n retn %argc\n}";
    let main = Module::from_genasm(if part.defines_routine("main") { STAND_IN } else { "" }, file_name)?;
    let start = (!part.defines_routine(link::START)).then_some(link::START);
    let mut roots =
        Roots { names: part.undefined().chain(start).map(str::to_owned).collect(), ..Roots::default() };
    let attempt = |roots: &Roots| {
        link::program(&[link::Input::new(file_name, &*main.graph)], &[runtime::library()], roots)
    };
    let mut linked = attempt(&roots);
    // The assembler reports a name that the library keeps private, because it knows the line.
    if let Err(LinkError::Undefined(missing)) = &linked {
        roots.names.retain(|name| missing.iter().all(|missing| missing.name != *name));
        linked = attempt(&roots);
    }
    linked.map(|linked| Module::new(linked.module)).map_err(|error| Error::Link(Message::of(error)))
}

impl Image {
    /// The member that it is for.
    pub fn member(&self) -> &Member {
        &self.member
    }

    /// The size of both instruction streams, the library's part included.
    pub fn code_bytes(&self) -> u64 {
        self.content.code.len() as u64
    }

    /// The part of [`Self::code_bytes`] that is in the C library's functions and the emulation routines. Code that
    /// has been inlined counts as its caller's, except that `main` is always the program's.
    pub fn library_code_bytes(&self) -> u64 {
        let is_library = library_test(self.module.as_ref(), self.content.routine("main").is_some());
        let routines = self.content.routines.iter().filter(|routine| is_library(&routine.name));
        routines.map(|routine| u64::from(routine.code_bytes)).sum()
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Image");
        fields
            .field("member", &self.member.name())
            .field("code_bytes", &self.code_bytes())
            .finish_non_exhaustive()
    }
}
