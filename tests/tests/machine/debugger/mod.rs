//! The debugger's travel in time, judged by plain runs and by taking every step.

mod origins;
mod searches;
mod travel;

use millsim::{Compiler, Image, Member, Specializer, internal};
use millsim_debugger::{Session, Sources, Subject};
use millsim_host::{Capture, Options, Streams};
use millsim_machine::Engine;

/// A program on one member, with its arguments and input.
struct Case {
    name: String,
    image: Image,
    arguments: Vec<Vec<u8>>,
    input: &'static [u8],
}

impl Case {
    /// `line` is a member, a built-in program or a file of this folder, and arguments.
    fn new(line: &str) -> Self {
        let words: Vec<_> = line.split(' ').collect();
        let example = millsim::Example::named(words[1]).ok();
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/machine/debugger");
        let specializer = Specializer::new(Member::builtin(words[0]).unwrap());
        let image = Compiler::new().directory(folder).image(&[words[1]], &specializer);
        Self {
            name: line.into(),
            image: image.unwrap_or_else(|error| panic!("{error}")),
            arguments: words[1..].iter().map(|word| word.as_bytes().into()).collect(),
            input: example.map_or(b"some input\n", |example| example.input()),
        }
    }

    fn options(&self) -> (Options, Capture) {
        let capture = Capture::with_input(self.input);
        let streams = Streams::Captured(capture.clone());
        (Options { arguments: self.arguments.clone(), streams, ..Options::default() }, capture)
    }

    /// The capture has what the program has really written.
    fn session(&self, engine: Engine) -> (Session<'_>, Capture) {
        let ((image, member), (options, capture)) = (internal::image(&self.image), self.options());
        let sources = Sources::new(|file| (!file.starts_with("libc")).then(Vec::new));
        (Session::new(Subject { image, member, options, engine, sources }).unwrap(), capture)
    }
}

#[track_caller]
fn run(session: &mut Session, line: &str) -> String {
    session.execute(line).unwrap_or_else(|trouble| panic!("{line}: {trouble}")).lines.join("\n")
}
