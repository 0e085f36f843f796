//! Finds chains that never end, such as aliases of one another.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A link of some circle that `next` leads into from one of the starts. No link is followed twice.
pub fn find<T: Copy + Eq + Hash>(
    starts: impl Iterator<Item = T>,
    next: impl Fn(T) -> Option<T>,
) -> Option<T> {
    let mut first_walks = FxHashMap::default();
    for (walk, start) in starts.enumerate() {
        for link in std::iter::successors(Some(start), |&link| next(link)) {
            match first_walks.get(&link) {
                Some(&first) if first == walk => return Some(link),
                Some(_) => break,
                None => first_walks.insert(link, walk),
            };
        }
    }
    None
}
