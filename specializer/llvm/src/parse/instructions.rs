//! Instructions and terminators.

use smallvec::smallvec;

use super::body::Body;
use super::operations::{Operation, is_operation};
use super::{Kind, Parsed, Parser, Token, error_at, require};
use crate::ir::{Access, BlockId, Edge, Exit, ExitKind, Inst, Op, Type, TypeId, Value};

impl<'a> Parser<'a> {
    /// Adds an instruction to the block, and gives the exit if the instruction ends the block.
    pub(super) fn instruction(&mut self, body: &mut Body<'a>, block: BlockId) -> Parsed<Option<Exit>> {
        while self.token.kind == Kind::Hash {
            self.advance();
            self.skip_one()?;
        }
        let name = (self.token.kind == Kind::Local).then(|| self.advance());
        if name.is_some() {
            self.expect(b'=')?;
        }
        let mut opcode = self.take(Kind::Word, "an instruction")?;
        if matches!(opcode.text, "tail" | "musttail" | "notail") {
            opcode = self.take(Kind::Word, "`call`")?;
        }
        let (operation, mut exit) = match opcode.text {
            "phi" => return self.phi(body, block, name, opcode).map(|()| None),
            "br" | "ret" | "switch" | "indirectbr" | "unreachable" | "resume" => {
                (None, Some(self.exit(body, opcode)?))
            }
            "call" => (Some(self.call(body)?), None),
            "invoke" | "callbr" => (Some(self.call(body)?), Some(self.normal_destination(body)?)),
            word if is_operation(word) => (Some(self.operation(opcode, Some(body))?), None),
            _ => (Some(self.memory_operation(body, opcode)?), None),
        };
        let trailers = self.trailers()?;
        if let Some(Operation { mut op, args, ty }) = operation {
            match &mut op {
                Op::Load(access) | Op::Store(access) => access.type_tag = trailers.type_tag,
                Op::Alloca { align, .. } => *align = trailers.align.map_or(*align, u64::from),
                _ => {}
            }
            let results =
                if ty == TypeId::VOID { smallvec![] } else { smallvec![body.define(name, opcode, ty)?] };
            require(
                ty != TypeId::VOID
                    || matches!(op, Op::Call(_) | Op::Assembly(_) | Op::Store(_))
                    || opcode.text == "fence",
                opcode,
                "this instruction cannot give `void`",
            )?;
            if opcode.text != "fence" {
                body.function.blocks[block].insts.push(Inst {
                    op,
                    args,
                    results,
                    location: trailers.location,
                });
            }
        }
        if let Some(exit) = &mut exit {
            (exit.weights, exit.location) = (trailers.weights, trailers.location);
        }
        Ok(exit)
    }

    fn typed_value(&mut self, body: &mut Body<'a>) -> Parsed<(Value, TypeId)> {
        let ty = self.ty()?;
        Ok((self.value(body, ty)?, ty))
    }

    fn value_of_type(&mut self, body: &mut Body<'a>, wanted: TypeId) -> Parsed<Value> {
        let start = self.token;
        let (value, ty) = self.typed_value(body)?;
        require(ty == wanted, start, "this operand has the wrong type")?;
        Ok(value)
    }

    fn phi(
        &mut self,
        body: &mut Body<'a>,
        block: BlockId,
        name: Option<Token<'a>>,
        opcode: Token<'a>,
    ) -> Parsed<()> {
        require(block != BlockId::ENTRY, opcode, "the entry block cannot have a phi")?;
        self.result_attributes()?;
        let ty = self.ty()?;
        let position = body.function.blocks[block].params.len();
        while self.eat(b'[') {
            let value = self.value(body, ty)?;
            self.expect(b',')?;
            let source = body.use_block(self.take(Kind::Local, "a label")?);
            self.expect(b']')?;
            // A predecessor is listed once for each of its edges.
            let args = body.incoming.entry((source, block)).or_default();
            if args.len() == position {
                args.push(value);
            }
            self.eat_operand_comma();
        }
        let local = body.define(name, opcode, ty)?;
        body.function.blocks[block].params.push(local);
        body.first_phi[block].get_or_insert(opcode);
        self.trailers().map(drop)
    }

    fn edge(&mut self, body: &mut Body<'a>) -> Parsed<Edge> {
        self.expect_word("label")?;
        let label = self.take(Kind::Local, "a label")?;
        let target = body.use_block(label);
        require(target != BlockId::ENTRY, label, "nothing may branch to the entry block")?;
        Ok(Edge { target, args: vec![] })
    }

    /// Nothing unwinds here, and assembly that could jump is not run, so only the first label counts.
    fn normal_destination(&mut self, body: &mut Body<'a>) -> Parsed<Exit> {
        self.expect_word("to")?;
        let edge = self.edge(body)?;
        if self.eat_word("unwind") {
            self.edge(body)?;
        } else {
            self.skip_one()?;
        }
        Ok(Exit { kind: ExitKind::Jump, edges: vec![edge], ..Exit::default() })
    }

    fn exit(&mut self, body: &mut Body<'a>, opcode: Token<'a>) -> Parsed<Exit> {
        let mut exit = Exit::default();
        exit.kind = match opcode.text {
            "ret" => {
                match body.function.results.first() {
                    Some(&ty) => exit.args.push(self.value_of_type(body, ty)?),
                    None => self.expect_word("void")?,
                }
                ExitKind::Return
            }
            "br" if self.at_word("label") => {
                exit.edges.push(self.edge(body)?);
                ExitKind::Jump
            }
            "br" => {
                exit.args.push(self.value_of_type(body, TypeId::I1)?);
                for _ in 0..2 {
                    self.expect(b',')?;
                    exit.edges.push(self.edge(body)?);
                }
                ExitKind::Branch
            }
            "switch" => self.switch(body, opcode, &mut exit)?,
            "indirectbr" => self.indirect_branch(body, &mut exit)?,
            "resume" => self.typed_value(body).map(|_| ExitKind::Unreachable)?,
            _ => ExitKind::Unreachable,
        };
        Ok(exit)
    }

    fn switch(&mut self, body: &mut Body<'a>, opcode: Token, exit: &mut Exit) -> Parsed<ExitKind> {
        let (selector, ty) = self.typed_value(body)?;
        require(matches!(self.context.types[ty], Type::Integer(_)), opcode, "a switch needs an integer")?;
        exit.args.push(selector);
        self.expect(b',')?;
        exit.edges.push(self.edge(body)?);
        self.expect(b'[')?;
        let mut cases = vec![];
        while !self.eat(b']') {
            self.ty()?;
            let is_number = self.token.kind == Kind::Number || self.at_word("true") || self.at_word("false");
            require(is_number, self.token, "a case is a number")?;
            cases.push(self.constant(ty)?);
            self.expect(b',')?;
            exit.edges.push(self.edge(body)?);
        }
        Ok(ExitKind::Switch(cases))
    }

    fn indirect_branch(&mut self, body: &mut Body<'a>, exit: &mut Exit) -> Parsed<ExitKind> {
        let address = self.value_of_type(body, TypeId::POINTER)?;
        self.expect(b',')?;
        self.expect(b'[')?;
        let mut cases = vec![];
        let mut listed = rustc_hash::FxHashSet::default();
        self.list(b']', |parser| {
            let label = parser.peek().text;
            let edge = parser.edge(body)?;
            if listed.insert(edge.target) {
                cases.push(parser.label_number(body.function.global, label));
                exit.edges.push(edge);
            }
            Ok(())
        })?;
        if cases.is_empty() {
            return Ok(ExitKind::Unreachable);
        }
        exit.args.push(address);
        Ok(ExitKind::Indirect(cases))
    }

    /// There is one thread, so orderings and scopes say nothing.
    fn skip_ordering(&mut self) -> Parsed<()> {
        while self.on_same_line() && (self.token.kind == Kind::Word || self.at(b'(')) {
            self.skip_one()?;
        }
        Ok(())
    }

    fn memory_operation(&mut self, body: &mut Body<'a>, opcode: Token<'a>) -> Parsed<Operation> {
        let (mut access, mut last_word) = (Access::default(), "");
        while self.on_same_line() && self.token.kind == Kind::Word && !self.at_type() {
            last_word = self.advance().text;
            access.volatile |= matches!(last_word, "volatile" | "atomic");
        }
        let (op, args, ty) = match opcode.text {
            "load" => {
                let ty = self.ty()?;
                self.expect(b',')?;
                (Op::Load(access), smallvec![self.value_of_type(body, TypeId::POINTER)?], ty)
            }
            "store" => {
                let (data, _) = self.typed_value(body)?;
                self.expect(b',')?;
                (Op::Store(access), smallvec![self.value_of_type(body, TypeId::POINTER)?, data], TypeId::VOID)
            }
            "alloca" => return self.alloca(body),
            "atomicrmw" | "cmpxchg" => {
                let address = self.value_of_type(body, TypeId::POINTER)?;
                self.expect(b',')?;
                let (data, ty) = self.typed_value(body)?;
                if self.eat_operand_comma() {
                    let replacement = self.value_of_type(body, ty)?;
                    let pair = self
                        .context
                        .types
                        .intern(Type::Struct { fields: vec![ty, TypeId::I1], packed: false });
                    (Op::CompareExchange, smallvec![address, data, replacement], pair)
                } else {
                    (Op::AtomicUpdate(last_word.to_owned()), smallvec![address, data], ty)
                }
            }
            "fence" => (Op::Copy, smallvec![], TypeId::VOID),
            "va_arg" => {
                let list = self.value_of_type(body, TypeId::POINTER)?;
                self.expect(b',')?;
                (Op::VaArg, smallvec![list], self.ty()?)
            }
            "landingpad" => {
                let ty = self.ty()?;
                self.eat_word("cleanup");
                while self.eat_word("catch") || self.eat_word("filter") {
                    self.typed_constant()?;
                }
                (Op::Unsupported("an exception handler".into()), smallvec![], ty)
            }
            word => return error_at(opcode, format!("`{word}` is not an instruction that millsim knows")),
        };
        self.skip_ordering()?;
        Ok(Operation { op, args, ty })
    }

    fn alloca(&mut self, body: &mut Body<'a>) -> Parsed<Operation> {
        let ty = self.ty()?;
        let (mut size, align) = (self.context.types.size(ty), self.context.types.align(ty));
        let mut args = smallvec![];
        if self.eat_operand_comma() {
            let start = self.token;
            let (count, count_type) = self.typed_value(body)?;
            require(
                matches!(self.context.types[count_type], Type::Integer(_)),
                start,
                "a count is an integer",
            )?;
            match count.constant().and_then(|count| self.context.constants.unsigned(count)) {
                Some(count) => size = size.saturating_mul(count as u64),
                None => args.push(count),
            }
        }
        Ok(Operation { op: Op::Alloca { size, align }, args, ty: TypeId::POINTER })
    }
}
