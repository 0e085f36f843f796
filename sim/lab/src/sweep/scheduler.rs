//! Slurm's own commands: what to say to them, and what they answer.

use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use millsim_members::Diagnostic;

/// Some of the user's words for `sbatch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SbatchOptions(pub(super) Vec<String>);

/// The options that would take the job out of the sweep's sight, by their long and short names.
const RESERVED: [(&str, Option<&str>, &str); 5] = [
    ("--array", Some("-a"), "--max-tasks and --jobs shape the array"),
    ("--clusters", Some("-M"), "set SLURM_CLUSTERS, which squeue heeds too"),
    ("--wait", Some("-W"), "the sweep waits, unless it has --no-wait"),
    ("--wrap", None, "the sweep writes the script"),
    ("--test-only", None, "there would be no job to wait for"),
];

impl FromStr for SbatchOptions {
    type Err = Diagnostic;

    /// Cuts at the spaces that are outside quotes.
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
        for letter in text.chars().chain([' ']) {
            match letter {
                _ if quote == Some(letter) => quote = None,
                '"' | '\'' if quote.is_none() => quote = Some(letter),
                _ if quote.is_none() && letter.is_whitespace() => words.push(std::mem::take(&mut word)),
                _ => word.push(letter),
            }
        }
        words.retain(|word| !word.is_empty());
        if quote.is_some() || words.first().is_some_and(|word| !word.starts_with('-')) {
            return Err(Diagnostic::new(
                "write sbatch's options as for a shell, such as '-p short --time=30'",
            ));
        }
        for (word, (long, short, advice)) in words.iter().flat_map(|word| RESERVED.map(|it| (word, it))) {
            if word.split('=').next() == Some(long) || short.is_some_and(|short| word.starts_with(short)) {
                return Err(Diagnostic::new(format!("a sweep cannot pass on `{long}`")).advice(advice));
            }
        }
        Ok(Self(words))
    }
}

/// A line of the queue.
pub(super) struct Entry {
    /// `None` if it stands for all tasks that have no line of their own.
    pub task: Option<usize>,
    pub state: String,
    pub script: String,
}

impl Entry {
    pub fn has_ended(&self) -> bool {
        const ENDS: &str =
            "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED REVOKED TIMEOUT";
        ENDS.split(' ').any(|end| end == self.state)
    }

    /// Whether it may still run a point.
    pub fn has_future(&self) -> bool {
        !self.has_ended() && self.state != "COMPLETING"
    }
}

fn ask(command: &mut Command) -> Result<String, Diagnostic> {
    let name = command.get_program().display().to_string();
    let answer = command.stdin(Stdio::null()).output().map_err(|error| {
        Diagnostic::new(format!("cannot run `{name}`: {error}"))
            .advice("--slurm needs Slurm's commands on the PATH, as on a cluster's login node")
    })?;
    if !answer.status.success() {
        let complaint = String::from_utf8_lossy(&answer.stderr);
        return Err(Diagnostic::new(format!("`{name}` failed: {}", complaint.trim())));
    }
    Ok(String::from_utf8_lossy(&answer.stdout).into_owned())
}

/// The user's tasks, with those that have ended and are still remembered.
pub(super) fn queue() -> Result<Vec<Entry>, Diagnostic> {
    let mut squeue = Command::new("squeue");
    // These would hide some jobs.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_")) {
        squeue.env_remove(name);
    }
    let lines =
        ask(squeue.args(["--me", "--all", "--array", "--states=all", "--noheader", "--format=%K %T %o"]))?;
    let entry = |line: &str| {
        let (task, rest) = line.trim().split_once(' ')?;
        let (state, script) = rest.split_once(' ')?;
        Some(Entry { task: task.parse().ok(), state: state.into(), script: script.into() })
    };
    Ok(lines.lines().filter_map(entry).collect())
}

/// The most tasks that one array should have.
pub(super) fn array_limit() -> Result<usize, Diagnostic> {
    match limit_in(&ask(Command::new("scontrol").args(["show", "config"]))?) {
        0 => Err(Diagnostic::new("this cluster allows no job arrays")
            .advice("run the sweep without --slurm, inside a job of your own")),
        limit => Ok(limit),
    }
}

fn limit_in(configuration: &str) -> usize {
    let number = |name: &str| {
        let (_, rest) = configuration.split_once(name)?;
        let mut digits = rest.trim_start_matches([' ', '=']).split(|letter: char| !letter.is_ascii_digit());
        digits.next()?.parse::<usize>().ok()
    };
    // Each task counts as a job, and other people need some too.
    let share = number("MaxJobCount").map(|count| count.div_ceil(2));
    [number("MaxArraySize"), number("max_array_tasks"), share]
        .into_iter()
        .flatten()
        .min()
        .unwrap_or(usize::MAX)
}

/// Gives the job's number. The user's options override the name and the place of the logs.
pub(super) fn submit(
    array: &str,
    folder: &Path,
    options: &[SbatchOptions],
    script_and_arguments: [&Path; 3],
) -> Result<String, Diagnostic> {
    let logs = format!("--output={}/%a.log", folder.to_string_lossy().replace('%', "%%"));
    let mut sbatch = Command::new("sbatch");
    sbatch.arg("--job-name=millsim-sweep").arg(logs).args(options.iter().flat_map(|options| &options.0));
    let answer = ask(sbatch.arg("--parsable").arg(format!("--array={array}")).args(script_and_arguments))?;
    let job = answer.lines().last().and_then(|line| line.split(';').next()).unwrap_or_default().trim();
    match job.parse::<u64>() {
        Ok(_) => Ok(job.into()),
        Err(_) => Err(Diagnostic::new(format!("`sbatch` gave no job number, but said: {}", answer.trim()))),
    }
}

/// Whether `sbatch` might take fewer tasks. The limits of a QOS or an association are not in the configuration.
pub(super) fn is_over_limit(refusal: &Diagnostic) -> bool {
    ["MaxSubmitJob", "GrpSubmitJob", "Resource temporarily unavailable"]
        .iter()
        .any(|sign| refusal.message().contains(sign))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_counts() {
        let usual = "MaxArraySize            = 1001\nMaxJobCount             = 10000\n";
        assert_eq!(limit_in(usual), 1001);
        assert_eq!(limit_in(&usual.replace("10000", "100")), 50);
        assert_eq!(limit_in(&format!("{usual}SchedulerParameters = defer,max_array_tasks=7,x=1\n")), 7);
    }

    #[test]
    fn options_are_cut_as_by_a_shell() {
        let words = |text: &str| text.parse::<SbatchOptions>().ok().map(|options| options.0.join("|"));
        assert_eq!(words("-p  short --comment='a b'").unwrap(), "-p|short|--comment=a b");
        assert!(words("--wait-all-nodes=1").is_some());
        assert_eq!(["short", "-a0-3", "-p x --array=1", "--comment='a"].map(words), [const { None }; 4]);
    }
}
