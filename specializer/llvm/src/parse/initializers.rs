//! The initializers of globals. A large one is read straight into bytes, where a constant for each of its numbers
//! would take forty times the room.

use super::constants::WRONG_MEMBERS;
use super::{Kind, Parsed, Parser, Token, error_at, require};
use crate::ir::{Constant, ConstantId, Image, TypeId};

const LARGE_BYTES: u64 = 4096;

impl Parser<'_> {
    pub(super) fn initializer(&mut self, ty: TypeId) -> Parsed<ConstantId> {
        if self.context.types.size(ty) < LARGE_BYTES || !self.at_members_of(ty) {
            return self.constant(ty);
        }
        let mut image = Image::default();
        self.fill(&mut image, 0, ty)?;
        image.bytes.shrink_to_fit();
        Ok(self.context.constants.add(ty, Constant::Image(image)))
    }

    fn at_members_of(&self, ty: TypeId) -> bool {
        self.context.types.is_aggregate(ty) && matches!(self.token.kind, Kind::Mark(b'[' | b'{' | b'<'))
    }

    fn fill(&mut self, image: &mut Image, offset: u64, ty: TypeId) -> Parsed<()> {
        let start = self.token;
        if self.at_members_of(ty) {
            return self.fill_members(image, offset, ty);
        }
        if start.kind == Kind::Number && self.context.types.bits(ty) > 0 {
            let bits = self.number_of_type(ty)?;
            return self.put(image, offset, bits.bytes(), start);
        }
        if self.at_word("c") {
            let bytes = self.string_of_type(ty)?;
            return self.put(image, offset, &bytes, start);
        }
        let constant = self.constant(ty)?;
        match &self.context.constants[constant] {
            Constant::Zero => return Ok(()),
            Constant::Bits(bits) => return self.put(image, offset, bits.bytes(), start),
            // The bytes before it will be needed, and count towards the limit.
            _ => self.put(image, offset, &[0], start)?,
        }
        image.rest.push((offset, constant));
        Ok(())
    }

    fn fill_members(&mut self, image: &mut Image, offset: u64, ty: TypeId) -> Parsed<()> {
        let (start, mut count) = (self.token, 0);
        self.members(|parser| {
            let (member, written) = (parser.token, parser.ty()?);
            let Some((_, within)) = parser.context.types.member(ty, count).filter(|&(ty, _)| ty == written)
            else {
                return error_at(member, WRONG_MEMBERS);
            };
            count += 1;
            parser.nested(|parser| parser.fill(image, offset + within, written))
        })?;
        require(count == self.context.types.member_count(ty), start, WRONG_MEMBERS)
    }

    /// Offsets only rise.
    fn put(&self, image: &mut Image, offset: u64, bytes: &[u8], place: Token) -> Parsed<()> {
        if !bytes.is_empty() {
            self.require_room(offset + bytes.len() as u64, place)?;
            image.bytes.resize(offset as usize, 0);
            image.bytes.extend_from_slice(bytes);
        }
        Ok(())
    }
}
