//! Reads a function: its header, its blocks, and the names and literals that ops refer to.

use std::borrow::Cow;
use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::program::{Place, Scope, ScopeId};
use millsim_members::text::lex::{Kind, Span, Token};
use millsim_members::text::number::{Number, Reading};
use millsim_members::text::{Cursor, Parsed};
use rustc_hash::{FxHashMap, FxHashSet};

use super::syntax::{parenthesized, separated, value_type};
use super::{Lines, Parser};
use crate::builder::Values;
use crate::graph::{AliasClass, Goal, Inlining, LocalData};
use crate::limits::Part;
use crate::verify::Site;
use crate::{Block, Function, Inst, Local, Operation, Signature, Symbol, Terminator, Type, Value};

pub(super) enum Statement {
    Op(Operation),
    End(Terminator),
}

/// What the text says that the function itself has no room for.
#[derive(Default)]
pub(super) struct Notes<'a> {
    labels: FxHashMap<Cow<'a, str>, Block>,
    spans: SecondaryMap<Block, BlockSpans>,
    /// Values whose type is not written, and has not been worked out yet.
    pub untyped: FxHashSet<Value>,
    /// Literals, which get their bits once they have a type. `none` has no number.
    pub literals: FxHashMap<Value, (Option<Number<'a>>, Reading, Span)>,
}

#[derive(Clone, Default)]
struct BlockSpans {
    label: Span,
    insts: Vec<Span>,
    terminator: Span,
}

impl<'a> Notes<'a> {
    pub fn span(&self, site: Site) -> Option<Span> {
        match site {
            Site::Header | Site::Parameters(Block::ENTRY) => None,
            Site::Parameters(block) => Some(self.spans[block].label.clone()),
            Site::Inst(block, index) => self.spans[block].insts.get(index).cloned(),
            Site::Terminator(block) => Some(self.spans[block].terminator.clone()),
        }
    }

    pub fn block(&self, cursor: &Cursor<'a>, label: Token<'a>) -> Parsed<Block> {
        let name = cursor.name(label)?;
        self.labels.get(&name).copied().ok_or_else(|| {
            let error = cursor.error(label.span(), format!("the function has no block `{name}`"));
            error.suggest(&name, self.labels.keys().map(|known| &**known))
        })
    }
}

pub(super) struct Body<'p, 'a> {
    pub parser: &'p mut Parser<'a>,
    pub function: Function,
    pub notes: Notes<'a>,
    symbol: Symbol,
    /// `None` after a terminator.
    open: Option<Block>,
    values: FxHashMap<Cow<'a, str>, Value>,
    /// The first use of each value that has no definition yet.
    undefined: FxHashMap<Value, Token<'a>>,
    locals: FxHashMap<Cow<'a, str>, Local>,
    classes: FxHashMap<Cow<'a, str>, AliasClass>,
    scopes: FxHashMap<Scope, ScopeId>,
    source: Option<ScopeId>,
    /// That of this function in this file, once an op has it.
    own_scope: Option<ScopeId>,
    /// The ops that the current line's literals and addresses stand for.
    implicit: Vec<(Operation, Value)>,
}

impl<'p, 'a> Body<'p, 'a> {
    pub fn parse(parser: &'p mut Parser<'a>, symbol: Symbol) -> Parsed<(Function, Notes<'a>)> {
        let mut body = Self {
            parser,
            function: Function::new(&Signature::default()),
            notes: Notes::default(),
            symbol,
            open: Some(Block::ENTRY),
            values: FxHashMap::default(),
            undefined: FxHashMap::default(),
            locals: FxHashMap::default(),
            classes: FxHashMap::default(),
            scopes: FxHashMap::default(),
            source: None,
            own_scope: None,
            implicit: Vec::new(),
        };
        body.header()?;
        body.number_blocks()?;
        while body.cursor().peek().text != "}" {
            body.line()?;
            body.cursor().end_line()?;
        }
        body.require_closed()?;
        body.cursor().advance();
        if let Some(token) = body.undefined.values().min_by_key(|token| token.start) {
            let defined = body.values.iter().filter(|(_, value)| !body.undefined.contains_key(value));
            let defined: Vec<String> = defined.map(|(name, _)| format!("%{name}")).collect();
            let error = body.parser.cursor.error(token.span(), format!("`{}` is not defined", token.text));
            return Err(error.suggest(token.text, defined.iter().map(String::as_str)));
        }
        Ok((body.function, body.notes))
    }

    pub fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.parser.cursor
    }

    fn header(&mut self) -> Parsed<()> {
        self.function.blocks[Block::ENTRY].parameters = parenthesized(self, Self::parameter)?;
        self.function.results = self.parser.result_types()?;
        if let Some(inlining) = self.cursor().eat_one_of(Inlining::ALL, Inlining::name) {
            self.function.inlining = inlining;
        }
        if self.cursor().eat(Goal::Size.name()) {
            self.function.goal = Goal::Size;
        }
        self.function.is_replaceable = self.cursor().eat(Function::REPLACEABLE);
        self.cursor().expect("{")?;
        self.cursor().eat("\n");
        Ok(())
    }

    /// Blocks keep the order of their labels. A label before the first op names the first block.
    fn number_blocks(&mut self) -> Parsed<()> {
        self.parser.count(Part::Block, 1)?;
        let mut scout = self.parser.cursor.clone();
        let mut at_start = true;
        loop {
            let (first, is_label) = (scout.peek(), is_at_label(&scout));
            if is_label {
                self.parser.count(Part::Block, usize::from(!at_start))?;
                let block = if at_start { Block::ENTRY } else { self.function.add_block(&[]) };
                let name = scout.name(first)?;
                self.function.blocks[block].name = Some(name.as_ref().into());
                if self.notes.labels.insert(name, block).is_some() {
                    return Err(scout.error(first.span(), format!("two blocks are named `{}`", first.text)));
                }
            }
            at_start &= !is_label && matches!(first.text, "local" | "source");
            while !scout.is_at_line_end() {
                scout.advance();
            }
            if !scout.eat("\n") {
                return Ok(());
            }
        }
    }

    fn line(&mut self) -> Parsed<()> {
        if self.cursor().peek().kind == Kind::End {
            Err(self.cursor().expected("`}`"))
        } else if is_at_label(self.cursor()) {
            self.label()
        } else if self.cursor().eat("local") {
            self.declare_local()
        } else if self.cursor().eat("source") {
            self.source()
        } else {
            self.op()
        }
    }

    fn source(&mut self) -> Parsed<()> {
        let names = |cursor: &mut Cursor<'a>| -> Parsed<_> {
            Ok((cursor.string()?, cursor.eat(",").then(|| cursor.string()).transpose()?))
        };
        let (file, function) = names(self.cursor())?;
        let mut callers = Vec::new();
        while self.cursor().eat("from") {
            let caller = names(self.cursor())?;
            let line = self.cursor().setting("line")?.ok_or_else(|| self.cursor().expected("`line`"))?;
            callers.push((caller, line));
        }
        let call = callers.into_iter().rfold(None, |call, ((file, function), line)| {
            Some(Place { scope: self.scope(&file, function.as_deref(), call), line })
        });
        self.source = Some(self.scope(&file, function.as_deref(), call));
        Ok(())
    }

    fn label(&mut self) -> Parsed<()> {
        let token = self.cursor().peek();
        let block = self.notes.block(&self.parser.cursor, token)?;
        if block != Block::ENTRY {
            self.require_closed()?;
        }
        self.cursor().advance();
        if self.cursor().peek().text == "(" {
            if block == Block::ENTRY {
                return Err((self
                    .cursor()
                    .error(token.span(), "the first block has the function's parameters"))
                .advice("start the function with a `br` to this block"));
            }
            self.function.blocks[block].parameters = parenthesized(self, Self::parameter)?;
        }
        self.notes.spans[block].label = token.span();
        self.open = Some(block);
        self.cursor().expect(":")
    }

    fn require_closed(&self) -> Parsed<()> {
        let cursor = &self.parser.cursor;
        self.open.map_or(Ok(()), |_| {
            Err((cursor.error(cursor.peek().span(), "the block before this does not end"))
                .advice("nothing falls through: end it with `br`, `retn` or another transfer"))
        })
    }

    fn declare_local(&mut self) -> Parsed<()> {
        let token = self.cursor().take(Kind::Local, "a local, such as `$buffer`")?;
        self.cursor().expect("size")?;
        let size = self.cursor().count()?;
        let align = self.cursor().setting("align")?.unwrap_or(millsim_members::space::STACK_ALIGNMENT);
        let local = self.function.locals.push(LocalData { size, align });
        match self.locals.insert(self.parser.cursor.name(token)?, local) {
            Some(_) => Err(self.cursor().error(token.span(), format!("`{}` is declared twice", token.text))),
            None => Ok(()),
        }
    }

    fn op(&mut self) -> Parsed<()> {
        let first = self.cursor().peek();
        let block = self.open.ok_or_else(|| {
            (self.parser.cursor.error(first.span(), "this follows the end of a block"))
                .advice("start the next block with a label, such as `next:`")
        })?;
        let own_line = (self.parser.lines == Lines::OfThisFile).then(|| self.cursor().line());
        let mut results = Values::new();
        if first.kind == Kind::Value || first.text == "_" {
            results = separated(self, Self::result)?.into();
            self.cursor().expect("=")?;
        }
        let statement = self.statement(&mut results)?;
        let span = self.cursor().since(first);
        let place = self.place(own_line)?;
        self.parser.count(Part::Op, usize::from(matches!(statement, Statement::Op(_))))?;
        let (data, spans) = (&mut self.function.blocks[block], &mut self.notes.spans[block]);
        let implicit = self.implicit.drain(..);
        data.insts.extend(implicit.map(|(operation, value)| Inst {
            operation,
            results: [value][..].into(),
            place,
        }));
        match statement {
            Statement::Op(operation) => data.insts.push(Inst { operation, results, place }),
            Statement::End(terminator) if results.is_empty() => {
                (data.terminator, data.place, spans.terminator) = (terminator, place, span.clone());
                self.open = None;
            }
            Statement::End(terminator) => {
                return Err(self.cursor().error(span, format!("`{}` has no results", terminator.mnemonic())));
            }
        }
        spans.insts.resize(data.insts.len(), span);
        Ok(())
    }

    /// `own_line` is for an op that states none.
    fn place(&mut self, own_line: Option<u32>) -> Parsed<Option<Place>> {
        let stated = self.cursor().setting("line")?;
        let scope = self.source.filter(|_| stated.is_some());
        Ok(stated.or(own_line).map(|line| Place { scope: scope.unwrap_or_else(|| self.own_scope()), line }))
    }

    fn own_scope(&mut self) -> ScopeId {
        let scope =
            self.own_scope.unwrap_or_else(|| self.scope(self.parser.cursor.source.file_name, None, None));
        *self.own_scope.insert(scope)
    }

    fn scope(&mut self, file: &str, function: Option<&str>, call: Option<Place>) -> ScopeId {
        let function = function.unwrap_or(&self.parser.module.symbols[self.symbol].name).into();
        *self.scopes.entry(Scope { function, file: file.into(), call }).or_insert_with_key(|scope| {
            self.function.scopes.push(scope.clone());
            ScopeId::new(self.function.scopes.len() - 1)
        })
    }

    fn parameter(&mut self) -> Parsed<Value> {
        let value = self.result()?;
        if self.notes.untyped.contains(&value) {
            Err(self.cursor().expected("`:` and a type"))
        } else {
            Ok(value)
        }
    }

    /// `%name` or `_`, and maybe a type.
    fn result(&mut self) -> Parsed<Value> {
        let value = if self.cursor().eat("_") {
            self.untyped_value()?
        } else {
            let token = self.cursor().take(Kind::Value, "a value, such as `%x`")?;
            let value = self.named_value(token)?;
            if self.undefined.remove(&value).is_none() {
                return Err((self
                    .cursor()
                    .error(token.span(), format!("`{}` is defined twice", token.text)))
                .advice("a value never changes: use a new name, or a block parameter"));
            }
            value
        };
        self.annotation(value)?;
        if self.cursor().eat("restrict") {
            self.function.restricted.push(value);
        }
        Ok(value)
    }

    fn annotation(&mut self, value: Value) -> Parsed<()> {
        if self.cursor().eat(":") {
            let ty = value_type(self.cursor())?;
            self.set_type(value, ty);
        }
        Ok(())
    }

    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.function.values[value].ty = ty;
        self.notes.untyped.remove(&value);
    }

    fn new_value(&mut self, ty: Type) -> Parsed<Value> {
        self.parser.count(Part::Value, 1).map(|()| self.function.add_value(ty))
    }

    pub fn untyped_value(&mut self) -> Parsed<Value> {
        self.new_value(Type::D).inspect(|&value| _ = self.notes.untyped.insert(value))
    }

    fn named_value(&mut self, token: Token<'a>) -> Parsed<Value> {
        let name = self.cursor().name(token)?;
        if let Some(&value) = self.values.get(&name) {
            return Ok(value);
        }
        let value = self.untyped_value()?;
        self.function.values[value].name = Some(name.as_ref().into());
        self.values.insert(name, value);
        self.undefined.insert(value, token);
        Ok(value)
    }

    pub fn operand(&mut self) -> Parsed<Value> {
        self.operand_as(Reading::Integer)
    }

    pub fn operand_as(&mut self, reading: Reading) -> Parsed<Value> {
        let token = self.cursor().peek();
        let operation = match token.kind {
            Kind::Value => {
                self.cursor().advance();
                return self.named_value(token);
            }
            Kind::Symbol => Operation::Symbol { symbol: self.parser.symbol()?, offset: 0 },
            Kind::Local => Operation::Local(self.local()?),
            _ if token.kind == Kind::Number || matches!(token.text, "-" | "none") => {
                let value = self.untyped_value()?;
                let operation = self.literal(value, reading)?;
                self.annotation(value)?;
                return self.imply(operation, value);
            }
            _ => return Err(self.cursor().expected("an operand")),
        };
        let value = self.new_value(Type::Pointer)?;
        self.imply(operation, value)
    }

    fn imply(&mut self, operation: Operation, value: Value) -> Parsed<Value> {
        self.implicit.push((operation, value));
        self.parser.count(Part::Op, 1).map(|()| value)
    }

    /// Reads a number or `none`, and gives the op that is to define `value` as that.
    pub fn literal(&mut self, value: Value, reading: Reading) -> Parsed<Operation> {
        let first = self.cursor().peek();
        let number = if self.cursor().eat("none") { None } else { Some(self.cursor().number()?) };
        self.notes.literals.insert(value, (number, reading, self.parser.cursor.since(first)));
        Ok(number.map_or(Operation::None, |_| Operation::Con(0)))
    }

    pub fn local(&mut self) -> Parsed<Local> {
        let token = self.cursor().advance();
        self.locals.get(&self.parser.cursor.name(token)?).copied().ok_or_else(|| {
            let declared: Vec<String> = self.locals.keys().map(|name| format!("${name}")).collect();
            (self.parser.cursor.error(token.span(), format!("`{}` is not declared", token.text)))
                .advice(format!("declare it above, as in `local {} size 16`", token.text))
                .suggest(token.text, declared.iter().map(String::as_str))
        })
    }

    pub fn block(&mut self) -> Parsed<Block> {
        let token = self.parser.label_token()?;
        self.notes.block(&self.parser.cursor, token)
    }

    pub fn alias_class(&mut self) -> Parsed<AliasClass> {
        let name = self.cursor().string()?;
        Ok(*self
            .classes
            .entry(name)
            .or_insert_with_key(|name| self.function.alias_classes.push(Arc::from(&**name))))
    }
}

fn is_at_label(cursor: &Cursor) -> bool {
    matches!(cursor.peek().kind, Kind::Word | Kind::Text)
        && matches!(cursor.second().text, ":" | "(")
        && cursor.ahead().take_while(|token| token.text != "}").last().is_some_and(|last| last.text == ":")
}

impl<'a> AsMut<Cursor<'a>> for Body<'_, 'a> {
    fn as_mut(&mut self) -> &mut Cursor<'a> {
        self.cursor()
    }
}
