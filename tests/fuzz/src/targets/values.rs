//! The values that `call` takes as arguments.

use millsim::Value;

use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "values", form: Form::Text, seeds, check };

fn seeds() -> Vec<Vec<u8>> {
    vec![br#"12, -0x1f, 2.5e3, "a\n\x41", [1, 2, 3], {1, {2, 3}}"#.into()]
}

fn check(input: &[u8]) -> Verdict {
    verdict(Value::parse_list(&String::from_utf8_lossy(input)))
}
