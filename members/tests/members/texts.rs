//! Member files and conAsm as people save them, misspell them and overdo them.

use millsim_members::conasm::{assemble, assemble_part};
use millsim_members::diagnostic::nearest;
use millsim_members::encoding::link;
use millsim_members::{Member, Program};

use crate::conasm::assembled;
use crate::fixtures::{BASED, EVERYTHING, WHOLE, whole};

/// Each keeps every token on its line.
fn as_saved(text: &str) -> [String; 5] {
    [
        format!("\u{feff}{text}"),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace("    ", "\t"),
        text.trim_end().to_owned(),
        text.replace('\n', " // 注释, שלום, \u{fffd} 🙂\n").trim_end().to_owned(),
    ]
}

fn refusal(text: &str) -> String {
    assemble(text, "t.con", &whole()).unwrap_err().to_string()
}

#[test]
fn the_way_of_saving_changes_nothing() {
    for clean in [WHOLE, BASED] {
        for text in as_saved(clean) {
            assert_eq!(Member::from_ron(&text, "m.ron").unwrap(), Member::from_ron(clean, "m.ron").unwrap());
        }
    }
    for text in as_saved(EVERYTHING) {
        assert_eq!(assembled(&text, &whole()), assembled(EVERYTHING, &whole()));
    }
    let error = Member::from_ron(&BASED.replace('\n', "\r"), "m.ron").unwrap_err();
    assert!(error.message().contains("carriage return alone"));
    assert!(refusal(&EVERYTHING.replace('\n', "\r")).contains("carriage return alone"));
    assert!(refusal("constant @s { \"caf\u{fffd}\" }").contains("not UTF-8"));
}

#[test]
fn carets_count_what_is_shown() {
    let expected = "\
there is no op `rtn`
 --> t.con:1:15
  |
1 |     routine @磨 { rtn(); } // é
  |                   ^^^ did you mean `retn`?";
    assert_eq!(refusal("\u{feff}\troutine @磨 { rtn(); } // é\r\n"), expected);
    let expected = "\
`belt` must be 8, 16, 32 or 64
 --> m.ron:2:15
  |
2 | /* 带 */ belt: 24)
  |                ^^ a belt position has to fill a whole number of bits";
    let error =
        Member::from_ron("\u{feff}(base: \"GOLD\", // é\r\n/* 带 */ belt: 24)\r\n", "m.ron").unwrap_err();
    assert_eq!(error.to_string(), expected);
}

#[test]
fn each_misspelt_word_of_conasm_gets_a_suggestion() {
    for (right, wrong) in [
        ("routine", "routin"),
        ("writable", "writeable"),
        ("align", "aling"),
        ("zero", "zeros"),
        ("source", "sorce"),
        ("nop", "nopp"),
        ("slot", "solt"),
        ("tag", "tga"),
        ("storetr", "storetru"),
        ("carry", "cary"),
        ("outp", "oupt"),
        ("cycle", "cycles"),
        ("write", "wirte"),
    ] {
        let code = &EVERYTHING[EVERYTHING.find("\n\n").unwrap()..];
        let error = refusal(&code.replacen(right, wrong, 1));
        assert!(error.contains(&format!("did you mean `{right}`?")), "{error}");
    }
    assert!(refusal(&EVERYTHING.replace("[l.h:2]", "[l.hh:2]")).contains("did you mean `l.h`?"));
    assert!(
        refusal(&EVERYTHING.replace("call(@compute", "call(@compte")).contains("did you mean `compute`?")
    );
    let part = assemble_part("routine @f { call(@prinf); retn(); }", "t.con", &whole()).unwrap();
    assert!(part.check_names(["puts", "printf"]).unwrap_err().to_string().contains("did you mean `printf`?"));
    assert_eq!(part.check_names(["prinf"]), Ok(()));
}

#[test]
fn settings_get_suggestions() {
    for (key, value, words) in [
        ("Belt", "8", "did you mean `belt`?"),
        ("mispredcit", "8", "did you mean `latency.mispredict`?"),
        ("memory.backless", "False", "did you mean `false`?"),
        ("base", "gold", "with -m"),
    ] {
        let error = whole().with_settings(&[(key, value)]).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(nearest("}", ["b", "w"]), None);
    let long = "a".repeat(1 << 20);
    assert_eq!(nearest(&long, [&*long]), None);
}

#[test]
fn what_is_too_large_is_refused() {
    let settings = |settings: &[(&str, &str)]| whole().with_settings(settings).unwrap_err().to_string();
    assert!(settings(&[("l2.kib", "65536"), ("d1.line", "32")]).contains("at most 1048576 lines"));
    assert!(settings(&[("exu.alu", "[0, 1, 0]")]).contains("lists a slot twice"));
    assert!(Member::from_ron(&" ".repeat(2 << 20), "m.ron").unwrap_err().message().contains("at most 1 MiB"));

    assert!(refusal("writable @a { zero(1000000000) b(1) }").contains("at most 256 MiB"));
    assert!(refusal("writable @a align 0x2000000 {}").contains("up to 16 MiB"));
    assert!(
        refusal(&format!("routine @f {{ retn({}b0); }}", "b0, ".repeat(32)))
            .contains("longer than whole's belt")
    );
    let linked = |program: Program| link(&program, &whole()).map(drop).map_err(|error| error.to_string());
    for text in ["constant @a { zero(1000000000) }", "writable @a { b(1) zero(1000000000) }"] {
        assert!(linked(assembled(text, &whole())).unwrap_err().contains("256 MiB"));
    }
    assert_eq!(linked(assembled("writable @a { zero(1000000000) }", &whole())), Ok(()));
}

/// Each of these once took the square of its size.
#[test]
fn many_names_and_many_ways_in_are_no_burden() {
    let tin = Member::builtin("tin").unwrap();
    let calls: String = (0..20_000).map(|number| format!("call(@g{number});\n")).collect();
    let part = assemble_part(&format!("routine @f {{ {calls} retn(); }}"), "t.con", &tin).unwrap();
    assert_eq!(part.undefined().count(), 20_000);
    let ebbs: String = (0..20_000).map(|number| format!("e{number}: br(end);\n")).collect();
    let program = assembled(&format!("routine @f {{ {ebbs} end: retn(); }}"), &tin);
    assert_eq!(program.routines.values().next().unwrap().ebbs.len(), 20_001);
}
