//! The small pieces of syntax that genAsm has and conAsm has not.

use millsim_members::text::lex::Kind;
use millsim_members::text::{Cursor, Parsed};

use crate::Type;

pub(super) fn value_type(cursor: &mut Cursor) -> Parsed<Type> {
    let ty = Type::from_name(cursor.peek().text).ok_or_else(|| {
        cursor.expected("a type").advice("b, h, w, d, q or p; a vector such as w4; or bv, hv, wv or dv")
    })?;
    cursor.advance();
    Ok(ty)
}

pub(super) fn skip_line(cursor: &mut Cursor) {
    while !matches!(cursor.advance().kind, Kind::Newline | Kind::End) {}
}

/// Reads items that commas separate, up to and with the closing parenthesis.
pub(super) fn parenthesized<'a, P: AsMut<Cursor<'a>>, T>(
    parser: &mut P,
    mut item: impl FnMut(&mut P) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    parser.as_mut().expect("(")?;
    let mut items = Vec::new();
    while !parser.as_mut().eat(")") {
        items.push(item(parser)?);
        let cursor = parser.as_mut();
        if cursor.peek().text != ")" && !cursor.eat(",") {
            return Err(cursor.expected("`,` or `)`"));
        }
    }
    Ok(items)
}

/// Reads one or more items that commas separate.
pub(super) fn separated<'a, P: AsMut<Cursor<'a>>, T>(
    parser: &mut P,
    mut item: impl FnMut(&mut P) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut items = vec![item(parser)?];
    while parser.as_mut().eat(",") {
        items.push(item(parser)?);
    }
    Ok(items)
}
