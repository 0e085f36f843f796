//! The values that `call` takes as arguments, and what the REPL does with an entry before clang sees it.

use millsim::{Signature, Type, Value, internal};

use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "values", form: Form::Text, seeds, check };

const SEEDS: &[&str] = &[
    r#"12, -0x1f, 0b11, 1_000, 2.5e3, -inf, nan, 0x1.8p-16400, 'a', "é\n\x41\0", true, null, @main"#,
    "[1, 2, 3], {1, {2, 3}}, {.x = 1, y: [],}, &[1], out, out[16], 340282366920938463463374607431768211455",
    "(struct point *)&{}, (const unsigned long long)1, (u8 **)null, (long double)1.5",
    "unsigned __int128 *",
    "f($, $1.x[1], &$2);",
    ":load a file.c",
    "func @f(%x: w) -> w {\n %y: w = call @g(%x) // }\n retn %y\n}",
    "#if A\n#define TWO /* } */ \\\n 2\n#endif\nstatic inline int f(int a) { return \"}\"[a] + '\\''; }",
    "typedef struct __attribute__((packed)) s { int x; } s, *p; enum { A = 1, B }; struct s { s *next; };",
    "static int table[] = {1, 2}, (*hook)(int) = f; extern long g(void); MADE(x) { }",
];

fn seeds() -> Vec<Vec<u8>> {
    SEEDS.iter().map(|&seed| seed.into()).collect()
}

fn check(input: &[u8]) -> Verdict {
    let text = String::from_utf8_lossy(input);
    let results = [Value::fields([("x", [5, 6])]), 7.into()];
    let entry = verdict(internal::outline_entry(&text, &results));
    verdict(text.parse::<Type>());
    let words: Vec<&str> = text.split(", ").collect();
    verdict(Signature::new([Type::Char.pointer(), Type::I32], []).variadic().parse_words(&words));

    let values = Value::parse_list(&text);
    for value in values.iter().flatten() {
        let printed = value.to_string();
        let again =
            printed.parse::<Value>().unwrap_or_else(|error| panic!("{printed} does not read back: {error}"));
        assert_eq!(again.to_string(), printed);
        assert!(!value.to_json().is_empty());
    }
    if verdict(values) == Verdict::Accepted { Verdict::Accepted } else { entry }
}
