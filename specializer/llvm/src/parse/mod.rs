//! Reads LLVM's text, as clang 14 to 22 and rustc print it.
//!
//! The parser checks types and limits as it goes, and the flow of values at the end of each function, so that the
//! passes can rely on them. Attributes and metadata that it does not know are skipped by their syntax alone, which is
//! what lets it read versions newer than itself.

mod attributes;
mod body;
mod calls;
mod constants;
mod debug;
mod flow;
mod globals;
mod initializers;
mod instructions;
mod lexer;
mod metadata;
mod numbers;
mod operations;
mod types;

use rustc_hash::FxHashMap;

use crate::ir::{Context, Function, FunctionHints, GlobalId, Module, NodeId, TypeId};
use crate::limits::NESTING_LIMIT;
use crate::refusal::{Refusal, Span};
use lexer::{Kind, Lexer, Token};

const NO_CPLUSPLUS: &str = "C++ is not supported: millsim runs C and Rust";

type Parsed<T> = Result<T, Refusal>;

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token<'a>,
    depth: u32,
    /// If the text is the importer's own, the place in the user's that needs it.
    needed_by: Option<Span>,
    has_data_layout: bool,
    context: Context,
    functions: Vec<Function>,
    named_types: FxHashMap<&'a str, TypeId>,
    /// Each global with its first mention.
    globals: FxHashMap<&'a str, (GlobalId, Token<'a>)>,
    /// For each function, the numbers that stand for the addresses of its blocks.
    labels: FxHashMap<GlobalId, FxHashMap<&'a str, u32>>,
    /// The function and the label of each `blockaddress`.
    block_addresses: Vec<(GlobalId, Token<'a>)>,
    /// The metadata nodes that are locations or lexical blocks.
    places: Vec<(NodeId, Span)>,
    attribute_groups: FxHashMap<&'a str, FunctionHints>,
    /// Indices into `functions`, with a group that the function names.
    group_uses: Vec<(usize, &'a str)>,
}

pub fn parse(source: &str) -> Parsed<Module> {
    parse_into(Module::default(), source, None)
}

/// Adds a function that the importer has written.
pub fn add_routine(module: Module, source: &str, needed_by: Span) -> Parsed<Module> {
    parse_into(module, source, Some(needed_by))
}

fn parse_into(module: Module, source: &str, needed_by: Option<Span>) -> Parsed<Module> {
    let mut lexer = Lexer::new(source);
    let mut parser = Parser {
        token: lexer.next_token(),
        lexer,
        depth: 0,
        needed_by,
        has_data_layout: false,
        context: module.context,
        functions: module.functions,
        named_types: FxHashMap::default(),
        globals: FxHashMap::default(),
        labels: FxHashMap::default(),
        block_addresses: vec![],
        places: vec![],
        attribute_groups: FxHashMap::default(),
        group_uses: vec![],
    };
    parser.module()?;
    Ok(Module { context: parser.context, functions: parser.functions })
}

fn error_at<T>(token: Token, message: impl Into<String>) -> Parsed<T> {
    Err(Refusal::new(token.span(), message))
}

fn require(condition: bool, token: Token, message: &str) -> Parsed<()> {
    if condition { Ok(()) } else { error_at(token, message) }
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Token<'a> {
        std::mem::replace(&mut self.token, self.lexer.next_token())
    }

    /// Where a later error about what this token starts is to point.
    fn span(&self, token: Token) -> Span {
        self.needed_by.unwrap_or(token.span())
    }

    fn peek(&self) -> Token<'a> {
        self.lexer.clone().next_token()
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.token.kind {
            Kind::End => error_at(self.token, format!("expected {what}, but the file ends here")),
            Kind::UnclosedText => error_at(self.token, "this string has no closing quote"),
            // It may be one that cannot be seen, such as a no-break space.
            Kind::Mark(byte) if !byte.is_ascii_graphic() => {
                let code = self.token.text.chars().next().map_or(0, u32::from);
                error_at(self.token, format!("expected {what}, not the character U+{code:04X}"))
            }
            _ => error_at(self.token, format!("expected {what}")),
        }
    }

    fn at(&self, mark: u8) -> bool {
        self.token.kind == Kind::Mark(mark)
    }

    fn at_word(&self, word: &str) -> bool {
        self.token.kind == Kind::Word && self.token.text == word
    }

    fn on_same_line(&self) -> bool {
        !self.token.starts_line && self.token.kind != Kind::End
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.at(mark).then(|| self.advance()).is_some()
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.at_word(word).then(|| self.advance()).is_some()
    }

    fn expect(&mut self, mark: u8) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { self.expected(&format!("`{}`", char::from(mark))) }
    }

    fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(&format!("`{word}`")) }
    }

    fn take(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.token.kind == kind { Ok(self.advance()) } else { self.expected(what) }
    }

    fn text(&mut self) -> Parsed<String> {
        Ok(lexer::unescape_text(self.take(Kind::Text, "a string")?.text))
    }

    fn number<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let token = self.take(Kind::Number, "a number")?;
        token.text.parse().or_else(|_| error_at(token, "this number is out of range"))
    }

    /// Items with commas between them, up to and including the `close` mark.
    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![];
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(b',') {
                return self.expected(&format!("`,` or `{}`", char::from(close)));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Takes a comma that leads to another operand, not to an alignment or to metadata.
    fn eat_operand_comma(&mut self) -> bool {
        self.at(b',') && {
            let next = self.peek();
            let trailer = next.kind == Kind::Metadata || matches!(next.text, "align" | "addrspace");
            !trailer && self.eat(b',')
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == NESTING_LIMIT {
            return error_at(self.token, format!("this is nested more than {NESTING_LIMIT} deep"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Skips one token or, at an opening bracket, everything up to its match.
    fn skip_one(&mut self) -> Parsed<()> {
        let mut open = 0usize;
        loop {
            match self.token.kind {
                Kind::Mark(b'(' | b'[' | b'{' | b'<') => open += 1,
                Kind::Mark(b')' | b']' | b'}' | b'>') => open = open.saturating_sub(1),
                Kind::End | Kind::UnclosedText => return self.expected("a closing bracket"),
                _ => {}
            }
            self.advance();
            if open == 0 {
                return Ok(());
            }
        }
    }

    /// Skips to the end of an item in a list.
    fn skip_item(&mut self) -> Parsed<()> {
        while !matches!(self.token.kind, Kind::Mark(b',' | b')' | b']' | b'}')) {
            self.skip_one()?;
        }
        Ok(())
    }

    fn skip_line(&mut self) -> Parsed<()> {
        while self.on_same_line() {
            self.skip_one()?;
        }
        Ok(())
    }
}
