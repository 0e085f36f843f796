//! Makes names differ.

use rustc_hash::FxHashMap;

/// Each name taken, with the last suffix that was tried after it.
#[derive(Default)]
pub(crate) struct Names(FxHashMap<String, u32>);

impl Names {
    /// With the names of a module's symbols taken.
    pub fn of(module: &crate::Module) -> Self {
        Self(module.symbols.values().map(|entry| (entry.name.clone(), 0)).collect())
    }

    /// Takes `wanted`, or if that is taken the first free one of `wanted.1`, `wanted.2` and so on.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let suffix = self.0.entry(wanted.to_owned()).or_default();
            *suffix += 1;
            name = format!("{wanted}.{suffix}");
        }
        self.0.insert(name.clone(), 0);
        name
    }
}
