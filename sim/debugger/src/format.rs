//! Values and a program's bytes, as text that is safe to show.

use std::fmt::Write;

use millsim_machine::view::{Coming, Due, InFlight};
use millsim_members::{Lane, Nar, Operand, Width};
use unicode_width::UnicodeWidthStr;

const TAB: usize = 4;

millsim_members::named_enum! {
    /// How bits are read. An operand does not say whether it is an integer or a float.
    pub enum Format {
        Signed = "signed",
        Hex = "hex",
        Float = "float",
        Unsigned = "unsigned",
        Character = "char",
    }
}

impl Format {
    /// By GDB's letter.
    pub fn from_letter(letter: char) -> Option<Self> {
        let letters = [
            ('d', Self::Signed),
            ('x', Self::Hex),
            ('f', Self::Float),
            ('u', Self::Unsigned),
            ('c', Self::Character),
        ];
        letters.into_iter().find(|&(known, _)| known == letter).map(|(_, format)| format)
    }

    /// The next of the three that one key goes round.
    pub fn next(self) -> Self {
        match self {
            Self::Signed => Self::Hex,
            Self::Hex => Self::Float,
            _ => Self::Signed,
        }
    }

    /// Widths that no float has are shown in hex.
    pub fn bits(self, bits: u128, width: Width) -> String {
        match (self, width) {
            (Self::Signed, _) => width.signed(bits).to_string(),
            (Self::Unsigned, _) => bits.to_string(),
            (Self::Float, Width::W) => format!("{:?}", f32::from_bits(bits as u32)),
            (Self::Float, Width::D) => format!("{:?}", f64::from_bits(bits as u64)),
            (Self::Hex | Self::Float, _) => format!("{bits:#x}"),
            (Self::Character, _) => format!("'{}'", (bits as u8).escape_ascii()),
        }
    }

    pub fn lane(self, lane: Lane, width: Width) -> String {
        lane.map_or_else(nar, |bits| self.bits(bits, width))
    }

    /// Its lanes, without its shape.
    pub fn operand(self, operand: &Operand) -> String {
        let lanes: Vec<_> = operand.lanes().map(|lane| self.lane(lane, operand.shape().width())).collect();
        if operand.shape().is_scalar() { lanes.concat() } else { format!("[{}]", lanes.join(", ")) }
    }

    /// What a result in flight is.
    pub fn coming(self, coming: &Coming) -> String {
        match coming {
            Coming::Result(operand) | Coming::Exfill(operand) => {
                format!("{} {}", operand.shape(), self.operand(operand))
            }
            Coming::Load { shape, address, .. } => {
                format!("{shape} [{}]", address.map_or_else(nar, |at| format!("{at:#x}")))
            }
        }
    }
}

pub fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

/// Such as `00 2a ff`.
pub fn hex_bytes(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ")
}

/// The last part of a path, which may have been written on another kind of host.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub fn nar(nar: Nar) -> String {
    if nar.is_none() { "None".to_owned() } else { format!("NaR({})", nar.kind()) }
}

/// When a result drops. `has_issued` says whether its frame's present instruction has.
pub fn countdown(flight: &InFlight, has_issued: bool) -> String {
    match flight.due {
        Due::Pickup(tag) => format!("tag {}", tag.0),
        Due::In(count) => match count.saturating_sub((!has_issued).into()) {
            0 => "now".to_owned(),
            count => format!("in {count}"),
        },
    }
}

/// One line of a program's or a file's text. Tabs become spaces; other control characters, and bytes that are not
/// UTF-8, are spelt out.
pub fn printable(bytes: &[u8]) -> String {
    // The text is at a tab stop after so many bytes.
    let (mut text, mut stop) = (String::new(), 0);
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\t' => {
                    text.extend(std::iter::repeat_n(' ', TAB - text[stop..].width() % TAB));
                    stop = text.len();
                }
                '\0'..' ' | '\x7f' => text.extend(['^', char::from(character as u8 ^ 0x40)]),
                // These reorder the text around them, or are the controls of eight-bit terminals.
                '\u{80}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    text.extend(character.escape_unicode())
                }
                _ => text.push(character),
            }
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    }
    text
}

/// When a load's data comes, given the first cycle in which an op could use it. That is at the end of the cycle
/// before, which is the one that the debugger shows once the load has retired.
pub fn data_arrival(ready: u64) -> String {
    format!("its data comes in cycle {}", millsim_host::with_commas(ready.saturating_sub(1)))
}
