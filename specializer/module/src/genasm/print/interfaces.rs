//! `signature`, `struct` and `union`.

use millsim_members::text::lex::{quote, spell_label};

use super::{commas, symbol_name};
use crate::interface::{Bits, Field, Passing, Record};
use crate::{Module, Symbol};

pub(super) fn records(module: &Module) -> impl Iterator<Item = String> {
    module.records.0.iter().map(|(name, Record { kind, size, align, fields, passing })| {
        let passed = match passing {
            Passing::Belt(pieces) => {
                format!(" passed ({})", commas(pieces.iter().map(|it| format!("{} at {}", it.ty, it.offset))))
            }
            Passing::Window => " passed window".to_owned(),
            Passing::Unknown => String::new(),
        };
        let fields: String = fields.iter().map(field).collect();
        format!("{kind} {} size {size} align {align}{passed} {{\n{fields}}}\n", spell_label(name))
    })
}

fn field(Field { name, ty, offset, bits }: &Field) -> String {
    let bits = bits.map(|Bits { first, count }| format!(" bit {first} width {count}")).unwrap_or_default();
    format!("    {}: {ty} at {offset}{bits}\n", spell_label(name))
}

/// Empty if the symbol has none.
pub(super) fn signature(module: &Module, symbol: Symbol) -> String {
    let Some(interface) = &module.symbols[symbol].interface else { return String::new() };
    let packed = interface.packed_for.as_ref().map(|host| format!(" packed {}", quote(host)));
    format!("signature {}{interface}{}\n", symbol_name(module, symbol), packed.unwrap_or_default())
}
