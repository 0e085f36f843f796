//! The commands, each with its examples. A command's own options are in its file.

use clap::{Arg, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use millsim::{Example, Member};

use crate::{bench, call, cc, debug, listing, module, repl, run, specialize, sweep};

const CC_FLAGS: &str =
    "It also takes cc's flags: -I, -D, -U, -O, -std, -W..., -f..., -include, -isystem, -L, -l and so on.";

/// Runs compiled programs on simulated members of the Mill CPU family.
#[derive(Parser)]
#[command(name = "millsim", version, propagate_version = true)]
#[command(after_help = "`millsim COMMAND --help` says more about each.

Examples:
  millsim run hello
  millsim run -m gold main.c -- input.txt
  millsim debug
  millsim bench")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Compile, specialize and simulate a program
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim run hello
  millsim run -m gold main.c util.c -- input.txt
  millsim run --profile callgrind.out --measure solve main.c
  millsim run --set belt=32 --stats sort.json sort 1000"))]
    Run(run::Run),
    /// Call one function with values, and print its results
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim call f.c --function gcd -- 12 18
  millsim call f.c --function sort -m gold -- '&[3, 1, 2]' 3
  millsim call f.c --function describe -- '{{x = 1, y = 2}}' 'out[64]'"))]
    Call(call::Call),
    /// Call functions, and define new ones in C or genAsm, on a machine that keeps its memory
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim repl
  millsim repl -m gold f.c
  echo 'gcd(12, 18)' | millsim repl f.c"))]
    Repl(repl::Repl),
    /// Step through a program, forwards and backwards; with no input, take a guided tour
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim debug
  millsim debug -Og main.c -- input.txt
  millsim debug -m gold --script commands.txt sort"))]
    Debug(debug::Debug),
    /// Make a load module, as cc makes an executable
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim cc main.c util.c -o program.mill
  millsim cc -S main.c -o -
  make CC='millsim cc'"))]
    Cc(cc::Cc),
    /// Store a member's image in a load module, or print its conAsm
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim specialize -m gold program.mill
  millsim specialize -S -m tin main.c
  millsim specialize --explain -m gold main.c"))]
    Specialize(specialize::Specialize),
    /// List what a load module holds, link it, or replace or clone a function in it
    #[command(
        subcommand,
        after_help = "Examples:
  millsim module info program.mill
  millsim module link a.c b.o -o both.mill
  millsim module replace program.mill score better.c
  millsim module clone program.mill power cube --bind exponent=3"
    )]
    Module(module::Command),
    /// Run a suite of programs on some members, check them, and print what they cost
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim bench --json before.json
  millsim bench --baseline before.json --no pipeline
  millsim bench -m tin -m gold main.c -- 1000
  millsim bench --csv results.csv suite.ron"))]
    Bench(bench::Bench),
    /// Run programs on every combination of some of a member's fields, here or on a cluster
    #[command(after_help = format!("{CC_FLAGS}

Examples:
  millsim sweep --vary belt=8,16,32 --vary scratchpad=0..256:64 --csv belt.csv
  millsim sweep -m gold --vary exu.slots=2..8 main.c -- 1000
  millsim sweep --vary d1.kib=4..64:x2 --slurm --sbatch '-p short --time=30' suite.ron"))]
    Sweep(sweep::Sweep),
    #[command(hide = true)]
    SweepTask(sweep::Task),
    /// List the built-in members, or print one as RON
    #[command(after_help = "Examples:
  millsim members
  millsim members --keys
  millsim members gold --set belt=64 > wide.ron")]
    Members(listing::Members),
    /// List the built-in programs, or print one's source
    #[command(after_help = "Examples:
  millsim examples
  millsim examples sort -o sort.c")]
    Examples(listing::Examples),
    /// Print a script that completes millsim's commands and options in a shell
    #[command(after_help = "Examples:
  millsim completions bash > ~/.local/share/bash-completion/completions/millsim
  millsim completions zsh > ~/.zfunc/_millsim
  millsim completions fish > ~/.config/fish/completions/millsim.fish")]
    Completions {
        /// The shell that is to read the script
        shell: Shell,
    },
}

/// With all that clap adds, such as `--help`.
pub fn grammar() -> clap::Command {
    let mut grammar = Cli::command();
    grammar.build();
    grammar
}

pub fn completions(shell: Shell) -> Vec<u8> {
    // The scripts would offer a hidden command like any other.
    let whole = Cli::command();
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set());
    let shown = shown.map(|command| command.clone().mut_args(with_names));
    let grammar = clap::Command::new("millsim").version(millsim::VERSION).propagate_version(true);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar.subcommands(shown), "millsim", &mut script);
    script
}

/// Has a shell offer the names that an argument takes. The real grammar lists none, since it takes more than these.
fn with_names(argument: Arg) -> Arg {
    let names: Vec<&str> = match argument.get_id().as_str() {
        "member" | "members" => Member::BUILTIN.to_vec(),
        "example" => Example::all().map(Example::name).collect(),
        "settings" | "axes" => Member::keys().map(|key| key.name).collect(),
        _ => return argument,
    };
    argument.value_parser(names)
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    use super::*;
    use crate::sorting;

    /// The words that a shell would give millsim. Under `make`, that is with a source to compile.
    fn words(example: &str) -> Vec<String> {
        let words = shlex::split(example).unwrap();
        if let Some(command) = words.iter().find_map(|word| word.strip_prefix("CC=")) {
            return shlex::split(&format!("{command} -c main.c")).unwrap();
        }
        words.into_iter().skip_while(|word| word != "millsim").take_while(|word| word != ">").collect()
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let grammar = grammar();
        let mut waiting = vec![(vec!["millsim"], &grammar)];
        while let Some((path, command)) = waiting.pop() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let (_, examples) = help.split_once("Examples:\n").unwrap_or_else(|| panic!("{path:?} has none"));
            let examples: Vec<_> = examples.lines().map(words).collect();
            assert!(
                examples.iter().any(|words| words.get(..path.len()).is_some_and(|start| start == path)),
                "{path:?}"
            );
            for example in examples {
                let Ok(sorted) = sorting::sort(&grammar, example.iter().map(OsString::from).collect()) else {
                    panic!("{example:?} is refused");
                };
                Cli::try_parse_from(sorted.own).unwrap_or_else(|error| panic!("{example:?}: {error}"));
            }
            let inner = command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help");
            waiting.extend(inner.map(|it| ([&path[..], &[it.get_name()]].concat(), it)));
        }
    }
}
