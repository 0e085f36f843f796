//! Whole programs print on the Mill what they print on the host. `docs/testing.md` has the list.

mod benchmarks;
mod c_library;
mod csmith;
mod layers;
mod loops;
mod lua;
mod manifests;
mod rust;
mod signatures;
mod sqlite;
mod struct_results;
mod zlib;

use millsim::Member;
use millsim_tests::programs::long_tests;

/// One member, which changes with `turn`; or all of them in the long tests.
fn members_in_turn(turn: usize) -> &'static [&'static str] {
    if long_tests() { Member::BUILTIN } else { &Member::BUILTIN[turn % Member::BUILTIN.len()..][..1] }
}
