//! From text to an expression.

use millsim_members::Width;

use super::{Expression, Type};
use crate::format::Format;
use crate::{Done, refuse};

/// So that neither parsing nor evaluating can use up the stack.
const MOST_PARTS: u32 = 200;

/// From the loosest to the tightest.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

struct Parser<'t> {
    rest: &'t str,
    parts: u32,
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '.' | '$')
}

impl Expression {
    pub fn parse(text: &str) -> Done<Self> {
        let mut parser = Parser { rest: text.trim(), parts: 0 };
        let expression = parser.binary(0)?;
        if parser.rest.is_empty() { Ok(expression) } else { parser.expected("an operator") }
    }
}

impl<'t> Parser<'t> {
    fn expected<T>(&self, what: &str) -> Done<T> {
        match self.rest {
            "" => refuse(format!("expected {what} at the end; `help print` has examples")),
            rest if rest.starts_with("->") => {
                refuse("the program's types are not known; write `p->next` as `*(long *)(p + OFFSET)`")
            }
            rest => refuse(format!("expected {what} at `{rest}`; `help print` has examples")),
        }
    }

    fn skip(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start();
        taken
    }

    fn eat(&mut self, sign: &str) -> bool {
        self.rest.starts_with(sign) && !self.skip(sign.len()).is_empty()
    }

    fn close(&mut self, sign: &str) -> Done {
        if self.eat(sign) { Ok(()) } else { self.expected(&format!("`{sign}`")) }
    }

    fn word(&self, from: usize) -> &'t str {
        &self.rest[..self.rest[from..].find(|it| !is_in_name(it)).map_or(self.rest.len(), |end| from + end)]
    }

    /// The longest operator that comes next, with its level.
    fn operator(&self) -> Option<(usize, &'static str)> {
        let all =
            LEVELS.iter().enumerate().flat_map(|(level, signs)| signs.iter().map(move |&sign| (level, sign)));
        all.filter(|(_, sign)| self.rest.starts_with(sign) && !self.rest.starts_with("->"))
            .max_by_key(|(_, sign)| sign.len())
    }

    fn binary(&mut self, loosest: usize) -> Done<Expression> {
        let mut left = self.unary()?;
        while let Some((level, sign)) = self.operator().filter(|&(level, _)| level >= loosest) {
            self.skip(sign.len());
            left = Expression::Binary(sign, Box::new([left, self.binary(level + 1)?]));
        }
        Ok(left)
    }

    fn unary(&mut self) -> Done<Expression> {
        self.parts += 1;
        if self.parts > MOST_PARTS {
            return refuse(format!("an expression can have {MOST_PARTS} parts"));
        }
        if let Some(sign) = self.rest.chars().next().filter(|sign| "-!~*&".contains(*sign)) {
            self.skip(1);
            return Ok(Expression::Unary(sign, Box::new(self.unary()?)));
        }
        let mut value = if self.eat("(") {
            if let Some((ty, stars)) = self.cast() {
                return Ok(Expression::Cast(ty, stars, Box::new(self.unary()?)));
            }
            let inner = self.binary(0)?;
            self.close(")").map(|()| inner)?
        } else {
            self.leaf()?
        };
        while self.eat("[") {
            value = Expression::Index(Box::new([value, self.binary(0)?]));
            self.close("]")?;
        }
        Ok(value)
    }

    /// A type and the `)` after it, if that is what comes next.
    fn cast(&mut self) -> Option<(Type, usize)> {
        let (inside, _) = self.rest.split_once(')')?;
        let words = inside.trim_end_matches(['*', ' ']);
        let ty = type_named(&words.split_whitespace().filter(|&word| word != "const").collect::<Vec<_>>())?;
        let stars = inside.matches('*').count();
        self.skip(inside.len() + 1);
        Some((ty, stars))
    }

    fn leaf(&mut self) -> Done<Expression> {
        match *self.rest.as_bytes() {
            [b'\'', byte, b'\'', ..] if byte.is_ascii() => {
                self.skip(3);
                Ok(Expression::Integer(byte.into()))
            }
            [b'\'', b'\\', letter, b'\'', ..] if let Some(byte) = escaped(letter) => {
                self.skip(4);
                Ok(Expression::Integer(byte.into()))
            }
            [b'0'..=b'9', ..] => {
                let mut word = self.word(0);
                let is_signed = self.rest[word.len()..].starts_with(['+', '-']);
                if is_signed && word.ends_with(['e', 'E']) && !word.contains(['x', 'X']) {
                    word = self.word(word.len() + 1);
                }
                number(word)
                    .map_or_else(|| self.expected("a number"), Ok)
                    .inspect(|_| _ = self.skip(word.len()))
            }
            _ => match self.word(self.rest.starts_with(['%', '@']).into()) {
                "" | "%" | "@" => self.expected("a name or a number"),
                name => Ok(Expression::Name(self.skip(name.len()).to_owned())),
            },
        }
    }
}

/// The character that a backslash and this stand for.
fn escaped(letter: u8) -> Option<u8> {
    match letter {
        b'0' => Some(0),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'\\' | b'\'' | b'"' => Some(letter),
        _ => None,
    }
}

/// As C writes one. Underscores may part the digits.
fn number(word: &str) -> Option<Expression> {
    let word = word.replace('_', "").to_ascii_lowercase();
    let word = word.trim_end_matches(['u', 'l']);
    let (digits, radix) = match word.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ if word.contains(['.', 'e']) => {
            let single = word.strip_suffix('f').and_then(|digits| digits.parse::<f32>().ok());
            return single.map(f64::from).or_else(|| word.parse().ok()).map(Expression::Float);
        }
        _ => (word, if word.starts_with('0') { 8 } else { 10 }),
    };
    u128::from_str_radix(digits, radix).ok().map(|bits| Expression::Integer(bits as i128))
}

fn type_named(words: &[&str]) -> Option<Type> {
    let (format, words) = match words {
        ["unsigned", rest @ ..] => (Format::Unsigned, if rest.is_empty() { &["int"] } else { rest }),
        ["signed", rest @ ..] => (Format::Signed, rest),
        _ => (Format::Signed, words),
    };
    let (bits, format) = match *words {
        ["char"] | ["void"] => (8, format),
        ["short"] | ["short", "int"] => (16, format),
        ["int"] => (32, format),
        ["long"] | ["long", "int" | "long"] => (64, format),
        ["size_t"] => (64, Format::Unsigned),
        ["float"] => (32, Format::Float),
        ["double"] => (64, Format::Float),
        [name] => {
            let (name, format) =
                name.strip_prefix('u').map_or((name, Format::Signed), |name| (name, Format::Unsigned));
            (
                name.strip_prefix("int")?
                    .strip_suffix("_t")?
                    .parse::<u32>()
                    .ok()
                    .filter(|bits| bits % 8 == 0)?,
                format,
            )
        }
        _ => return None,
    };
    Some(Type { width: Width::from_bytes(bits / 8)?, format })
}
