//! The `millsim` command: arguments and printing. All the work is the library's and the lab's.

mod arguments;
mod bench;
mod call;
mod cc;
mod cc_flags;
mod crash;
mod debug;
mod failure;
mod grammar;
mod interrupt;
mod listing;
mod module;
mod names;
mod no_effect;
mod outputs;
mod print;
mod repl;
mod report;
mod run;
mod setup;
mod slips;
mod sorting;
mod specialize;
mod sweep;

use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use clap::FromArgMatches;

use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::grammar::{Cli, Command};

/// The specializer makes many small lists, and the system's allocator would take a fifth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The status of `run` when millsim itself cannot go on, which few programs use as their own.
const CANNOT_RUN: u8 = 125;
const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    crash::explain_panics();
    interrupt::survive_size_limit();
    let grammar = grammar::grammar();
    let words = match sorting::sort(&grammar, std::env::args_os().collect()) {
        Ok(words) => words,
        Err(failure) => return fail(&failure, WRONG_USAGE),
    };
    if let Some(answer) = words.version_answer() {
        return status_of(FAILED, || print::output(answer).map(|()| ExitCode::SUCCESS));
    }
    let Cli { command } =
        Cli::from_arg_matches(&grammar.get_matches_from(words.own)).unwrap_or_else(|error| error.exit());
    words.doubt.iter().for_each(|doubt| print::remark(format_args!("note: {doubt}")));
    // The debugger has its own use for signals, and the REPL has to make its editor first.
    if !matches!(command, Command::Debug(_) | Command::Repl(_)) {
        interrupt::watch();
    }
    let failed = if matches!(command, Command::Run(_) | Command::Call(_)) { CANNOT_RUN } else { FAILED };
    let status = status_of(failed, || carry_out(&command, &words.cc));
    interrupt::clean_up();
    status
}

fn carry_out(command: &Command, flags: &CcFlags) -> Result<ExitCode, Failure> {
    match command {
        Command::Run(arguments) => return run::run(arguments, flags),
        Command::Call(arguments) => return call::call(arguments, flags),
        Command::Repl(arguments) => return repl::repl(arguments, flags),
        Command::Debug(arguments) => debug::debug(arguments, flags)?,
        Command::Cc(arguments) => cc::cc(arguments, flags)?,
        Command::Specialize(arguments) => specialize::specialize(arguments, flags)?,
        Command::Module(command) => module::module(command, flags)?,
        Command::Bench(arguments) => bench::bench(arguments, flags)?,
        Command::Sweep(arguments) => sweep::sweep(arguments, flags)?,
        Command::SweepTask(task) => sweep::task(task)?,
        Command::Members(arguments) => listing::members(arguments)?,
        Command::Examples(arguments) => listing::examples(arguments)?,
        Command::Completions { shell } => print::output(grammar::completions(*shell))?,
    }
    Ok(ExitCode::SUCCESS)
}

/// A panic has been reported by the time that it is caught here. Its usual status, 101, could be the program's own.
fn status_of(failed: u8, command: impl FnOnce() -> Result<ExitCode, Failure>) -> ExitCode {
    match panic::catch_unwind(AssertUnwindSafe(command)) {
        Ok(result) => result.unwrap_or_else(|failure| fail(&failure, failed)),
        Err(_) => failed.into(),
    }
}

fn fail(failure: &Failure, status: u8) -> ExitCode {
    print::remark(format_args!("error: {failure}"));
    ExitCode::from(if matches!(failure, Failure::Usage(_)) { WRONG_USAGE } else { status })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_gives_the_status_of_millsim_s_own_failure() {
        assert_eq!(status_of(CANNOT_RUN, || panic!("a bug")), ExitCode::from(125));
    }
}
