//! One run of a program, on the host, in the abstract interpreter or on a member.

use std::fs::{self, File};
use std::process::Command;

use millsim::{Ending, Engine, Error, Image, Member, Module, Outcome, Run, Specializer, Statistics};
use tempfile::TempDir;

use super::{Native, OrFail, long_tests};

/// Several times what the longest test needs. It makes a failure of a program that was miscompiled into a loop.
const MAX_CYCLES: u64 = 5_000_000_000;

/// What a program is given. Each run starts in an empty directory of its own, with no environment.
#[derive(Clone, Debug)]
pub struct Job {
    name: String,
    arguments: Vec<String>,
    input: Vec<u8>,
    /// Whether it is also simulated with every EBB translated, which is slow.
    is_eager: bool,
}

/// What a run that exited with status 0 printed.
#[derive(Clone, Debug)]
pub struct Printed {
    /// Which run it was, for messages.
    pub subject: String,
    pub output: Vec<u8>,
}

pub struct Simulated {
    pub printed: Printed,
    pub statistics: Statistics,
}

/// The image for a built-in member, proved by the checker.
pub fn checked_image(name: &str, module: &Module, member: &str) -> Image {
    let specializer = Specializer::new(Member::builtin(member).or_fail(name)).check(true);
    specializer.image(module).or_fail(format!("{name} for {member}"))
}

impl Job {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), arguments: Vec::new(), input: Vec::new(), is_eager: long_tests() }
    }

    #[must_use]
    pub fn argument(mut self, argument: impl ToString) -> Self {
        self.arguments.push(argument.to_string());
        self
    }

    #[must_use]
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// In the long tests, every job is eager.
    #[must_use]
    pub fn eager_if(mut self, is_eager: bool) -> Self {
        self.is_eager |= is_eager;
        self
    }

    pub fn natively(&self, native: &Native) -> Printed {
        let subject = format!("{} natively", self.name);
        let scratch = TempDir::new().or_fail(&subject);
        let (input, directory) = (scratch.path().join("input"), scratch.path().join("directory"));
        fs::write(&input, &self.input).or_fail(&subject);
        fs::create_dir(&directory).or_fail(&subject);
        let mut command = Command::new(native.path());
        command.args(&self.arguments).env_clear().current_dir(directory);
        let ran = command.stdin(File::open(input).or_fail(&subject)).output().or_fail(&subject);
        assert!(ran.status.success(), "{subject}: {}\n{}", ran.status, last_words(&ran.stdout, &ran.stderr));
        Printed { subject, output: ran.stdout }
    }

    pub fn interpret(&self, module: &Module) -> Printed {
        let subject = format!("{} in the abstract interpreter", self.name);
        let member = Member::builtin("gold").or_fail(&subject);
        let outcome = self.run(&subject, |run| run.interpret(module, &member));
        Printed { subject, output: outcome.output }
    }

    /// Specializes, checks and simulates.
    pub fn on_member(&self, module: &Module, member: &str) -> Simulated {
        self.simulate(&checked_image(&self.name, module, member))
    }

    /// Asserts that the engines print and count the same.
    pub fn simulate(&self, image: &Image) -> Simulated {
        let stepped = self.simulate_with(image, Engine::Step);
        let report = without_engine(&stepped.statistics);
        for engine in [Engine::Compiled].into_iter().chain(self.is_eager.then_some(Engine::Eager)) {
            let Simulated { printed, statistics } = self.simulate_with(image, engine);
            if printed.output != stepped.printed.output {
                printed.assert_is(&stepped.printed.output);
            }
            let subject = format!("the statistics of {}", printed.subject);
            Printed { subject, output: without_engine(&statistics).into() }.assert_is(report.as_bytes());
        }
        stepped
    }

    /// Asserts that every cycle has a cause.
    pub fn simulate_with(&self, image: &Image, engine: Engine) -> Simulated {
        let subject = format!("{} on {} ({engine:?})", self.name, image.member().name());
        let Outcome { output, statistics, .. } = self.run(&subject, |run| run.engine(engine).simulate(image));
        let stalls: u64 = statistics.stalls().map(|(_, cycles)| cycles).sum();
        let instructions = statistics.instructions().expect("a simulated run counts instructions");
        assert_eq!(statistics.cycles(), Some(instructions + stalls), "{subject}: {statistics}");
        Simulated { printed: Printed { subject, output }, statistics }
    }

    fn run(&self, subject: &str, engine: impl FnOnce(Run) -> Result<Outcome, Error>) -> Outcome {
        let directory = TempDir::new().or_fail(subject);
        let run = Run::new(&self.name).arguments(&self.arguments).input(self.input.clone());
        let outcome = engine(run.current_directory(directory.path()).max_cycles(MAX_CYCLES)).or_fail(subject);
        let ending = match &outcome.ending {
            Ending::Exit(0) => return outcome,
            Ending::Abort(fault) | Ending::Fault(fault) => fault.to_string(),
            other => format!("{other:?}"),
        };
        panic!("{subject}: {ending}\n{}", last_words(&outcome.output, &outcome.error));
    }
}

/// The end of a failed run's output, and its standard error.
fn last_words(output: &[u8], error: &[u8]) -> String {
    String::from_utf8_lossy(&[&output[output.len().saturating_sub(1000)..], error].concat()).into_owned()
}

impl Printed {
    pub fn text(&self) -> &str {
        str::from_utf8(&self.output).or_fail(&self.subject)
    }

    /// Names the first line that differs, since outputs can be long.
    #[track_caller]
    pub fn assert_is(&self, expected: &[u8]) {
        assert!(!expected.is_empty(), "{}: no output is expected, so nothing is tested", self.subject);
        let [mut found, mut expected] =
            [&self.output[..], expected].map(|bytes| bytes.split_inclusive(|&byte| byte == b'\n'));
        let show =
            |line: Option<&[u8]>| line.map_or("the end".into(), |line| line.escape_ascii().to_string());
        for number in 1.. {
            match (found.next(), expected.next()) {
                (None, None) => return,
                (found, expected) => assert!(
                    found == expected,
                    "{}, line {number}:\n   found: {}\nexpected: {}",
                    self.subject,
                    show(found),
                    show(expected)
                ),
            }
        }
    }
}

impl Simulated {
    #[track_caller]
    pub fn assert_prints(&self, expected: &Printed) {
        self.printed.assert_is(&expected.output);
    }
}

/// The statistics as JSON, but for the one line in which the engines may differ.
pub fn without_engine(statistics: &Statistics) -> String {
    statistics.to_json().split_inclusive('\n').filter(|line| !line.starts_with("  \"engine\"")).collect()
}
