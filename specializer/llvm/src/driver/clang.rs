//! Finding clang, and running it.

use std::ffi::{OsStr, OsString};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{env, fs};

use super::headers::Unpacked;
use super::paths::{has_risky_name, not_a_flag, protect_in_flags};
use super::{Driver, Error, Made, bitcode, finish};

/// The version that the C library is built with. It is tried before other versioned names.
pub(super) const USUAL_CLANG: u32 = 19;
const VERSIONS: RangeInclusive<u32> = 14..=22;
const HOMEBREW: [&str; 2] = ["/opt/homebrew/opt/llvm/bin/clang", "/usr/local/opt/llvm/bin/clang"];

const TARGET: &str = "--target=wasm64";
/// We borrow the target for its ABI alone, so programs must not take us for WebAssembly.
const WASM_MACROS: &[&str] = &[
    "__wasm",
    "__wasm__",
    "__wasm64",
    "__wasm64__",
    "__wasm_bulk_memory__",
    "__wasm_bulk_memory_opt__",
    "__wasm_multivalue__",
    "__wasm_mutable_globals__",
    "__wasm_nontrapping_fptoint__",
    "__wasm_reference_types__",
    "__wasm_sign_ext__",
    "__wasm_simd128__",
];

/// How clang gets its input.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Feed {
    ByName,
    /// For C that cannot be named: an empty file includes it.
    Included,
    /// For bitcode that cannot be named.
    Piped,
}

impl Driver {
    /// What the preprocessor makes of a file, or of standard input for `-`.
    pub fn preprocess(&self, path: &Path) -> Result<Made<Vec<u8>>, Error> {
        self.run_on_c(path, &["-E"])
    }

    pub(super) fn c_to_ir(&self, path: &Path) -> Result<Made<Vec<u8>>, Error> {
        self.run_on_c(path, &["-S", "-emit-llvm"])
    }

    /// With no `-O`, clang only changes the form.
    pub(super) fn bitcode_to_ir(&self, path: &Path, bytes: &[u8]) -> Result<Made<Vec<u8>>, Error> {
        let reason = match bitcode::is_bitcode(bytes) {
            true => "is damaged bitcode, or names no target",
            false => "is not LLVM bitcode",
        };
        let triple = bitcode::triple(bytes).ok_or_else(|| Error::Refused { path: path.into(), reason })?;
        let target = format!("--target={triple}");
        let flags = [&target, "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-w", "-x", "ir"];
        let flags = flags.into_iter().chain(["-fno-discard-value-names"]);
        let feed = if has_risky_name(path) { Feed::Piped } else { Feed::ByName };
        self.run_clang(flags.map(OsString::from).collect(), path, feed)
    }

    fn run_on_c(&self, path: &Path, action: &[&str]) -> Result<Made<Vec<u8>>, Error> {
        self.run_as_cc(path, action.iter().chain(&["-x", "c"]).map(OsString::from))
    }

    /// Runs clang with our defaults and the user's flags, and then these.
    pub(super) fn run_as_cc(
        &self,
        path: &Path,
        action: impl IntoIterator<Item = OsString>,
    ) -> Result<Made<Vec<u8>>, Error> {
        let headers = Unpacked::new().map_err(Error::Scratch)?;
        // A later `-O` would turn the vectorizers on again, so the level comes before the defaults.
        let level = OsString::from(format!("-O{}", self.level()));
        let mut flags: Vec<OsString> = vec![TARGET.into(), level];
        let defaults = ["-nostdlibinc", "-D__mill__", "-g", "-fno-discard-value-names"];
        flags.extend(
            defaults.into_iter().chain(["-fno-unroll-loops", "-ffp-contract=off"]).map(OsString::from),
        );
        match self.vector_bytes() {
            0 => flags.extend(["-fno-vectorize", "-fno-slp-vectorize"].map(OsString::from)),
            _ => flags.push("-msimd128".into()),
        }
        flags.extend(self.vector_options().into_iter().flat_map(|option| ["-mllvm".into(), option.into()]));
        flags.extend(WASM_MACROS.iter().map(|name| format!("-U{name}").into()));
        // Modules then hold no path of this machine.
        let hidden = [OsStr::new("-ffile-prefix-map="), headers.path().as_os_str(), OsStr::new("=include")];
        flags.extend([hidden.into_iter().collect(), "-fdebug-compilation-dir=.".into()]);
        let given = protect_in_flags(&self.flags).into_iter();
        flags.extend(given.filter(|flag| !flag.as_encoded_bytes().starts_with(b"-O")));
        flags.extend(["-isystem".into(), headers.path().into()]);
        flags.extend(action);
        self.run_clang(flags, path, if has_risky_name(path) { Feed::Included } else { Feed::ByName })
    }

    /// Starting clang takes longer than a small compile, so a candidate is examined only once it has failed or given
    /// cause for doubt.
    fn run_clang(&self, flags: Vec<OsString>, input: &Path, feed: Feed) -> Result<Made<Vec<u8>>, Error> {
        let mut unfit = Vec::new();
        for clang in self.candidates() {
            let mut command = self.command(&clang);
            command.args(&flags).args(["-o", "-"]);
            match feed {
                Feed::ByName if input == Path::new("-") => command.arg(input).stdin(Stdio::inherit()),
                Feed::ByName => command.arg(not_a_flag(input)),
                Feed::Included => {
                    command.arg("-include").arg(not_a_flag(input)).arg("-").stdin(Stdio::null())
                }
                Feed::Piped => {
                    let file = fs::File::open(self.directory.as_deref().unwrap_or(Path::new("")).join(input));
                    command.arg("-").stdin(file.map_err(|source| Error::Read { path: input.into(), source })?)
                }
            };
            let reason = match command.output() {
                Ok(output) => {
                    let was_killed = output.status.code().is_none();
                    let is_trusted = was_killed || output.status.success() && !is_doubtful(&output.stdout);
                    match if is_trusted { None } else { self.shortcoming(&clang) } {
                        None => return finish("clang", input, output),
                        Some(reason) => reason,
                    }
                }
                Err(error) => format!("cannot be run: {error}"),
            };
            let is_from_variable = self.clang.is_none() && named_by_variable().is_some();
            let origin = if is_from_variable { ", which MILLSIM_CLANG names," } else { "" };
            unfit.push(format!("`{}`{origin} {reason}", clang.display()));
        }
        Err(Error::NoClang { unfit })
    }

    /// Why `clang` is of no use to us, if it is not.
    fn shortcoming(&self, clang: &Path) -> Option<String> {
        let probe =
            self.command(clang).args([TARGET, "-dM", "-E", "-x", "c", "-"]).stdin(Stdio::null()).output();
        match probe.ok().and_then(|output| number_after(b"#define __clang_major__ ", &output.stdout)) {
            None => Some("cannot target wasm64".to_owned()),
            Some(version) if version < *VERSIONS.start() => {
                Some(format!("is version {version}, which is too old"))
            }
            Some(_) => None,
        }
    }

    /// A clang that the user names is the only one tried.
    pub(super) fn candidates(&self) -> Box<dyn Iterator<Item = PathBuf>> {
        if let Some(named) = self.clang.clone().or_else(named_by_variable) {
            return Box::new([named].into_iter());
        }
        let versions =
            [USUAL_CLANG].into_iter().chain(VERSIONS.rev().filter(|&version| version != USUAL_CLANG));
        let names =
            ["clang".to_owned()].into_iter().chain(versions.map(|version| format!("clang-{version}")));
        let homebrew = HOMEBREW.into_iter().map(PathBuf::from).filter(|path| path.is_file());
        Box::new(names.filter_map(|name| on_path(&name)).chain(homebrew))
    }
}

fn named_by_variable() -> Option<PathBuf> {
    env::var_os("MILLSIM_CLANG").filter(|name| !name.is_empty()).map(PathBuf::from)
}

fn on_path(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// Whether this is no output at all, or is signed by an old clang.
fn is_doubtful(output: &[u8]) -> bool {
    output.is_empty()
        || number_after(b"clang version ", output).is_some_and(|version| version < *VERSIONS.start())
}

/// The number after the last `marker` in a tool's output.
fn number_after(marker: &[u8], output: &[u8]) -> Option<u32> {
    let rest = &output[output.windows(marker.len()).rposition(|window| window == marker)? + marker.len()..];
    str::from_utf8(rest.split(|byte| !byte.is_ascii_digit()).next()?).ok()?.parse().ok()
}
