//! Writes a datum as strings, numbers, addresses and runs of zeros.

use cranelift_entity::SecondaryMap;
use millsim_members::data::Relocation;
use millsim_members::text::Rows;
use millsim_members::text::lex::quote;
use millsim_members::text::number::{self, Reading, displacement};
use millsim_members::{Operand, Width};

use super::names::Labels;
use super::{commas, symbol_name};
use crate::symbols::Reference;
use crate::{Data, Module, Symbol, Type};

/// The fewest zero bytes that are worth a `zero` line, and the bytes in a line of numbers.
const ROW: usize = 32;
const STRING_ROW: usize = 80;

pub(super) fn print(
    text: &mut String,
    module: &Module,
    symbol: Symbol,
    data: &Data,
    labels: &SecondaryMap<Symbol, Labels>,
) {
    let reference = |Reference { symbol, block }| match block {
        Some(block) => format!("{}:{}", symbol_name(module, symbol), labels[symbol].names[block]),
        None => symbol_name(module, symbol),
    };
    let mut relocations: Vec<&Relocation<Reference>> = data.relocations.iter().collect();
    relocations.sort_by_key(|relocation| relocation.offset);
    let Data { mutability, size, align, .. } = data;
    *text += &format!("{mutability} {} size {size} align {align}", symbol_name(module, symbol));
    let mut lines = Rows::new(text);
    let mut position = 0;
    for &Relocation { offset, width, target, addend, minus } in relocations {
        let zeros = plain_lines(data, position, offset as usize, &mut lines);
        lines.extend((zeros > 0).then(|| format!("zero {zeros}")));
        let ty = if width == Width::D && minus.is_none() { Type::Pointer } else { width.into() };
        let minus = minus.map(|minus| format!(" - {}", reference(minus))).unwrap_or_default();
        lines.push(format!("{ty} {}{minus}{}", reference(target), displacement(addend)));
        position = (offset + width.bytes()) as usize;
    }
    plain_lines(data, position, data.size as usize, &mut lines);
    lines.finish("");
}

/// Writes the bytes from `start` to `end`, among which there is no address. Gives how many zeros at the end
/// are left to write.
fn plain_lines(data: &Data, start: usize, end: usize, lines: &mut Rows) -> usize {
    let stored = &data.bytes[start.min(data.bytes.len())..end.min(data.bytes.len())];
    let used = stored.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let is_text = stored[..used].iter().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t' | b'\r'));
    let mut written = 0;
    if used > 0 && is_text && data.align != 2 && (data.align == 1 || used > 4) {
        let mut text = stored[..used].to_vec();
        text.resize((used + 1).min(end - start), 0);
        lines.extend(text.chunks(STRING_ROW).map(quote));
        written = text.len();
    } else if used > 0 {
        // The widest numbers that the datum's alignment and this stretch allow.
        let width = Width::from_bytes(1 << (start | end | data.align as usize | 8).trailing_zeros())
            .unwrap_or(Width::B);
        let size = width.bytes() as usize;
        let mut bytes = stored[..used].to_vec();
        bytes.resize(used.next_multiple_of(size), 0);
        let mut zeros = 0;
        for row in bytes.chunks(ROW) {
            if row.iter().all(|&byte| byte == 0) {
                zeros += row.len();
                continue;
            }
            lines.extend((zeros > 0).then(|| format!("zero {}", std::mem::take(&mut zeros))));
            let item =
                |item| number::write(Operand::from_bytes(width.into(), item).bits(), width, Reading::Integer);
            lines.push(format!("{width} {}", commas(row.chunks(size).map(item))));
        }
        written = bytes.len();
    }
    end - start - written
}
