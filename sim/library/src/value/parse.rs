//! Values from text. `docs/calling.md` gives the forms.

use std::str::FromStr;

use millsim_module::interface::{DEPTH_LIMIT, Records, SourceType};

use super::floats::{Finite, QUAD};
use crate::signature::SIMPLE;
use crate::{Error, Message, Signature, Type, Value};

impl FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        read(text, |parser| parser.value(0))
    }
}

/// As C writes it in a cast, such as `unsigned long` or `struct point *`, or by its name in genAsm.
impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        read(text, |parser| parser.ty(""))
    }
}

impl Value {
    /// Reads any number of values with commas between them, as in `12, "text", {1, 2}`.
    pub fn parse_list(text: &str) -> Result<Vec<Self>, Error> {
        read(text, |parser| parser.list("", |parser| parser.value(0)))
    }
}

impl Signature {
    /// Reads one argument from each word of a command line.
    ///
    /// A shell takes the quotes off a string. So a word for a `char *` is the string itself, unless it is `null`
    /// or `out`, or starts with `out[` or one of `"&[(@`. So is a word in a tail that starts with a letter and
    /// is no value.
    pub fn parse_words(&self, words: &[impl AsRef<str>]) -> Result<Vec<Value>, Error> {
        let parse = |(index, word): (usize, &str)| {
            let is_plain = !["null", "out"].contains(&word)
                && !word.starts_with("out[")
                && !word.starts_with(['"', '&', '[', '(', '@']);
            let parameter = self.parameters.get(index);
            let value = match parameter.map(|parameter| &parameter.ty) {
                Some(Type::Pointer { target, .. }) if is_plain && **target == Type::Char => Ok(word.into()),
                None if is_plain && word.starts_with(char::is_alphabetic) => word.parse().or(Ok(word.into())),
                _ => word.parse(),
            };
            value.map_err(|error: Error| {
                let declared = parameter.map(|it| format!(" (`{it}`)")).unwrap_or_default();
                Error::Input(Message::of(format!("argument {}{declared}: {error}", index + 1)))
            })
        };
        words.iter().map(AsRef::as_ref).enumerate().map(parse).collect()
    }
}

/// An error is what was expected at [`Parser::rest`].
type Parsed<T> = Result<T, String>;

struct Parser<'a> {
    rest: &'a str,
}

fn read<T>(text: &str, whole: impl FnOnce(&mut Parser) -> Parsed<T>) -> Result<T, Error> {
    let mut parser = Parser { rest: text };
    whole(&mut parser).and_then(|read| parser.expect("").map(|()| read)).map_err(|expected| {
        let column = text[..text.len() - parser.rest.len()].chars().count();
        Error::Input(Message::of(format!("expected {expected}\n  {text}\n  {}^", " ".repeat(column))))
    })
}

impl<'a> Parser<'a> {
    /// An empty token is the end of the text.
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let after = self.rest.strip_prefix(token).filter(|after| !token.is_empty() || after.is_empty());
        after.map(|after| self.rest = after).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        match self.eat(token) {
            true => Ok(()),
            false if token.is_empty() => Err("nothing more".into()),
            false => Err(format!("`{token}`")),
        }
    }

    /// A name or a number. It is empty if there is neither.
    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        let exponent = if text.starts_with("0x") { ['p', 'P'] } else { ['e', 'E'] };
        let ends = |&(at, letter): &(usize, char)| {
            let is_exponent_sign = is_number && "+-".contains(letter) && text[..at].ends_with(exponent);
            !(letter.is_alphanumeric() || "_.$".contains(letter) || is_exponent_sign)
        };
        let word;
        (word, self.rest) = text.split_at(text.char_indices().find(ends).map_or(text.len(), |(at, _)| at));
        word
    }

    /// Makes something of the next word, or else leaves it for the error to point at.
    fn word_as<T>(&mut self, expected: &str, make: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let before = self.rest.trim_start();
        make(self.word()).ok_or_else(|| {
            self.rest = before;
            expected.to_owned()
        })
    }

    fn name(&mut self) -> Parsed<String> {
        self.word_as("a name", |word| (!word.is_empty()).then(|| word.to_owned()))
    }

    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(close).map_err(|close| format!("`,` or {close}"))?;
                break;
            }
        }
        Ok(items)
    }

    fn value(&mut self, depth: u32) -> Parsed<Value> {
        if depth == DEPTH_LIMIT {
            return Err(format!("a value that nests at most {DEPTH_LIMIT} deep"));
        }
        let inner = |parser: &mut Self| parser.value(depth + 1);
        Ok(match () {
            () if self.eat("[") => Value::Array(self.list("]", inner)?),
            () if self.eat("{") => Value::Struct(self.list("}", |it| Ok((it.label(), inner(it)?)))?),
            () if self.eat("&") => Value::in_out(inner(self)?),
            () if self.eat("(") => Value::cast(self.ty(")")?, inner(self)?),
            () if self.eat("@") => Value::Symbol(self.name()?),
            () if self.eat("\"") => Value::String(self.quoted('"')?),
            () if self.eat("'") => match self.quoted('\'')?[..] {
                [byte] => byte.into(),
                _ => return Err("one byte between single quotes".into()),
            },
            () if self.is_at_octal() => return Err("no leading zero, which would be octal in C".into()),
            () if self.eat("-") => self.word_as("a number of at most 128 bits", |word| number(word, true))?,
            () => match self.word_as(VALUE, |word| constant(word).or_else(|| number(word, false)))? {
                Value::Out(_) if self.eat("[") => {
                    let length = self.word_as("a number of elements", |word| word.parse().ok())?;
                    self.expect("]").map(|()| Value::Out(Some(length)))?
                }
                value => value,
            },
        })
    }

    fn is_at_octal(&self) -> bool {
        let word = Self { rest: self.rest.strip_prefix('-').unwrap_or(self.rest) }.word();
        word.len() > 1 && word.starts_with('0') && word.bytes().all(|it| it.is_ascii_digit() || it == b'_')
    }

    /// The name in `name =`, `.name =` or `name:`, or an empty one.
    fn label(&mut self) -> String {
        let mut ahead = Self { rest: self.rest };
        let name = ahead.word().trim_start_matches('.');
        if name.is_empty() || !(ahead.eat("=") || ahead.eat(":")) {
            return String::new();
        }
        self.rest = ahead.rest;
        name.to_owned()
    }

    /// After the opening quote.
    fn quoted(&mut self, quote: char) -> Parsed<Vec<u8>> {
        let mut bytes = Vec::new();
        loop {
            let mut letters = self.rest.chars();
            match letters.next().ok_or_else(|| format!("a closing `{quote}`"))? {
                '\\' => bytes.push(escape(&mut letters).ok_or(r#"one of \n \r \t \0 \" \' \\ \xHH"#)?),
                letter if letter == quote => {
                    self.rest = letters.as_str();
                    return Ok(bytes);
                }
                letter => bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            }
            self.rest = letters.as_str();
        }
    }

    /// With the token that ends it.
    fn ty(&mut self, close: &str) -> Parsed<Type> {
        let start = self.rest.trim_start();
        let words = std::iter::from_fn(|| Some(self.word()).filter(|word| !word.is_empty()));
        let Some(mut ty) = base_type(&words.filter(|&word| word != "const").collect::<Vec<_>>()) else {
            self.rest = start;
            return Err("a type, such as `long`, `uint8_t *` or `struct NAME`".into());
        };
        for _ in 0..DEPTH_LIMIT {
            if self.eat("*") {
                ty = ty.pointer();
            }
        }
        self.expect(close).map(|()| ty)
    }
}

const VALUE: &str = r#"a value, such as 12, 1.5, "text", {1, 2}, [1, 2], &5, out[16], @name or null"#;

fn escape(letters: &mut std::str::Chars) -> Option<u8> {
    Some(match letters.next()? {
        'n' => b'\n',
        'r' => b'\r',
        't' => b'\t',
        '0' => 0,
        'x' => (letters.next()?.to_digit(16)? * 16 + letters.next()?.to_digit(16)?) as u8,
        letter @ ('"' | '\'' | '\\') => letter as u8,
        _ => return None,
    })
}

fn base_type(words: &[&str]) -> Option<Type> {
    let name = words.join(" ");
    Some(match words {
        ["struct", name] => Type::Struct((*name).to_owned()),
        ["union", name] => Type::Union((*name).to_owned()),
        ["signed", "char"] => Type::I8,
        ["short"] => Type::I16,
        ["int"] => Type::I32,
        ["long"] | ["long", "long"] => Type::I64,
        ["unsigned", "char"] => Type::U8,
        ["unsigned", "short"] => Type::U16,
        ["unsigned"] | ["unsigned", "int"] => Type::U32,
        ["unsigned", "long"] | ["unsigned", "long", "long"] | ["size_t"] => Type::U64,
        _ => match SIMPLE.into_iter().find(|(.., own)| *own == name) {
            Some((ty, ..)) => ty,
            None => Type::of(&SourceType::from_name(&name)?, &Records::default()),
        },
    })
}

fn constant(word: &str) -> Option<Value> {
    match word {
        "true" | "false" => Some(Value::Bool(word == "true")),
        "null" | "NULL" => Some(Value::Pointer(0)),
        "out" => Some(Value::Out(None)),
        _ => None,
    }
}

fn number(word: &str, is_negative: bool) -> Option<Value> {
    let word = Some(word).filter(|word| !word.starts_with('_'))?.replace('_', "");
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ => (&*word, 10),
    };
    if digits.chars().all(|digit| digit.is_digit(radix)) {
        let magnitude = u128::from_str_radix(digits, radix).ok()?;
        return match is_negative {
            true => 0i128.checked_sub_unsigned(magnitude).map(Value::Integer),
            false => Some(Value::unsigned(magnitude)),
        };
    }
    if radix != 16 {
        return word.parse().ok().map(|number: f64| Value::F64(if is_negative { -number } else { number }));
    }
    let (digits, exponent) = digits.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let exponent =
        i32::from(exponent.parse::<i16>().ok()?) - 4 * i32::from(u16::try_from(fraction.len()).ok()?);
    Some(super::decode::quad(QUAD.nearest(Finite { is_negative, significand, exponent })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_printed_reads_back() {
        let text = r#"[-170141183460469231731687303715884105728, 340282366920938463463374607431768211455, 1.5, -0.0, 1e-300, -inf, nan, 0x1.5555555555555555555555555555p-2, true, null, @main, "é\n\0\"\xff", {a = 1, b = {2, []}}, &[1], out, out[3], (struct point *)&{}, (unsigned __int128)1]"#;
        assert_eq!(text.parse::<Value>().unwrap().to_string(), text);
    }

    #[test]
    fn other_spellings_are_read() {
        let values =
            Value::parse_list("0xff, 0b11, 1_000, 'a', 0x1.8p1, {.x = 1, y: 2,}, (const u8*)null").unwrap();
        assert_eq!(
            Value::Array(values).to_string(),
            "[255, 3, 1000, 97, 3.0, {x = 1, y = 2}, (uint8_t *)null]"
        );
    }

    #[test]
    fn errors_point_at_the_place() {
        let error = |text: &str| text.parse::<Value>().unwrap_err().to_string();
        assert_eq!(error("[1 2]"), "expected `,` or `]`\n  [1 2]\n     ^");
        assert!(error("0644").contains("octal") && error("[0, 0.5, -010]").contains("octal"));
        assert!(error(&"[".repeat(100_000)).contains("nests at most"));
        for text in
            ["", "-", "0x", "\"a", "'ab'", "(what)1", "out[-1]", "1 1", "é", "0x1p99999", &"9".repeat(40)]
        {
            assert!(error(text).starts_with("expected"), "{text}");
        }
    }
}
