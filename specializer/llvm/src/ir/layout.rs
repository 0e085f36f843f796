//! The `target datalayout` string, as far as it decides sizes and offsets.

use std::collections::BTreeMap;

/// Alignments in bytes, by size in bits.
#[derive(Clone, Debug)]
pub struct DataLayout {
    integers: BTreeMap<u64, u64>,
    floats: BTreeMap<u64, u64>,
    vectors: BTreeMap<u64, u64>,
}

impl Default for DataLayout {
    /// LLVM's defaults, except that `i64` aligns to 8, as on every 64-bit target.
    fn default() -> Self {
        let integers = [(8, 1), (16, 2), (32, 4), (64, 8)].into();
        DataLayout { integers, floats: BTreeMap::new(), vectors: BTreeMap::new() }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout::default();
        for entry in text.split('-') {
            let mut fields = entry.get(1..).unwrap_or("").split(':').map(|field| field.parse::<u64>().ok());
            let (first, second) = (fields.next().flatten(), fields.next().flatten());
            let table = match entry.bytes().next() {
                Some(b'E') => {
                    return Err("this IR is for a big-endian target, and a Mill is little-endian".into());
                }
                Some(b'p') if first.unwrap_or(0) == 0 && second != Some(64) => {
                    return Err("this IR's pointers are not 64 bits wide, as a Mill's are".into());
                }
                Some(b'i') => &mut layout.integers,
                Some(b'f') => &mut layout.floats,
                Some(b'v') => &mut layout.vectors,
                _ => continue,
            };
            match (first, second) {
                (Some(bits), Some(align)) if align.is_power_of_two() && (8..=1 << 16).contains(&align) => {
                    table.insert(bits, align / 8);
                }
                _ => return Err(format!("`{entry}` is not a size and an alignment")),
            }
        }
        if layout.integer_align(8) != 1 {
            return Err("an `i8` has to be aligned to 8 bits".into());
        }
        Ok(layout)
    }

    /// That of the next wider integer listed, or else of the widest.
    pub fn integer_align(&self, bits: u64) -> u64 {
        let listed = self.integers.range(bits..).next().or(self.integers.last_key_value());
        listed.map_or(1, |(_, &align)| align)
    }

    pub fn float_align(&self, bits: u64) -> u64 {
        listed_or_natural(&self.floats, bits)
    }

    pub fn vector_align(&self, bits: u64) -> u64 {
        listed_or_natural(&self.vectors, bits)
    }
}

fn listed_or_natural(table: &BTreeMap<u64, u64>, bits: u64) -> u64 {
    table.get(&bits).copied().unwrap_or(bits.div_ceil(8).next_power_of_two())
}
