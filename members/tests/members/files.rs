//! Member files, settings and validity.

use millsim_members::member::{Limit, Population};
use millsim_members::ops::Unit;
use millsim_members::{Member, Slot};

use crate::encoding::members;

fn silver() -> Member {
    Member::builtin("Silver").unwrap()
}

fn refusal(text: &str) -> String {
    Member::from_ron(text, "wide.ron").unwrap_err().to_string()
}

#[test]
fn built_in_and_random_members_are_valid_and_survive_printing() {
    for member in members(200) {
        assert_eq!(member.validate(), Ok(()), "{}", member.name);
        assert!(member.list_limit() >= Member::LEAST_LIST_LIMIT);
        assert_eq!(Member::from_ron(&member.to_ron(), "printed.ron").as_ref(), Ok(&member));
        // Serde wants every field, so this shows that the table of keys misses none.
        assert_eq!(ron::from_str(&member.to_ron()), Ok(member));
    }
}

#[test]
fn every_built_in_figure_is_marked() {
    for name in Member::BUILTIN {
        let text = Member::builtin_text(name).unwrap();
        assert_eq!(Member::from_ron(text, "x.ron").ok(), Member::builtin(name));
        let marked = text.lines().filter(|line| line.contains("// published") || line.contains("// assumed"));
        assert_eq!(marked.count(), Member::keys().len() - 1);
    }
}

#[test]
fn a_base_needs_only_changes() {
    let text = "\u{feff}// wider\r\nMember(\r\n  exu: (slots: 6, alu: [1, 4]), /* two */ belt: 32, l2: (), base: \"SILVER\",\r\n)\r\n";
    let mut expected = Member { name: "wide".into(), belt: 32, ..silver() };
    expected.exu.slots = 6;
    expected.exu.alu = Population::Listed(vec![1, 4]);
    assert_eq!(Member::from_ron(text, "dir/wide.ron"), Ok(expected));
}

#[test]
fn an_error_shows_the_place_and_the_reason() {
    let expected = "\
`belt` must be 8, 16, 32 or 64
 --> wide.ron:3:11
  |
3 |     belt: 24,
  |           ^^ a belt position has to fill a whole number of bits";
    assert_eq!(refusal("(\n    base: \"gold\",\n    belt: 24,\n)"), expected);
}

#[test]
fn each_kind_of_flaw_is_refused_on_its_line() {
    for (change, words) in [
        ("blet: 8", "did you mean `belt`?"),
        ("exu: (slot: 8)", "did you mean `exu.slots`?"),
        ("dram: 8", "did you mean `latency.dram`?"),
        ("latncy: (dram: 8)", "did you mean `latency`?"),
        ("latency.dram: 5", "write `latency: (dram: 5)`"),
        ("belt: 8, belt: 16", "given twice"),
        ("belt: \"long\"", "must be 8, 16, 32 or 64"),
        ("scratchpad: -1", "must be from 0 to 4096"),
        ("exu: 4", "fields in parentheses"),
        ("belt: 8 pick_slots: 1", "comma"),
        ("name: \"\"", "one line"),
        ("memory: (backless: 1)", "true or false"),
        ("retire_stations: 0", "from 1 to 64"),
        ("widest_operand: 8", "at least `widest_scalar`, which is 16"),
        ("latency: (d1: 21, l2: 30)", "`longest_deferral` is 20"),
        ("exu: (multiply: 0)", "cannot be emulated"),
        ("flow: (control: [3])", "has a next one"),
        ("exu: (float: [4])", "lists slot 4, but `exu.slots` is 4"),
        ("d1: (ways: 3)", "power of two of sets"),
    ] {
        let message = refusal(&format!("(base: \"silver\",\n{change},\n)"));
        assert!(message.contains(words) && message.contains("wide.ron:2:"), "{change}: {message}");
    }
    assert!(refusal("(base: \"sliver\")").contains("did you mean `silver`?"));
    assert!(refusal("(belt: 8)").contains("`widest_scalar` and"));
    assert!(refusal("").contains("wide.ron"));
}

#[test]
fn deep_nesting_is_refused() {
    assert!(Member::from_ron(&format!("(belt: {}", "[".repeat(100_000)), "x.ron").is_err());
}

#[test]
fn settings_change_fields_by_their_dotted_names() {
    let settings = [
        ("latency.d1", "21"),
        ("longest_deferral", "30"),
        ("latency.l2", "25"),
        ("exu.divide", "[2]"),
        ("name", "slow"),
    ];
    let member = silver().with_settings(&settings).unwrap();
    assert_eq!((member.latency.d1, member.longest_deferral, member.name.as_str()), (21, 30, "slow"));
    assert_eq!(member.slots_with(Unit::Divide).iter().collect::<Vec<_>>(), [Slot(2)]);

    let refusal = |key, value| silver().with_settings(&[(key, value)]).unwrap_err().to_string();
    assert!(refusal("belt", "24").contains("belt=24"));
    assert!(refusal("exu", "4").contains("did you mean `exu.slots`?"));
    assert!(refusal("latency.dram", "5").contains("at least `latency.l2`"));
}

#[test]
fn every_number_is_refused_just_past_its_limits() {
    for key in Member::keys() {
        let (Limit::Between(least, most) | Limit::PowerOfTwo(least, most)) = key.limit else { continue };
        for value in [i64::from(least) - 1, i64::from(most) + 1] {
            let error = silver().with_settings(&[(key.name, value.to_string())]).unwrap_err();
            assert_eq!(error.message(), format!("`{}` must be {}", key.name, key.limit));
        }
    }
}

#[test]
fn a_bare_base_is_told_to_use_quotes() {
    assert!(refusal("(base:silver)").contains("write `base: \"silver\"`"));
}
