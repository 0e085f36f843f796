//! The commands that show values and memory.

use millsim_members::Width;

use super::{Reply, Wish, count, say};
use crate::expression::{Expression, Scope, Type, Value};
use crate::format::{Format, hex_bytes, little_endian};
use crate::{Done, Session, misspelt, refuse};

const LONGEST_STRING: u64 = 200;
const MOST_ITEMS: u64 = 4096;
/// Of an object whose type is not known.
const SHOWN_BYTES: u64 = 32;

/// The letters after a `/`, and the rest.
fn split_letters(text: &str) -> (&str, &str) {
    text.strip_prefix('/').map_or(("", text), |text| text.split_once(' ').unwrap_or((text, "")))
}

impl Scope<'_> {
    fn address(&self, address: u64) -> String {
        let symbol = self.traveller.listing.symbol_at(address);
        format!("{address:#x}{}", symbol.map_or(String::new(), |symbol| format!(" <{symbol}>")))
    }

    /// The string at an address, and how many bytes of it that is.
    fn string(&self, address: u64) -> Done<(String, u64)> {
        let byte =
            |offset| Some(*self.traveller.machine.host().peek(address.checked_add(offset)?, 1)?.first()?);
        self.bytes(&(address..address.saturating_add(1)))?;
        let bytes: Vec<u8> = (0..LONGEST_STRING).map_while(byte).take_while(|&byte| byte != 0).collect();
        let (length, more) =
            (bytes.len() as u64, if bytes.len() as u64 == LONGEST_STRING { "..." } else { "" });
        Ok((format!("\"{}\"{more}", bytes.escape_ascii()), length + u64::from(more.is_empty())))
    }

    /// So many items, or with no format one string, and how many bytes that is.
    fn row(&self, address: u64, count: u64, format: Option<Format>, width: Width) -> Done<(String, u64)> {
        let Some(format) = format else { return self.string(address) };
        let size = count * u64::from(width.bytes());
        let items = self.bytes(&(address..address.saturating_add(size)))?.chunks(width.bytes() as usize);
        Ok((items.map(|item| format.bits(little_endian(item), width)).collect::<Vec<_>>().join("  "), size))
    }

    /// `usual` is for bits that do not say how they are to be read.
    fn show(&self, value: Value, wanted: Option<Format>, usual: Format) -> Done<String> {
        let host = self.traveller.machine.host();
        let guessed = |text: String, bits: u128, width: Width| {
            let is_address = width == Width::D
                && wanted.is_none()
                && usual != Format::Float
                && host.peek(bits as u64, 1).is_some();
            if is_address { self.address(bits as u64) } else { text }
        };
        Ok(match value {
            Value::Operand(operand) => {
                let (text, shape) = (wanted.unwrap_or(usual).operand(&operand), operand.shape());
                format!(
                    "{shape} {}",
                    if operand.is_scalar_value() {
                        guessed(text, operand.bits(), shape.width())
                    } else {
                        text
                    }
                )
            }
            Value::Object(bytes, Some(Type { width, format }), 0) => {
                let bits = little_endian(self.bytes(&bytes)?);
                guessed(
                    wanted.unwrap_or(if format == Format::Signed { usual } else { format }).bits(bits, width),
                    bits,
                    width,
                )
            }
            Value::Object(bytes, None, _) => {
                let size = bytes.end - bytes.start;
                let first = self.bytes(&(bytes.start..bytes.start + size.min(SHOWN_BYTES)))?;
                format!(
                    "{size} bytes at {:#x}: {}{}",
                    bytes.start,
                    hex_bytes(first),
                    if size > SHOWN_BYTES { " ..." } else { "" }
                )
            }
            other => match self.plain(other)? {
                Value::Float(number) => format!("{number:?}"),
                Value::Pointer(address, Type { width: Width::B, format: Format::Signed }, 0)
                    if let Ok((text, _)) = self.string(address) =>
                {
                    format!("{} {text}", self.address(address))
                }
                Value::Pointer(address, ..) => self.address(address),
                number => {
                    let number = self.integer(number)?;
                    if wanted == Some(Format::Float) {
                        return Ok(format!("{:?}", number as f64));
                    }
                    let width = if i64::try_from(number).is_ok() { Width::D } else { Width::Q };
                    let format = wanted.unwrap_or(if usual == Format::Hex { usual } else { Format::Signed });
                    guessed(format.bits(number as u128 & width.mask(), width), number as u128, width)
                }
            },
        })
    }
}

impl Session<'_> {
    pub(super) fn print(&mut self, text: &str) -> Done<Reply> {
        let (letters, text) = split_letters(text);
        let wanted = letters.chars().next().map(Format::from_letter);
        if wanted == Some(None) || letters.len() > 1 {
            return refuse(format!("`/{letters}` is no format; they are /x, /d, /u, /f and /c"));
        }
        let (expression, usual) = (Expression::parse(text)?, self.format);
        let lines = self.in_scope(|scope| {
            let show = |value| scope.show(value, wanted.flatten(), usual);
            let mut lines = vec![format!("{} = {}", text.trim(), show(expression.evaluate(scope)?)?)];
            // A source variable is several of the compiler's values, so say which one this is.
            if let Expression::Name(wanted) = &expression
                && let Some((tag, name)) = scope.tag(wanted).and_then(|tag| Some((tag, tag.name.as_ref()?)))
                && **name != **wanted
            {
                lines[0] += &format!(" (the value {name})");
                if let Some((next, operand)) = scope.successor(tag) {
                    lines.push(format!(
                        "  {name} is next to be {} (the value {next})",
                        show(Value::Operand(operand.clone()))?
                    ));
                }
            }
            Ok(lines)
        })?;
        say(lines)
    }

    pub(super) fn examine(&mut self, text: &str) -> Done<Reply> {
        let (letters, text) = split_letters(text);
        let (digits, letters) =
            letters.split_at(letters.find(|it: char| !it.is_ascii_digit()).unwrap_or(letters.len()));
        let (items, mut format, mut width) = (count(digits)?.unwrap_or(1), Some(Format::Hex), None);
        for letter in letters.chars() {
            match ("bhwg".find(letter), Format::from_letter(letter)) {
                (Some(size), _) => width = Some(Width::ALL[size]),
                (None, None) if letter != 's' => {
                    return refuse(format!("`{letter}` is no format or size; see `help x`"));
                }
                (None, chosen) => format = chosen,
            }
        }
        if items > MOST_ITEMS {
            return refuse(format!("`x` shows up to {MOST_ITEMS} items"));
        }
        let width = width.unwrap_or(match format {
            Some(Format::Character) => Width::B,
            Some(Format::Float) => Width::D,
            _ => Width::W,
        });
        let expression = Expression::parse(text)?;
        self.in_scope(|scope| {
            let start = match (expression.evaluate(scope)?, &expression) {
                // A global that is too small to be a pointer stands for its own bytes.
                (Value::Object(bytes, Some(ty), _), Expression::Name(_)) if ty.width != Width::D => {
                    bytes.start
                }
                (value, _) => scope.integer(value)? as u64,
            };
            let (mut lines, mut address, mut left) = (Vec::new(), start, items);
            while left > 0 {
                let count = if format.is_some() { left.min((16 / width.bytes()).min(8).into()) } else { 1 };
                match scope.row(address, count, format, width) {
                    Ok((text, size)) => {
                        lines.push(format!("{}:  {text}", scope.address(address)));
                        address += size;
                    }
                    Err(trouble) if lines.is_empty() => return Err(trouble),
                    Err(_) => {
                        let end = address + count * u64::from(width.bytes());
                        lines.push(format!("the memory ends before {end:#x}"));
                        break;
                    }
                }
                left -= count;
            }
            Ok(Reply { lines, has_moved: false, wish: Some(Wish::ShowMemory(start)) })
        })
    }

    pub(super) fn set_format(&mut self, text: &str) -> Done<Reply> {
        let names: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
        let advice = format!("the formats are {}", names.join(", "));
        self.format = match Format::from_name(text) {
            Some(format) => format,
            None if text.is_empty() => return refuse(advice),
            None => return misspelt(format!("there is no format `{text}`"), text, names, &advice),
        };
        say([])
    }
}
