//! conAsm, through the encoder.

use std::sync::LazyLock;

use millsim_members::{Image, Member, conasm, encoding};

use crate::{Form, Target, Verdict, files, verdict};

pub const TARGET: Target = Target { name: "conasm", form: Form::Text, seeds, check };

/// From the narrowest to the widest.
pub static MEMBERS: LazyLock<[Member; 4]> =
    LazyLock::new(|| Member::BUILTIN.map(|name| Member::builtin(name).expect("it is built in")));

fn seeds() -> Vec<Vec<u8>> {
    /// In place of the C library.
    const LIBRARY: &[u8] =
        b"routine @printf { rd(w, 0), retn(b0); }\nroutine @puts { rd(w, 0), retn(b0); }\n";
    files(&["programs/conasm"], "con").iter().map(|program| [program, LIBRARY].concat()).collect()
}

fn check(input: &[u8]) -> Verdict {
    let verdicts = MEMBERS.each_ref().map(|member| verdict(image(input, member)));
    if verdicts.contains(&Verdict::Accepted) { Verdict::Accepted } else { Verdict::Refused }
}

/// The seeds that assemble for a member.
pub fn images(member: &Member) -> Vec<Image> {
    seeds().iter().filter_map(|seed| image(seed, member).ok()).collect()
}

fn image(input: &[u8], member: &Member) -> Result<Image, String> {
    let assemble = |text: &str| conasm::assemble(text, "fuzz.con", member);
    let program = assemble(&String::from_utf8_lossy(input)).map_err(|error| error.to_string())?;
    let image = encoding::link(&program, member).map_err(|error| error.to_string())?;
    assemble(&conasm::print(&program, member)).unwrap_or_else(|error| panic!("printed: {error}"));
    Ok(image)
}
