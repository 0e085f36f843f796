//! Calls from the host, through the public library. `MILLSIM_SEEDS=200` runs more random signatures.

mod edits;
mod machine;
mod program;
mod random;
mod types;
