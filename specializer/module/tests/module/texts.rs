//! genAsm as people save it and misspell it.

use millsim_module::genasm::{self, print};
use millsim_module::link::{self, Input, Roots};

use crate::{EVERYTHING, assert_has, parse};

const SIGNATURES: &str = include_str!("../fixtures/signatures.gen");

fn refusal(text: &str) -> String {
    genasm::parse(text, "t.gen").unwrap_err().to_string()
}

#[test]
fn the_way_of_saving_changes_nothing() {
    for clean in [EVERYTHING, SIGNATURES] {
        let with_lines = |text: &str| genasm::parse_as_source(text, "t.gen").unwrap();
        for text in [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace("    ", "\t"),
            clean.trim_end().to_owned(),
            clean.replace('\n', " // 注释, שלום, \u{fffd} 🙂\n").trim_end().to_owned(),
        ] {
            assert_eq!(with_lines(&text), with_lines(clean));
        }
        assert_has(refusal(&clean.replace('\n', "\r")), "carriage return alone");
    }
}

#[test]
fn carets_count_what_is_shown() {
    let expected = "\
there is no op `rten`
 --> t.gen:2:13
  |
2 | func @磨() { rten } // é
  |              ^^^^ did you mean `retn`?";
    assert_eq!(refusal("\u{feff}// é\r\nfunc @磨() { rten } // é\r\n"), expected);
}

#[test]
fn each_misspelt_word_gets_a_suggestion() {
    let text = [&EVERYTHING[EVERYTHING.find("\n\n").unwrap()..], SIGNATURES].concat();
    let words = "private constant size align zero declare constructor priority noinline optsize restrict local source \
        volatile unless window weight default carry cycle write signature struct passed array char packed";
    for right in words.split(' ') {
        let at = [format!("{right} "), right.to_owned()].iter().find_map(|word| {
            text.rmatch_indices(word).map(|(at, _)| at).find(|&at| !text[..at].ends_with('%'))
        });
        let at = at.unwrap();
        let error = refusal(&format!("{}e{}", &text[..at + 2], &text[at + 2..]));
        assert_has(error, &format!("did you mean `{right}`?"));
    }
    assert_has(refusal(&text.replace("[$small]", "[$smal]")), "did you mean `$small`?");
}

#[test]
fn a_misspelt_symbol_gets_a_suggestion_from_the_linker() {
    let error = |callee: &str| {
        let module =
            parse(&format!("func @main() {{\ncall @{callee}()\nretn\n}}\nfunc @square() {{ retn }}"));
        let roots = Roots { names: vec!["main".into()], ..Roots::default() };
        link::program(&[Input::new("a.gen", &module)], &[], &roots).unwrap_err().to_string()
    };
    assert_has(error("sqaure"), "did you mean `square`?");
    assert!(!error("squash").contains("did you mean"));
}

#[test]
fn a_pointer_may_be_stated_as_a_d() {
    let text = |ty: &str| format!("func @f() -> p {{\n%a: {ty} = con d 0\nretn %a\n}}");
    assert_has(print(&parse(&text("p"))), "%a = con p 0");
    assert_has(refusal(&text("w")), "gives a `d` here, but its result is a `w`");
}
