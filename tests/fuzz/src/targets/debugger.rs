//! Debugger commands, one a line, carried out on a small program.

use std::sync::LazyLock;

use millsim::{Compiler, Image, Member, Specializer, internal};
use millsim_debugger::{COMMANDS, Session, Sources, Subject};
use millsim_host::Options;
use millsim_machine::Engine;

use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "debugger", form: Form::Text, seeds, check };

static IMAGE: LazyLock<Image> = LazyLock::new(|| {
    let specializer = Specializer::new(Member::builtin("silver").expect("it is built in"));
    Compiler::new().image(&["phases"], &specializer).expect("it is built in")
});

fn seeds() -> Vec<Vec<u8>> {
    let scripts = COMMANDS.iter().map(|command| {
        format!("start\nstepi 3\n{}\n{}\ninfo belt\n", command.names[0], command.examples.join("\n"))
    });
    scripts.map(String::into_bytes).collect()
}

/// A script counts as accepted if its last command is.
fn check(input: &[u8]) -> Verdict {
    let (image, member) = internal::image(&IMAGE);
    let sources = Sources::new(|_| None);
    let subject = Subject { image, member, options: Options::default(), engine: Engine::Step, sources };
    let mut session = Session::new(subject).expect("the program starts");
    let mut last = Verdict::Refused;
    for line in String::from_utf8_lossy(input).lines().take(100) {
        last = verdict(session.execute(line));
        session.whereabouts();
    }
    last
}
