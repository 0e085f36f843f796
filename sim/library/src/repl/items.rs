//! The top-level items of a C text: what each names, and how another file would declare it.
//!
//! This reads C without its preprocessor or its types, so it can be misled. What it makes is tried on clang
//! before it is relied on.

use std::ops::Range;

use super::tokens::{self, Kind, Token, has_operand, is_keyword};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Directive,
    /// A `typedef`, or a struct, a union or an enum by itself.
    Type,
    /// A prototype, or something `extern`.
    Declaration,
    Function,
    Variable,
    /// Such as the use of a macro.
    Unknown,
}

pub(super) struct Item<'a> {
    pub role: Role,
    tokens: &'a [Token<'a>],
    /// What its declarators name.
    pub names: Vec<&'a str>,
}

/// Also says whether the last one is whole.
pub(super) fn items<'a>(mut tokens: &'a [Token<'a>]) -> (Vec<Item<'a>>, bool) {
    let mut found = Vec::new();
    while let Some((length, has_body)) = extent(tokens) {
        let own;
        (own, tokens) = tokens.split_at(length);
        found.push(Item::new(own, has_body));
    }
    let open_conditions: i32 = found.iter().map(Item::nesting).sum();
    (found, tokens.is_empty() && open_conditions <= 0)
}

/// How many tokens the first item has, and whether it ends in a function's body.
fn extent(tokens: &[Token]) -> Option<(usize, bool)> {
    if tokens.first()?.kind == Kind::Directive {
        return Some((1, false));
    }
    let (mut has_initializer, mut has_body, mut head) = (false, false, 0);
    for (index, token) in tokens.iter().enumerate().filter(|(_, token)| token.depth == 0) {
        match token.text {
            ";" => return Some((index + 1, false)),
            "}" if has_body => return Some((index + 1, true)),
            "}" => head = index + 1,
            "=" => has_initializer = true,
            "{" => {
                has_body =
                    !has_initializer && declarator(&tokens[head..index]).is_some_and(|it| it.is_function);
                head = index;
            }
            _ => {}
        }
    }
    None
}

struct Declarator {
    /// The index of its name.
    name: usize,
    is_function: bool,
}

/// The name is the last word before a list of parameters, if there is one.
fn declarator(tokens: &[Token]) -> Option<Declarator> {
    let (mut name, mut index, mut is_tag) = (None, 0, false);
    while let Some(token) = tokens.get(index) {
        let is_operand = index > 0 && has_operand(tokens[index - 1].text);
        match token.text {
            "(" if !is_operand && tokens.get(index + 1).is_some_and(|next| next.text == "*") => {}
            "(" if !is_operand => {
                return name.map(|name| Declarator { name, is_function: name + 1 == index });
            }
            "(" | "[" | "{" => {
                is_tag &= is_operand;
                index += tokens[index + 1..].iter().take_while(|inner| inner.depth > token.depth).count();
            }
            "struct" | "union" | "enum" => is_tag = true,
            word if token.kind == Kind::Word && !is_keyword(word) && !std::mem::take(&mut is_tag) => {
                name = Some(index);
            }
            _ => {}
        }
        index += 1;
    }
    name.map(|name| Declarator { name, is_function: false })
}

/// Each part between commas, as its declarator and its initializer.
fn parts<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = (&'t [Token<'a>], &'t [Token<'a>])> {
    tokens.split(|token| token.depth == 0 && matches!(token.text, "," | ";")).map(|part| {
        part.split_at(part.iter().position(|it| it.depth == 0 && it.text == "=").unwrap_or(part.len()))
    })
}

fn span(tokens: &[Token]) -> Option<Range<usize>> {
    Some(tokens.first()?.start..tokens.last()?.end())
}

/// Overwrites with spaces, so that lines and columns stay.
pub(super) fn blank(text: &mut String, range: Range<usize>) {
    let spaces: String = text[range.clone()].bytes().map(|it| if it == b'\n' { '\n' } else { ' ' }).collect();
    text.replace_range(range, &spaces);
}

impl<'a> Item<'a> {
    fn new(tokens: &'a [Token<'a>], has_body: bool) -> Self {
        let declarators: Vec<_> =
            parts(tokens).filter_map(|(head, _)| Some((head, declarator(head)?))).collect();
        let names = declarators.iter().map(|(head, it)| head[it.name].text).collect();
        let mut item = Self { role: Role::Unknown, tokens, names };
        let has_type = declarators.first().is_none_or(|(_, first)| first.name > 0);
        item.role = match () {
            () if tokens[0].kind == Kind::Directive => Role::Directive,
            () if !has_type => Role::Unknown,
            () if has_body => Role::Function,
            () if item.has("typedef") => Role::Type,
            () if declarators.is_empty() && ["struct", "union", "enum"].iter().any(|it| item.has(it)) => {
                Role::Type
            }
            () if declarators.is_empty() => Role::Unknown,
            () if item.has("extern") && !item.has("=") => Role::Declaration,
            () if declarators.iter().all(|(_, it)| it.is_function) => Role::Declaration,
            () => Role::Variable,
        };
        item
    }

    /// Whether it has the token outside all brackets.
    pub fn has(&self, text: &str) -> bool {
        self.tokens.iter().any(|token| token.depth == 0 && token.text == text)
    }

    pub fn range(&self) -> Range<usize> {
        span(self.tokens).unwrap_or_default()
    }

    pub fn directive(&self) -> Option<(&str, &str)> {
        self.tokens[0].directive()
    }

    /// 1 if it opens a condition of the preprocessor's, and -1 if it closes one.
    pub fn nesting(&self) -> i32 {
        self.directive()
            .map_or(0, |(keyword, _)| keyword.starts_with("if") as i32 - (keyword == "endif") as i32)
    }

    /// The keywords that keep other files from using it.
    pub fn privacy(&self) -> impl Iterator<Item = Range<usize>> {
        let is_private = |text| matches!(text, "static" | "inline" | "__inline" | "__inline__");
        self.tokens.iter().filter(move |token| token.depth == 0 && is_private(token.text)).map(Token::range)
    }

    /// The tags that it gives a body, and the constants of its enums.
    pub fn types(&self) -> Vec<&'a str> {
        let (mut found, mut is_enum) = (Vec::new(), false);
        for (index, window) in self.tokens.windows(3).enumerate().filter(|_| self.role != Role::Function) {
            let [before, token, after] = [window[0], window[1], window[2]];
            is_enum = (is_enum && (index == 0 || before.text != "}")) || before.text == "enum";
            let is_tag = matches!(before.text, "struct" | "union" | "enum") && after.text == "{";
            if token.kind == Kind::Word
                && (is_tag || (is_enum && token.depth > 0 && matches!(before.text, "{" | ",")))
            {
                found.push(token.text);
            }
        }
        found
    }

    /// What later text needs in its place. `text` is what it was found in, and `size` gives a variable's bytes.
    pub fn declaration(&self, text: &str, size: impl Fn(&str) -> Option<u32>) -> String {
        let whole = self.range();
        let mut cuts: Vec<Range<usize>> = self.privacy().collect();
        let (mut before, mut after) = (String::new(), String::new());
        match self.role {
            Role::Unknown => return String::new(),
            Role::Directive => {
                if let Some(("define", name)) = self.directive() {
                    before = format!("#undef {name}\n");
                }
            }
            Role::Type | Role::Declaration => {}
            Role::Function => {
                let body = self.tokens.iter().rfind(|token| token.depth == 0 && token.text == "{");
                cuts.extend(body.map(|open| open.start..whole.end));
                after.push(';');
            }
            Role::Variable => {
                before.push_str(if self.has("extern") { "" } else { "extern " });
                for (head, initializer) in parts(self.tokens) {
                    cuts.extend(span(initializer));
                    // Only the initializer said how long `name[]` is.
                    if let Some(Declarator { name, .. }) = declarator(head)
                        && let [name, _, Token { text: "]", .. }, ..] = head[name..]
                        && let Some(bytes) = size(name.text)
                    {
                        let name = name.text;
                        after +=
                            &format!(" extern __typeof__({name}[0]) {name}[{bytes} / sizeof {name}[0]];");
                    }
                }
            }
        }
        cuts.sort_by_key(|cut| cut.start);
        let mut start = whole.start;
        for cut in cuts {
            // In text that is not C, one cut may lie within another.
            before += &text[start..cut.start.max(start)];
            start = cut.end.max(start);
        }
        before + &text[start..whole.end] + &after
    }
}

/// Whether a text ends where an item does.
pub(super) fn is_whole(tokens: &[Token]) -> bool {
    tokens::are_closed(tokens) && items(tokens).1
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each item's role, names and declaration, without runs of spaces.
    fn read(text: &str) -> Vec<String> {
        let tokens = tokens::tokens(text);
        let line = |item: &Item| {
            let names = [item.types(), item.names.clone()].concat().join(",");
            let line = format!("{:?} {names}: {}", item.role, item.declaration(text, |_| Some(12)));
            line.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        items(&tokens).0.iter().map(line).collect()
    }

    #[test]
    fn items_are_told_apart_and_declared() {
        let text = r#"
            #define TWO /* } */ \
                2
            static inline int f(int a, int b) { return "}"[a]; } // {
            struct __attribute__((packed)) s { int x; };
            typedef struct node { struct node *next; } node, *link;
            enum { A = 1, B };
            size_t count = sizeof(struct { int x; }), *last;
            int (*hook)(int) = f, (*pick(void))(int);
            struct point origin(void) { return (struct point){0, 0}; }
            int table[] = {1, 2, 3};
            long g(void);
            MADE(x) { }"#;
        let expected = [
            r"Directive : #undef TWO #define TWO /* } */ \ 2",
            "Function f: int f(int a, int b) ;",
            "Type : struct __attribute__((packed)) s { int x; };",
            "Type node,node,link: typedef struct node { struct node *next; } node, *link;",
            "Type A,B: enum { A = 1, B };",
            "Variable count,last: extern size_t count , *last;",
            "Variable hook,pick: extern int (*hook)(int) , (*pick(void))(int);",
            "Function origin: struct point origin(void) ;",
            "Variable table: extern int table[] ; extern __typeof__(table[0]) table[12 / sizeof table[0]];",
            "Declaration g: long g(void);",
            "Unknown MADE:",
        ];
        assert_eq!(read(text), expected);
    }

    #[test]
    fn a_keyword_out_of_place_is_cut_only_once() {
        assert_eq!(read("int x = static 1;"), ["Variable x: extern int x ;"]);
        assert_eq!(read("int f() { ) inline }"), ["Function f: int f() ;"]);
    }

    #[test]
    fn no_part_of_a_text_is_too_odd_to_read() {
        let text =
            "#if é\nint a[] = {'\\é', \"\\\n\"}; ) } struct /* é */ { ( * é ; enum { f ( ) { } , = #é\\";
        let bounds: Vec<usize> = text.char_indices().map(|(at, _)| at).chain([text.len()]).collect();
        for (index, &start) in bounds.iter().enumerate() {
            for &end in &bounds[index..] {
                assert!(read(&text[start..end]).len() <= end - start);
            }
        }
    }
}
