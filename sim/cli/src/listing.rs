//! `millsim members` and `millsim examples`.

use std::path::{Path, PathBuf};

use clap::Args;
use millsim::{Example, Member};

use crate::arguments::Settings;
use crate::failure::Failure;
use crate::names::{STANDARD_STREAM, is_standard};
use crate::outputs::write;
use crate::print;
use crate::setup::member;

#[derive(Args)]
pub struct Members {
    /// tin, copper, silver, gold, or a member file
    #[arg(value_name = "NAME|FILE.ron")]
    member: Option<PathBuf>,
    /// List the keys that --set takes
    #[arg(long, conflicts_with_all = ["member", "settings"])]
    keys: bool,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Args)]
pub struct Examples {
    /// The program whose source to print
    #[arg(id = "example", value_name = "NAME")]
    name: Option<String>,
    /// Write the source to a file instead
    #[arg(short, value_name = "FILE", requires = "example")]
    output: Option<PathBuf>,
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
    let output = arguments.output.as_deref().unwrap_or(Path::new(STANDARD_STREAM));
    let is_file = !is_standard(output) && output.is_file();
    if is_file && !millsim::read_text(output).is_ok_and(|found| found.is_empty() || found == source) {
        return Err(Failure::Usage(format!(
            "`{}` exists and differs from the built-in `{name}`; remove it, or name another file",
            output.display()
        )));
    }
    write(output, source)
}
