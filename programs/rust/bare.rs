//! Prints some Fibonacci numbers without `std`: the C library starts the program and does its printing.
//! Build it with `-C panic=abort`.

#![no_std]
#![no_main]

use core::ffi::{c_char, c_int, c_ulonglong};
use core::panic::PanicInfo;

#[link(name = "c")]
extern "C" {
    fn puts(line: *const c_char) -> c_int;
    fn printf(format: *const c_char, ...) -> c_int;
    fn abort() -> !;
}

/// Ends with the last number that fits in 64 bits.
fn fibonacci() -> impl Iterator<Item = u64> {
    core::iter::successors(Some((0u64, 1u64)), |&(last, this)| Some((this, last.checked_add(this)?)))
        .map(|(_, this)| this)
}

#[no_mangle]
pub extern "C" fn main(_argc: c_int, _argv: *const *const c_char) -> c_int {
    // SAFETY: the string ends in a NUL.
    unsafe { puts(c"Fibonacci numbers, from Rust without std".as_ptr()) };
    for (index, number) in (1 as c_int..).zip(fibonacci()).skip(2).step_by(15) {
        // SAFETY: the format ends in a NUL, and its conversions match the arguments.
        unsafe { printf(c"F(%2d) = %20llu\n".as_ptr(), index, number as c_ulonglong) };
    }
    0
}

#[panic_handler]
fn panic(_: &PanicInfo) -> ! {
    // SAFETY: the string ends in a NUL, and `abort` asks nothing of its caller.
    unsafe {
        puts(c"panicked".as_ptr());
        abort()
    }
}
