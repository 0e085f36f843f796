//! SQLite works on an in-memory database.

use millsim::Member;
use millsim_tests::programs::{Job, long_tests, sqlite};

#[test]
fn sqlite_prints_the_native_output_on_every_member() {
    if !long_tests() {
        eprintln!("skipped: `tests/run --long` runs it");
        return;
    }
    let job = Job::new("sqlite").input(include_str!("../../sql/mills.sql"));
    let (native, module) = (job.natively(&sqlite().reference()), sqlite().module());
    assert!(native.text().contains("USING INDEX"), "no join uses an index");
    for member in Member::BUILTIN {
        job.on_member(&module, member).assert_prints(&native);
    }
}
