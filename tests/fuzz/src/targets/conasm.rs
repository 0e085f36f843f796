//! conAsm, through the encoder.

use std::sync::LazyLock;

use millsim_members::conasm::Disassembler;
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
    files(&["programs/conasm", "members/tests/fixtures"], "con")
        .iter()
        .map(|program| [program, LIBRARY].concat())
        .collect()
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
    // A few bytes of input can stand for many megabytes, within the limits. Copying those would only slow the search.
    if program.data.values().any(|datum| datum.size.max(datum.align) > 1 << 16) {
        return Err("its data is too large to be worth linking".into());
    }
    let image = encoding::link(&program, member).map_err(|error| error.to_string())?;
    assert_eq!(image.validate(), Ok(()));
    let disassembler = Disassembler::new(&image, member);
    let mut ebbs = program.routines.keys().flat_map(|routine| disassembler.routine(routine));
    assert!(ebbs.all(|ebb| !ebb.instructions.is_empty()), "what was encoded does not decode");
    let again = assemble(&conasm::print(&program, member)).unwrap_or_else(|error| panic!("printed: {error}"));
    let again = encoding::link(&again, member).unwrap_or_else(|error| panic!("printed and linked: {error}"));
    assert!((&again.code, &again.memory) == (&image.code, &image.memory), "printed, it gives other bytes");
    Ok(image)
}
