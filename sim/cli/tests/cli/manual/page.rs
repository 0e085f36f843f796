//! A page of Markdown, as prose and code blocks.

use std::fs;

use super::repository;

const FENCE: &str = "```";
const LONG: &str = "<!-- long -->";

#[derive(Clone)]
pub struct Line {
    pub number: usize,
    pub text: String,
}

pub struct Page {
    /// Its path in the repository.
    pub name: String,
    pub prose: Vec<Line>,
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub language: String,
    pub lines: Vec<Line>,
    pub is_long: bool,
    /// What the paragraph before it says to save it as.
    pub file: Option<String>,
}

pub struct Shown {
    /// The command, on one line and without its comment.
    pub command: Line,
    pub output: Vec<Line>,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(repository().join("docs")).unwrap();
        let names = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
        names.filter(|name| name.ends_with(".md")).chain(["README.md".into()]).map(Self::read).collect()
    }

    pub fn read(name: impl Into<String>) -> Self {
        let mut page = Self { name: name.into(), prose: Vec::new(), blocks: Vec::new() };
        let text = fs::read_to_string(repository().join(&page.name)).unwrap();
        let mut lines = text.lines().zip(1..).map(|(text, number)| Line { number, text: text.into() });
        let mut introduction = String::new();
        while let Some(line) = lines.next() {
            let Some(language) = line.text.trim_start().strip_prefix(FENCE) else {
                introduction = introduction + &line.text + " ";
                page.prose.push(line);
                continue;
            };
            page.blocks.push(Block {
                language: language.into(),
                lines: lines.by_ref().take_while(|line| line.text.trim() != FENCE).collect(),
                is_long: introduction.trim_end().ends_with(LONG),
                file: file_to_save(&std::mem::take(&mut introduction)),
            });
        }
        page
    }

    pub fn place(&self, line: &Line) -> String {
        format!("{}:{}", self.name, line.number)
    }

    pub fn rewrite(&self, new: &[Line]) {
        let path = repository().join(&self.name);
        let mut lines: Vec<String> = fs::read_to_string(&path).unwrap().lines().map(String::from).collect();
        for line in new {
            lines[line.number - 1].clone_from(&line.text);
        }
        fs::write(path, lines.join("\n") + "\n").unwrap();
    }
}

fn file_to_save(introduction: &str) -> Option<String> {
    let (_, rest) =
        ["ave this as `", "ave it as `"].iter().find_map(|words| introduction.rsplit_once(words))?;
    Some(rest.split_once('`')?.0.into())
}

impl Block {
    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
    }

    /// An `sh` block has only commands, and a `console` block has their output too.
    pub fn commands(&self) -> Vec<Shown> {
        let prompt = match &*self.language {
            "console" => "$ ",
            "sh" => "",
            _ => return Vec::new(),
        };
        let mut all: Vec<Shown> = Vec::new();
        let mut lines = self.lines.iter();
        while let Some(line) = lines.next() {
            let Some(start) = line.text.strip_prefix(prompt) else {
                all.last_mut().expect("a console block starts with `$ `").output.push(line.clone());
                continue;
            };
            let mut text = start.to_owned();
            while let Some(start) = text.strip_suffix('\\') {
                text = [start, lines.next().unwrap().text.trim_start()].concat();
            }
            let text = text.split(" # ").next().unwrap().trim_end().into();
            all.push(Shown { command: Line { number: line.number, text }, output: Vec::new() });
        }
        all
    }
}
