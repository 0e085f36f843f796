//! What millsim's own debugger needs of the library's types. It is no part of the public interface, and may change.

use crate::{Engine, Image, Run};

pub fn image(image: &Image) -> (&millsim_members::Image, &millsim_members::Member) {
    (&image.content, &image.member.0)
}

/// With the process's own streams.
pub fn options(run: &Run) -> millsim_host::Options {
    millsim_host::Options { streams: millsim_host::Streams::Process, ..run.options.clone() }
}

pub fn engine(engine: Engine) -> millsim_machine::Engine {
    match engine {
        Engine::Compiled => millsim_machine::Engine::Compiled,
        Engine::Step => millsim_machine::Engine::Step,
        Engine::Eager => millsim_machine::Engine::Eager,
    }
}
