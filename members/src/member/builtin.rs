//! The four members that are built in.

use super::Member;

const FILES: [&str; 4] = [
    include_str!("../../tin.ron"),
    include_str!("../../copper.ron"),
    include_str!("../../silver.ron"),
    include_str!("../../gold.ron"),
];

impl Member {
    /// The names of the built-in members, smallest first.
    pub const BUILTIN: [&'static str; 4] = ["tin", "copper", "silver", "gold"];

    /// The commented file of a built-in member, whose name may be in any letter case.
    pub fn builtin_text(name: &str) -> Option<&'static str> {
        Self::BUILTIN.iter().position(|known| known.eq_ignore_ascii_case(name)).map(|index| FILES[index])
    }

    /// A built-in member, whose name may be in any letter case.
    pub fn builtin(name: &str) -> Option<Self> {
        Some(ron::from_str(Self::builtin_text(name)?).expect("a built-in member's file is whole"))
    }
}
