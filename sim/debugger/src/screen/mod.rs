use crate::{Subject, Trouble};
pub fn require_terminal() -> Result<(), Trouble> {
    crate::refuse("")
}
pub fn debug(_: Subject) -> Result<(), Trouble> {
    crate::refuse("")
}
pub fn tour() -> Result<(), Trouble> {
    crate::refuse("")
}
