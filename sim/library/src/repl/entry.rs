//! Telling what has been typed, and whether it is all there.

use super::items;
use super::tokens::{self, Kind, Token, is_keyword, word};
use crate::{Error, Message, Value};

pub(super) enum Entry<'a> {
    Nothing,
    Command {
        name: &'a str,
        argument: &'a str,
    },
    Call {
        function: &'a str,
        arguments: &'a str,
    },
    /// A global.
    Name(&'a str),
    /// Text that starts with an earlier result.
    Result(&'a str),
    GenAsm,
    C,
    /// Such as an expression.
    Other,
}

/// The words that start a statement of genAsm, after its linkage.
const GENASM: [&str; 8] =
    ["func", "constant", "data", "alias", "declare", "constructor", "destructor", "signature"];

/// Also says whether it is whole. `is_symbol` knows the module's names, with which no definition starts.
pub(super) fn classify(text: &str, is_symbol: impl Fn(&str) -> bool) -> (Entry<'_>, bool) {
    if let Some(command) = text.trim().strip_prefix(':') {
        let (name, argument) = command.split_once(char::is_whitespace).unwrap_or((command, ""));
        return (Entry::Command { name, argument: argument.trim() }, true);
    }
    let all = tokens::tokens(text);
    let is_closed = tokens::are_closed(&all);
    let bare = if all.last().is_some_and(|last| last.text == ";") { &all[..all.len() - 1] } else { &all[..] };
    let is_name = |token: &Token| token.kind == Kind::Word && !is_keyword(token.text);
    let last_statement =
        all.windows(2).rfind(|it| it[0].depth == 0 && GENASM.contains(&it[0].text) && it[1].text == "@");
    let entry = match bare {
        [] => Entry::Nothing,
        [first @ Token { text: "$", .. }, ..] => {
            Entry::Result(&text[first.start..bare[bare.len() - 1].end()])
        }
        [name] if is_name(name) => Entry::Name(name.text),
        [name, open @ Token { text: "(", .. }, inner @ .., close @ Token { text: ")", .. }]
            if is_name(name) && inner.iter().all(|token| token.depth > 0) =>
        {
            Entry::Call { function: name.text, arguments: &text[open.end()..close.start] }
        }
        _ if last_statement.is_some() => Entry::GenAsm,
        [first, ..] if matches!(first.kind, Kind::Literal | Kind::Mark) => Entry::Other,
        [first, second, ..] if is_symbol(first.text) && second.kind == Kind::Mark && second.text != "*" => {
            Entry::Other
        }
        _ => Entry::C,
    };
    let is_whole = match entry {
        // An empty line outside all brackets ends an item that would otherwise go on for ever.
        Entry::C => items::is_whole(&all) || (is_closed && text.ends_with("\n\n")),
        Entry::GenAsm if last_statement.is_some_and(|it| it[0].text == "signature") => text.ends_with("\n\n"),
        _ => is_closed,
    };
    (entry, is_whole)
}

/// Writes out the earlier results that a text names: `$` for the last, `$2`, `$2.field` or `$2[0]`.
pub(super) fn with_results(text: &str, results: &[Value]) -> Result<String, Error> {
    let (mut whole, mut done) = (String::new(), 0);
    for token in tokens::tokens(text).iter().filter(|token| token.text == "$") {
        let (value, rest) =
            result(&text[token.end()..], results).map_err(|it| Error::Input(Message::of(it)))?;
        whole += &text[done..token.start];
        whole += &value.to_string();
        done = text.len() - rest.len();
    }
    Ok(whole + &text[done..])
}

/// `text` follows a `$`. Also gives what follows the result.
fn result<'a>(text: &'a str, results: &'a [Value]) -> Result<(&'a Value, &'a str), String> {
    let number = word(text);
    let index = if number.is_empty() { Some(results.len()) } else { number.parse().ok() };
    let mut value =
        index.and_then(|index| results.get(index.checked_sub(1)?)).ok_or_else(|| match results.len() {
            0 => "there are no results yet".to_owned(),
            count => format!("there is no result `${number}`; the last is `${count}`"),
        })?;
    let mut rest = &text[number.len()..];
    loop {
        let (part, after) = if let Some(field) = rest.strip_prefix('.').map(word) {
            (value.field(field), &rest[1 + field.len()..])
        } else if let Some((index, after)) = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            (index.trim().parse().ok().and_then(|index: usize| value.as_array()?.get(index)), after)
        } else {
            return Ok((value, rest));
        };
        let (path, step) = (&text[..text.len() - rest.len()], &rest[..rest.len() - after.len()]);
        value = part.ok_or_else(|| format!("`${path}` has no `{step}`; it is {value}"))?;
        rest = after;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_goes_on_until_it_is_whole() {
        let is_whole = |text: &str| classify(text, |name| name == "count").1;
        let whole = [
            "",
            "f(1)",
            "f(\")\");",
            "count",
            "count = 1",
            "1 +",
            ":load (",
            "int x;",
            "int f() {\n}",
            "int x\n\n",
        ];
        let partial = [
            "f(1,",
            "int",
            "int f()",
            "int f() {\n\n",
            "struct s {}",
            "#if 1",
            "#define A \\\n",
            "/*",
            "func @f() {",
        ];
        assert_eq!(whole.iter().find(|text| !is_whole(text)), None);
        assert_eq!(partial.iter().find(|text| is_whole(text)), None);
    }

    #[test]
    fn results_are_written_out_except_in_strings() {
        let results = ["{x = [5, 6]}".parse().unwrap(), 7.into()];
        assert_eq!(with_results(r#"$, "$1", &$1.x, $1.x[1]"#, &results).unwrap(), r#"7, "$1", &[5, 6], 6"#);
        let error = |text| with_results(text, &results).unwrap_err().to_string();
        assert_eq!(error("$0"), "there is no result `$0`; the last is `$2`");
        assert_eq!(error("$1.x[2]"), "`$1.x` has no `[2]`; it is [5, 6]");
    }
}
