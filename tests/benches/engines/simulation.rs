//! One simulation, in a process of its own, so that it starts cold and its memory can be measured.

use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use millsim::{Ending, Engine, Image, Member, Module, Run, Specializer};
use millsim_tests::programs::{OrFail, Sources, peak_kib, stem};

/// The first argument of a process that is to simulate.
pub const FLAG: &str = "--simulate";

pub struct Measured {
    pub seconds: f64,
    pub cycles: u64,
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
    let image = image(module);
    let engine = if engine == format!("{:?}", Engine::Step) { Engine::Step } else { Engine::Compiled };
    let run = Run::new(&name).arguments(arguments).process_streams().engine(engine);
    let start = Instant::now();
    let outcome = run.simulate(&image).or_fail(&name);
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!(outcome.ending, Ending::Exit(0), "{name}");
    let peak = peak_kib().map_or(String::new(), |kib| kib.to_string());
    eprintln!("{seconds} {} {peak}", outcome.statistics.cycles().unwrap_or_default());
}

pub fn image(module: &Path) -> Image {
    specializer().image(&Module::open(module).or_fail(module.display())).or_fail(module.display())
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
