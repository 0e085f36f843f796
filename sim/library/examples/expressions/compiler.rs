//! Parses, checks types and emits genAsm, all in one pass.

use std::collections::HashMap;

use crate::tokens::{self, Error, Token};

/// A type's name in this language, its genAsm shape, and its name in a `signature` line.
#[derive(Clone, Copy, PartialEq)]
struct Type {
    name: &'static str,
    shape: &'static str,
    source: &'static str,
}

const INT: Type = Type { name: "int", shape: "d", source: "i64" };
const FLOAT: Type = Type { name: "float", shape: "d", source: "f64" };
const BOOL: Type = Type { name: "bool", shape: "b", source: "bool" };

/// Each operator, how tightly it binds, and its op for integers and for floats.
const OPERATORS: [(&str, u8, &str, Option<&str>); 11] = [
    ("==", COMPARISON, "eql", Some("eqlf")),
    ("!=", COMPARISON, "neq", Some("neqf")),
    ("<", COMPARISON, "lsss", Some("lssf")),
    ("<=", COMPARISON, "leqs", Some("leqf")),
    (">", COMPARISON, "lsss", Some("lssf")),
    (">=", COMPARISON, "leqs", Some("leqf")),
    ("+", 2, "add", Some("addf")),
    ("-", 2, "sub", Some("subf")),
    ("*", 3, "mul", Some("mulf")),
    ("/", 3, "divs", Some("divf")),
    ("%", 3, "rems", None),
];
const COMPARISON: u8 = 1;
const NEGATION: u8 = 4;
const MAX_DEPTH: usize = 200;

/// A genAsm value. An expression gives a list of them, so a tuple needs no code.
#[derive(Clone, Copy)]
struct Value {
    number: usize,
    ty: Type,
}

#[derive(Default)]
struct Compiler<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    /// The types of each function's parameters and results.
    functions: HashMap<&'a str, (Vec<Type>, Vec<Type>)>,
    /// The innermost is last.
    variables: Vec<(&'a str, Value)>,
    values_made: usize,
    genasm: String,
}

/// Translates a program to genAsm.
pub fn compile(source: &str, file_name: &str) -> Result<String, Error> {
    let mut compiler = Compiler { tokens: tokens::split(source), ..Compiler::default() };
    while !compiler.peek().text.is_empty() {
        compiler.function(file_name)?;
    }
    Ok(compiler.genasm)
}

impl<'a> Compiler<'a> {
    fn function(&mut self, file_name: &str) -> Result<(), Error> {
        let external = self.accept("extern");
        if !external {
            self.expect("fn")?;
        }
        let name = self.name()?;
        let parameters = self.parenthesized(|this| {
            let name = this.name()?;
            this.expect(":")?;
            let ty = this.ty()?;
            Ok((name.text, this.fresh(ty)))
        })?;
        self.expect("->")?;
        let results = if self.peek().text == "(" { self.parenthesized(Self::ty)? } else { vec![self.ty()?] };
        let values: Vec<Value> = parameters.iter().map(|&(_, value)| value).collect();
        if self.functions.insert(name.text, (types(&values), results.clone())).is_some() {
            return Err(name.error(format!("`{}` is defined already", name.text)));
        }

        let named = list(&parameters, |(name, value)| format!("\"{name}\": {}", value.ty.source));
        self.emit(format!(
            "signature @{}({named}) -> ({})",
            name.text,
            list(&results, |ty| ty.source.into())
        ));
        if !external {
            self.expect("=")?;
            let shapes = list(&results, |ty| ty.shape.into());
            self.emit(format!("func @{}({}) -> ({shapes}) {{", name.text, definitions(&values)));
            self.emit(format!("    source {file_name:?}"));
            self.variables = parameters;
            let body = self.expression_of(&results)?;
            self.emit(format!("    retn {}\n}}\n", uses(&body)));
        }
        self.expect(";")
    }

    /// Takes only operators that bind more tightly than `floor`.
    fn expression(&mut self, floor: u8) -> Result<Vec<Value>, Error> {
        if self.depth == MAX_DEPTH {
            return Err(self.peek().error("this is nested too deeply; move part of it to a function"));
        }
        self.depth += 1;
        let mut left = self.operand()?;
        while let Some(&(_, strength, for_integers, for_floats)) =
            OPERATORS.iter().find(|&&(text, strength, ..)| text == self.peek().text && strength > floor)
        {
            let operator = self.next();
            let right = self.expression(strength)?;
            let (op, ty) = match (&types(&left)[..], &types(&right)[..], for_floats) {
                ([INT], [INT], _) => (for_integers, INT),
                ([FLOAT], [FLOAT], Some(op)) => (op, FLOAT),
                (left, right, _) => {
                    let (left, right) = (describe(left), describe(right));
                    return Err(operator.error(format!("`{}` cannot take {left} and {right}", operator.text)));
                }
            };
            // Floats have no "greater" op, so `a > b` is `b < a`.
            let operands = if operator.text.starts_with('>') { [right, left] } else { [left, right] };
            left = self.op(&[ty], format!("{op} {}", uses(&operands.concat())), operator);
            if strength == COMPARISON {
                left = self.op(&[BOOL], format!("narrow b {}", uses(&left)), operator);
            }
        }
        self.depth -= 1;
        Ok(left)
    }

    fn expression_of(&mut self, expected: &[Type]) -> Result<Vec<Value>, Error> {
        let start = self.peek();
        let values = self.expression(0)?;
        check(start, expected, values)
    }

    fn operand(&mut self) -> Result<Vec<Value>, Error> {
        if self.peek().text == "(" {
            return Ok(self.parenthesized(|this| this.expression(0))?.concat());
        }
        let token = self.next();
        let (ty, op) = match token.text {
            "let" => return self.binding(),
            "if" => return self.choice(),
            "loop" => return self.repetition(),
            _ if token.is_name() => return self.call_or_variable(token),
            "true" | "false" => (BOOL, format!("con b {}", u8::from(token.text == "true"))),
            "int" => (INT, format!("fixs d {}", uses(&self.arguments(&[FLOAT])?))),
            "float" => (FLOAT, format!("floats d {}", uses(&self.arguments(&[INT])?))),
            "-" => match self.expression(NEGATION)?[..] {
                [value @ Value { ty: INT, .. }] => (INT, format!("neg {}", uses(&[value]))),
                [value @ Value { ty: FLOAT, .. }] => (FLOAT, format!("negf {}", uses(&[value]))),
                _ => return Err(token.error("`-` takes one number")),
            },
            text => match (text.parse::<i64>(), text.parse::<f64>()) {
                (Ok(integer), _) => (INT, format!("con d {integer}")),
                (_, Ok(float)) if text.contains('.') => (FLOAT, format!("con d {:#x}", float.to_bits())),
                (_, Ok(_)) => return Err(token.error("this is no 64-bit integer, and a float needs a point")),
                _ => return Err(token.error("expected an expression")),
            },
        };
        Ok(self.op(&[ty], op, token))
    }

    fn call_or_variable(&mut self, name: Token) -> Result<Vec<Value>, Error> {
        let unknown = |what| name.error(format!("no {what} `{}` is defined before this", name.text));
        if self.peek().text != "(" {
            let variable = self.variables.iter().rfind(|(known, _)| *known == name.text);
            return Ok(vec![variable.ok_or_else(|| unknown("variable"))?.1]);
        }
        let (parameters, results) = self.functions.get(name.text).ok_or_else(|| unknown("function"))?.clone();
        let arguments = self.arguments(&parameters)?;
        Ok(self.op(&results, format!("call @{}({})", name.text, uses(&arguments)), name))
    }

    fn arguments(&mut self, expected: &[Type]) -> Result<Vec<Value>, Error> {
        let start = self.peek();
        check(start, expected, self.parenthesized(|this| this.expression(0))?.concat())
    }

    /// `let NAMES = VALUES in BODY`
    fn binding(&mut self) -> Result<Vec<Value>, Error> {
        let outer = self.variables.len();
        let (names, values) = self.names_and_values()?;
        self.variables.extend(names.into_iter().zip(values));
        self.expect("in")?;
        let body = self.expression(0)?;
        self.variables.truncate(outer);
        Ok(body)
    }

    /// `if CONDITION then VALUES else VALUES`. Both arms pass their values to the block where they join.
    fn choice(&mut self) -> Result<Vec<Value>, Error> {
        let id = self.position;
        let condition = self.expression_of(&[BOOL])?;
        self.expect("then")?;
        self.emit(format!("    br {}, then{id}, else{id}\nthen{id}:", uses(&condition)));
        let first = self.expression(0)?;
        self.expect("else")?;
        self.emit(format!("    br join{id}({})\nelse{id}:", uses(&first)));
        let second = self.expression_of(&types(&first))?;
        Ok(self.enter(&format!("join{id}"), &second))
    }

    /// `loop NAMES = VALUES while CONDITION do VALUES`. The variables are the first block's parameters.
    fn repetition(&mut self) -> Result<Vec<Value>, Error> {
        let (id, outer) = (self.position, self.variables.len());
        let (names, initial) = self.names_and_values()?;
        let current = self.enter(&format!("loop{id}"), &initial);
        self.variables.extend(names.into_iter().zip(current.clone()));
        self.expect("while")?;
        let condition = self.expression_of(&[BOOL])?;
        self.expect("do")?;
        self.emit(format!("    br {}, body{id} weight 9, done{id} weight 1\nbody{id}:", uses(&condition)));
        let next = self.expression_of(&types(&current))?;
        self.emit(format!("    br loop{id}({})\ndone{id}:", uses(&next)));
        self.variables.truncate(outer);
        Ok(current)
    }

    fn names_and_values(&mut self) -> Result<(Vec<&'a str>, Vec<Value>), Error> {
        let names = self.separated(|this| Ok(this.name()?.text))?;
        self.expect("=")?;
        let (start, values) = (self.peek(), self.expression(0)?);
        if names.len() != values.len() {
            return Err(start.error(format!(
                "{} cannot be bound to ({})",
                describe(&types(&values)),
                names.join(", ")
            )));
        }
        Ok((names, values))
    }

    fn ty(&mut self) -> Result<Type, Error> {
        let token = self.next();
        let found = [INT, FLOAT, BOOL].into_iter().find(|ty| ty.name == token.text);
        found.ok_or_else(|| token.error("expected `int`, `float` or `bool`"))
    }

    fn name(&mut self) -> Result<Token<'a>, Error> {
        let token = self.next();
        if token.is_name() { Ok(token) } else { Err(token.error("expected a name")) }
    }

    fn parenthesized<T>(&mut self, item: fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        self.expect("(")?;
        let items = if self.peek().text == ")" { Vec::new() } else { self.separated(item)? };
        self.expect(")")?;
        Ok(items)
    }

    fn separated<T>(&mut self, item: fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn peek(&self) -> Token<'a> {
        self.tokens[self.position.min(self.tokens.len() - 1)]
    }

    fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn accept(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Result<(), Error> {
        if self.accept(text) { Ok(()) } else { Err(self.peek().error(format!("expected `{text}`"))) }
    }

    fn fresh(&mut self, ty: Type) -> Value {
        self.values_made += 1;
        Value { number: self.values_made, ty }
    }

    /// Emits an op with the line of a token, which a fault then shows, and gives its results.
    fn op(&mut self, types: &[Type], op: String, token: Token) -> Vec<Value> {
        let results: Vec<Value> = types.iter().map(|&ty| self.fresh(ty)).collect();
        let equals = if results.is_empty() { "" } else { " = " };
        self.emit(format!("    {}{equals}{op} line {}", definitions(&results), token.line));
        results
    }

    /// Ends the current block with an edge to a new one, and gives the new one's parameters.
    fn enter(&mut self, block: &str, arguments: &[Value]) -> Vec<Value> {
        let parameters: Vec<Value> = arguments.iter().map(|argument| self.fresh(argument.ty)).collect();
        self.emit(format!("    br {block}({})\n{block}({}):", uses(arguments), definitions(&parameters)));
        parameters
    }

    fn emit(&mut self, lines: String) {
        self.genasm.extend([&lines, "\n"]);
    }
}

fn check(start: Token, expected: &[Type], values: Vec<Value>) -> Result<Vec<Value>, Error> {
    if types(&values) != expected {
        return Err(start.error(format!(
            "expected {}, found {}",
            describe(expected),
            describe(&types(&values))
        )));
    }
    Ok(values)
}

fn types(values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| value.ty).collect()
}

fn describe(types: &[Type]) -> String {
    format!("({})", list(types, |ty| ty.name.into()))
}

fn definitions(values: &[Value]) -> String {
    list(values, |value| format!("%{}: {}", value.number, value.ty.shape))
}

fn uses(values: &[Value]) -> String {
    list(values, |value| format!("%{}", value.number))
}

fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(", ")
}
