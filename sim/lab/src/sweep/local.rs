//! Runs points on this machine's cores, and saves each result as it comes.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use millsim_members::Diagnostic;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::point::{Finding, Hash, Point, json};
use super::store::Store;
use crate::Error;

fn refused(error: impl Display) -> Diagnostic {
    Diagnostic::new(format!("cannot start a thread: {error}")).advice("lower --jobs")
}

pub(super) fn pool(threads: usize) -> Result<ThreadPool, Error> {
    Ok(ThreadPoolBuilder::new().num_threads(threads).build().map_err(refused)?)
}

/// Gives the findings by key. It stops if one cannot be saved, since the rest would be lost too.
pub(super) fn run(
    store: &Store,
    points: &[&Point],
    jobs: NonZeroUsize,
    progress: impl Fn() + Sync,
) -> Result<BTreeMap<Hash, Finding>, Error> {
    let programs: BTreeMap<_, _> = points.iter().map(|it| (json(&it.program), &*it.program)).collect();
    let benchmarks: Vec<_> = programs.values().map(|program| store.benchmark(program)).collect();
    let loaded = programs.iter().zip(&benchmarks).map(|((name, it), its)| Ok((name, store.load(it, its)?)));
    let built = loaded.collect::<Result<BTreeMap<_, _>, Error>>()?;

    let next = AtomicUsize::new(0);
    let stop = || next.store(points.len(), Ordering::Relaxed);
    let work = || {
        let mut findings = Vec::new();
        while let Some(point) = points.get(next.fetch_add(1, Ordering::Relaxed)) {
            let run = AssertUnwindSafe(|| point.run(&built[&json(&point.program)]));
            let finding = panic::catch_unwind(run)
                .unwrap_or_else(|_| Finding::Unfinished("millsim crashed, which is a bug".into()));
            if !matches!(finding, Finding::Unfinished(_)) {
                store.save(point, &finding).inspect_err(|_| stop())?;
            }
            findings.push((point.key(), finding));
            progress();
        }
        Ok::<_, Error>(findings)
    };
    // In a shared pool, a thread that waits for part of the specializer would start another point meanwhile.
    let pools = (0..jobs.get().min(points.len())).map(|_| pool(1)).collect::<Result<Vec<_>, _>>()?;
    thread::scope(|scope| {
        let workers =
            pools.iter().map(|pool| thread::Builder::new().spawn_scoped(scope, || pool.install(work)));
        let workers = workers.collect::<Result<Vec<_>, _>>().inspect_err(|_| stop()).map_err(refused)?;
        let mut findings = BTreeMap::new();
        for worker in workers {
            findings.extend(worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?);
        }
        Ok(findings)
    })
}
