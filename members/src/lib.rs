//! Internal to millsim: what a Mill is, as data.
//!
//! This crate holds the op table and each op's meaning, operands, the description of a member,
//! bundles, conAsm, the generated encodings and images. It must not know load modules, scheduling or
//! time.

pub mod bundle;
pub mod conasm;
pub mod data;
pub mod diagnostic;
pub mod encoding;
pub mod image;
mod label;
pub mod member;
pub mod operand;
pub mod ops;
pub mod program;
pub mod service;
pub mod shape;
pub mod space;
pub mod succession;
pub mod text;

pub use bundle::{BeltPosition, Op, Slot};
pub use diagnostic::Diagnostic;
pub use image::Image;
pub use member::Member;
pub use operand::{Lane, Nar, NarKind, Operand, Origin};
pub use ops::{Condition, Opcode};
pub use program::Program;
pub use service::Service;
pub use shape::{Shape, Width};

/// Declares a fieldless enum whose variants have fixed names in text and in files.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name { $($(#[$doc])* $variant,)+ }

        impl $name {
            /// Every variant, at the index that `as usize` gives.
            pub const ALL: &'static [Self] = &[$(Self::$variant,)+];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name { $($text => Some(Self::$variant),)+ _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
