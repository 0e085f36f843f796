//! A function's header, and the names and blocks of its body.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::globals::PRIVATE_DECLARATION;
use super::{Kind, Parsed, Parser, Token, error_at, lexer, require};
use crate::ir::{
    Block, BlockId, Function, FunctionHints, GlobalId, GlobalKind, Header, Linkage, Local, LocalData,
    Passing, TypeId, Value,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name<'a> {
    Number(u32),
    Text(&'a str),
}

impl<'a> Name<'a> {
    fn of(token: Token<'a>) -> Self {
        token.text.parse().map_or(Name::Text(token.text), Name::Number)
    }

    fn kept(self) -> Option<Box<str>> {
        match self {
            Name::Number(_) => None,
            Name::Text(text) => Some(lexer::unescape_text(text).into()),
        }
    }
}

pub(super) struct Body<'a> {
    pub function: Function,
    locals: FxHashMap<Name<'a>, Local>,
    blocks: FxHashMap<Name<'a>, BlockId>,
    /// Uses whose definitions have not been seen yet.
    missing_locals: FxHashMap<Local, Token<'a>>,
    missing_blocks: FxHashMap<BlockId, Token<'a>>,
    /// What the next value or block with no name is called.
    next_number: u32,
    /// The one that is being read.
    pub block: BlockId,
    pub flow: Flow<'a>,
}

impl<'a> Body<'a> {
    fn defined_name(&mut self, token: Option<Token<'a>>) -> Name<'a> {
        let name = token.map_or(Name::Number(self.next_number), Name::of);
        if let Name::Number(number) = name {
            self.next_number = number.wrapping_add(1);
        }
        name
    }

    /// `place` is where to report an error if the value has no name.
    pub fn define(&mut self, token: Option<Token<'a>>, place: Token<'a>, ty: TypeId) -> Parsed<Local> {
        let name = self.defined_name(token);
        let local = match self.locals.get(&name) {
            None => {
                let local = self.function.locals.push(LocalData { ty, name: name.kept() });
                self.locals.insert(name, local);
                local
            }
            Some(&local) => {
                let Some(first_use) = self.missing_locals.remove(&local) else {
                    return error_at(token.unwrap_or(place), "this value is defined twice");
                };
                require(
                    self.function.locals[local].ty == ty,
                    first_use,
                    "this value is defined with another type",
                )?;
                local
            }
        };
        self.flow.note_definition(local, self.block);
        Ok(local)
    }

    fn use_local(&mut self, token: Token<'a>, ty: TypeId) -> Parsed<Local> {
        let name = Name::of(token);
        let local = *self.locals.entry(name).or_insert_with(|| {
            let local = self.function.locals.push(LocalData { ty, name: name.kept() });
            self.missing_locals.insert(local, token);
            local
        });
        require(self.function.locals[local].ty == ty, token, "this value has another type")?;
        Ok(local)
    }

    pub fn use_block(&mut self, token: Token<'a>) -> BlockId {
        self.block_named(Name::of(token), token)
    }

    fn block_named(&mut self, name: Name<'a>, token: Token<'a>) -> BlockId {
        *self.blocks.entry(name).or_insert_with(|| {
            let block = self.function.blocks.push(Block { name: name.kept(), ..Block::default() });
            self.missing_blocks.insert(block, token);
            block
        })
    }

    fn finish(mut self) -> Parsed<Function> {
        let missing = self.missing_locals.values().chain(self.missing_blocks.values());
        if let Some(&token) = missing.min_by_key(|token| token.offset) {
            return error_at(token, format!("`%{}` is not defined in this function", token.text));
        }
        self.flow.finish(&mut self.function)?;
        Ok(self.function)
    }
}

impl<'a> Parser<'a> {
    /// From after `define` or `declare` to the function's name. Gives the result's type too.
    fn function_name(&mut self, is_definition: bool) -> Parsed<(GlobalId, TypeId)> {
        let linkage = self.result_attributes()?.0;
        let (start, result) = (self.token, self.ty()?);
        let name = self.token;
        let global = self.global_name()?;
        require(linkage != Linkage::Common, name, "a function cannot be `common`")?;
        self.declare(name, global, linkage, GlobalKind::Function)?;
        if !is_definition {
            require(linkage != Linkage::Internal, name, PRIVATE_DECLARATION)?;
            return Ok((global, result));
        }
        if result != TypeId::VOID {
            self.require_value(result, start)?;
        }
        let span = self.span(name);
        let entry = &mut self.context.globals[global];
        require(!entry.name.starts_with("llvm."), name, "an intrinsic cannot be defined")?;
        require(!entry.has_body, name, "this function is defined twice")?;
        (entry.has_body, entry.span) = (true, span);
        Ok((global, result))
    }

    /// Its parameters matter only if it has debug metadata.
    pub(super) fn function_declaration(&mut self) -> Parsed<()> {
        let has_metadata = (self.token.kind, self.token.text) == (Kind::Metadata, "dbg");
        let subprogram =
            has_metadata.then(|| self.skip_one().and_then(|()| self.node_reference())).transpose()?;
        let (global, result) = self.function_name(false)?;
        if let Some(subprogram) = subprogram {
            self.expect(b'(')?;
            let listed = self.list(b')', |parser| {
                let parameter = (!parser.eat_word("...")).then(|| parser.passed_type()).transpose()?;
                parser.skip_item().map(|()| parameter)
            })?;
            let (variadic, parameters) = (listed.contains(&None), listed.into_iter().flatten().collect());
            self.context.headers.push(Header { global, subprogram, parameters, result, variadic });
        }
        self.skip_line()
    }

    pub(super) fn function_definition(&mut self) -> Parsed<()> {
        let (global, result) = self.function_name(true)?;
        let function = Function {
            global,
            passing: FxHashMap::default(),
            results: if result == TypeId::VOID { vec![] } else { vec![result] },
            variadic: false,
            hints: FunctionHints::default(),
            location: None,
            locals: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
        };
        let mut body = Body {
            function,
            locals: FxHashMap::default(),
            blocks: FxHashMap::default(),
            missing_locals: FxHashMap::default(),
            missing_blocks: FxHashMap::default(),
            next_number: 0,
            block: BlockId::ENTRY,
            flow: Flow::default(),
        };
        self.expect(b'(')?;
        let params = self.list(b')', |parser| parser.parameter(&mut body))?;
        self.function_attributes(&mut body.function)?;
        loop {
            self.block(&mut body)?;
            while self.eat_word("uselistorder") {
                self.skip_line()?;
            }
            if self.eat(b'}') {
                break;
            }
        }
        body.function.blocks[BlockId::ENTRY].params = params.into_iter().flatten().collect();
        let function = body.finish()?;
        let params = function.blocks[BlockId::ENTRY].params.iter();
        let parameters = params.map(|&param| (function.locals[param].ty, function.passing[&param])).collect();
        let Function { location: subprogram, variadic, .. } = function;
        self.context.headers.push(Header { global, subprogram, parameters, result, variadic });
        self.functions.push(function);
        Ok(())
    }

    fn parameter(&mut self, body: &mut Body<'a>) -> Parsed<Option<Local>> {
        if self.eat_word("...") {
            body.function.variadic = true;
            return Ok(None);
        }
        let start = self.token;
        let (ty, passing) = self.passed_type()?;
        let name = (self.token.kind == Kind::Local).then(|| self.advance());
        let local = body.define(name, start, ty)?;
        body.function.passing.insert(local, passing);
        Ok(Some(local))
    }

    /// A parameter's or an argument's type and attributes.
    pub(super) fn passed_type(&mut self) -> Parsed<(TypeId, Passing)> {
        let start = self.token;
        let (ty, passing) = (self.value_type()?, self.parameter_attributes()?);
        let is_plain = passing.object().is_none() && !passing.no_alias;
        require(is_plain || ty == TypeId::POINTER, start, "`byval`, `sret` and `noalias` are for pointers")?;
        Ok((ty, passing))
    }

    /// Up to and including the brace that opens the body.
    fn function_attributes(&mut self, function: &mut Function) -> Parsed<()> {
        while !self.eat(b'{') {
            let token = self.token;
            match (token.kind, token.text) {
                (Kind::End, _) => return self.expected("`{`"),
                _ => self.skip_one()?,
            }
            match (token.kind, token.text) {
                (Kind::Hash, group) => self.group_uses.push((self.functions.len(), group)),
                (Kind::Metadata, "dbg") => function.location = self.node_reference()?,
                (Kind::Metadata, _) => self.node_reference().map(drop)?,
                (Kind::Word, "personality" | "prefix" | "prologue") => self.typed_constant().map(drop)?,
                (_, attribute) => function.hints.note(attribute),
            }
        }
        Ok(())
    }

    fn block(&mut self, body: &mut Body<'a>) -> Parsed<()> {
        let start = self.token;
        let label = (start.kind == Kind::Label).then(|| self.advance());
        let name = body.defined_name(label);
        let block = body.block_named(name, start);
        require(body.missing_blocks.remove(&block).is_some(), start, "this label is defined twice")?;
        body.block = block;
        body.function.blocks[block].exit = loop {
            if let Some(exit) = self.instruction(body)? {
                break exit;
            }
        };
        Ok(())
    }

    /// An operand of an instruction in the block that is being read.
    pub(super) fn value(&mut self, body: &mut Body<'a>, ty: TypeId) -> Parsed<Value> {
        let (name, value) = (self.token, self.local_or_constant(body, ty)?);
        if let Value::Local(local) = value {
            body.flow.note_use(local, name, body.block);
        }
        Ok(value)
    }

    pub(super) fn local_or_constant(&mut self, body: &mut Body<'a>, ty: TypeId) -> Parsed<Value> {
        match self.token.kind {
            Kind::Local => Ok(Value::Local(body.use_local(self.advance(), ty)?)),
            _ => Ok(Value::Constant(self.constant(ty)?)),
        }
    }

    pub(super) fn label_number(&mut self, function: GlobalId, block: &'a str) -> u32 {
        let labels = self.labels.entry(function).or_default();
        let next = labels.len() as u32 + 1;
        *labels.entry(block).or_insert(next)
    }
}
