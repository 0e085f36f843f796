//! Changes to an input. Those to text mostly keep its tokens whole, so that they get past a lexer.

use std::ops::Range;

use fastrand::Rng;

use crate::Form;

/// Numbers at the edges of what a field may hold.
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "7", "8", "16", "33", "64", "65", "128", "129", "255", "256", "4096", "65535", "65536", "-1",
    "8388608", "2147483647", "2147483648", "-2147483649", "4294967295", "4294967296", "9223372036854775807",
    "18446744073709551615", "18446744073709551616", "340282366920938463463374607431768211456", "1e999", "0x",
];
const ODD_TEXT: &[&str] =
    &["\u{feff}", "\r\n", "\r", "\t", "\0", "é", "語", "\u{202e}", "🦀", "\"", "'", "\\", "/*"];
/// Enough to overflow the stack of a reader that recurses with no limit.
const MOST_REPEATS: usize = 20_000;

/// Makes a few changes. `donors` are other inputs of the same kind.
pub fn mutate(input: &[u8], form: Form, donors: &[Vec<u8>], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    for _ in 0..pick(rng, &[1, 1, 1, 1, 2, 2, 3, 6]) {
        let donor = if rng.bool() { input } else { &donors[rng.usize(..donors.len())] };
        let (place, new) = match form {
            Form::Text if rng.u8(..16) > 0 => text_change(&bytes, donor, rng),
            _ => byte_change(&bytes, donor, rng),
        };
        bytes.splice(place, new);
    }
    bytes
}

/// A part of the input, and what takes its place.
type Change = (Range<usize>, Vec<u8>);

fn byte_change(bytes: &[u8], donor: &[u8], rng: &mut Rng) -> Change {
    let (one, some) = (stretch(bytes, 1, rng), stretch(bytes, rng.usize(1..24), rng));
    let old = bytes.get(one.start).copied().unwrap_or(0);
    match rng.u8(..16) {
        0..5 => (one, vec![old ^ 1 << rng.u8(..8)]),
        5..8 => (one, vec![old.wrapping_add_signed(rng.i8(-3..=3))]),
        8..10 => (one, vec![rng.u8(..)]),
        // A large number in seven-bit groups.
        10 | 11 => (one, [vec![0xff; rng.usize(1..10)], vec![rng.u8(..0x10)]].concat()),
        12 => (some.clone(), vec![pick(rng, &[0, 0x7f, 0x80, 0xff]); some.len()]),
        13 => (some.clone(), donor[stretch(donor, some.len(), rng)].to_vec()),
        14 => (some, Vec::new()),
        _ => (one.start..bytes.len(), Vec::new()),
    }
}

fn text_change(text: &[u8], donor: &[u8], rng: &mut Rng) -> Change {
    let (word, whole_line) = (token(text, rng), line(text, rng));
    match rng.u8(..32) {
        0..9 => (word.clone(), like(&text[word], donor, rng).to_vec()),
        9..12 => (0..text.len(), everywhere(text, &text[word.clone()], like(&text[word], donor, rng))),
        12..17 => (number(text, rng), pick(rng, NUMBERS).into()),
        17..19 => (word, Vec::new()),
        19..21 => (word.start..word.start, donor[phrase(donor, rng)].to_vec()),
        21..23 => (phrase(text, rng), donor[phrase(donor, rng)].to_vec()),
        23 => (phrase(text, rng), Vec::new()),
        24..26 => (whole_line, Vec::new()),
        26..29 => (whole_line.start..whole_line.start, donor[line(donor, rng)].to_vec()),
        29 => (word.end..word.end, pick(rng, ODD_TEXT).into()),
        _ => {
            let part = phrase(text, rng);
            let most = (2 * MOST_REPEATS / part.len().max(1)).min(MOST_REPEATS);
            (part.clone(), text[part].repeat(pick(rng, &[2, 2, 2, 3, 9, 70, 300, most])))
        }
    }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn stretch(bytes: &[u8], length: usize, rng: &mut Rng) -> Range<usize> {
    let start = rng.usize(..bytes.len().max(1));
    start..bytes.len().min(start + length)
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.%@!$#".contains(&byte)
}

/// The word at an offset, or else its byte.
fn token_at(text: &[u8], offset: usize) -> Range<usize> {
    let after = text[offset..].iter().take_while(|&&byte| is_in_word(byte)).count();
    if after == 0 {
        return offset..text.len().min(offset + 1);
    }
    offset - text[..offset].iter().rev().take_while(|&&byte| is_in_word(byte)).count()..offset + after
}

/// A token that is `wanted`, if a few tries find one.
fn token_where(text: &[u8], rng: &mut Rng, wanted: impl Fn(&[u8]) -> bool) -> Range<usize> {
    let mut any = || token_at(text, rng.usize(..=text.len()));
    let found = (0..32).map(|_| any()).find(|found| wanted(&text[found.clone()]));
    found.unwrap_or_else(any)
}

fn token(text: &[u8], rng: &mut Rng) -> Range<usize> {
    token_where(text, rng, |token| !token.trim_ascii().is_empty())
}

/// The digits that end a token, as in `12`, `i32` and `b3`.
fn number(text: &[u8], rng: &mut Rng) -> Range<usize> {
    let found = token_where(text, rng, |token| token.last().is_some_and(u8::is_ascii_digit));
    found.end - text[found.clone()].iter().rev().take_while(|byte| byte.is_ascii_digit()).count()..found.end
}

/// Another token of the same sort: a value for a value, a type for a type.
fn like<'a>(old: &[u8], donor: &'a [u8], rng: &mut Rng) -> &'a [u8] {
    let sort = |token: &[u8]| match token {
        [b'0'..=b'9', ..] => b'0',
        [first, .., b'0'..=b'9'] if first.is_ascii_alphabetic() => b'9',
        [first, ..] if first.is_ascii_alphabetic() => b'a',
        [first, ..] if is_in_word(*first) => *first,
        _ => b' ',
    };
    &donor[token_where(donor, rng, |token| token != old && sort(token) == sort(old))]
}

/// Changing a type wherever it stands keeps a program well typed, and so reaches the passes behind a reader.
fn everywhere(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    const LONGEST_NEW: usize = 32;
    let new = &new[..new.len().min(LONGEST_NEW)];
    let tokens = text.chunk_by(|&left, &right| is_in_word(left) && is_in_word(right));
    tokens.flat_map(|token| if token == old { new } else { token }).copied().collect()
}

/// A few tokens in a row.
fn phrase(text: &[u8], rng: &mut Rng) -> Range<usize> {
    let first = token(text, rng);
    first.start..(0..rng.u8(..10)).fold(first.end, |end, _| token_at(text, end).end)
}

fn line(text: &[u8], rng: &mut Rng) -> Range<usize> {
    let offset = rng.usize(..=text.len());
    let start = text[..offset].iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    start..text[offset..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |end| offset + end + 1)
}
