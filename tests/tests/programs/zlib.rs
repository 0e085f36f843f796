//! zlib compresses and restores a megabyte.

use millsim::Member;
use millsim_tests::programs::{Job, zlib};

#[test]
fn zlib_makes_a_round_trip_of_a_megabyte_on_every_member() {
    let job = Job::new("zlib").argument(1 << 20);
    let (native, module) = (job.natively(&zlib().reference()), zlib().module());
    for member in Member::BUILTIN {
        job.clone().eager_if(*member == "gold").on_member(&module, member).assert_prints(&native);
    }
}
