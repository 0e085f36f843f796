//! Each command, as calls of the library.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, slice};

use millsim::{Compiler, Ending, Example, Member, Module, OutputFile, Region, Specializer};

use crate::arguments::{
    Cc, Engine, Examples, Members, Run, Settings, Specialize, Target, Tools, Tuning, World,
};
use crate::cc_flags::CcFlags;
use crate::no_effect;
use crate::outputs::{Kind, STANDARD_OUTPUT, is_input, keep_apart, protect, try_out, write};
use crate::print::{self, Failure};

/// The transformations that move an op far from its line, or out of its function. `-Og` turns them off.
const REORDERING: &[&str] = &[
    "inline",
    "hoist",
    "counters",
    "if-convert",
    "duplicate",
    "anticipate",
    "sink",
    "speculate",
    "pipeline",
];

pub fn run(arguments: Run, flags: &CcFlags) -> Result<ExitCode, Failure> {
    let Run { inputs, target, tools, .. } = &arguments;
    for path in arguments.stats.iter().chain(&arguments.trace).chain(&arguments.profile) {
        protect(inputs.iter().chain(&target.members), path, Kind::Report)?;
        try_out(path)?;
    }
    keep_apart(&[("--stats", &arguments.stats), ("--profile", &arguments.profile)])?;
    let region = arguments.measure.region();
    if arguments.engine.cycle_accurate().is_none() && (region.is_some() || arguments.profile.is_some()) {
        return Err(Failure::Usage("the abstract engine has no cycles to profile or measure".into()));
    }
    let compiler = compiler(tools, flags)?.out_of_line(region.into_iter().flat_map(Region::functions));
    let member = only_member(target)?;
    no_effect::compiler_flags(inputs, tools, flags);
    no_effect::check(&arguments);
    let mut run = conditions(&inputs[0], &arguments.arguments, &arguments.world);
    if let Some(cycles) = arguments.max_cycles {
        run = run.max_cycles(cycles);
    }
    if let Some(region) = region {
        run = run.measure(region.clone());
    }
    let mut profile = None;
    let outcome = match (arguments.engine.cycle_accurate(), &arguments.trace) {
        (Some(engine), trace) => {
            let (run, image) =
                (run.engine(engine), compiler.image(inputs, &specializer(member, &target.tuning, flags)?)?);
            let cycles = arguments.trace_cycles.clone().unwrap_or(0..u64::MAX);
            match trace {
                None if arguments.profile.is_some() => {
                    let (outcome, made) = run.profile(&image)?;
                    profile = Some(made);
                    outcome
                }
                None => run.simulate(&image)?,
                Some(path) if path == Path::new(STANDARD_OUTPUT) => {
                    run.trace(&image, cycles, io::stdout())?
                }
                Some(path) => {
                    let mut file = OutputFile::create(path)?;
                    let outcome = run.trace(&image, cycles, &mut file)?;
                    file.finish().map(|()| outcome)?
                }
            }
        }
        (None, None) => run.interpret(&compiler.link(inputs)?, &member)?,
        (None, Some(_)) => {
            return Err(Failure::Usage("the abstract engine has no instructions to trace".into()));
        }
    };
    match &outcome.ending {
        Ending::Abort(story) | Ending::Fault(story) => print::remark(format_args!("fault: {story}")),
        Ending::Limit => print::remark("stopped at the limit set by --max-cycles"),
        _ => {}
    }
    if let Some(region) = region.filter(|_| outcome.statistics.visits() == Some(0)) {
        print::remark(format_args!(
            "warning: the run never entered the region {region}, so every count is 0"
        ));
    }
    if !arguments.quiet {
        print::remark(&outcome.statistics);
        profile.iter().filter(|profile| profile.cycles() > 0).for_each(print::remark);
    }
    if let Some(path) = &arguments.stats {
        write(path, outcome.statistics.to_json())?;
    }
    if let Some((path, profile)) = arguments.profile.as_ref().zip(profile) {
        write(path, profile.to_callgrind())?;
    }
    Ok(outcome.ending.status().into())
}

/// Those of a machine whose functions `command` calls.
pub fn call_conditions(
    command: &str,
    first_input: &Path,
    world: &World,
    engine: &Engine,
    max_cycles: Option<u64>,
) -> Result<millsim::Run, Failure> {
    let no_cycles = || Failure::Usage(format!("`{command}` needs a cycle-accurate engine: compiled or step"));
    let run = conditions(first_input, &[], world).engine(engine.cycle_accurate().ok_or_else(no_cycles)?);
    Ok(max_cycles.into_iter().fold(run, millsim::Run::max_cycles))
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
    world.environment.iter().fold(run, |run, entry| match (entry.split_once('='), env::var_os(entry)) {
        (Some((name, value)), _) => run.variable(name, value),
        (None, Some(value)) => run.variable(entry, value),
        (None, None) => run,
    })
}

pub fn cc(arguments: &Cc, flags: &CcFlags) -> Result<(), Failure> {
    let Cc { inputs, output, tools, .. } = arguments;
    let compiler = compiler(tools, flags)?;
    if arguments.preprocess || flags.lists_dependencies() {
        let output = output.as_deref().unwrap_or(Path::new(STANDARD_OUTPUT));
        protect(inputs, output, Kind::Preprocessed)?;
        let preprocess = |input: &PathBuf| {
            compiler.clone().flags(flags.dependency_defaults(&renamed(input, "o"))).preprocess(input)
        };
        return write(output, inputs.iter().map(preprocess).collect::<Result<Vec<_>, _>>()?.concat());
    }
    if flags.has(&["-fsyntax-only"]) {
        return Ok(inputs.iter().try_for_each(|input| compiler.compile(slice::from_ref(input)).map(drop))?);
    }
    // Makefiles give their compiler flags when they link objects too, so that is worth no warning.
    if inputs.iter().any(|input| no_effect::built_in(input).is_some()) {
        no_effect::compiler_flags(inputs, tools, flags);
    }
    let build = |inputs: &[PathBuf], output: &Path| {
        protect(inputs, output, if arguments.genasm { Kind::GenAsm } else { Kind::Module })?;
        let compiler = compiler.clone().flags(flags.dependency_defaults(output));
        match (arguments.genasm, arguments.compile_only) {
            (true, _) => write(output, compiler.compile(inputs)?.to_genasm()),
            (false, true) => write(output, compiler.compile(inputs)?.to_bytes()),
            (false, false) => write(output, compiler.link(inputs)?.to_bytes()),
        }
    };
    match output {
        Some(output) => build(inputs, output),
        None if arguments.genasm || arguments.compile_only => {
            let extension = if arguments.genasm { "gen" } else { "o" };
            inputs.iter().try_for_each(|input| build(slice::from_ref(input), &renamed(input, extension)))
        }
        None => build(inputs, Path::new("a.out")),
    }
}

pub fn specialize(arguments: &Specialize, flags: &CcFlags) -> Result<(), Failure> {
    let Specialize { inputs, target, output, tools, dump_after, .. } = arguments;
    let specializer = specializer(only_member(target)?, &target.tuning, flags)?;
    let compiler = compiler(tools, flags)?;
    no_effect::compiler_flags(inputs, tools, flags);
    let linked = || compiler.link_functions(inputs);
    match (output, &inputs[..]) {
        _ if arguments.conasm || arguments.explain || arguments.explain_all || dump_after.is_some() => {
            let output = output.as_deref().unwrap_or(Path::new(STANDARD_OUTPUT));
            let kind = match dump_after {
                Some(_) => Kind::Dump,
                None if arguments.conasm => Kind::ConAsm,
                None => Kind::Report,
            };
            protect(inputs.iter().chain(&target.members), output, kind)?;
            write(output, describe(arguments, &specializer, &linked()?)?)
        }
        (Some(output), _) if !is_input(inputs, output) => {
            protect(&target.members, output, Kind::Module)?;
            write(output, specializer.store(&linked()?)?.to_bytes())
        }
        (_, [module]) if module.is_file() && !crate::sorting::is_source(module.as_os_str()) => {
            Ok(specializer.store(&Module::open(module)?)?.save(module)?)
        }
        _ => {
            linked()?;
            let advice =
                "an image is stored in a load module: name a new one with `-o`, or print conAsm with `-S`";
            Err(Failure::Usage(advice.into()))
        }
    }
}

/// The text that `specialize` is asked for. If there is none, a note says why.
fn describe(arguments: &Specialize, specializer: &Specializer, module: &Module) -> Result<String, Failure> {
    if arguments.conasm {
        return Ok(specializer.conasm(module)?);
    }
    if let Some(pass) = &arguments.dump_after {
        let dump = specializer.dump_after(module, pass)?;
        if dump.is_empty() && pass == "pipeline" {
            print::remark("note: no function has a pipelined loop; `--explain` says why");
        }
        return Ok(dump);
    }
    let reports = specializer.explain(module)?;
    let listed = reports.iter().filter(|report| arguments.explain_all || !report.is_in_library());
    let text: String = listed.map(|report| format!("{report}\n")).collect();
    if reports.is_empty() {
        print::remark("note: there are no loops");
    } else if text.is_empty() {
        print::remark("note: the program's own functions have no loops; `--explain-all` lists the library's");
    }
    Ok(text)
}

pub fn members(arguments: &Members) -> Result<(), Failure> {
    if arguments.keys {
        let rows = Member::keys().map(|key| (key.name, format!("{} ({})", key.summary, key.values)));
        return print::table(&rows.collect::<Vec<_>>());
    }
    if let Some(name) = &arguments.member {
        return print::output(member(name, &arguments.settings)?.to_ron());
    }
    let row = |name| Ok((name, member(Path::new(name), &arguments.settings)?.summary()));
    print::table(&Member::BUILTIN.iter().copied().map(row).collect::<Result<Vec<_>, Failure>>()?)
}

pub fn examples(arguments: &Examples) -> Result<(), Failure> {
    let Some(name) = &arguments.name else {
        let language = |example: Example| example.file_name().rsplit('.').next().unwrap_or_default();
        let row =
            |example: Example| (example.name(), format!("{:3}  {}", language(example), example.summary()));
        return print::table(&Example::all().map(row).collect::<Vec<_>>());
    };
    let source = Example::named(name)?.source();
    let output = arguments.output.as_deref().unwrap_or(Path::new(STANDARD_OUTPUT));
    let is_file = output != Path::new(STANDARD_OUTPUT) && output.is_file();
    if is_file && !fs::read(output).is_ok_and(|found| found.is_empty() || found == source.as_bytes()) {
        return Err(Failure::Usage(format!(
            "`{}` exists and differs from the built-in `{name}`; remove it, or name another file",
            output.display()
        )));
    }
    write(output, source)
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
    let for_stepping = if flags.is_for_stepping() { REORDERING } else { &[] };
    let mut off = tuning.off.iter().map(String::as_str).chain(for_stepping.iter().copied());
    Ok(off.try_fold(specializer, |specializer, name| specializer.without(name))?)
}

pub fn only_member(Target { members, settings, .. }: &Target) -> Result<Member, Failure> {
    match members.iter().find(|name| **name != members[0]) {
        None => member(&members[0], settings),
        Some(other) => Err(Failure::Usage(format!(
            "`-m` names both `{}` and `{}`\n  only `bench` and `sweep` take several members; give this command once for each",
            members[0].display(),
            other.display()
        ))),
    }
}

pub fn member(name: &Path, Settings { settings }: &Settings) -> Result<Member, Failure> {
    let member = Member::find(name)?;
    Ok(if settings.is_empty() { member } else { member.with_settings(settings)? })
}

/// What `cc` calls the output for `input`: it lies in the current directory.
fn renamed(input: &Path, extension: &str) -> PathBuf {
    Path::new(input.file_name().unwrap_or_default()).with_extension(extension)
}
