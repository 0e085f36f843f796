//! From the options that commands share to the library's objects.

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::Path;

use clap_lex::OsStrExt;
use millsim::{Compiler, Member, Specializer};

use crate::arguments::{Calling, Engine, Settings, Target, Tools, Tuning, World};
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::outputs::{Kind, protect};
use crate::print;

/// `None` for the abstract engine.
pub fn engine(engine: Engine) -> Result<Option<millsim::Engine>, Failure> {
    Ok(match engine {
        Engine::Compiled | Engine::Eager if !cfg!(feature = "jit") => {
            return Err(Failure::Usage(
                "this millsim was built without the `jit` feature, so it has no compiled engine\n  \
                 `--engine step` counts the same cycles; or build it again with that feature"
                    .into(),
            ));
        }
        Engine::Compiled => Some(millsim::Engine::Compiled),
        Engine::Step => Some(millsim::Engine::Step),
        Engine::Eager => Some(millsim::Engine::Eager),
        Engine::Abstract => None,
    })
}

/// What a machine is made with, whose functions `command` calls.
pub fn machine(
    command: &str,
    first_input: &Path,
    calling: &Calling,
    flags: &CcFlags,
) -> Result<(Compiler, Specializer, millsim::Run), Failure> {
    let no_cycles = || Failure::Usage(format!("`{command}` needs a cycle-accurate engine: compiled or step"));
    let run =
        conditions(first_input, &[], &calling.world).engine(engine(calling.engine)?.ok_or_else(no_cycles)?);
    let run = calling.max_cycles.into_iter().fold(run, millsim::Run::max_cycles);
    Ok((compiler(&calling.tools, flags)?, only_specializer(&calling.target, flags)?, run))
}

pub fn conditions(first_input: &Path, arguments: &[OsString], world: &World) -> millsim::Run {
    // The stem, so that cycles do not depend on where the program lies, or on whether it is source.
    let run = millsim::Run::new(first_input.file_stem().unwrap_or_default())
        .arguments(arguments)
        .process_streams()
        .current_directory(".")
        .directories(&world.directories)
        .clock_hz(world.clock_hz)
        .on_note(|note| print::remark(format_args!("note: {note}")));
    let run = world.memory.into_iter().fold(run, millsim::Run::memory_limit);
    world.environment.iter().fold(run, |run, entry| match (entry.split_once("="), env::var_os(entry)) {
        (Some((name, value)), _) => run.variable(name, value),
        (None, Some(value)) => run.variable(entry, value),
        (None, None) => run,
    })
}

pub fn compiler(tools: &Tools, flags: &CcFlags) -> Result<Compiler, Failure> {
    flags.dependency_file.iter().try_for_each(|file| protect([], file, Kind::Report))?;
    let colour = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
    let mut compiler = Compiler::new()
        .flags(colour.then_some("-fcolor-diagnostics"))
        .flags(&flags.for_clang)
        .replaceable(&tools.replaceable)
        .libraries(&flags.libraries)
        .library_folders(&flags.library_folders)
        .on_warning(print::remark);
    if let Some(clang) = &tools.clang {
        compiler = compiler.clang(clang);
    }
    if let Some(edition) = &tools.edition {
        compiler = compiler.edition(edition);
    }
    if let Some(bytes) = tools.vector_bytes {
        compiler = compiler.vector_bytes(bytes).map_err(|error| Failure::Usage(error.to_string()))?;
    }
    Ok(compiler)
}

pub fn specializer(member: Member, tuning: &Tuning, flags: &CcFlags) -> Result<Specializer, Failure> {
    let mut specializer = Specializer::new(member).check(tuning.check).for_size(flags.is_for_size());
    if let Some(name) = &tuning.scheduler {
        specializer = specializer.scheduler(name)?;
    }
    if flags.is_for_stepping() {
        specializer = specializer.for_stepping();
    }
    Ok(tuning.off.iter().try_fold(specializer, |specializer, name| specializer.without(name))?)
}

/// For a command that takes one member.
pub fn only_specializer(target: &Target, flags: &CcFlags) -> Result<Specializer, Failure> {
    let Target { members, settings, tuning } = target;
    let first = member(&members[0], settings)?;
    for other in &members[1..] {
        if member(other, settings)? != first {
            return Err(Failure::Usage(format!(
                "`-m` names both `{}` and `{}`\n  only `bench` and `sweep` take several members; give this command once for each",
                members[0].display(),
                other.display()
            )));
        }
    }
    specializer(first, tuning, flags)
}

pub fn member(name: &Path, Settings { settings }: &Settings) -> Result<Member, Failure> {
    let member = Member::find(name)?;
    Ok(if settings.is_empty() { member } else { member.with_settings(settings)? })
}
