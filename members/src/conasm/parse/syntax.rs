//! The small pieces of syntax that conAsm has and genAsm has not.

use crate::text::lex::Kind;
use crate::text::number::{Number, Reading};
use crate::text::{Cursor, Parsed};
use crate::{Shape, Width};

impl Cursor<'_> {
    /// Whether the statement that comes next is `name:` or `name(...):`.
    pub(super) fn is_at_label(&self) -> bool {
        if !matches!(self.peek().kind, Kind::Word | Kind::Text) {
            return false;
        }
        let mut texts = self.ahead().skip(1).map(|token| token.text);
        let after = match texts.next() {
            Some("(") => texts.skip_while(|&text| !matches!(text, "(" | ")")).nth(1),
            other => other,
        };
        after == Some(":")
    }

    pub(super) fn shape(&mut self) -> Parsed<Shape> {
        let shape =
            Shape::from_name(self.peek().text).ok_or_else(|| self.expected("a shape such as `w` or `b8`"))?;
        self.advance();
        Ok(shape)
    }

    /// An integer, which may have a sign.
    pub(super) fn integer<T: TryFrom<i128>>(&mut self, what: &str) -> Parsed<T> {
        let negative = !self.eat("+") && self.eat("-");
        let token = self.take(Kind::Number, what)?;
        let size = Number { negative: false, digits: token.text }.bits(Width::Q, Reading::Integer).ok();
        let size = size.and_then(|size| i128::try_from(size).ok());
        let number = size.and_then(|size| T::try_from(if negative { -size } else { size }).ok());
        number.ok_or_else(|| self.error(token.span(), format!("this is out of range for {what}")))
    }
}
