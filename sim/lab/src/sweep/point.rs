//! One run of a sweep: everything that decides its result, and running it from that alone.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use millsim::Error::{Input, Link, Specialize};
use millsim::{Compiler, Image, Member, Module, Region, Run, Specializer, Statistics};
use millsim_members::Diagnostic;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::bench::Built;
use crate::{Error, Figures};

/// A SHA-256 in hexadecimal.
pub(super) type Hash = String;

pub(super) fn hash(bytes: impl AsRef<[u8]>) -> Hash {
    format!("{:x}", Sha256::digest(bytes))
}

pub(super) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("numbers and strings under string keys are JSON")
}

/// A built program, with what it is given and what it must do.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Program {
    /// Its `argv[0]`.
    pub command: String,
    pub module_hash: Hash,
    /// With any images that are stored in it.
    pub module_file: Hash,
    /// The compiler's, from the command line.
    pub flags: Vec<String>,
    /// From its suite.
    pub own_flags: Vec<String>,
    pub arguments: Vec<String>,
    pub files: BTreeMap<PathBuf, Hash>,
    pub input: Hash,
    pub status: i32,
    pub output: Option<Hash>,
}

/// What all points of a sweep share.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Method {
    pub millsim: String,
    /// Of the executable, since a change to the simulator need not change its version.
    pub build: Hash,
    pub specializer_flags: Vec<String>,
    pub check: bool,
    pub region: Option<Region>,
    pub bound: bool,
    pub max_cycles: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Point {
    pub method: Arc<Method>,
    pub program: Arc<Program>,
    pub member: Arc<millsim_members::Member>,
}

/// What came of a point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    /// Every count, by the name of its column.
    Figures(Arc<BTreeMap<String, u64>>),
    /// The program did not build or went wrong, and would again.
    Failed(String),
    /// There is no such member.
    Invalid(String),
    /// The host or the cluster is to blame, so the point is tried again next time.
    Unfinished(String),
}

impl Finding {
    pub fn figures(&self) -> Option<&BTreeMap<String, u64>> {
        if let Self::Figures(figures) = self { Some(figures) } else { None }
    }

    pub fn failure(&self) -> Option<&str> {
        match self {
            Self::Figures(_) => None,
            Self::Failed(reason) | Self::Invalid(reason) | Self::Unfinished(reason) => Some(reason),
        }
    }

    pub fn status(&self) -> &'static str {
        match self {
            Self::Figures(_) => "ok",
            Self::Failed(_) => "failed",
            Self::Invalid(_) => "invalid",
            Self::Unfinished(_) => "unfinished",
        }
    }
}

impl Point {
    pub fn key(&self) -> Hash {
        hash(json(self))
    }

    pub fn run(&self, built: &Built) -> Finding {
        self.measure(built).unwrap_or_else(|error| match error {
            Error::Library(Specialize(_) | Link(_) | Input(_)) => Finding::Failed(error.to_string()),
            _ => Finding::Unfinished(error.to_string()),
        })
    }

    fn measure(&self, built: &Built) -> Result<Finding, Error> {
        let image = built.image(&self.specializer()?)?;
        let outcome = built.simulate(&image, self.method.max_cycles, self.method.region.as_ref())?;
        if let Some(failure) = built.flaw(&outcome) {
            return Ok(Finding::Failed(failure));
        }
        let bound = || built.in_own_folder(|run| run.lower_bound(&built.module, image.member()));
        let bound = self.method.bound.then(bound).transpose()?;
        Ok(Finding::Figures(figures(&outcome.statistics, &image, bound).into()))
    }

    /// The inverse of [`Specializer::flags`].
    fn specializer(&self) -> Result<Specializer, Error> {
        let member = Member::from_ron(&self.member.to_ron(), &self.member.name)?;
        let plain = Specializer::new(member).check(self.method.check);
        self.method.specializer_flags.iter().try_fold(plain, |specializer, flag| {
            Ok(match flag.split_once('=') {
                Some(("--no", name)) => specializer.without(name)?,
                Some(("--scheduler", name)) => specializer.scheduler(name)?,
                None if flag == "-Os" => specializer.for_size(true),
                _ => return Err(Diagnostic::new(format!("a sweep cannot pass on `{flag}`")).into()),
            })
        })
    }
}

fn figures(statistics: &Statistics, image: &Image, bound: Option<u64>) -> BTreeMap<String, u64> {
    let Figures { useful_ops, upkeep_ops, program_bytes, library_bytes, .. } =
        Figures::new(statistics, image, None);
    let mut figures = counts(statistics);
    figures.extend([
        ("useful_ops".into(), useful_ops),
        ("upkeep_ops".into(), upkeep_ops),
        ("program_bytes".into(), program_bytes),
        ("library_bytes".into(), library_bytes),
    ]);
    figures.extend(bound.map(|bound| ("bound".into(), bound)));
    figures
}

/// The names of the counts that every point will have. Only a run knows them, so this runs a program that does nothing.
pub(super) fn count_names(has_region: bool, has_bound: bool) -> Result<Vec<String>, Error> {
    let nothing = Module::from_genasm("func @main() -> w noinline {\n retn 0\n}", "nothing.gen")?;
    let module = Compiler::new().link_modules(&[("nothing", &nothing)])?;
    let image = Specializer::new(Member::builtin("silver")?).image(&module)?;
    let region = has_region.then(|| Region::Function("main".into()));
    let outcome = region.into_iter().fold(Run::new("nothing"), Run::measure).simulate(&image)?;
    Ok(figures(&outcome.statistics, &image, has_bound.then_some(0)).into_keys().collect())
}

/// Every count of the statistics' JSON, so that a new counter needs no change here. `dram.read_bytes` becomes
/// `dram_read_bytes`, which leaves the dots to members' keys.
fn counts(statistics: &Statistics) -> BTreeMap<String, u64> {
    const CONDITIONS: [&str; 5] = ["status", "versions", "clock_hz", "max_cycles", "member_definition"];
    let fields: BTreeMap<String, Value> =
        serde_json::from_str(&statistics.to_json()).expect("the statistics are a JSON object");
    let mut pending: Vec<_> = fields.into_iter().filter(|(name, _)| !CONDITIONS.contains(&&**name)).collect();
    let mut counts = BTreeMap::new();
    while let Some((name, value)) = pending.pop() {
        match value {
            Value::Object(parts) => {
                pending.extend(parts.into_iter().map(|(part, value)| (format!("{name}_{part}"), value)));
            }
            value => counts.extend(value.as_u64().map(|count| (name, count))),
        }
    }
    counts
}
