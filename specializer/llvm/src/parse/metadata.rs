//! Metadata definitions, and what is attached to instructions.

use super::{Kind, Parsed, Parser, debug};
use crate::circles;
use crate::ir::{Item, Metadata, Node, NodeId};
use crate::refusal::Refusal;

/// What follows an instruction's operands.
#[derive(Default)]
pub(super) struct Trailers {
    pub location: Option<NodeId>,
    pub weights: Option<NodeId>,
    pub type_tag: Option<NodeId>,
    pub align: Option<u32>,
}

impl Parser<'_> {
    pub(super) fn trailers(&mut self) -> Parsed<Trailers> {
        let mut trailers = Trailers::default();
        while self.eat(b',') {
            if self.eat_word("align") {
                trailers.align = Some(self.alignment()?);
            } else if self.eat_word("addrspace") {
                self.skip_one()?;
            } else {
                let kind = self.take(Kind::Metadata, "`align` or metadata")?;
                let node = self.node_reference()?;
                match kind.text {
                    "dbg" => trailers.location = node,
                    "prof" => trailers.weights = node,
                    "tbaa" => trailers.type_tag = node,
                    _ => {}
                }
            }
        }
        Ok(trailers)
    }

    /// `!12`. A node that is written in place is skipped.
    pub(super) fn node_reference(&mut self) -> Parsed<Option<NodeId>> {
        let number = self.take(Kind::Metadata, "metadata")?.text.parse().ok();
        if number.is_none() {
            self.skip_one()?;
        }
        Ok(number.map(NodeId))
    }

    pub(super) fn metadata_definition(&mut self) -> Parsed<()> {
        let name = self.advance();
        self.expect(b'=')?;
        self.eat_word("distinct");
        let kind = self.take(Kind::Metadata, "metadata")?;
        let node = match kind.text {
            "" => {
                self.expect(b'{')?;
                Some(Node::Tuple(self.list(b'}', Self::metadata_item)?))
            }
            kind if debug::KINDS.contains(&kind) => self.debug_node(kind)?,
            _ => self.skip_one().map(|()| None)?,
        };
        if let (Ok(number), Some(node)) = (name.text.parse(), node) {
            if let Node::Place { .. } = node {
                self.places.push((NodeId(number), name.span()));
            }
            self.context.metadata.nodes.insert(NodeId(number), node);
        }
        Ok(())
    }

    /// Types and loops may name themselves, but places may not.
    pub(super) fn check_places(&self) -> Parsed<()> {
        for (field, next) in [("scope", Metadata::scope as fn(_, _) -> _), ("inlinedAt", Metadata::call)] {
            let next = |id| next(&self.context.metadata, id);
            // Most places are led to by nothing, and need not be remembered.
            let circle = circles::find(self.places.iter().filter_map(|&(id, _)| next(id)), next);
            if let Some(&(_, span)) = circle.and_then(|link| self.places.iter().find(|&&(id, _)| id == link))
            {
                return Err(Refusal::new(span, format!("the `{field}` of this node leads back to it")));
            }
        }
        Ok(())
    }

    fn metadata_item(&mut self) -> Parsed<Item> {
        let first = self.token;
        if matches!(first.kind, Kind::Metadata | Kind::Word) {
            self.advance();
        }
        let item = match (first.kind, self.token.kind) {
            (Kind::Metadata, Kind::Text) => Item::Text(self.text()?),
            (Kind::Metadata, _) => {
                first.text.parse().map_or(Item::Other, |number| Item::Node(NodeId(number)))
            }
            (_, Kind::Number) => {
                self.token.text.parse::<i64>().map_or(Item::Other, |number| Item::Number(number as u64))
            }
            _ => Item::Other,
        };
        self.skip_item()?;
        Ok(item)
    }
}
