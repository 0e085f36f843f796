//! The `millsim` command: arguments and printing. All the work is the library's and the lab's.

mod arguments;
mod bench;
mod call;
mod cc_flags;
mod commands;
mod debug;
mod module;
mod no_effect;
mod outputs;
mod print;
mod repl;
mod report;
mod sorting;
mod sweep;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::arguments::{Cli, Command};
use crate::print::Failure;

/// The specializer makes many small lists, and the system's allocator would take a fifth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The status of `run` when millsim itself cannot go on, which few programs use as their own.
const CANNOT_RUN: u8 = 125;
const FAILED: u8 = 1;
const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let mut grammar = Cli::command();
    grammar.build();
    let words = match sorting::sort(&grammar, std::env::args_os().collect()) {
        Ok(words) => words,
        Err(failure) => return fail(&failure, WRONG_USAGE),
    };
    if let Some(answer) = words.version_answer() {
        return print::output(answer).map_or_else(|failure| fail(&failure, FAILED), |()| ExitCode::SUCCESS);
    }
    let cli =
        Cli::from_arg_matches(&grammar.get_matches_from(words.own)).unwrap_or_else(|error| error.exit());
    let result = match cli.command {
        Command::Run(run) => {
            return commands::run(run, &words.cc).unwrap_or_else(|failure| fail(&failure, CANNOT_RUN));
        }
        Command::Call(call) => {
            return call::call(&call, &words.cc).unwrap_or_else(|failure| fail(&failure, CANNOT_RUN));
        }
        Command::Repl(repl) => {
            return repl::repl(&repl, &words.cc).unwrap_or_else(|failure| fail(&failure, FAILED));
        }
        Command::Debug(debug) => debug::debug(&debug, &words.cc),
        Command::Cc(cc) => commands::cc(&cc, &words.cc),
        Command::Specialize(specialize) => commands::specialize(&specialize, &words.cc),
        Command::Module(command) => module::module(&command, &words.cc),
        Command::Bench(bench) => bench::bench(&bench, &words.cc),
        Command::Sweep(sweep) => sweep::sweep(&sweep, &words.cc),
        Command::SweepTask(task) => sweep::task(&task),
        Command::Members(members) => commands::members(&members),
        Command::Examples(examples) => commands::examples(&examples),
    };
    result.map_or_else(|failure| fail(&failure, FAILED), |()| ExitCode::SUCCESS)
}

fn fail(failure: &Failure, status: u8) -> ExitCode {
    print::remark(format_args!("error: {failure}"));
    ExitCode::from(if matches!(failure, Failure::Usage(_)) { WRONG_USAGE } else { status })
}
