//! Member files and settings, through the making of their encodings.

use millsim_members::{Member, conasm, encoding};

use super::conasm::MEMBERS;
use crate::{Form, Target, Verdict, files, verdict};

pub const TARGET: Target = Target { name: "member", form: Form::Text, seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    files(&["members", "members/tests/fixtures"], "ron")
}

fn check(input: &[u8]) -> Verdict {
    let text = String::from_utf8_lossy(input);
    // The lines of a file come close to what `--set` takes.
    let lines = text
        .lines()
        .filter_map(|line| line.split("//").next()?.trim_end().trim_end_matches(',').split_once(':'));
    verdict(MEMBERS[2].with_settings(&lines.take(8).collect::<Vec<_>>()).inspect(exercise));
    verdict(Member::from_ron(&text, "fuzz.ron").inspect(exercise))
}

fn exercise(member: &Member) {
    assert_eq!(Member::from_ron(&member.to_ron(), "printed.ron").as_ref(), Ok(member));
    assert!(member.list_limit() >= Member::LEAST_LIST_LIMIT);
    let program = conasm::assemble("routine @f { con(d, @f); retn(b0); }", "f.con", member);
    encoding::link(&program.expect("every member has these ops"), member).expect("and can encode them");
}
