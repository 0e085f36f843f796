//! Why a module cannot be specialized.

use millsim_members::data::TooMuchData;
use millsim_members::encoding::EncodeError;

use crate::limits::Excess;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The member lacks an op, and the emulation routines do not make up for it.
    #[error(
        "this member needs the emulation routine `{name}`, which is missing or has the wrong signature; \
         rebuild the runtime"
    )]
    MissingRoutine { name: String },
    #[error("`{function}` is too large to specialize: {excess}")]
    TooLarge { function: String, excess: Excess },
    #[error(transparent)]
    TooMuchData(#[from] TooMuchData),
    #[error(transparent)]
    Encode(#[from] EncodeError),
    #[error("the checker refuses the code for `{function}`, which is a bug in the specializer: {reason}")]
    Check { function: String, reason: String },
}

impl Error {
    pub(crate) fn too_large(function: &str) -> impl FnOnce(Excess) -> Self {
        move |excess| Self::TooLarge { function: function.into(), excess }
    }
}
