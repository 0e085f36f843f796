//! The commands that show values, memory and code.

use millsim_host::with_commas;
use millsim_machine::view::Point;
use millsim_members::Width;
use millsim_members::conasm::ListedEbb;

use super::{Reply, Wish, count, say};
use crate::expression::{Expression, Scope, Type, Value};
use crate::format::{Format, printable};
use crate::lines::Activation;
use crate::{Done, Session, refuse};

const BACKTRACE: usize = 64;
const LISTED_LINES: u32 = 10;
const LONGEST_STRING: u64 = 200;
const MOST_ITEMS: u64 = 4096;
/// Of an object whose type is not known.
const SHOWN_BYTES: u64 = 32;

/// The letters after a `/`, and the rest.
fn split_letters(text: &str) -> (&str, &str) {
    text.strip_prefix('/').map_or(("", text), |text| text.split_once(' ').unwrap_or((text, "")))
}

fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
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
                let hex: Vec<_> = first.iter().map(|byte| format!("{byte:02x}")).collect();
                format!(
                    "{size} bytes at {:#x}: {}{}",
                    bytes.start,
                    hex.join(" "),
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
    /// The cycle and the place, the source line, and what runs next.
    pub fn whereabouts(&self) -> Vec<String> {
        let (number, Activation { level, location, at, .. }) = self.selected();
        let cursor = self.cursor(level);
        let frame = if number > 0 { format!("frame {number}, ") } else { String::new() };
        let source = location
            .line
            .as_ref()
            .and_then(|(file, line)| Some(format!("{line:5}  {}", self.sources.line(file, *line)?)));
        let ops: Vec<_> = self.listing().ops_left(cursor).map(|(_, op)| &*op.text).collect();
        let ops = if ops.is_empty() { "nop".to_owned() } else { ops.join(", ") };
        let next = format!("       {}, from its {} phase: {ops}", self.listing().label(at), cursor.phase);
        let lines = [format!("cycle {}, {frame}in {location}", with_commas(self.cycle()))]
            .into_iter()
            .chain(source)
            .chain([next]);
        lines.map(|line| printable(line.as_bytes())).collect()
    }

    pub(super) fn backtrace(&mut self, text: &str) -> Done<Reply> {
        let most = count(text)?.unwrap_or(BACKTRACE);
        let lines =
            self.activations().take(most.saturating_add(1)).enumerate().map(|(number, activation)| {
                let mark = if number == self.focus.selected { '>' } else { ' ' };
                let inlined = if activation.inlined > 0 { " (inlined)" } else { "" };
                match number < most {
                    true => format!("{mark} #{number} {}{inlined}", activation.location),
                    false => "  and more; `bt N` lists N".to_owned(),
                }
            });
        say(lines)
    }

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
                let row = format.map_or_else(
                    || scope.string(address),
                    |format| {
                        let size = count * u64::from(width.bytes());
                        let items = scope
                            .bytes(&(address..address.saturating_add(size)))?
                            .chunks(width.bytes() as usize);
                        Ok((
                            items
                                .map(|item| format.bits(little_endian(item), width))
                                .collect::<Vec<_>>()
                                .join("  "),
                            size,
                        ))
                    },
                );
                match row {
                    Ok((text, size)) => {
                        (lines.push(format!("{}:  {text}", scope.address(address))), address += size).0
                    }
                    Err(trouble) if lines.is_empty() => return Err(trouble),
                    Err(_) => {
                        (
                            lines.push(format!(
                                "the memory ends before {:#x}",
                                address + count * u64::from(width.bytes())
                            )),
                            left = count,
                        )
                            .0
                    }
                }
                left -= count;
            }
            Ok(Reply { lines, has_moved: false, wish: Some(Wish::ShowMemory(start)) })
        })
    }

    pub(super) fn list(&mut self, text: &str) -> Done<Reply> {
        let here = self.selected().1.location;
        let (file, line) = match (text.rsplit_once(':').unwrap_or(("", text)), &here.line) {
            (("", ""), line) => line.clone(),
            (("", line), Some((file, _))) if let Ok(line) = line.parse() => Some((file.clone(), line)),
            ((file, line), _) if let (Ok(line), true) = (line.parse(), self.sources.has(file)) => {
                Some((file.into(), line))
            }
            _ => {
                let site = self.place(text)?.0[0];
                let op = site
                    .op
                    .map(|op| crate::listing::OpAt { at: site.at, op })
                    .or_else(|| self.listing().first_op(site.at));
                op.and_then(|op| self.listing().location(op).line)
            }
        }
        .map_or_else(|| refuse("that code has no source lines; `disassemble` shows it"), Ok)?;
        let Some(lines) = self.sources.lines(&file) else {
            return refuse(format!("cannot find the source `{file}`"));
        };
        if line as usize > lines.len() {
            return refuse(format!("`{file}` has {} lines", lines.len()));
        }
        let first = line.saturating_sub(LISTED_LINES / 2).max(1);
        let listed = lines.iter().zip(1..).skip(first as usize - 1).take(LISTED_LINES as usize).map(
            |(text, number)| {
                let mark = if here.line == Some((file.clone(), number)) { '>' } else { ' ' };
                format!("{mark}{number:4}  {text}").trim_end().to_owned()
            },
        );
        Ok(Reply {
            lines: listed.collect(),
            has_moved: false,
            wish: Some(Wish::ShowSource(file.to_string(), line)),
        })
    }

    pub(super) fn disassemble(&mut self, text: &str) -> Done<Reply> {
        let cursor = self.cursor(self.selected().1.level);
        let at = if text.is_empty() { cursor.at } else { self.place(text)?.0[0].at };
        let listing = self.listing();
        let ebbs = if text.is_empty() {
            std::slice::from_ref(listing.ebb(at))
        } else {
            listing.ebbs(listing.routine_of(at))
        };
        let mut lines = Vec::new();
        for ListedEbb { label, address, entry, instructions } in ebbs {
            let entry: Vec<_> = entry.iter().map(|name| name.as_deref().unwrap_or("_")).collect();
            lines.push(format!("{label}({}):  // {address:#x}", entry.join(", ")));
            for (instruction, number) in instructions.iter().zip(0..) {
                let mark =
                    if cursor.at == (Point { ebb: *address, instruction: number }) { '>' } else { ' ' };
                let ops: Vec<_> = instruction.ops.iter().map(|op| &*op.text).collect();
                lines.push(format!(
                    "{mark}{number:3}  {};",
                    if ops.is_empty() { "nop".into() } else { ops.join(", ") }
                ));
            }
        }
        say(lines)
    }

    pub(super) fn set_format(&mut self, text: &str) -> Done<Reply> {
        self.format = Format::from_name(text)
            .map_or_else(|| refuse("the formats are hex, signed, float, unsigned and char"), Ok)?;
        say([])
    }
}
