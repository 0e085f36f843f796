//! Rows of cells: aligned text for people, and CSV for programs.

use std::fmt;

use unicode_width::UnicodeWidthStr;

/// Cells of text, the first row being the headings. It prints with all but the first column aligned right.
pub struct Table(pub Vec<Vec<String>>);

/// The rows are all of one length.
pub(crate) fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    const IN_MEMORY: &str = "rows of one length can be written to memory";
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.write_record(row).expect(IN_MEMORY));
    writer.into_inner().expect(IN_MEMORY)
}

/// A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first.
pub(crate) fn as_text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.into() }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |cell: &String| cell.replace(char::is_control, "?");
        let width = |column: usize| {
            self.0.iter().filter_map(|row| Some(shown(row.get(column)?).width())).max().unwrap_or(0)
        };
        let widths: Vec<usize> = (0..self.0.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
        for row in &self.0 {
            let mut line = String::new();
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let cell = shown(cell);
                let gap = " ".repeat(width - cell.width());
                line += &if column == 0 { cell + &gap } else { format!("  {gap}{cell}") };
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
