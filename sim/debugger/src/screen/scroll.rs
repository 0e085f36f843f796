//! Where the user has scrolled a pane to.

use std::ops::Range;

/// Rows that stay in sight round the cursor: a fifth of a pane, and where they fit at least so many.
const LEAST_MARGIN: usize = 2;

/// Each pane has a *home* row, such as the current line, which a move brings back.
#[derive(Clone, Copy, Default)]
pub struct Scroll {
    /// Rows from home. Keys add to it freely, and the pane brings it back into range.
    pub moved: isize,
    /// Columns to the right.
    pub sideways: usize,
    /// How many rows showed when the pane was last drawn.
    pub page: usize,
    top: usize,
}

impl Scroll {
    /// Which of `count` rows the cursor is on.
    pub fn cursor(&mut self, home: usize, count: usize) -> usize {
        let cursor = home.saturating_add_signed(self.moved).min(count.saturating_sub(1));
        self.moved = cursor as isize - home as isize;
        cursor
    }

    /// The rows to show. They include the cursor, and `wanted` as far as it fits, and change as little as they can.
    pub fn window(
        &mut self,
        cursor: usize,
        wanted: Range<usize>,
        count: usize,
        height: usize,
    ) -> Range<usize> {
        let height = height.max(1);
        if cursor + height < self.top || cursor >= self.top + 2 * height {
            self.top = cursor.saturating_sub(height / 3);
        }
        let margin = LEAST_MARGIN.max(height / 5).min(height.saturating_sub(wanted.len()) / 3);
        for rows in [wanted.start.saturating_sub(margin)..wanted.end + margin, cursor..cursor + 1] {
            self.top = self.top.max(rows.end.saturating_sub(height)).min(rows.start);
        }
        self.top = self.top.min(count.saturating_sub(height));
        self.top..count.min(self.top + height)
    }

    /// For a pane with no cursor, whose home is its first page.
    pub fn rows_from_start(&mut self, count: usize, height: usize) -> Range<usize> {
        self.page_at(0, count, height)
    }

    /// For a pane with no cursor, whose home is its last page.
    pub fn rows_from_end(&mut self, count: usize, height: usize) -> Range<usize> {
        self.page_at(count.saturating_sub(height), count, height)
    }

    /// For a pane with no cursor.
    pub fn page_at(&mut self, home: usize, count: usize, height: usize) -> Range<usize> {
        let last = count.saturating_sub(height);
        let top = self.cursor(home.min(last), last + 1);
        top..count.min(top + height)
    }
}
