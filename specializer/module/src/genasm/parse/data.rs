//! Reads the content of `constant` and `data`.

use millsim_members::Width;
use millsim_members::data::Relocation;
use millsim_members::text::Parsed;
use millsim_members::text::lex::{Kind, Token};

use super::Parser;
use super::syntax::separated;
use crate::limits::Part;
use crate::symbols::{Mutability, Reference};
use crate::verify::SIZE_LIMIT;
use crate::{Data, Definition, Symbol, Type};

/// The `label` in `@function:label`, which has to wait until the function has been read.
pub(super) struct BlockReference<'a> {
    holder: Symbol,
    relocation: usize,
    term: Term,
    label: Token<'a>,
}

#[derive(Clone, Copy)]
enum Term {
    Target,
    Minus,
}

/// The size of `data` counts what has been read so far.
struct Content {
    holder: Symbol,
    data: Data,
    /// How many of its bytes count as initialized.
    initialized: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn data(&mut self, holder: Symbol, mutability: Mutability) -> Parsed<Data> {
        let size = self.cursor.setting("size")?;
        let align = self.cursor.setting("align")?;
        let data = Data { mutability, size: 0, align: 1, bytes: Vec::new(), relocations: Vec::new() };
        let mut content = Content { holder, data, initialized: 0 };
        if size.is_none() || self.cursor.peek().text == "{" {
            self.cursor.expect("{")?;
            self.cursor.eat("\n");
            while !self.cursor.eat("}") {
                self.content_line(&mut content)?;
                self.cursor.end_line()?;
            }
        }
        let data = content.data;
        if let Some(size) = size.filter(|&size| size < data.size) {
            let message = format!("its size is {size}, but it holds {} bytes", data.size);
            return Err(self.cursor.error(self.spans[holder].clone(), message));
        }
        Ok(Data { size: size.unwrap_or(data.size), align: align.unwrap_or(data.align), ..data })
    }

    fn content_line(&mut self, content: &mut Content) -> Parsed<()> {
        let token = self.cursor.peek();
        if token.kind == Kind::Text {
            self.cursor.advance();
            return self.append(content, &self.cursor.bytes(token)?);
        }
        if let Some(zeros) = self.cursor.setting("zero")? {
            return self.grow(content, zeros as usize);
        }
        let Some(width) = Type::from_name(token.text).filter(|ty| ty.is_scalar()).map(Type::width) else {
            return Err(self.cursor.expected("a string, `zero`, a scalar type with its items, or `}`"));
        };
        self.cursor.advance();
        content.data.align = content.data.align.max(width.bytes());
        separated(self, |parser| match parser.cursor.peek().kind {
            Kind::Symbol => parser.relocation(content, width),
            _ => {
                let bytes = parser.cursor.bits(width)?.to_le_bytes();
                parser.append(content, &bytes[..width.bytes() as usize])
            }
        })
        .map(drop)
    }

    fn grow(&self, content: &mut Content, bytes: usize) -> Parsed<()> {
        if bytes > (SIZE_LIMIT - content.data.size) as usize {
            return Err(self.cursor.error(self.cursor.previous().span(), "a datum can have at most 1 GiB"));
        }
        content.data.size += bytes as u32;
        Ok(())
    }

    /// Notes that the bytes up to `end` are initialized.
    fn initialize(&mut self, content: &mut Content, end: usize) -> Parsed<()> {
        self.count(Part::Byte, end - std::mem::replace(&mut content.initialized, end))
    }

    fn append(&mut self, content: &mut Content, bytes: &[u8]) -> Parsed<()> {
        let start = content.data.size as usize;
        self.grow(content, bytes.len())?;
        if let Some(last) = bytes.iter().rposition(|&byte| byte != 0) {
            self.initialize(content, start + last + 1)?;
            content.data.bytes.resize(start, 0);
            content.data.bytes.extend(&bytes[..=last]);
        }
        Ok(())
    }

    fn relocation(&mut self, content: &mut Content, width: Width) -> Parsed<()> {
        let target = self.reference(content, Term::Target)?;
        let subtracts = self.cursor.is_at("-") && self.cursor.second().kind == Kind::Symbol;
        let minus =
            (subtracts && self.cursor.eat("-")).then(|| self.reference(content, Term::Minus)).transpose()?;
        let (offset, addend) = (content.data.size, self.cursor.offset()?);
        content.data.relocations.push(Relocation { offset, width, target, addend, minus });
        self.count(Part::Address, 1)?;
        self.grow(content, width.bytes() as usize)?;
        self.initialize(content, content.data.size as usize)
    }

    fn reference(&mut self, content: &Content, term: Term) -> Parsed<Reference> {
        let symbol = self.symbol()?;
        if self.cursor.eat(":") {
            let (holder, relocation) = (content.holder, content.data.relocations.len());
            let label = self.label_token()?;
            self.block_references.push(BlockReference { holder, relocation, term, label });
        }
        Ok(symbol.into())
    }

    pub(super) fn label_token(&mut self) -> Parsed<Token<'a>> {
        self.cursor.take_plain_name("the name of a block")
    }

    pub(super) fn resolve_block_references(&mut self) -> Parsed<()> {
        for &BlockReference { holder, relocation, term, label } in &self.block_references {
            let Definition::Data(data) = &mut self.module.symbols[holder].definition else { continue };
            let Some(relocation) = data.relocations.get_mut(relocation) else { continue };
            let reference = match (term, &mut relocation.minus) {
                (Term::Minus, Some(minus)) => minus,
                _ => &mut relocation.target,
            };
            let notes = self.notes.get(&reference.symbol).ok_or_else(|| {
                self.cursor
                    .error(label.span(), "only a function that this file defines has blocks to point to")
            })?;
            reference.block = Some(notes.block(&self.cursor, label)?);
        }
        Ok(())
    }
}
