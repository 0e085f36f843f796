//! A function's header, and the names and blocks of its body.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{Kind, Parsed, Parser, Token, error_at, lexer, require};
use crate::ir::{
    Block, BlockId, Function, FunctionHints, GlobalId, GlobalKind, Header, Local, LocalData, Passing, TypeId,
    Value,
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
    /// The arguments that phis ask of the edges from one block to another.
    pub incoming: FxHashMap<(BlockId, BlockId), Vec<Value>>,
    pub first_phi: SecondaryMap<BlockId, Option<Token<'a>>>,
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
        let Some(&local) = self.locals.get(&name) else {
            let local = self.function.locals.push(LocalData { ty, name: name.kept() });
            self.locals.insert(name, local);
            return Ok(local);
        };
        let Some(first_use) = self.missing_locals.remove(&local) else {
            return error_at(token.unwrap_or(place), "this value is defined twice");
        };
        require(self.function.locals[local].ty == ty, first_use, "this value is defined with another type")?;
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
        for source in self.function.blocks.keys() {
            let mut edges = std::mem::take(&mut self.function.blocks[source].exit.edges);
            for edge in &mut edges {
                let Some(phi) = self.first_phi[edge.target] else { continue };
                edge.args = self.incoming.get(&(source, edge.target)).cloned().unwrap_or_default();
                let is_complete = edge.args.len() == self.function.blocks[edge.target].params.len();
                require(is_complete, phi, "a phi of this block has no value for one of its predecessors")?;
            }
            self.function.blocks[source].exit.edges = edges;
        }
        Ok(self.function)
    }
}

impl<'a> Parser<'a> {
    /// From after `define` or `declare` to the function's name. Gives the result's type too.
    pub(super) fn function_name(&mut self) -> Parsed<(GlobalId, TypeId)> {
        let linkage = self.result_attributes()?.0;
        let result = self.ty()?;
        let name = self.token;
        let global = self.global_name()?;
        self.declare(name, global, linkage, GlobalKind::Function)?;
        Ok((global, result))
    }

    /// Its parameters matter only if it has debug metadata.
    pub(super) fn function_declaration(&mut self) -> Parsed<()> {
        let has_metadata = (self.token.kind, self.token.text) == (Kind::Metadata, "dbg");
        let subprogram =
            has_metadata.then(|| self.skip_one().and_then(|()| self.node_reference())).transpose()?;
        let (global, result) = self.function_name()?;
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
        let start = self.token;
        let (global, result) = self.function_name()?;
        let had_body = std::mem::replace(&mut self.context.globals[global].has_body, true);
        require(!had_body, start, "this function is defined twice")?;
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
            incoming: FxHashMap::default(),
            first_phi: SecondaryMap::new(),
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
        let (ty, passing) = (self.ty()?, self.parameter_attributes()?);
        let is_plain = passing.by_value.or(passing.struct_result).is_none();
        require(is_plain || ty == TypeId::POINTER, start, "`byval` and `sret` are for pointers")?;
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
        body.function.blocks[block].exit = loop {
            if let Some(exit) = self.instruction(body, block)? {
                break exit;
            }
        };
        Ok(())
    }

    pub(super) fn value(&mut self, body: &mut Body<'a>, ty: TypeId) -> Parsed<Value> {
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
