//! The guided tour: a small program, shown with its lessons.

use millsim_host::Options;
use millsim_machine::Engine;
use millsim_members::{Image, Member, conasm, encoding};

use super::lessons::Lesson;
use super::{Colours, Pane, Screen};
use crate::listing::Schedule;
use crate::{Done, Moment, Sources, Subject};

const SOURCE: &str = include_str!("tour.c");
const PROGRAM: &str = include_str!("tour.con");

pub struct Tour {
    member: Member,
    image: Image,
}

impl Tour {
    #[expect(clippy::new_without_default, reason = "it assembles a program")]
    pub fn new() -> Self {
        let silver = Member::builtin("silver").expect("Silver is built in");
        // A short belt soon overflows, and all of it fits a small screen.
        let member = silver.with_settings(&[("belt", "8")]).unwrap_or_else(|error| panic!("{error}"));
        let program =
            conasm::assemble(PROGRAM, "tour.con", &member).unwrap_or_else(|error| panic!("{error}"));
        let image = encoding::link(&program, &member).unwrap_or_else(|error| panic!("{error}"));
        Self { member, image }
    }

    pub fn screen(&self, colours: Colours) -> Done<Screen<'_>> {
        let subject = Subject {
            image: &self.image,
            member: &self.member,
            options: Options { arguments: vec![b"tour".into()], ..Options::default() },
            engine: Engine::Step,
            sources: Sources::new(|_| Some(SOURCE.into())),
        };
        let mut screen = Screen::with_schedule(subject, None, colours, Schedule::ByHand)?;
        screen.lesson = Some(Lesson::at(Moment::default(), None));
        screen.focus = Pane::Belt;
        Ok(screen)
    }
}
