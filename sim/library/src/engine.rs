//! The cycle-accurate engines.

/// What simulates an image. All give the same output, faults and counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Translates hot code to the host's. It steps everything if the host or the build does not allow that.
    #[default]
    Compiled,
    /// One instruction at a time.
    Step,
    /// Translates all code as soon as control arrives. It is slow, and is for testing the translator.
    #[doc(hidden)]
    Eager,
}

impl Engine {
    pub(crate) fn inner(self) -> millsim_machine::Engine {
        match self {
            Self::Compiled => millsim_machine::Engine::Compiled,
            Self::Step => millsim_machine::Engine::Step,
            Self::Eager => millsim_machine::Engine::Eager,
        }
    }

    /// Of the engine that this build has for it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Compiled if cfg!(feature = "jit") => "compiled",
            Self::Eager if cfg!(feature = "jit") => "eager",
            _ => "step",
        }
    }
}
