//! Copies of memory that share the pages in which they are alike.

use std::sync::Arc;

use super::{Area, Block, Memory, PAGE_BYTES, Page};

struct SavedPage {
    /// Apart from the count of references, so that it fills one of the allocator's pages exactly.
    bytes: Box<[u8]>,
    /// A reference to [`Base::census`].
    _counted: Arc<()>,
}

/// An area's pages. One that is missing is all zero.
type Table = Arc<Vec<Option<Arc<SavedPage>>>>;

/// The copy that was last made or restored. Pages that are not dirty are as it has them.
#[derive(Default)]
pub(super) struct Base {
    tables: Vec<Table>,
    /// Has one more reference than there are saved pages.
    census: Arc<()>,
}

pub(crate) struct SavedMemory {
    /// Without their bytes.
    areas: Vec<Area>,
    tables: Vec<Table>,
}

impl Area {
    fn bounds(&self) -> Self {
        Self { bytes: Block::EMPTY, pages: Vec::new(), ..*self }
    }

    fn save(&mut self, table: &mut Table, census: &Arc<()>) {
        let Some(last) = self.pages.iter().rposition(|&page| page == Page::Dirty) else { return };
        let table = Arc::make_mut(table);
        table.resize(table.len().max(last + 1), None);
        for ((page, bytes), saved) in self.pages.iter_mut().zip(self.bytes.chunks(PAGE_BYTES)).zip(table) {
            if *page == Page::Dirty {
                *page = Page::Clean;
                *saved = Some(Arc::new(SavedPage { bytes: bytes.into(), _counted: census.clone() }));
            }
        }
    }

    fn restore(&mut self, bounds: &Self, present: &Table, wanted: &Table) {
        // Only a turf that was gone has to ask, and its saved pages are held already.
        let reach = bounds.claimed.max(self.start + (wanted.len() * PAGE_BYTES) as u64);
        self.claim(reach, 0).expect("the host gives back the memory that a turf had");
        (self.end, self.claimed) = (bounds.end, bounds.claimed);
        (self.readable, self.writable, self.open_end) = (bounds.readable, bounds.writable, bounds.open_end);
        for (index, (page, bytes)) in self.pages.iter_mut().zip(self.bytes.chunks_mut(PAGE_BYTES)).enumerate()
        {
            let [present, wanted] = [present, wanted].map(|table| table.get(index).and_then(Option::as_ref));
            if *page != Page::Dirty && present.map(Arc::as_ptr) == wanted.map(Arc::as_ptr) {
                continue;
            }
            match wanted {
                Some(saved) => bytes.copy_from_slice(&saved.bytes),
                None => bytes.fill(0),
            }
            *page = if wanted.is_some() { Page::Clean } else { Page::Untouched };
        }
    }
}

impl Memory {
    pub fn save(&mut self) -> SavedMemory {
        let Base { tables, census } = &mut self.base;
        tables.resize(self.areas.len(), Table::default());
        self.areas.iter_mut().zip(&mut *tables).for_each(|(area, table)| area.save(table, census));
        SavedMemory { areas: self.areas.iter().map(Area::bounds).collect(), tables: tables.clone() }
    }

    pub fn restore(&mut self, saved: &SavedMemory) {
        self.areas.truncate(saved.areas.len());
        self.areas.extend(saved.areas[self.areas.len()..].iter().map(|area| Area::new(area.start)));
        self.base.tables.resize(saved.areas.len(), Table::default());
        for (index, area) in self.areas.iter_mut().enumerate() {
            area.restore(&saved.areas[index], &self.base.tables[index], &saved.tables[index]);
        }
        self.base.tables.clone_from(&saved.tables);
    }

    /// The bytes in the pages of all copies together.
    pub fn saved_bytes(&self) -> usize {
        (Arc::strong_count(&self.base.census) - 1) * PAGE_BYTES
    }
}

impl SavedMemory {
    /// What it takes beside its pages.
    pub fn table_bytes(&self) -> usize {
        self.tables.iter().map(|table| size_of_val(table.as_slice())).sum()
    }
}
