use std::fs;

use millsim_lab::{Comparison, Results, Table, Verdict};
use tempfile::TempDir;

use crate::fixture;

/// This file is never rewritten: it stands for the results that users have saved.
fn saved() -> Results {
    Results::open(&fixture("format1.json")).unwrap()
}

#[test]
fn results_in_the_first_format_are_still_read() {
    let results = saved();
    assert_eq!(results.rows[0].figures().unwrap().cycles, 1000);
    assert_eq!(results.rows[1].failure(), Some("exited with status 1, not 0"));
    assert_eq!(Results::from_json(&results.to_json(), "again.json").unwrap(), results);
}

#[test]
fn other_files_are_refused_by_name() {
    let text = fs::read_to_string(fixture("format1.json")).unwrap();
    let refusal = |text: &str| Results::from_json(text, "old.json").unwrap_err().to_string();
    assert!(
        refusal(&text.replace("\"format\": 1", "\"format\": 99"))
            .contains("old.json has results in format 99, which a newer millsim")
    );
    // A number that ends in its point is no number.
    for length in (1..text.trim_end().len()).filter(|&length| !text[..length].ends_with('.')) {
        assert!(refusal(&text[..length]).contains("old.json is cut short"), "{length}");
    }
    assert!(refusal(&text.replace("1000", "1\x00")).contains("old.json is damaged"));
    assert!(refusal(r#"{"format": 1, "varied": [], "data": []}"#).contains("the results of a sweep"));
    for other in ["", "program,member\n", "{}", &"[".repeat(100_000)] {
        assert!(refusal(other).contains("old.json does not hold"));
    }
    assert!(refusal(&text.replace("\"bound\"", "\"other\"")).contains("every figure"));
}

#[test]
fn names_stay_text_in_csv() {
    let csv = String::from_utf8(saved().to_csv()).unwrap();
    let lines: Vec<&str> = csv.lines().collect();
    assert!(lines[0].starts_with("program,member,cycles,instructions,bound,"));
    assert!(lines[1].starts_with("first,tin,1000,600,480,1.25,"));
    assert!(lines[2].starts_with(r#""'=SUM(1,""2"")",tin,,"#), "{csv}");
}

#[test]
fn a_regression_is_more_cycles_than_the_tolerance_allows() {
    let (before, mut after) = (saved(), saved());
    let Verdict::Measured(figures) = &mut after.rows[0].verdict else { panic!("the first row is measured") };
    figures.cycles += 20;
    let count = |old, new, tolerance| Comparison::new(old, new).unwrap().regressions(tolerance).count();
    assert_eq!([0.0, 1.9, 2.1].map(|tolerance| count(&before, &after, tolerance)), [1, 1, 0]);
    assert_eq!([count(&after, &before, 0.0), count(&before, &before, 0.0)], [0, 0]);
    after.rows.iter_mut().for_each(|row| row.member = "gold".into());
    assert!(Comparison::new(&before, &after).is_err());
}

#[test]
fn results_are_read_as_an_editor_saves_them() {
    let (folder, text) = (TempDir::new().unwrap(), fs::read_to_string(fixture("format1.json")).unwrap());
    let path = folder.path().join("-my results.json");
    fs::write(&path, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n").replace("  ", "\t")))
        .unwrap();
    assert_eq!(Results::open(&path).unwrap(), saved());
}

#[test]
fn wide_names_keep_a_table_aligned() {
    let table = Table(vec![vec!["日本".into(), "1".into()], vec!["a\x1b".into(), "22".into()]]);
    assert_eq!(table.to_string(), "日本   1\na?    22\n");
}
