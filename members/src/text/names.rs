//! Makes names differ.

use rustc_hash::FxHashMap;

/// The names that are taken.
pub struct Names {
    /// With the suffix to try next after each.
    taken: FxHashMap<String, u32>,
    first_suffix: u32,
}

impl Default for Names {
    fn default() -> Self {
        Self::counting_from(1)
    }
}

impl Names {
    pub fn counting_from(first_suffix: u32) -> Self {
        Self { taken: FxHashMap::default(), first_suffix }
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains_key(name)
    }

    /// Takes `wanted`, or if that is taken the first free one of `wanted.1`, `wanted.2` and so on.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.is_taken(&name)
            && let Some(suffix) = self.taken.get_mut(wanted)
        {
            name = format!("{wanted}.{suffix}");
            *suffix += 1;
        }
        self.taken.insert(name.clone(), self.first_suffix);
        name
    }
}

impl FromIterator<String> for Names {
    fn from_iter<I: IntoIterator<Item = String>>(taken: I) -> Self {
        let mut names = Self::default();
        names.taken.extend(taken.into_iter().map(|name| (name, names.first_suffix)));
        names
    }
}
