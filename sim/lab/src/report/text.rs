//! Names and numbers as they are shown.

use std::fmt::{self, Write};

/// Text that stays text in an element or a quoted attribute, of HTML or XML.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            '\n' | '\t' => f.write_char(character),
            // XML has no way to hold these, and the marks of direction would reorder what follows a name.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                f.write_char(char::REPLACEMENT_CHARACTER)
            }
            _ => f.write_char(character),
        })
    }
}

/// Roughly how many pixels a chart's text takes. The font is the reader's, so this errs on the wide side.
pub fn width(text: &str) -> f64 {
    let width = |character| match character {
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | ' ' | '.' | ',' | ':' | ';' | '\'' => 4.6,
        'm' | 'w' | 'M' | 'W' | '%' | '@' | '\u{80}'.. => 12.0,
        'A'..='Z' | '<' | '>' | '=' | '&' | '+' => 9.5,
        _ => 7.6,
    };
    text.chars().map(width).sum()
}

/// A long name without its middle, since such names tend to differ at one end.
pub fn shortened(name: &str, most: usize) -> String {
    let characters: Vec<char> = name.chars().collect();
    if characters.len() <= most {
        return name.into();
    }
    let (start, end) = (&characters[..most / 2], &characters[characters.len() + 1 - most / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// With commas if it is large or whole, and otherwise to three decimals.
pub fn number(figure: f64) -> String {
    if figure.fract() != 0.0 && figure.abs() < 1000.0 {
        return format!("{figure:.3}");
    }
    let mut digits = format!("{:.0}", figure.abs());
    (1..digits.len()).rev().skip(2).step_by(3).for_each(|place| digits.insert(place, ','));
    if figure < 0.0 { format!("-{digits}") } else { digits }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// As a POSIX shell would take them.
pub fn command_line(words: &[String]) -> String {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-+=.,/:@%".contains(character);
    let quoted = words.iter().map(|word| match !word.is_empty() && word.chars().all(is_plain) {
        true => word.clone(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    });
    quoted.collect::<Vec<_>>().join(" ")
}
