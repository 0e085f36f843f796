//! What a page shows after a command: lines that are typed, lines that are printed, and gaps.

use super::page::Line;

const GAP: &str = "...";

fn typed(line: &Line) -> Option<&str> {
    line.text.strip_prefix("> ").or_else(|| line.text.strip_prefix(". "))
}

pub fn input(shown: &[Line]) -> String {
    shown.iter().filter_map(typed).flat_map(|line| [line, "\n"]).collect()
}

/// The lines whose numbers are out of date, as they should be. `None` if the output differs in more than numbers.
pub fn corrections(shown: &[Line], printed: &str) -> Option<Vec<Line>> {
    let shown: Vec<&Line> = shown.iter().filter(|line| typed(line).is_none()).collect();
    let printed: Vec<&str> = printed.lines().map(str::trim_end).collect();
    let words = |text: &str| text.replace(|c: char| c.is_ascii_digit() || c == ',' || c == ' ', "");
    align(&shown, &printed, &|a, b| a == b).or_else(|| align(&shown, &printed, &|a, b| words(a) == words(b)))
}

fn align(shown: &[&Line], printed: &[&str], alike: &dyn Fn(&str, &str) -> bool) -> Option<Vec<Line>> {
    let Some((line, later)) = shown.split_first() else {
        return printed.is_empty().then(Vec::new);
    };
    if line.text == GAP {
        return (0..=printed.len()).find_map(|skipped| align(later, &printed[skipped..], alike));
    }
    let (&first, rest) = printed.split_first().filter(|(first, _)| alike(&line.text, first))?;
    let mut changed = align(later, rest, alike)?;
    changed.extend((line.text != first).then(|| Line { number: line.number, text: first.into() }));
    Some(changed)
}

#[test]
fn only_a_gap_passes_over_lines() {
    let changes = |shown: &str| {
        let lines = shown.lines().map(|text| Line { number: 1, text: text.into() });
        corrections(&lines.collect::<Vec<_>>(), "one\n1,000 cycles\ntwo\n").map(|lines| lines.len())
    };
    assert_eq!(changes("> typed\none\n...\ntwo"), Some(0));
    assert_eq!(changes("...\n999 cycles\n..."), Some(1));
    assert_eq!([changes("one\ntwo"), changes("one"), changes("...\nthree\n...")], [None; 3]);
}
