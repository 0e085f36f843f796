//! Runs a plan's missing points as a Slurm job array.
//!
//! Each submission is a *batch*: a folder with a script and the points of each task. The queue shows every
//! job's script, so it tells which points are on their way even if `millsim` was killed as it submitted them.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use millsim_members::Diagnostic;

use super::point::{Finding, Hash, Point, hash, json};
use super::scheduler::{self, Entry, SbatchOptions};
use super::store::{Store, make_folder, put};
use super::{Plan, local};
use crate::{Error, read, read_text};

const SCRIPT: &str = r#"#!/bin/sh
exec "$1" sweep-task "$2" "$SLURM_ARRAY_TASK_ID" "${SLURM_CPUS_PER_TASK:-1}"
"#;
/// In a batch: the keys of each task's points.
const KEYS: &str = "keys.json";
/// In a batch: Slurm's number for it.
const JOB: &str = "job";

/// The queue is asked less and less often, for the sake of a cluster's other users.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How often in a row a busy controller may fail to answer.
const PATIENCE: u32 = 10;

pub struct Slurm {
    pub options: Vec<SbatchOptions>,
    pub max_tasks: NonZeroUsize,
    /// The most tasks that may run at once.
    pub at_once: Option<NonZeroUsize>,
}

#[derive(Default)]
pub struct Submission {
    /// The new job's number, and its tasks.
    pub job: Option<(String, usize)>,
    pub submitted: usize,
    /// The points that were in the queue already.
    pub queued: usize,
    /// Earlier tasks, whose points are among those submitted.
    pub losses: Vec<Loss>,
    /// The task that each missing point waits for.
    owners: BTreeMap<Hash, Task>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Task {
    batch: PathBuf,
    index: usize,
}

/// A task that ended and left points undone.
pub struct Loss {
    pub points: usize,
    task: Task,
    state: Option<String>,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Task { batch, index } = &self.task;
        let job = read_text(&batch.join(JOB)).map(|job| job + "_").unwrap_or_default();
        match &self.state {
            Some(state) => write!(f, "Slurm task {job}{index} ended as {state}")?,
            None => write!(f, "Slurm task {job}{index} left the queue")?,
        }
        let log = batch.join(format!("{index}.log"));
        if log.exists() { write!(f, "; see {}", log.display()) } else { Ok(()) }
    }
}

impl Task {
    fn entry<'a>(&self, queue: &'a [Entry]) -> Option<&'a Entry> {
        // The name alone, because the folder may be mounted elsewhere for whoever submitted it.
        let name = self.batch.file_name()?.to_str()?;
        let find = |task| queue.iter().find(|entry| entry.task == task && entry.script.contains(name));
        find(Some(self.index)).or_else(|| find(None))
    }

    fn loss(&self, points: usize, queue: &[Entry]) -> Loss {
        Loss { points, task: self.clone(), state: self.entry(queue).map(|entry| entry.state.clone()) }
    }
}

impl Submission {
    /// The missing points that have a task, by task.
    fn tasks(&self, plan: &Plan) -> BTreeMap<Task, Vec<Hash>> {
        let mut tasks = BTreeMap::<_, Vec<_>>::new();
        for (key, task) in self.owners.iter().filter(|(key, _)| plan.missing.contains_key(*key)) {
            tasks.entry(task.clone()).or_default().push(key.clone());
        }
        tasks
    }

    /// Notes a batch's tasks as the owners of their points, in place of any earlier ones.
    fn adopt(&mut self, batch: &Path, plan: &Plan) {
        let keys = read(&batch.join(KEYS)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let keys: Vec<Vec<Hash>> = keys.unwrap_or_default();
        for (index, keys) in keys.into_iter().enumerate() {
            let wanted = keys.into_iter().filter(|key| plan.missing.contains_key(key));
            self.owners.extend(wanted.map(|key| (key, Task { batch: batch.into(), index })));
        }
    }

    /// Returns when every point is done or has lost its task. `progress` is told how many are missing.
    pub fn wait(self, plan: &mut Plan, progress: impl Fn(usize)) -> Result<(), Error> {
        let (mut pause, mut silences) = (FIRST_PAUSE, 0);
        while !plan.missing.is_empty() {
            thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause + pause / 8);
            let queue = match scheduler::queue() {
                Ok(queue) => queue,
                Err(error) if silences == PATIENCE => {
                    return Err(error.advice("the tasks go on; run the same command to gather them").into());
                }
                Err(_) => {
                    (pause, silences) = (LONGEST_PAUSE.min(pause * 2), silences + 1);
                    continue;
                }
            };
            silences = 0;
            // After the queue, so that a task that it shows as ended has saved all that it will.
            plan.gather();
            progress(plan.missing());
            let tasks = self.tasks(plan);
            if tasks.keys().all(|task| task.entry(&queue).is_none_or(Entry::has_ended)) {
                for (task, keys) in tasks {
                    let finding = Finding::Unfinished(task.loss(keys.len(), &queue).to_string());
                    plan.found.extend(keys.into_iter().map(|key| (key, finding.clone())));
                }
                break;
            }
        }
        Ok(())
    }
}

impl Slurm {
    /// Submits the points that are neither done nor in the queue.
    pub fn submit(&self, plan: &mut Plan) -> Result<Submission, Error> {
        let mut submission = Submission::default();
        if plan.missing.is_empty() {
            return Ok(submission);
        }
        let folder = plan.store.root.join("jobs");
        make_folder(&folder)?;
        // Some clusters' file systems have no locks. Two sweeps at once then at worst do some work twice.
        let _lock = File::create(folder.join("lock")).and_then(|file| file.lock().map(|()| file));

        let queue = scheduler::queue()?;
        plan.gather();
        let entries = fs::read_dir(&folder).map_err(|source| Error::Read { path: folder.clone(), source })?;
        let mut batches: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        batches.sort();
        batches.iter().for_each(|batch| submission.adopt(batch, plan));
        for (task, keys) in submission.tasks(plan) {
            if task.entry(&queue).is_some_and(Entry::has_future) {
                submission.queued += keys.len();
            } else {
                submission.losses.push(task.loss(keys.len(), &queue));
                keys.iter().for_each(|key| _ = submission.owners.remove(key));
            }
        }
        let points: Vec<_> = plan.missing.iter().filter(|it| !submission.owners.contains_key(it.0)).collect();
        if points.is_empty() {
            return Ok(submission);
        }

        let executable = share_executable(plan)?;
        let mut tasks = points.len().min(self.max_tasks.get()).min(scheduler::array_limit()?);
        loop {
            let batch = write_batch(&folder, &points, tasks)?;
            let throttle = self.at_once.map(|count| format!("%{count}")).unwrap_or_default();
            let (array, script) = (format!("0-{}{throttle}", tasks - 1), batch.join("task.sh"));
            match scheduler::submit(&array, &batch, &self.options, [&script, &executable, &batch]) {
                Ok(job) => {
                    put(&batch.join(JOB), job.as_bytes())?;
                    submission.adopt(&batch, plan);
                    return Ok(Submission { job: Some((job, tasks)), submitted: points.len(), ..submission });
                }
                Err(refusal) => {
                    _ = fs::remove_dir_all(&batch);
                    if tasks == 1 || !scheduler::is_over_limit(&refusal) {
                        return Err(refusal.into());
                    }
                    tasks /= 2;
                }
            }
        }
    }
}

/// The nodes run a copy, so they need no installation, and a new build cannot reach a job that is waiting.
fn share_executable(plan: &Plan) -> Result<PathBuf, Error> {
    let (original, build) = (&plan.sweep.executable, &plan.method.build);
    let (bytes, path) = (read(original)?, plan.store.root.join("builds").join(build).join("millsim"));
    if hash(&bytes) != *build {
        return Err(Diagnostic::new("millsim was replaced while it ran").advice("run it again").into());
    }
    put(&path, &bytes)?;
    #[cfg(unix)]
    if path.metadata().is_ok_and(|found| std::os::unix::fs::MetadataExt::mode(&found) & 0o100 == 0) {
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .map_err(|source| Error::Write { path: path.clone(), source })?;
    }
    Ok(path)
}

/// Deals the points out to the tasks. Batches' names sort by age.
fn write_batch(folder: &Path, points: &[(&Hash, &Point)], tasks: usize) -> Result<PathBuf, Error> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let batch = folder.join(format!("{}-{:09}", now.as_secs(), now.subsec_nanos()));
    let mut keys = Vec::new();
    for task in 0..tasks {
        let (its_keys, its_points): (Vec<&Hash>, Vec<&Point>) =
            points.iter().skip(task).step_by(tasks).copied().unzip();
        put(&batch.join(format!("{task}.json")), json(&its_points).as_bytes())?;
        keys.push(its_keys);
    }
    put(&batch.join("task.sh"), SCRIPT.as_bytes())?;
    put(&batch.join(KEYS), json(&keys).as_bytes())?;
    Ok(batch)
}

/// What a node does. A task that is requeued skips the points that it has done.
pub fn run_task(batch: &Path, task: usize, jobs: NonZeroUsize) -> Result<(), Error> {
    let path = batch.join(format!("{task}.json"));
    let points: Vec<Point> = serde_json::from_slice(&read(&path)?)
        .map_err(|error| Diagnostic::new(format!("`{}` holds no task: {error}", path.display())))?;
    let store = Store::open(&batch.join("../.."))?;
    let missing: Vec<_> = points.iter().filter(|point| store.result(&point.key()).is_none()).collect();
    for finding in local::run(&store, &missing, jobs, || ())?.into_values() {
        if let Finding::Unfinished(reason) = finding {
            return Err(Diagnostic::new(reason).into());
        }
    }
    Ok(())
}
