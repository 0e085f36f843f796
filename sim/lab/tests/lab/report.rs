//! Charts, drawn from made-up figures whose right picture is plain.

use millsim_lab::{Entry, Plotting, Report, Scale};

/// A run for each program on `gold` at each pair of values of `belt` and `other`.
pub fn sweep(
    programs: &[&str],
    [belts, others]: [&[&str]; 2],
    cycles: impl Fn(&str, &str, &str) -> Result<f64, String>,
) -> Report {
    let figures = |cycles: f64| [("cycles", cycles), ("instructions", 1.0), ("stalls_load", cycles - 1.0)];
    let mut entries = Vec::new();
    for &belt in belts {
        for &other in others {
            entries.extend(programs.iter().map(|&program| Entry {
                program: program.into(),
                member: "gold".into(),
                values: vec![belt.into(), other.into()],
                outcome:
                    cycles(program, belt, other).map(|it| figures(it).map(|(k, v)| (k.into(), v)).into()),
            }));
        }
    }
    Report {
        command: vec!["millsim".into(), "sweep".into()],
        millsim: millsim::VERSION.into(),
        flags: Vec::new(),
        members: Vec::new(),
        keys: vec!["belt".into(), "other".into()],
        columns: figures(0.0).map(|(name, _)| name.into()).into(),
        entries,
    }
}

pub fn cycles(scale: Scale) -> Plotting {
    Plotting { figures: vec!["cycles".into()], scale }
}

fn curve(report: &Report, scale: Scale) -> String {
    let chart = report.charts(&cycles(scale)).unwrap().remove(0);
    assert_eq!(chart.file_name, "cycles-by-belt.svg");
    assert!(!chart.svg.contains("NaN") && !chart.svg.contains("inf"), "{}", chart.svg);
    chart.svg
}

/// The unbroken pieces of every line, as points.
fn pieces(svg: &str) -> Vec<Vec<(f64, f64)>> {
    let paths =
        svg.lines().filter(|line| line.contains("stroke-width")).map(|line| line.split('"').nth(1).unwrap());
    let point =
        |text: &str| text.split_once(' ').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap())).unwrap();
    paths
        .flat_map(|path| path.split('M').skip(1))
        .map(|piece| piece.split('L').map(point).collect())
        .collect()
}

#[test]
fn doubling_values_are_evenly_spaced_and_others_are_to_scale() {
    let steps = |belts: &[&str]| {
        let svg = curve(&sweep(&["a"], [belts, &["0"]], |_, _, _| Ok(5.0)), Scale::Auto);
        let steps: Vec<f64> = pieces(&svg)[0].windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        (
            steps.iter().map(|step| (step / steps[0]).round() as i32).collect::<Vec<_>>(),
            svg.contains("log scale"),
        )
    };
    assert_eq!(steps(&["64", "8", "16"]), (vec![1, 2], true));
    assert_eq!(steps(&["0", "64", "128", "256"]), (vec![1, 1, 1], true));
    assert_eq!(steps(&["1", "2", "3"]), (vec![1, 1], false));
    assert_eq!(steps(&["10", "11", "14"]), (vec![1, 3], false));
    assert_eq!(steps(&["true", "false"]), (vec![1], false));
    assert_eq!(steps(&["8"]), (vec![], false));
}

#[test]
fn a_failed_run_is_a_gap_and_other_fields_are_held_where_there_are_fewest() {
    let report =
        sweep(&["a"], [&["1", "2", "3", "4"], &["x", "y", "z"]], |_, belt, other| match (belt, other) {
            ("3", _) | (_, "x") => Err("no such member".into()),
            _ => Ok(10.0),
        });
    let svg = curve(&report, Scale::Auto);
    assert_eq!(pieces(&svg).iter().map(Vec::len).collect::<Vec<_>>(), [2, 1]);
    assert!(svg.contains("Held at other=y.") && svg.contains("Gaps are"), "{svg}");
    assert_eq!(report.to_html(&cycles(Scale::Auto)).unwrap().matches("no such member").count(), 6);
}

#[test]
fn lines_that_differ_in_size_are_relative_to_their_first_points() {
    let of_sizes = |large: f64| {
        sweep(&["small", "large"], [&["8", "16"], &["0"]], move |program, belt, _| {
            Ok(if program == "large" { large } else { 1.0 } * 1600.0 / belt.parse::<f64>().unwrap())
        })
    };
    let coincide = |svg: String| {
        assert_eq!(pieces(&svg)[0] == pieces(&svg)[1], svg.contains("relative"));
        svg.contains("relative")
    };
    assert!(
        coincide(curve(&of_sizes(100.0), Scale::Auto)) && coincide(curve(&of_sizes(2.0), Scale::Relative))
    );
    assert!(
        !coincide(curve(&of_sizes(2.0), Scale::Auto)) && !coincide(curve(&of_sizes(100.0), Scale::Absolute))
    );
    assert!(!coincide(curve(&of_sizes(0.0), Scale::Auto)));
    assert!(curve(&of_sizes(0.0), Scale::Relative).contains("start at 0 are left out"));
}

#[test]
fn a_report_of_too_many_runs_is_refused() {
    let report = sweep(&["a"], [&["8"; 200], &["0"; 101]], |_, _, _| Ok(5.0));
    let refusal = report.to_html(&cycles(Scale::Auto)).unwrap_err().to_string();
    assert!(refusal.contains("at most 20000 runs"), "{refusal}");
}
