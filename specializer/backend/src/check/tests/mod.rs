//! Schedules for Silver that were worked out from the machine's rules, and ways to break each.

mod control;
mod kernels;
mod memory;
mod notation;
mod operands;

use millsim_members::Member;

use super::{CheckError, check};

/// A graph and a right schedule of it.
struct Case {
    text: &'static str,
    member: Member,
}

impl Case {
    #[track_caller]
    fn new(text: &'static str) -> Self {
        let case = Self { text, member: Member::builtin("silver").expect("Silver is built in") };
        case.allows(&[]);
        case
    }

    #[track_caller]
    fn edited(&self, edits: &[(&str, &str)]) -> Result<(), CheckError> {
        let mut text = self.text.to_owned();
        for (old, new) in edits {
            assert_eq!(text.matches(old).count(), 1, "`{old}` is not in the case exactly once");
            text = text.replace(old, new);
        }
        let (graph, code) = notation::parse(&text);
        check(&graph, &code, &self.member)
    }

    #[track_caller]
    fn allows(&self, edits: &[(&str, &str)]) {
        if let Err(error) = self.edited(edits) {
            panic!("a right schedule is refused: {error}");
        }
    }

    #[track_caller]
    fn refuses(&self, edits: &[(&str, &str)], reason: &str) {
        let error = self.edited(edits).expect_err("a broken schedule passes").to_string();
        assert!(error.contains(reason), "it is refused for another reason: {error}");
    }
}
