//! What only millsim's own command, lab and tests need. It is no part of the public interface, and may change.

use std::path::Path;

pub use millsim_members::diagnostic::{nearest, nearest_within};

use crate::compiler::Keep;
pub use crate::files::{discard_outputs, has_extension, read, read_text_from};
pub use crate::inputs::starts_as_module;
pub use crate::repl::outline as outline_entry;
use crate::{Compiler, Engine, Error, Image, Module, Run};

/// For the debugger, which must not know modules and so cannot take the library's types.
pub fn image(image: &Image) -> (&millsim_members::Image, &millsim_members::Member) {
    (&image.content, &image.member.0)
}

/// With the process's own streams.
pub fn options(run: &Run) -> millsim_host::Options {
    millsim_host::Options { streams: millsim_host::Streams::Process, ..run.options.clone() }
}

pub fn engine(engine: Engine) -> millsim_machine::Engine {
    engine.inner()
}

/// [`Compiler::link`] for inputs with a `main`, and [`Compiler::link_public`] for others.
pub fn link_program_or_library(compiler: &Compiler, inputs: &[impl AsRef<Path>]) -> Result<Module, Error> {
    let parts = compiler.read(inputs)?;
    let keep = if parts.has_main() { Keep::Reached } else { Keep::Public };
    compiler.link_parts(parts, keep)
}
