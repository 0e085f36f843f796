//! Where each argument and result of an interface travels.

use super::{Interface, Passing, Piece, Records, SourceType};
use crate::Signature;

/// Each object in a window starts at a multiple of this, and so does the tail.
const WINDOW_ALIGN: u32 = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    pub parameters: Vec<Route>,
    pub results: Vec<Route>,
    /// What the objects in the window take, rounded up to where a tail starts.
    pub window_bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// As the next so many of the call's arguments, or of its results.
    Belt(Vec<Piece>),
    /// At this offset.
    Window(u32),
}

/// Why an interface has no plan.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unplanned {
    #[error("the module does not say how `{0}` is passed")]
    Unknown(SourceType),
    #[error("a `{0}` cannot be passed by value")]
    NotAValue(SourceType),
    #[error("its arguments do not fit a window")]
    TooLarge,
}

impl Interface {
    pub fn plan(&self, records: &Records) -> Result<Plan, Unplanned> {
        let mut window_bytes: u32 = 0;
        let mut route = |ty: &SourceType| {
            let SourceType::Record(name) = ty else {
                let operand = ty.operand().ok_or_else(|| Unplanned::NotAValue(ty.clone()))?;
                return Ok(Route::Belt(vec![Piece { ty: operand, offset: 0 }]));
            };
            match records.get(name).map(|record| (&record.passing, record.size)) {
                Some((Passing::Belt(pieces), _)) => Ok(Route::Belt(pieces.clone())),
                Some((Passing::Window, size)) => {
                    let end = window_bytes
                        .checked_add(size)
                        .and_then(|end| end.checked_next_multiple_of(WINDOW_ALIGN));
                    Ok(Route::Window(std::mem::replace(&mut window_bytes, end.ok_or(Unplanned::TooLarge)?)))
                }
                Some((Passing::Unknown, _)) | None => Err(Unplanned::Unknown(ty.clone())),
            }
        };
        let results = self.results.iter().map(&mut route).collect::<Result<_, _>>()?;
        let parameters = self.parameters.iter().map(|it| route(&it.ty)).collect::<Result<_, _>>()?;
        Ok(Plan { parameters, results, window_bytes })
    }
}

impl Plan {
    /// That of a function which follows the plan.
    pub fn signature(&self) -> Signature {
        let operands =
            |routes: &[Route]| routes.iter().flat_map(Route::pieces).map(|piece| piece.ty).collect();
        Signature { parameters: operands(&self.parameters), results: operands(&self.results) }
    }
}

impl Route {
    pub fn pieces(&self) -> &[Piece] {
        match self {
            Self::Belt(pieces) => pieces,
            Self::Window(_) => &[],
        }
    }
}
