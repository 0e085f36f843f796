//! Evaluates arithmetic: whole numbers exactly in 128 bits while they fit, and the rest in doubles.
//! `calculator [LINE...]` evaluates each LINE, an expression or `name = expression`, or else a built-in set.

use std::collections::BTreeMap;
use std::fmt;
use std::iter::Peekable;
use std::str::Chars;

/// Bounds the depth of the tree, which is parsed, evaluated and dropped by recursion.
const MAX_OPERANDS: usize = 200;

const DEMONSTRATION: &[&str] = &[
    "1 + 2 * 3 - 4",
    "2 ^ 3 ^ 2",
    "big = 2 ^ 127 - 1",
    "big % 1000000007",
    "big * 2 + 1",
    "big * 3",
    "factorial(34)",
    "factorial(30) / factorial(15) ^ 2",
    "gcd(factorial(25), 6 ^ 40)",
    "22 / 7",
    "0.1 + 0.2",
    "3 - 10",
    "golden = (1 + sqrt(5)) / 2",
    "golden ^ 40 / sqrt(5)",
    "-2 ^ -30",
    "round(mean(1, 2.5, 10) * 100)",
    "factorial(35)",
    "1 / (2 - 2)",
    "gcd(1.5, 3)",
    "silver + 1",
    "(1 + 2",
];

#[derive(Clone, Copy)]
enum Number {
    Whole(u128),
    Real(f64),
}
use Number::{Real, Whole};

impl Number {
    fn real(self) -> f64 {
        match self {
            Whole(whole) => whole as f64,
            Real(real) => real,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Whole(whole) if whole > u64::MAX.into() => write!(out, "{whole} ({whole:#x})"),
            Whole(whole) => write!(out, "{whole}"),
            Real(real) if (1e-4..1e15).contains(&real.abs()) => write!(out, "{real:?} (about {real:.3})"),
            Real(real) => write!(out, "{real:e} (about {real:.3e})"),
        }
    }
}

enum Error {
    Expected(&'static str),
    Unknown(String),
    BadArguments(String),
    DivisionByZero,
    TooLong,
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Expected(what) => write!(out, "expected {what}"),
            Error::Unknown(name) => write!(out, "`{name}` is not defined"),
            Error::BadArguments(name) => write!(out, "`{name}` cannot take those arguments"),
            Error::DivisionByZero => write!(out, "division by zero"),
            Error::TooLong => write!(out, "more than {MAX_OPERANDS} operands"),
        }
    }
}

type Function = Box<dyn Fn(&[Number]) -> Option<Number>>;

struct Scope {
    variables: BTreeMap<String, Number>,
    functions: BTreeMap<&'static str, Function>,
}

trait Expression {
    fn evaluate(&self, scope: &Scope) -> Result<Number, Error>;
}

type Tree = Box<dyn Expression>;

struct Variable(String);
struct Call(String, Vec<Tree>);
struct Binary(Tree, Operator, Tree);

impl Expression for Number {
    fn evaluate(&self, _: &Scope) -> Result<Number, Error> {
        Ok(*self)
    }
}

impl Expression for Variable {
    fn evaluate(&self, scope: &Scope) -> Result<Number, Error> {
        scope.variables.get(&self.0).copied().ok_or_else(|| Error::Unknown(self.0.clone()))
    }
}

impl Expression for Call {
    fn evaluate(&self, scope: &Scope) -> Result<Number, Error> {
        let Call(name, arguments) = self;
        let function = scope.functions.get(name.as_str()).ok_or_else(|| Error::Unknown(name.clone()))?;
        let values = arguments.iter().map(|tree| tree.evaluate(scope)).collect::<Result<Vec<_>, _>>()?;
        function(&values).ok_or_else(|| Error::BadArguments(name.clone()))
    }
}

impl Expression for Binary {
    fn evaluate(&self, scope: &Scope) -> Result<Number, Error> {
        let Binary(left, operator, right) = self;
        let (left, right) = (left.evaluate(scope)?, right.evaluate(scope)?);
        if matches!(operator, Operator::Divide | Operator::Remainder) && right.real() == 0.0 {
            return Err(Error::DivisionByZero);
        }
        let exact = match (left, right) {
            (Whole(left), Whole(right)) => operator.exact(left, right),
            _ => None,
        };
        Ok(exact.map_or_else(|| Real(operator.approximate(left.real(), right.real())), Whole))
    }
}

#[derive(Clone, Copy)]
enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}

impl Operator {
    /// Also gives how tightly the operator binds on its left and on its right.
    fn from_symbol(symbol: char) -> Option<(Operator, u8, u8)> {
        Some(match symbol {
            '+' => (Operator::Add, 1, 2),
            '-' => (Operator::Subtract, 1, 2),
            '*' => (Operator::Multiply, 2, 3),
            '/' => (Operator::Divide, 2, 3),
            '%' => (Operator::Remainder, 2, 3),
            '^' => (Operator::Power, 3, 3),
            _ => return None,
        })
    }

    fn exact(self, left: u128, right: u128) -> Option<u128> {
        match self {
            Operator::Add => left.checked_add(right),
            Operator::Subtract => left.checked_sub(right),
            Operator::Multiply => left.checked_mul(right),
            Operator::Divide => left.checked_div(right).filter(|quotient| quotient * right == left),
            Operator::Remainder => left.checked_rem(right),
            Operator::Power => left.checked_pow(right.try_into().ok()?),
        }
    }

    fn approximate(self, left: f64, right: f64) -> f64 {
        match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
            Operator::Remainder => left % right,
            Operator::Power => power(left, right),
        }
    }
}

/// Whole exponents go by squaring, because the last bit of `powf` differs from one library to the next.
fn power(base: f64, exponent: f64) -> f64 {
    let count = exponent.abs() as u32;
    if f64::from(count) != exponent.abs() {
        return base.powf(exponent);
    }
    let bits = (0..u32::BITS - count.leading_zeros()).rev().map(|bit| count >> bit & 1 == 1);
    let product = bits.fold(1.0, |product, set| product * product * if set { base } else { 1.0 });
    if exponent < 0.0 {
        1.0 / product
    } else {
        product
    }
}

struct Parser<'a> {
    rest: Peekable<Chars<'a>>,
    operands: usize,
}

impl Parser<'_> {
    fn parse(text: &str) -> Result<Tree, Error> {
        let mut parser = Parser { rest: text.chars().peekable(), operands: 0 };
        let tree = parser.expression(0)?;
        parser.peek().map_or(Ok(tree), |_| Err(Error::Expected("an operator")))
    }

    fn take_while(&mut self, wanted: impl Fn(&char) -> bool) -> String {
        std::iter::from_fn(|| self.rest.next_if(&wanted)).collect()
    }

    fn peek(&mut self) -> Option<char> {
        while self.rest.next_if(|next| next.is_whitespace()).is_some() {}
        self.rest.peek().copied()
    }

    fn accept(&mut self, symbol: char) -> bool {
        self.peek() == Some(symbol) && self.rest.next().is_some()
    }

    fn close(&mut self, tree: Tree) -> Result<Tree, Error> {
        self.accept(')').then_some(tree).ok_or(Error::Expected("`)`"))
    }

    fn expression(&mut self, weakest: u8) -> Result<Tree, Error> {
        let mut tree = self.operand()?;
        while let Some((operator, left, right)) = self.peek().and_then(Operator::from_symbol) {
            if left < weakest {
                break;
            }
            self.rest.next();
            tree = Box::new(Binary(tree, operator, self.expression(right)?));
        }
        Ok(tree)
    }

    fn operand(&mut self) -> Result<Tree, Error> {
        self.operands += 1;
        if self.operands > MAX_OPERANDS {
            return Err(Error::TooLong);
        }
        if self.accept('-') {
            return Ok(Box::new(Binary(Box::new(Whole(0)), Operator::Subtract, self.expression(3)?)));
        }
        if self.accept('(') {
            let inner = self.expression(0)?;
            return self.close(inner);
        }
        let name = self.take_while(char::is_ascii_alphabetic);
        if name.is_empty() {
            let digits = self.take_while(|next| next.is_ascii_digit() || *next == '.');
            let number = digits.parse().map(Whole).or_else(|_| digits.parse().map(Real));
            return Ok(Box::new(number.map_err(|_| Error::Expected("a number, a name or `(`"))?));
        }
        if !self.accept('(') {
            return Ok(Box::new(Variable(name)));
        }
        let mut arguments = vec![self.expression(0)?];
        while self.accept(',') {
            arguments.push(self.expression(0)?);
        }
        self.close(Box::new(Call(name, arguments)))
    }
}

fn of_one_real(function: impl Fn(f64) -> f64 + 'static) -> Function {
    Box::new(move |arguments| match arguments {
        [only] => Some(Real(function(only.real()))),
        _ => None,
    })
}

impl Scope {
    fn new() -> Scope {
        let factorial: Function = Box::new(|arguments| match *arguments {
            [Whole(last)] => (1..=last).try_fold(1, u128::checked_mul).map(Whole),
            _ => None,
        });
        let gcd: Function = Box::new(|arguments| {
            let [Whole(mut divisor), Whole(mut remainder)] = *arguments else { return None };
            while remainder != 0 {
                (divisor, remainder) = (remainder, divisor % remainder);
            }
            Some(Whole(divisor))
        });
        let mean: Function = Box::new(|arguments| {
            Some(Real(arguments.iter().map(|number| number.real()).sum::<f64>() / arguments.len() as f64))
        });
        let functions = BTreeMap::from([
            ("factorial", factorial),
            ("gcd", gcd),
            ("mean", mean),
            ("round", of_one_real(f64::round)),
            ("sqrt", of_one_real(f64::sqrt)),
        ]);
        Scope { variables: BTreeMap::new(), functions }
    }

    fn execute(&mut self, line: &str) -> Result<Number, Error> {
        let Some((name, expression)) = line.split_once('=') else {
            return Parser::parse(line)?.evaluate(self);
        };
        let name = name.trim();
        if name.is_empty() || !name.chars().all(|letter| letter.is_ascii_alphabetic()) {
            return Err(Error::Expected("a name before `=`"));
        }
        let value = Parser::parse(expression)?.evaluate(self)?;
        self.variables.insert(name.to_owned(), value);
        Ok(value)
    }
}

fn main() {
    let mut lines: Vec<String> = std::env::args().skip(1).collect();
    if lines.is_empty() {
        lines.extend(DEMONSTRATION.iter().map(|&line| line.to_owned()));
    }
    let mut scope = Scope::new();
    for line in &lines {
        match scope.execute(line) {
            Ok(value) => println!("{line:<34} => {value}"),
            Err(error) => println!("{line:<34} => error: {error}"),
        }
    }
}
