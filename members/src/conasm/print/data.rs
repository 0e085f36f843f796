//! Writes a datum.

use std::fmt::Write;
use std::ops::Range;

use super::names::Symbols;
use crate::data::{Datum, DatumId};
use crate::program::Label;
use crate::text::Rows;
use crate::text::lex::quote;
use crate::text::number::{self, Reading, displacement};
use crate::{Operand, Width};

const NUMBER_ROW: usize = 32;
const STRING_ROW: usize = 80;

pub(super) fn datum(text: &mut String, id: DatumId, datum: &Datum, symbols: &Symbols) {
    let mut relocations: Vec<_> = datum.relocations.iter().collect();
    relocations.sort_by_key(|relocation| relocation.offset);
    _ = write!(text, "{} {} align {}", datum.section, symbols.label(Label::Data(id), None), datum.align);
    let (mut items, mut done) = (Rows::new(text), 0);
    for relocation in relocations {
        plain(datum, done..relocation.offset as usize, &mut items);
        let minus =
            relocation.minus.map_or(String::new(), |label| format!(" - {}", symbols.label(label, None)));
        let target = symbols.label(relocation.target, None);
        items.push(format!("{}({target}{}{minus})", relocation.width, displacement(relocation.addend)));
        done = relocation.offset as usize + relocation.width.bytes() as usize;
    }
    plain(datum, done..datum.size as usize, &mut items);
    items.finish(" {}");
}

/// Bytes that no relocation covers. Whether a datum has any bytes written out decides where it is laid, so
/// the last row of them is written out even if it is zeros.
fn plain(datum: &Datum, range: Range<usize>, items: &mut Rows) {
    let stored = datum.bytes.get(range.start..range.end.min(datum.bytes.len())).unwrap_or_default();
    let letters = stored.iter().filter(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t' | b'\r')).count();
    let mut zeros = 0;
    if letters > 0 && letters + 1 >= stored.len() && (datum.align == 1 || letters > 8) {
        items.extend(stored.chunks(STRING_ROW).map(quote));
    } else {
        let size = 1 << (range.start | stored.len() | datum.align as usize | 8).trailing_zeros();
        let width = Width::from_bytes(size).unwrap_or(Width::B);
        let rows = stored.chunks(NUMBER_ROW);
        let count = rows.len();
        for (index, row) in rows.enumerate() {
            if index + 1 < count && row.iter().all(|&byte| byte == 0) {
                zeros += row.len();
                continue;
            }
            items.extend((zeros > 0).then(|| format!("zero({})", std::mem::take(&mut zeros))));
            let item = |bytes| {
                number::write(Operand::from_bytes(width.into(), bytes).bits(), width, Reading::Integer)
            };
            items.push(format!(
                "{width}({})",
                row.chunks(size as usize).map(item).collect::<Vec<_>>().join(", ")
            ));
        }
    }
    if range.len() > stored.len() {
        items.push(format!("zero({})", range.len() - stored.len()));
    }
}
