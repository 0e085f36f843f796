//! zlib compresses and restores 200 KiB, or a megabyte in the long tests.

use millsim::Member;
use millsim_tests::programs::{Job, long_tests, zlib};

#[test]
fn zlib_makes_a_round_trip_on_every_member() {
    let job = Job::new("zlib").argument(if long_tests() { 1 << 20 } else { 200 << 10 });
    let (native, module) = (job.natively(&zlib().reference()), zlib().module());
    for member in Member::BUILTIN {
        job.clone().eager_if(*member == "gold").on_member(&module, member).assert_prints(&native);
    }
}
