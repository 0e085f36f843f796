//! The results folder. Everything in it is named after its content and appears whole, by a rename, so any
//! number of processes can share it and any of them can be killed.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use millsim::Module;
use millsim_members::Diagnostic;
use serde::{Deserialize, Serialize};

use super::point::{Finding, Hash, Point, Program, hash, json};
use crate::bench::Built;
use crate::{Benchmark, Error, read, read_text};

const RESULTS: &str = "results";
const MODULE: &str = "module.mill";
const INPUT: &str = "input";
const OUTPUT: &str = "output";
const FILES: &str = "files";

pub(super) struct Store {
    /// Absolute, so that it means the same on a node.
    pub root: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    #[serde(flatten)]
    point: Point,
    result: Finding,
    /// Of the result. The file's name does the same for the point.
    checksum: Hash,
}

pub(super) fn make_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(|source| Error::Write { path: path.into(), source })
}

/// Leaves a file alone if it is right already, since another process may be using it.
pub(super) fn put(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|found| found == bytes) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), make_folder)?;
    Ok(millsim::write_file(path, bytes)?)
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        make_folder(&folder.join(RESULTS))?;
        let root = folder.canonicalize().map_err(|source| Error::Read { path: folder.into(), source })?;
        Ok(Self { root })
    }

    fn result_path(&self, key: &str) -> PathBuf {
        self.root.join(RESULTS).join(format!("{key}.json"))
    }

    /// `None` too if the file is damaged, as by a power cut, or is another point's.
    pub fn result(&self, key: &str) -> Option<Finding> {
        let Record { point, result, checksum } =
            serde_json::from_str(&read_text(&self.result_path(key)).ok()?).ok()?;
        (point.key() == key && hash(json(&result)) == checksum).then_some(result)
    }

    /// The keys that have a file. Listing the folder also makes an NFS client notice new ones.
    pub fn keys(&self) -> HashSet<Hash> {
        let entries = fs::read_dir(self.root.join(RESULTS)).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.into())).collect()
    }

    pub fn save(&self, point: &Point, result: &Finding) -> Result<(), Error> {
        let record = Record { point: point.clone(), result: result.clone(), checksum: hash(json(result)) };
        Ok(millsim::write_file(self.result_path(&point.key()), json(&record) + "\n")?)
    }

    pub fn forget(&self, key: &str) -> Result<(), Error> {
        let path = self.result_path(key);
        match fs::remove_file(&path) {
            Err(source) if path.exists() => Err(Error::Write { path, source }),
            _ => Ok(()),
        }
    }

    fn program_folder(&self, program: &Program) -> PathBuf {
        self.root.join("programs").join(hash(json(program)))
    }

    /// Copies in all that a program needs. Runs use only the copy, so a later edit cannot reach them.
    pub fn add_program(&self, built: &Built, flags: Vec<String>) -> Result<Program, Error> {
        let benchmark = built.benchmark;
        let files = benchmark.files.iter().map(|file| Ok((file, read(&benchmark.folder.join(file))?)));
        let files = files.collect::<Result<BTreeMap<_, _>, Error>>()?;
        let module = built.module.to_bytes();
        let program = Program {
            command: benchmark.command().to_string_lossy().into(),
            module_hash: built.module.hash(),
            module_file: hash(&module),
            flags,
            own_flags: benchmark.flags.clone(),
            arguments: benchmark.arguments.clone(),
            files: files.iter().map(|(&file, bytes)| (file.clone(), hash(bytes))).collect(),
            input: hash(&built.input),
            status: benchmark.status,
            output: built.output.as_ref().map(hash),
        };
        let folder = self.program_folder(&program);
        put(&folder.join(MODULE), &module)?;
        put(&folder.join(INPUT), &built.input)?;
        built.output.iter().try_for_each(|output| put(&folder.join(OUTPUT), output))?;
        files.iter().try_for_each(|(file, bytes)| put(&folder.join(FILES).join(file), bytes))?;
        Ok(program)
    }

    /// The stored copy of a program, as a suite would describe it.
    pub fn benchmark(&self, program: &Program) -> Benchmark {
        let mut benchmark = Benchmark::default();
        benchmark.sources = vec![format!("{}.mill", program.command).into()];
        benchmark.flags.clone_from(&program.own_flags);
        benchmark.arguments.clone_from(&program.arguments);
        benchmark.files = program.files.keys().cloned().collect();
        benchmark.status = program.status;
        benchmark.folder = self.program_folder(program).join(FILES);
        benchmark
    }

    pub fn load<'a>(&self, program: &Program, benchmark: &'a Benchmark) -> Result<Built<'a>, Error> {
        let folder = self.program_folder(program);
        let checked = |name: &Path, wanted: &Hash| {
            let path = folder.join(name);
            Some(read(&path)?).filter(|bytes| hash(bytes) == *wanted).ok_or_else(|| {
                let changed = Diagnostic::new(format!("`{}` has changed", path.display()));
                Error::from(changed.advice("running the sweep again mends it"))
            })
        };
        for (file, wanted) in &program.files {
            checked(&Path::new(FILES).join(file), wanted)?;
        }
        Ok(Built {
            benchmark,
            module: Module::from_bytes(&checked(MODULE.as_ref(), &program.module_file)?, MODULE)?,
            input: checked(INPUT.as_ref(), &program.input)?,
            output: program.output.as_ref().map(|wanted| checked(OUTPUT.as_ref(), wanted)).transpose()?,
        })
    }
}
