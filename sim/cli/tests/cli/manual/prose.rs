//! What the pages say outside their commands: links, files, and the names of commands and flags.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::page::{Line, Page};
use super::{assert_none, repository};
use crate::Folder;

/// What a command starts with.
const PROGRAMS: [&str; 9] =
    ["millsim", "cargo", "make", "git", "sudo", "apt-get", "tests/run", "tests/fuzz/run", ".ci/run"];
const TOP_FOLDERS: [&str; 6] = ["docs/", "members/", "programs/", "sim/", "specializer/", "tests/"];

/// Each piece of code in a page's prose, with the line that it starts on.
fn spans(page: &Page) -> Vec<(&Line, String)> {
    let (mut spans, mut is_open) = (Vec::<(&Line, String)>::new(), false);
    for line in &page.prose {
        for character in line.text.chars().chain([' ']) {
            match (character, is_open) {
                ('`', false) => spans.push((line, String::new())),
                ('`', true) | (_, false) => {}
                (_, true) => spans.last_mut().unwrap().1.push(character),
            }
            is_open ^= character == '`';
        }
    }
    spans
}

fn flags(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    words.filter(|word| word.starts_with('-') && word.contains(|c: char| c.is_ascii_alphabetic()))
}

/// The help of each command, by the words that name it.
fn helps() -> BTreeMap<String, String> {
    let (folder, mut helps, mut waiting) = (Folder::with(&[]), BTreeMap::new(), vec!["millsim".to_owned()]);
    while let Some(name) = waiting.pop() {
        let help = folder.ok(format!("{name} --help").strip_prefix("millsim ").unwrap());
        let list = help.lines().skip_while(|&line| line != "Commands:").skip(1);
        let inner = list.map_while(|line| line.split_whitespace().next()).filter(|&word| word != "help");
        waiting.extend(inner.map(|word| format!("{name} {word}")));
        helps.insert(name, help);
    }
    helps
}

#[test]
fn no_command_stands_where_it_would_not_be_run() {
    let (helps, mut faults) = (helps(), Vec::new());
    let is_command = |text: &str| text.split_once(' ').is_some_and(|(first, _)| PROGRAMS.contains(&first));
    for page in Page::all() {
        let others = page.blocks.iter().filter(|block| block.commands().is_empty());
        let indented = page.prose.iter().filter(|line| line.text.starts_with("    "));
        for line in others.flat_map(|block| &block.lines).chain(indented) {
            if line.text.starts_with("$ ") || is_command(line.text.trim_start()) {
                faults.push(format!("{}: a command belongs in a `console` block", page.place(line)));
            }
        }
        for (line, span) in spans(&page).into_iter().filter(|(_, span)| is_command(span)) {
            let named =
                helps.iter().rev().find(|(name, _)| format!("{span} ").starts_with(&format!("{name} ")));
            let is_synopsis = named.map_or(span.split(' ').count() == 2, |(name, help)| {
                span[name.len()..].split([' ', '[', ']']).all(|word| match word.starts_with('-') {
                    true => word == "--" || flags(help).any(|flag| flag == word),
                    false => !word.starts_with(|c: char| c.is_ascii_lowercase()),
                })
            });
            if !is_synopsis {
                let advice = "has an unknown name, or is a whole command and belongs in a `console` block";
                faults.push(format!("{}: `{span}` {advice}", page.place(line)));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn the_manual_has_every_command_and_long_flag() {
    let pages = Page::all();
    let named: Vec<String> = pages.iter().flat_map(spans).map(|(_, span)| span).collect();
    let mut faults = Vec::new();
    for (name, help) in helps() {
        if !named.iter().any(|span| span.starts_with(&name)) {
            faults.push(format!("the manual lacks `{name}`"));
        }
        let options = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
        for flag in options.filter_map(|line| flags(line).take(2).find(|flag| flag.starts_with("--"))) {
            if !named.iter().flat_map(|span| flags(span)).any(|known| known == flag) {
                faults.push(format!("the manual lacks `{flag}` of `{name}`"));
            }
        }
    }
    assert_none(&faults);
}

/// As GitHub makes them.
fn anchors(page: &Page) -> impl Iterator<Item = String> {
    let headings = page.prose.iter().filter(|line| line.text.starts_with('#'));
    headings.map(|line| {
        let words = line.text.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    })
}

#[test]
fn every_link_and_path_leads_somewhere() {
    let pages = Page::all();
    let real = |path: &Path| repository().join(path).canonicalize().ok();
    let (mut faults, mut reached) = (Vec::new(), Vec::new());
    for page in &pages {
        for line in &page.prose {
            let links = line.text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
            for link in links.filter(|link| !link.starts_with("https://")) {
                let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
                let here = PathBuf::from(&page.name);
                let target = real(&if file.is_empty() { here } else { here.with_file_name(file) });
                let mut headings =
                    pages.iter().filter(|it| real(it.name.as_ref()) == target).flat_map(anchors);
                if target.is_none() || !anchor.is_empty() && !headings.any(|heading| heading == anchor) {
                    faults.push(format!("{}: `{link}` leads nowhere", page.place(line)));
                }
                reached.extend(target.filter(|_| page.name == "README.md"));
            }
        }
        for (line, span) in spans(page) {
            let is_pattern = span.contains(|c: char| c == ' ' || c == '*' || c.is_ascii_uppercase());
            let is_path = TOP_FOLDERS.iter().any(|top| span.starts_with(top)) && !is_pattern;
            if is_path && real(span.as_ref()).is_none() {
                faults.push(format!("{}: there is no `{span}`", page.place(line)));
            }
        }
    }
    let manual = pages.iter().filter(|page| page.name != "README.md");
    let unlisted = manual.filter(|page| !reached.contains(&real(page.name.as_ref()).unwrap()));
    faults.extend(unlisted.map(|page| format!("README.md has no link to {}", page.name)));
    assert_none(&faults);
}

#[test]
fn every_page_that_a_source_names_exists() {
    let (mut waiting, mut faults) = (TOP_FOLDERS.map(|top| repository().join(top)).to_vec(), Vec::new());
    while let Some(path) = waiting.pop() {
        if path.is_dir() {
            waiting.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|it| it == "rs" || it == "c" || it == "h") {
            let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
            let words = text.split(|c: char| !c.is_ascii_lowercase() && !"-./".contains(c));
            let names = words.map(|word| word.trim_end_matches('.')).filter(|word| word.starts_with("docs/"));
            let missing = names.filter(|name| name.ends_with(".md") && !repository().join(name).exists());
            faults.extend(missing.map(|name| format!("{} names {name}", path.display())));
        }
    }
    assert_none(&faults);
}
