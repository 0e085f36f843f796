//! One simulation, in a process of its own, so that it starts cold and its memory can be measured.

use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use millsim::{Ending, Engine, Member, Module, Run, Specializer};
use millsim_tests::programs::{OrFail, Sources, stem};

/// The first argument of a process that is to simulate.
pub const FLAG: &str = "--simulate";

pub struct Measured {
    pub seconds: f64,
    pub cycles: u64,
    /// Only Linux tells.
    pub peak_kib: Option<u64>,
}

fn specializer() -> Specializer {
    Specializer::new(Member::builtin("silver").or_fail("silver"))
}

/// Writes a load module with Silver's image in it.
pub fn build(sources: &Sources, path: &Path) {
    let module = specializer().store(&sources.module()).or_fail(&sources.name);
    module.save(path).or_fail(path.display());
}

/// The program's own arguments follow.
pub fn command(module: &Path, engine: Engine) -> Command {
    let mut command = Command::new(env::current_exe().or_fail("the benchmark's own path"));
    command.arg(FLAG).arg(module).arg(format!("{engine:?}"));
    command
}

/// What [`command`] runs. It writes what [`Measured::read`] takes to standard error.
pub fn main(module: &Path, engine: &str, arguments: &[String]) {
    let name = stem(module);
    let image = specializer().image(&Module::open(module).or_fail(&name)).or_fail(&name);
    let engine = if engine == format!("{:?}", Engine::Step) { Engine::Step } else { Engine::Compiled };
    let run = Run::new(&name).arguments(arguments).process_streams().engine(engine);
    let start = Instant::now();
    let outcome = run.simulate(&image).or_fail(&name);
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(outcome.ending, Ending::Exit(0), "{name}");
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or_default();
    eprintln!("{seconds} {} {peak}", outcome.statistics.cycles().unwrap_or_default());
}

impl Measured {
    pub fn read(report: &str) -> Self {
        let mut words = report.split_whitespace();
        let mut next = || words.next().unwrap_or_default();
        Self {
            seconds: next().parse().or_fail(report),
            cycles: next().parse().or_fail(report),
            peak_kib: next().parse().ok(),
        }
    }
}
