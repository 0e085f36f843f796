//! The text of source files, read when it is first wanted.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::format::printable;

/// Fifteen times SQLite in one file. A line takes memory even if it is empty.
const MOST_LINES: usize = 4_000_000;

type Lines = Rc<[String]>;
type Finder = Box<dyn Fn(&str) -> Option<Vec<u8>>>;

pub struct Sources {
    find: Finder,
    read: RefCell<FxHashMap<String, Option<Lines>>>,
}

impl Sources {
    /// `find` is given a file's name as the compiler had it.
    pub fn new(find: impl Fn(&str) -> Option<Vec<u8>> + 'static) -> Self {
        Self { find: Box::new(find), read: RefCell::default() }
    }

    /// With tabs as spaces, and other control characters as text.
    pub fn lines(&self, file: &str) -> Option<Lines> {
        if let Some(known) = self.read.borrow().get(file) {
            return known.clone();
        }
        let lines = (self.find)(file).map(|bytes| {
            let text = String::from_utf8_lossy(&bytes);
            text.trim_start_matches('\u{feff}')
                .lines()
                .take(MOST_LINES)
                .map(|line| printable(line.as_bytes()))
                .collect()
        });
        self.read.borrow_mut().entry(file.to_owned()).or_insert(lines).clone()
    }

    pub fn has(&self, file: &str) -> bool {
        self.lines(file).is_some()
    }

    /// Lines count from 1.
    pub fn line(&self, file: &str, line: u32) -> Option<String> {
        self.lines(file)?.get(line.checked_sub(1)? as usize).cloned()
    }
}
