//! Member files, through the making of their encodings.

use millsim_members::Member;
use millsim_members::encoding::Encoding;

use crate::{Form, Target, Verdict, files, verdict};

pub const TARGET: Target = Target { name: "member", form: Form::Text, seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    files(&["members"], "ron")
}

fn check(input: &[u8]) -> Verdict {
    verdict(Member::from_ron(&String::from_utf8_lossy(input), "fuzz.ron").inspect(|member| {
        assert_eq!(Member::from_ron(&member.to_ron(), "printed.ron").as_ref(), Ok(member));
        Encoding::new(member);
    }))
}
