//! Instructions and terminators.

use rustc_hash::FxHashSet;
use smallvec::smallvec;

use super::body::Body;
use super::operations::{Operation, is_operation};
use super::{Kind, Parsed, Parser, Token, require};
use crate::ir::{Access, BlockId, Edge, Exit, ExitKind, Inst, Op, Type, TypeId, Value};
use crate::refusal::Refusal;

/// For suggestions.
const OPCODES: &str = "add addrspacecast alloca and ashr atomicrmw bitcast br call callbr cmpxchg \
    extractelement extractvalue fadd fcmp fdiv fence fmul fneg fpext fptosi fptoui fptrunc freeze frem fsub \
    getelementptr icmp indirectbr insertelement insertvalue inttoptr invoke landingpad load lshr mul or phi ptrtoaddr \
    ptrtoint resume ret sdiv select sext shl shufflevector sitofp srem store sub switch trunc udiv uitofp unreachable \
    urem va_arg xor zext";

impl<'a> Parser<'a> {
    /// Adds an instruction to the block, and gives the exit if the instruction ends the block.
    pub(super) fn instruction(&mut self, body: &mut Body<'a>) -> Parsed<Option<Exit>> {
        while self.token.kind == Kind::Hash {
            self.advance();
            self.skip_one()?;
        }
        let name = (self.token.kind == Kind::Local).then(|| self.advance());
        if name.is_some() {
            self.expect(b'=')?;
        }
        if name.is_none() && (self.token.kind == Kind::Label || self.at(b'}')) {
            return self.expected("an instruction that ends the block, such as `br` or `ret`");
        }
        let mut opcode = self.take(Kind::Word, "an instruction")?;
        if matches!(opcode.text, "tail" | "musttail" | "notail") {
            opcode = self.take(Kind::Word, "`call`")?;
        }
        let (operation, mut exit) = match opcode.text {
            "phi" => return self.phi(body, name, opcode).map(|()| None),
            "br" | "ret" | "switch" | "indirectbr" | "unreachable" | "resume" => {
                (None, Some(self.exit(body, opcode)?))
            }
            "call" => (Some(self.call(body)?), None),
            "invoke" | "callbr" => (Some(self.call(body)?), Some(self.normal_destination(body)?)),
            word if is_operation(word) => (Some(self.operation(opcode, Some(body))?), None),
            _ => (Some(self.memory_operation(body, opcode)?), None),
        };
        let (trailers, span) = (self.trailers()?, self.span(opcode));
        let has_result = operation.as_ref().is_some_and(|operation| operation.ty != TypeId::VOID);
        require(has_result || name.is_none(), opcode, "this instruction has no result to name")?;
        if let Some(Operation { mut op, args, ty }) = operation.filter(|_| opcode.text != "fence") {
            match &mut op {
                Op::Load(access) | Op::Store(access) => access.type_tag = trailers.type_tag,
                Op::Alloca { align, .. } => *align = trailers.align.map_or(*align, u64::from),
                _ => {}
            }
            let results = if has_result { smallvec![body.define(name, opcode, ty)?] } else { smallvec![] };
            let inst = Inst { op, args, results, location: trailers.location, span };
            body.function.blocks[body.block].insts.push(inst);
        }
        if let Some(exit) = &mut exit {
            (exit.weights, exit.location, exit.span) = (trailers.weights, trailers.location, span);
        }
        Ok(exit)
    }

    fn value_of_type(&mut self, body: &mut Body<'a>, wanted: TypeId) -> Parsed<Value> {
        let start = self.token;
        let (value, ty) = self.operand(Some(body))?;
        require(ty == wanted, start, "this operand has the wrong type")?;
        Ok(value)
    }

    fn phi(&mut self, body: &mut Body<'a>, name: Option<Token<'a>>, opcode: Token<'a>) -> Parsed<()> {
        let block = body.block;
        require(block != BlockId::ENTRY, opcode, "the entry block cannot have a phi")?;
        require(body.function.blocks[block].insts.is_empty(), opcode, "a block's phis have to come first")?;
        self.result_attributes()?;
        let ty = self.value_type()?;
        while self.eat(b'[') {
            let (start, value) = (self.token, self.local_or_constant(body, ty)?);
            self.expect(b',')?;
            let source = body.use_block(self.take(Kind::Local, "a label")?);
            self.expect(b']')?;
            body.flow.note_entry(source, block, value, start)?;
            self.eat_operand_comma();
        }
        let local = body.define(name, opcode, ty)?;
        body.function.blocks[block].params.push(local);
        body.flow.end_phi(block, opcode);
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
            "resume" => self.operand(Some(body)).map(|_| ExitKind::Unreachable)?,
            _ => ExitKind::Unreachable,
        };
        Ok(exit)
    }

    fn switch(&mut self, body: &mut Body<'a>, opcode: Token, exit: &mut Exit) -> Parsed<ExitKind> {
        let (selector, ty) = self.operand(Some(body))?;
        require(matches!(self.context.types[ty], Type::Integer(_)), opcode, "a switch needs an integer")?;
        exit.args.push(selector);
        self.expect(b',')?;
        exit.edges.push(self.edge(body)?);
        self.expect(b'[')?;
        let (mut cases, mut listed) = (vec![], FxHashSet::default());
        while !self.eat(b']') {
            let start = self.token;
            require(self.ty()? == ty, start, "a case has the type of what the switch tests")?;
            let is_number = self.token.kind == Kind::Number || self.at_word("true") || self.at_word("false");
            require(is_number, self.token, "a case is a number")?;
            let (start, case) = (self.token, self.constant(ty)?);
            require(listed.insert(case), start, "the switch already has this case")?;
            cases.push(case);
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
        let mut listed = FxHashSet::default();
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
                let ty = self.value_type()?;
                self.expect(b',')?;
                (Op::Load(access), smallvec![self.value_of_type(body, TypeId::POINTER)?], ty)
            }
            "store" => {
                let (data, _) = self.operand(Some(body))?;
                self.expect(b',')?;
                (Op::Store(access), smallvec![self.value_of_type(body, TypeId::POINTER)?, data], TypeId::VOID)
            }
            "alloca" => return self.alloca(body),
            "atomicrmw" | "cmpxchg" => {
                let address = self.value_of_type(body, TypeId::POINTER)?;
                self.expect(b',')?;
                let (data, ty) = self.operand(Some(body))?;
                if opcode.text == "cmpxchg" {
                    self.expect(b',')?;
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
                (Op::VaArg, smallvec![list], self.value_type()?)
            }
            "landingpad" => {
                let ty = self.value_type()?;
                self.eat_word("cleanup");
                while self.eat_word("catch") || self.eat_word("filter") {
                    self.typed_constant()?;
                }
                (Op::Unsupported("an exception handler".into()), smallvec![], ty)
            }
            word => {
                let message = format!("`{word}` is not an instruction that millsim knows");
                return Err(Refusal::new(opcode.span(), message).suggest(word, OPCODES.split(' ')));
            }
        };
        self.skip_ordering()?;
        Ok(Operation { op, args, ty })
    }

    fn alloca(&mut self, body: &mut Body<'a>) -> Parsed<Operation> {
        let ty = self.sized_type()?;
        let (mut size, align) = (self.context.types.size(ty), self.context.types.align(ty));
        let mut args = smallvec![];
        if self.eat_operand_comma() {
            let start = self.token;
            let (count, count_type) = self.operand(Some(body))?;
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
