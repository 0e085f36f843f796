//! Ctrl-C, and other signals that would leave files behind.
//!
//! A signal only sets a flag. A thread that watches it removes the temporary files and ends the process, unless a
//! command has [deferred](defer) that because it stops by itself. Every crate takes its temporary folders from
//! `tempfile`, which is pointed at one folder here, so none of them has to know of signals.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::Duration;
use std::{fs, process, thread};

use millsim::internal;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use tempfile::TempDir;

/// Waiting for a signal is not portable, and this is sooner than anyone notices.
const BETWEEN_LOOKS: Duration = Duration::from_millis(20);

/// A shell adds a signal's number to this for the status of a process that it ended.
const SIGNALLED: i32 = 128;

/// Set by each Ctrl-C, and cleared when the watcher has seen it.
static PRESSED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// The signal that is to end the process now, or 0.
static FATAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// Asks the program that is being simulated to stop.
static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static WAS_PRESSED: AtomicBool = AtomicBool::new(false);
static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
/// Whoever ends the process keeps this locked, so that others who would go on wait instead.
static SCRATCH: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Makes a write past `ulimit -f` fail as one to a full disk does, where it would have killed the process.
pub fn survive_size_limit() {
    #[cfg(unix)]
    drop(flag::register(signal_hook::consts::SIGXFSZ, Arc::default()));
}

/// If the system refuses any part of this, signals keep their usual effect.
pub fn watch() {
    let watcher = || loop {
        thread::sleep(BETWEEN_LOOKS);
        heed();
    };
    if thread::Builder::new().spawn(watcher).is_err() {
        return;
    }
    _ = flag::register(SIGINT, PRESSED.clone());
    _ = flag::register(SIGINT, STOP.clone());
    _ = flag::register_usize(SIGTERM, FATAL.clone(), SIGTERM as usize);
    let mut scratch = SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
    *scratch = TempDir::with_prefix("millsim-").ok().map(TempDir::keep);
    scratch.iter().for_each(|folder| _ = tempfile::env::override_temp_dir(folder));
}

/// For [`millsim::Run::stop_when`].
pub fn flag() -> Arc<AtomicBool> {
    STOP.clone()
}

/// From now on the first Ctrl-C only sets [`flag()`], and it takes a second to end the process.
pub fn defer() {
    heed();
    IS_DEFERRED.store(true, Ordering::SeqCst);
}

/// Has the next Ctrl-C count as a first one.
pub fn forget() {
    [&**PRESSED, &WAS_PRESSED, &**STOP].iter().for_each(|flag| flag.store(false, Ordering::SeqCst));
}

/// Acts on a signal now. Call it before reporting anything: Ctrl-C also kills clang, and that is no failure to report.
pub fn heed() {
    let mut scratch = SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
    let is_fatal = || !IS_DEFERRED.load(Ordering::SeqCst) || WAS_PRESSED.swap(true, Ordering::SeqCst);
    let signal = match FATAL.load(Ordering::SeqCst) {
        0 if PRESSED.swap(false, Ordering::SeqCst) && is_fatal() => SIGINT,
        0 => return,
        signal => signal as i32,
    };
    // First, so that no thread saves as a result what the loss of its folder does to it.
    internal::discard_outputs();
    remove(scratch.take());
    process::exit(SIGNALLED + signal)
}

/// For when the command has ended by itself.
pub fn clean_up() {
    heed();
    let mut scratch = SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
    remove(scratch.take());
}

fn remove(scratch: Option<PathBuf>) {
    let Some(folder) = scratch else { return };
    // Under another name, threads and compilers that are still at work can add nothing to it.
    let aside = folder.with_extension("old");
    _ = fs::remove_dir_all(if fs::rename(&folder, &aside).is_ok() { aside } else { folder });
}
