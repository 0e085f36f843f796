//! The content of a datum as text, between its braces.

/// Rows go straight into the text, since a large array has millions.
pub struct Rows<'a> {
    text: &'a mut String,
    /// It is held back, because a row that is alone stays on the line of the braces.
    last: Option<String>,
    is_open: bool,
}

impl<'a> Rows<'a> {
    /// `text` ends with what comes before the opening brace.
    pub fn new(text: &'a mut String) -> Self {
        Self { text, last: None, is_open: false }
    }

    pub fn push(&mut self, row: String) {
        if let Some(earlier) = self.last.replace(row) {
            let opening = if std::mem::replace(&mut self.is_open, true) { "" } else { " {" };
            self.text.extend([opening, "\n    ", &earlier]);
        }
    }

    /// Ends the line too. `empty` stands for no rows at all.
    pub fn finish(self, empty: &str) {
        match &self.last {
            None => self.text.extend([empty, "\n"]),
            Some(row) if self.is_open => self.text.extend(["\n    ", row, "\n}\n"]),
            Some(row) => self.text.extend([" { ", row, " }\n"]),
        }
    }
}

impl Extend<String> for Rows<'_> {
    fn extend<I: IntoIterator<Item = String>>(&mut self, rows: I) {
        rows.into_iter().for_each(|row| self.push(row));
    }
}
