//! Editing a module: replacing, defining and cloning functions.

mod cloning;
mod refusal;
mod report;

use millsim_llvm::runtime;
use millsim_module::edit::{self, Edited};

pub use self::cloning::{Cloning, Which};
pub use self::report::{Edit, EditWarning};
use crate::{EditError, Error, Module};

/// Each edit is verified, and one that fails leaves the module as it was. One that succeeds drops the stored images.
impl Module {
    /// Gives the function `name` the body of the donor's function of that name, which must have the same signature.
    ///
    /// What the new body needs comes along, unless this module has it. A module that was linked stays so.
    /// `docs/editing.md` has the rules.
    ///
    /// ```
    /// use millsim::Module;
    ///
    /// let mut module = Module::from_genasm("func @answer() -> w {\n retn 41\n}", "old.gen")?;
    /// let donor = Module::from_genasm("func @answer() -> w {\n retn 42\n}", "new.gen")?;
    /// assert_eq!(module.replace("answer", &donor)?.replaced, ["answer"]);
    /// assert!(module.to_genasm().contains("retn 42"));
    /// # Ok::<(), millsim::Error>(())
    /// ```
    pub fn replace(&mut self, name: &str, donor: &Module) -> Result<Edit, Error> {
        self.replace_with(name, donor, name)
    }

    /// Like [`Self::replace`], for a function that the donor calls `donor_name`.
    pub fn replace_with(&mut self, name: &str, donor: &Module, donor_name: &str) -> Result<Edit, Error> {
        let edited = edit::replace(&self.graph, name, &donor.graph, donor_name, &[runtime::library()]);
        Ok(self.accept(edited.map_err(|error| EditError::of(error, self, donor))?))
    }

    /// Takes every public function and variable of the donor, in place of any of the same name, and its
    /// constructors and destructors.
    ///
    /// A function's signature may change if nothing that stays uses the function. If the module is linked, a name
    /// that nothing defines gets a warning, and faults until it is defined.
    pub fn define(&mut self, donor: &Module) -> Result<Edit, Error> {
        let edited = edit::define(&self.graph, &donor.graph, &[runtime::library()]);
        Ok(self.accept(edited.map_err(|error| EditError::of(error, self, donor))?))
    }

    /// Adds a public copy of a function, with another signature. `docs/editing.md` has the rules.
    pub fn clone_function(&mut self, cloning: &Cloning) -> Result<Edit, Error> {
        let (graph, cloning) = cloning.encode(self)?;
        let edited = edit::clone(&graph, &cloning);
        Ok(self.accept(edited.map_err(|error| EditError::of_cloning(error, self, &cloning.function))?))
    }

    fn accept(&mut self, edited: Edited) -> Edit {
        let report = Edit::of(self, &edited);
        *self = Self { flags: self.flags.clone(), ..Self::new(edited.module) };
        report
    }
}
