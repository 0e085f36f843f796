//! The C library, the math library and the emulation routines, judged by the host's.

use millsim_tests::programs::{Job, OrFail, Sources, files_in, in_repository, long_tests};

use crate::members_in_turn;

fn math_test(name: &str) -> Sources {
    Sources::file(in_repository("tests/c/math").join(name))
}

fn prints_the_native_output(sources: &Sources, members: &[&str]) {
    let job = Job::new(&sources.name).eager_if(true);
    let (native, module) = (job.natively(&sources.reference()), sources.module());
    for member in members {
        job.on_member(&module, member).assert_prints(&native);
    }
}

#[test]
fn the_c_library_agrees_with_the_hosts() {
    for (turn, file) in files_in(&in_repository("tests/c/libc"), "c").into_iter().enumerate() {
        prints_the_native_output(&Sources::file(file), members_in_turn(turn));
    }
}

#[test]
fn binary128_agrees_with_the_hosts() {
    prints_the_native_output(&math_test("binary128.c"), members_in_turn(1));
}

/// A float or a double, given as its bits in hexadecimal, on a scale where neighbours are 1 apart.
/// `None` for an infinity or a NaN.
fn rank(digits: &str) -> Option<i128> {
    let bits = u64::from_str_radix(digits, 16).or_fail(digits);
    let sign = 1 << (4 * digits.len() - 1);
    let infinity = if digits.len() == 8 { f32::INFINITY.to_bits().into() } else { f64::INFINITY.to_bits() };
    let size = bits & !sign;
    (size < infinity).then(|| if bits & sign == 0 { i128::from(size) } else { -i128::from(size) })
}

/// Infinities, NaNs and the sign of a zero have to be exact.
fn within_an_ulp(found: &str, expected: &str) -> bool {
    found == expected || rank(found).zip(rank(expected)).is_some_and(|(one, other)| one.abs_diff(other) == 1)
}

#[test]
fn an_ulp_is_one_step_between_finite_numbers() {
    assert!(within_an_ulp("3f800000", "3f7fffff"));
    assert!(within_an_ulp("8000000000000001", "0000000000000000"));
    assert!(!within_an_ulp("3f800001", "3f7fffff"));
    assert!(!within_an_ulp("bf800000", "3f800001"));
    assert!(!within_an_ulp("80000000", "00000000"));
    assert!(!within_an_ulp("7ff0000000000000", "7fefffffffffffff"));
}

#[test]
fn math_is_within_an_ulp_of_the_hosts() {
    let (sources, job) = (math_test("accuracy.c"), Job::new("accuracy"));
    let (native, module) = (job.natively(&sources.reference()), sources.module());
    assert!(native.text().lines().count() > 1000);
    for member in members_in_turn(2) {
        let simulated = job.on_member(&module, member).printed;
        assert_eq!(simulated.text().lines().count(), native.text().lines().count(), "on {member}");
        for (found, expected) in simulated.text().lines().zip(native.text().lines()) {
            let [(call, result), (native_call, native_result)] =
                [found, expected].map(|line| line.rsplit_once(' ').expect("a call and its result"));
            assert_eq!(call, native_call, "on {member}");
            assert!(
                within_an_ulp(result, native_result),
                "on {member}, {call} is {result}, not {native_result}"
            );
        }
    }
}

#[test]
fn the_emulation_routines_agree_with_the_hosts_arithmetic() {
    let rounds = if long_tests() { 5_000_000 } else { 100_000 };
    // The program compares for itself, and a difference makes it fail.
    Job::new("emulation").argument(rounds).natively(&math_test("emulation.c").native());
}
