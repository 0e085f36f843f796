//! Reads what `encode.rs` writes. Indices may still be out of range afterwards; the verifier checks them.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap};
use millsim_members::bundle::{Guard, Register, Rights, Sense};
use millsim_members::data::Relocation;
use millsim_members::program::{Place, Scope};
use millsim_members::{Condition, Opcode, Service, Width};
use smallvec::SmallVec;

use super::FileError;
use super::source::{Heading, Kind};
use super::wire::{Decoded, OUT_OF_RANGE, Reader};
use crate::graph::{Goal, Inlining, LocalData, Test, ValueData};
use crate::limits::{Part, Tally};
use crate::symbols::{Hook, Mutability, Reference};
use crate::{
    Access, Address, BlockData, Callee, Data, Definition, Edge, Function, Inst, Linkage, Operation, Symbol,
    Terminator, Type, Value,
};

type Meaning = (Option<Type>, Option<Opcode>);

pub(super) struct Tables {
    words: Vec<Arc<str>>,
    strings: Vec<Arc<str>>,
    /// What each word is as a type and as an opcode, since those are asked for at every value and op.
    meanings: Vec<Meaning>,
}

impl Tables {
    pub fn new(words: &[u8], strings: &[u8]) -> Decoded<Self> {
        let table = |rest| Reader { rest }.list(|reader| reader.text().map(Arc::from));
        let words: Vec<Arc<str>> = table(words)?;
        let meanings = words.iter().map(|word| (Type::from_name(word), Opcode::from_name(word))).collect();
        Ok(Self { words, strings: table(strings)?, meanings })
    }

    fn decoder<'t, 'a>(&'t self, rest: &'a [u8], tally: &'t mut Tally) -> Decoder<'t, 'a> {
        Decoder { input: Reader { rest }, tables: self, tally, last_value: 0, last_line: 0 }
    }

    pub fn symbols<'a>(&self, bytes: &'a [u8]) -> Decoded<PrimaryMap<Symbol, (Heading<'a>, &'a [u8])>> {
        self.decoder(bytes, &mut Tally::default()).parts(Part::Symbol, |this| {
            let name = this.input.text()?;
            let heading = Heading {
                name,
                linkage: this.named(Linkage::from_name)?,
                kind: this.named(Kind::from_name)?,
            };
            Ok((heading, this.input.blob()?))
        })
    }

    pub fn definition(&self, kind: Kind, bytes: &[u8], tally: &mut Tally) -> Decoded<Definition> {
        let mut decoder = self.decoder(bytes, tally);
        let definition = match kind {
            Kind::Undefined => Definition::Undefined,
            Kind::Function => Definition::Function(Box::new(decoder.function()?)),
            Kind::Data => Definition::Data(decoder.data()?),
            Kind::Alias => Definition::Alias { target: decoder.entity()?, offset: decoder.input.signed()? },
        };
        decoder.input.finish().map(|()| definition)
    }
}

/// The constructors, and the destructors.
pub(super) fn hooks(bytes: &[u8], symbol_count: usize) -> Decoded<[Vec<Hook>; 2]> {
    let mut reader = Reader { rest: bytes };
    let hook = |reader: &mut Reader| match (reader.number()?, reader.number()?) {
        (priority, index) if index < symbol_count => Ok(Hook { priority, function: Symbol::new(index) }),
        _ => Err(OUT_OF_RANGE),
    };
    Ok([reader.list(hook)?, reader.list(hook)?])
}

/// The largest `u32` is not an index of any entity.
fn entity<E: EntityRef>(index: u32) -> Decoded<E> {
    if index < u32::MAX { Ok(E::new(index as usize)) } else { Err(OUT_OF_RANGE) }
}

struct Decoder<'t, 'a> {
    input: Reader<'a>,
    tables: &'t Tables,
    tally: &'t mut Tally,
    last_value: u32,
    last_line: u32,
}

impl<'t> Decoder<'t, '_> {
    fn word(&mut self) -> Decoded<&'t Arc<str>> {
        self.tables.words.get(self.input.number::<usize>()?).ok_or(OUT_OF_RANGE)
    }

    /// Reads the next word only if it is this one.
    fn optional_word(&mut self, wanted: &str) -> Decoded<bool> {
        let before = self.input.rest;
        let is_there = **self.word()? == *wanted;
        if !is_there {
            self.input.rest = before;
        }
        Ok(is_there)
    }

    fn word_and_meaning(&mut self) -> Decoded<(&'t Arc<str>, Meaning)> {
        let index: usize = self.input.number()?;
        Ok((self.tables.words.get(index).ok_or(OUT_OF_RANGE)?, self.tables.meanings[index]))
    }

    fn named<T>(&mut self, from_name: fn(&str) -> Option<T>) -> Decoded<T> {
        let word = self.word()?;
        from_name(word).ok_or_else(|| FileError::UnknownWord(word.clone()))
    }

    fn string(&mut self) -> Decoded<Arc<str>> {
        self.tables.strings.get(self.input.number::<usize>()?).cloned().ok_or(OUT_OF_RANGE)
    }

    fn entity<E: EntityRef>(&mut self) -> Decoded<E> {
        entity(self.input.number()?)
    }

    fn list<T, C: From<Vec<T>>>(&mut self, mut item: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<C> {
        /// A wrong count must not ask for much more memory than the file has bytes.
        const TRUSTED: usize = 1 << 12;
        let count = self.input.size()?;
        let mut items = Vec::with_capacity(count.min(TRUSTED));
        for _ in 0..count {
            items.push(item(self)?);
        }
        Ok(items.into())
    }

    /// A list of which a module can have only so many items.
    fn parts<T, C: From<Vec<T>>>(
        &mut self,
        part: Part,
        item: impl FnMut(&mut Self) -> Decoded<T>,
    ) -> Decoded<C> {
        self.tally.add(part, Reader { rest: self.input.rest }.size()?)?;
        self.list(item)
    }

    fn option<T>(&mut self, item: impl FnOnce(&mut Self) -> Decoded<T>) -> Decoded<Option<T>> {
        match self.input.number()? {
            0u8 => Ok(None),
            1 => item(self).map(Some),
            _ => Err(OUT_OF_RANGE),
        }
    }

    fn name(&mut self) -> Decoded<Option<Box<str>>> {
        self.option(|this| this.input.text().map(Box::from))
    }

    fn ty(&mut self) -> Decoded<Type> {
        let (word, (ty, _)) = self.word_and_meaning()?;
        ty.ok_or_else(|| FileError::UnknownWord(word.clone()))
    }

    /// A number that is written as its distance from `last`.
    fn near(&mut self, last: u32) -> Decoded<u32> {
        u32::try_from(self.input.signed::<i64>()?.saturating_add(last.into())).map_err(|_| OUT_OF_RANGE)
    }

    fn value(&mut self) -> Decoded<Value> {
        self.last_value = self.near(self.last_value)?;
        entity(self.last_value)
    }

    fn values<A: smallvec::Array<Item = Value>>(&mut self) -> Decoded<SmallVec<A>> {
        let mut values = SmallVec::new();
        for _ in 0..self.input.size()? {
            values.push(self.value()?);
        }
        Ok(values)
    }

    fn place(&mut self) -> Decoded<Option<Place>> {
        let Some(scope) = self.input.number::<u32>()?.checked_sub(1) else { return Ok(None) };
        self.last_line = self.near(self.last_line)?;
        Ok(Some(Place { scope: entity(scope)?, line: self.last_line }))
    }

    fn data(&mut self) -> Decoded<Data> {
        Ok(Data {
            mutability: self.named(Mutability::from_name)?,
            size: self.input.number()?,
            align: self.input.number()?,
            bytes: self.input.blob()?.to_vec(),
            relocations: self.parts(Part::Address, |this| {
                Ok(Relocation {
                    offset: this.input.number()?,
                    width: this.named(Width::from_name)?,
                    target: this.reference()?,
                    addend: this.input.signed()?,
                    minus: this.option(Self::reference)?,
                })
            })?,
        })
    }

    fn reference(&mut self) -> Decoded<Reference> {
        Ok(Reference { symbol: self.entity()?, block: self.option(Self::entity)? })
    }

    fn function(&mut self) -> Decoded<Function> {
        Ok(Function {
            results: self.list(Self::ty)?,
            values: self.parts(Part::Value, |this| Ok(ValueData { ty: this.ty()?, name: this.name()? }))?,
            locals: self
                .list(|this| Ok(LocalData { size: this.input.number()?, align: this.input.number()? }))?,
            restricted: self.list(Self::value)?,
            alias_classes: self.list(Self::string)?,
            scopes: self.list(|this| {
                Ok(Scope { function: this.string()?, file: this.string()?, call: this.place()? })
            })?,
            is_replaceable: self.optional_word(Function::REPLACEABLE)?,
            inlining: self.named(Inlining::from_name)?,
            goal: self.named(Goal::from_name)?,
            blocks: self.parts(Part::Block, Self::block)?,
        })
    }

    fn block(&mut self) -> Decoded<BlockData> {
        let inst = |this: &mut Self| {
            Ok(Inst { operation: this.operation()?, results: this.values()?, place: this.place()? })
        };
        Ok(BlockData {
            name: self.name()?,
            parameters: self.list(Self::value)?,
            insts: self.parts(Part::Op, inst)?,
            terminator: self.terminator()?,
            place: self.place()?,
        })
    }

    fn operation(&mut self) -> Decoded<Operation> {
        let (word, (_, opcode)) = self.word_and_meaning()?;
        Ok(match &**word {
            "con" => Operation::Con(self.input.number()?),
            "none" => Operation::None,
            "vectorbytes" => Operation::VectorBytes,
            "addr" => Operation::Symbol { symbol: self.entity()?, offset: self.input.signed()? },
            "local" => Operation::Local(self.entity()?),
            "label" => Operation::Label(self.entity()?),
            "rd" => Operation::Read(self.named(Register::from_name)?),
            "pick" => Operation::Pick {
                selector: self.value()?,
                chosen: self.value()?,
                otherwise: self.option(Self::value)?,
            },
            "lea" => Operation::Lea(self.address()?),
            "load" => Operation::Load { address: self.address()?, access: self.access()? },
            "store" => Operation::Store {
                guard: self.guard()?,
                address: self.address()?,
                value: self.value()?,
                access: self.access()?,
            },
            "alloca" => Operation::Alloca(self.value()?),
            "dealloca" => Operation::Dealloca(self.value()?),
            "args" => Operation::Args(self.input.number()?),
            "window" => Operation::Window,
            kind @ ("call" | "call*") => Operation::Call {
                callee: if kind == "call" {
                    Callee::Direct(self.entity()?)
                } else {
                    Callee::Indirect(self.value()?)
                },
                guard: self.guard()?,
                arguments: self.values()?,
                window: self.option(Self::value)?,
            },
            "outcall" => {
                Operation::Outcall { service: self.named(Service::from_name)?, arguments: self.values()? }
            }
            "pass" => Operation::Pass {
                rights: self.named(Rights::from_name)?,
                start: self.value()?,
                bytes: self.value()?,
            },
            "grant" => Operation::Grant {
                rights: self.named(Rights::from_name)?,
                turf: self.value()?,
                start: self.value()?,
                bytes: self.value()?,
            },
            "revoke" => Operation::Revoke { turf: self.value()?, start: self.value()?, bytes: self.value()? },
            "unsupported" => Operation::Unsupported(self.string()?),
            _ => Operation::Compute {
                opcode: opcode.ok_or_else(|| FileError::UnknownWord(word.clone()))?,
                condition: self.option(|this| this.named(Condition::from_name))?,
                operands: self.values()?,
            },
        })
    }

    fn address(&mut self) -> Decoded<Address> {
        Ok(Address {
            base: self.value()?,
            index: self.option(|this| Ok((this.value()?, this.named(Width::from_name)?)))?,
            offset: self.input.signed()?,
        })
    }

    fn access(&mut self) -> Decoded<Access> {
        match self.input.number()? {
            0 => Ok(Access::Plain),
            1 => Ok(Access::Volatile),
            class => entity(class - 2).map(Access::Typed),
        }
    }

    fn guard(&mut self) -> Decoded<Option<Guard<Value>>> {
        self.option(|this| Ok(Guard { sense: this.named(Sense::from_name)?, predicate: this.value()? }))
    }

    fn terminator(&mut self) -> Decoded<Terminator> {
        let word = self.word()?;
        Ok(match &**word {
            "goto" => Terminator::Br(self.edge()?),
            "br" => self.branch(Test::Either)?,
            "brtr" => self.branch(Test::Exactly(Sense::True))?,
            "brfl" => self.branch(Test::Exactly(Sense::False))?,
            "switch" => Terminator::Switch {
                value: self.value()?,
                cases: self.parts(Part::Edge, |this| Ok((this.input.number()?, this.edge()?)))?,
                default: self.edge()?,
            },
            "jump" => Terminator::Jump { target: self.value()?, edges: self.parts(Part::Edge, Self::edge)? },
            "catch" => Terminator::Catch { next: self.edge()?, handler: self.edge()? },
            "retn" => Terminator::Retn(self.values()?),
            "unwind" => {
                Terminator::Unwind { frame: self.value()?, target: self.value()?, value: self.value()? }
            }
            "trap" => Terminator::Trap,
            _ => return Err(FileError::UnknownWord(word.clone())),
        })
    }

    fn branch(&mut self, test: Test) -> Decoded<Terminator> {
        Ok(Terminator::Branch { test, predicate: self.value()?, edges: [self.edge()?, self.edge()?] })
    }

    fn edge(&mut self) -> Decoded<Edge> {
        Ok(Edge {
            target: self.entity()?,
            arguments: self.values()?,
            weight: self.option(|this| this.input.number())?,
        })
    }
}
