use std::fs;

use millsim_lab::{Comparison, Results, Verdict};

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
            .contains("old.json has results in format 99")
    );
    assert!(refusal(&text[..text.len() / 2]).contains("old.json does not hold"));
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
