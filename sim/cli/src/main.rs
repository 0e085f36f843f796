//! The `millsim` command.

fn main() {}
