//! The checks that need a whole function: each phi has a value for each edge, and each definition dominates its uses.

use cranelift_entity::SecondaryMap;
use millsim_module::Block as Vertex;
use millsim_module::cfg::{Cfg, Dominators};
use rustc_hash::FxHashMap;

use super::{Parsed, Token, error_at, require};
use crate::ir::{BlockId, Function, Local, Value};
use crate::refusal::Refusal;

/// A use that its place in the text does not already prove right.
struct Use<'a> {
    local: Local,
    name: Token<'a>,
    block: BlockId,
    /// A phi reads its value as the predecessor ends.
    is_at_end: bool,
}

/// What the phis of one block say about one predecessor.
#[derive(Default)]
struct Incoming {
    args: Vec<Value>,
    /// The entries that no edge has taken yet.
    entries: usize,
}

#[derive(Default)]
pub(super) struct Flow<'a> {
    /// The block of each value that has been defined.
    homes: SecondaryMap<Local, Option<BlockId>>,
    uses: Vec<Use<'a>>,
    /// By source and target.
    incoming: FxHashMap<(BlockId, BlockId), Incoming>,
    phis: SecondaryMap<BlockId, Vec<Token<'a>>>,
}

impl<'a> Flow<'a> {
    pub fn note_definition(&mut self, local: Local, block: BlockId) {
        self.homes[local] = Some(block);
    }

    pub fn note_use(&mut self, local: Local, name: Token<'a>, block: BlockId) {
        if ![Some(block), Some(BlockId::ENTRY)].contains(&self.homes[local]) {
            self.uses.push(Use { local, name, block, is_at_end: false });
        }
    }

    /// One entry of the phi that is being read. A predecessor is listed once for each of its edges.
    pub fn note_entry(
        &mut self,
        source: BlockId,
        target: BlockId,
        value: Value,
        name: Token<'a>,
    ) -> Parsed<()> {
        let position = self.phis[target].len();
        let incoming = self.incoming.entry((source, target)).or_default();
        if incoming.args.len() == position {
            incoming.args.push(value);
        }
        incoming.entries += 1;
        self.uses.extend(value.local().map(|local| Use { local, name, block: source, is_at_end: true }));
        let agrees = incoming.args.get(position).is_none_or(|&first| first == value);
        require(agrees, name, "this phi already has another value for that predecessor")
    }

    pub fn end_phi(&mut self, block: BlockId, opcode: Token<'a>) {
        self.phis[block].push(opcode);
    }

    /// Gives the edges their arguments. Every value and block that was named has been defined.
    pub fn finish(mut self, function: &mut Function) -> Parsed<()> {
        for source in function.blocks.keys() {
            let mut edges = std::mem::take(&mut function.blocks[source].exit.edges);
            for edge in edges.iter_mut().filter(|edge| !self.phis[edge.target].is_empty()) {
                let (phis, incoming) =
                    (&self.phis[edge.target], self.incoming.entry((source, edge.target)).or_default());
                if incoming.args.len() < phis.len() || incoming.entries < phis.len() {
                    let name = function.blocks[source].name.as_ref();
                    let name = name.map_or("a predecessor".into(), |name| format!("`%{name}`"));
                    let phi = phis.get(incoming.args.len()).unwrap_or(&phis[0]);
                    return error_at(*phi, format!("this phi needs a value for each edge from {name}"));
                }
                incoming.entries -= phis.len();
                edge.args.clone_from(&incoming.args);
            }
            function.blocks[source].exit.edges = edges;
        }
        self.check_dominance(function)
    }

    /// As in LLVM, a block that cannot be reached may use anything.
    fn check_dominance(&self, function: &Function) -> Parsed<()> {
        let vertex = |block: BlockId| Vertex::from_u32(block.as_u32());
        let edges = |from: Vertex| &function.blocks[BlockId::from_u32(from.as_u32())].exit.edges;
        let cfg = Cfg::new(|from| edges(from).iter().map(|edge| vertex(edge.target)).collect());
        let dominators = Dominators::new(&cfg);
        for &Use { local, name, block, is_at_end } in &self.uses {
            let Some(home) = self.homes[local].filter(|_| cfg.is_reachable(vertex(block))) else { continue };
            if home == block && !is_at_end {
                return error_at(name, format!("`%{}` is used before it is defined", name.text));
            }
            if !dominators.dominates(vertex(home), vertex(block)) {
                let message = format!("`%{}` is not defined on every path to this use", name.text);
                return Err(Refusal::new(name.span(), message).advice("join its values with a `phi`"));
            }
        }
        Ok(())
    }
}
