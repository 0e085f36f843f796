//! Decides where each value is when control arrives at a join.
//!
//! A block with one way in takes the machine as its predecessor left it, so nothing has to be agreed for
//! it. Every other block is a *join*, and all ways into it must agree. Each value that is live there is
//! either in the branch's list or in a cell of the scratchpad, its *home*. A fill takes no time, so a
//! value that has a home stays out of the lists, except within the loop that makes it, or as a parameter that
//! its join reads at once.
//!
//! Homes have to differ only among the values of one join. In between, the scheduler knows what each cell
//! holds and moves a live value out before it writes there. So a parameter can share a cell with its
//! arguments whatever their lifetimes, and an edge that passes it on unchanged costs nothing.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Member;
use millsim_module::{Block, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Facts, frequency, has_short_belt};
use crate::graph::Graph;
use crate::pipeline::{self, Attempts};
use crate::scratch::{Cell, Scratch, Sharing};

/// A value that is used less often than this, for each list that would carry it, gets a home.
const IDLE: f32 = 0.2;
/// A pipeline cannot use the extended scratchpad, so what it fills counts for this many reads.
const FILLED: f32 = 8.0;

/// How many of a loop's first insts may want to issue in its first instruction.
const OPENING: usize = 4;

/// Where a join finds its values.
#[derive(Clone, Debug, Default)]
pub struct Join {
    /// `b0` first.
    pub belt: Vec<Value>,
    pub cells: Vec<(Cell, Value)>,
    /// The cells that a loop fills in its first instruction, and does not change. A spill to one has to land
    /// before the loop is entered, or every iteration would wait for it.
    pub urgent: Vec<Cell>,
}

pub struct Joins<'a> {
    facts: &'a Facts<'a>,
    pub joins: SecondaryMap<Block, Option<Join>>,
    pub homes: SecondaryMap<Value, Option<Cell>>,
    /// The headers whose belts a pipeline has decided.
    pipelined: SecondaryMap<Block, bool>,
}

/// What is known about a value that is live at some join.
#[derive(Clone, Default)]
struct Candidate {
    joins: SmallVec<[Block; 4]>,
    /// How often it is made or read.
    traffic: f32,
    /// How often a list would carry it.
    carriage: f32,
    /// The parameters that it is passed to, and the arguments that are passed to it.
    relatives: SmallVec<[Value; 2]>,
    /// It is a parameter, and is read before the next join.
    read_on_arrival: bool,
    exclusive: bool,
    /// The innermost loop that makes it.
    made_in: Option<Block>,
}

pub fn plan<'a>(facts: &'a Facts<'a>, attempts: &Attempts) -> (Joins<'a>, Scratch) {
    let Facts { graph, member, .. } = *facts;
    let mut plan = Joins {
        facts,
        joins: SecondaryMap::new(),
        homes: SecondaryMap::new(),
        pipelined: SecondaryMap::new(),
    };
    let mut candidates = plan.candidates(graph);
    for &block in facts.cfg.order.iter().filter(|&&block| facts.is_join(block)) {
        let belt = match pipeline::of(attempts, block) {
            Some(pipeline) => {
                plan.pipelined[block] = true;
                for &(value, _) in &pipeline.filled {
                    candidates[value].traffic += FILLED * facts.frequency[block];
                    candidates[value].joins.extend(graph.is_constant(value).then_some(block));
                }
                pipeline.entry.clone()
            }
            None if plan.has_fixed_belt(block) => graph.blocks[block].parameters.clone(),
            None => Vec::new(),
        };
        plan.join_mut(block).belt = belt;
    }
    let mut order: Vec<Value> =
        candidates.keys().filter(|&value| !candidates[value].joins.is_empty()).collect();
    order.sort_by(|&a, &b| candidates[b].traffic.total_cmp(&candidates[a].traffic));
    let homeless = plan.fill_lists(member, &candidates, &order);
    let scratch = plan.find_homes(graph, member, &candidates, &homeless);
    plan.find_urgent_cells(graph);
    (plan, scratch)
}

/// A list as long as the belt allows would leave no room to compute.
fn longest_list(member: &Member) -> usize {
    member.list_limit().min(member.belt as usize * 3 / 4 - 2)
}

impl Joins<'_> {
    fn join_mut(&mut self, block: Block) -> &mut Join {
        self.joins[block].get_or_insert_default()
    }

    fn list(&mut self, block: Block, value: Value) {
        if !self.pipelined[block] {
            self.join_mut(block).belt.push(value);
        }
    }

    /// A call and an `unwind` put the parameters on the belt, whatever we would like.
    fn has_fixed_belt(&self, block: Block) -> bool {
        block == Block::ENTRY || self.facts.handlers.contains(&block)
    }

    fn candidates(&self, graph: &Graph) -> SecondaryMap<Value, Candidate> {
        let frequency = &self.facts.frequency;
        let mut candidates: SecondaryMap<Value, Candidate> = graph.value_table();
        let mut root = SecondaryMap::with_default(Block::ENTRY);
        for &block in &self.facts.cfg.order {
            let (body, often) = (&graph.blocks[block], frequency[block]);
            root[block] =
                if self.facts.is_join(block) { block } else { root[self.facts.cfg.predecessors[block][0]] };
            if self.facts.is_join(block) {
                let parameters = body.parameters.iter().filter(|_| !self.has_fixed_belt(block));
                for &value in parameters.chain(&self.facts.live_in[block]) {
                    candidates[value].joins.push(block);
                    candidates[value].carriage += often;
                    candidates[value].exclusive |=
                        self.facts.handlers.contains(&block) && !self.facts.is_parameter(block, value);
                }
            }
            let results = body.insts.iter().flat_map(|&inst| &graph.insts[inst].results);
            let innermost = self.facts.loops.around(block).next();
            body.parameters.iter().chain(results).for_each(|&value| candidates[value].made_in = innermost);
            let mut read = |value: Value| {
                let candidate = &mut candidates[value];
                let arrived = candidate.joins.first() == Some(&root[block])
                    && self.facts.live_in[root[block]].binary_search(&value).is_err();
                // Through a cell, a parameter would be late by the latency of a spill.
                candidate.traffic += if arrived { 3.0 * often } else { often };
                candidate.read_on_arrival |= arrived && often >= frequency[root[block]] / 3.0;
            };
            body.insts.iter().flat_map(|&inst| graph.insts[inst].op.operands()).for_each(&mut read);
            body.terminator.each_own_operand(|&value| read(value));
            for (edge, (_, chance)) in
                graph.edges(block).into_iter().zip(frequency::chances(&body.terminator))
            {
                for (&argument, &parameter) in
                    edge.arguments.iter().zip(&graph.blocks[edge.target].parameters)
                {
                    for (value, other) in [(argument, parameter), (parameter, argument)] {
                        if value != other {
                            candidates[value].traffic += often * chance / 2.0;
                            candidates[value].relatives.push(other);
                        }
                    }
                }
            }
        }
        candidates
    }

    /// Puts the busiest values in the lists, and gives those that need a home, busiest first.
    fn fill_lists(
        &mut self,
        member: &Member,
        candidates: &SecondaryMap<Value, Candidate>,
        order: &[Value],
    ) -> Vec<Value> {
        let longest = longest_list(member);
        let mut homeless = Vec::new();
        for &value in order {
            let candidate = &candidates[value];
            // A loop on a short belt has no room for what it does not change.
            let is_burden = |block: Block| {
                let makes =
                    |header| candidate.made_in.is_some_and(|made| self.facts.loops.contains(header, made));
                has_short_belt(member)
                    && self.facts.loops.around(block).next().is_some_and(|header| !makes(header))
            };
            let has_room = |block: Block| {
                let belt = self.joins[block].as_ref().map_or(&[][..], |join| &join.belt);
                if self.pipelined[block] {
                    belt.contains(&value)
                } else {
                    belt.len() < longest && !is_burden(block)
                }
            };
            let worth_carrying = !candidate.exclusive && candidate.traffic >= IDLE * candidate.carriage;
            let own = candidate.joins[0];
            if worth_carrying && candidate.joins.iter().all(|&block| has_room(block)) {
                candidate.joins.iter().for_each(|&block| self.list(block, value));
                continue;
            }
            // A loop should not have to spill and fill in each iteration for the sake of joins outside it.
            let inside = |&&block: &&Block| {
                candidate.made_in.is_some_and(|header| self.facts.loops.contains(header, block))
            };
            let mut listed: Vec<Block> = candidate
                .joins
                .iter()
                .filter(inside)
                .copied()
                .filter(|&block| !is_burden(block) || self.pipelined[block])
                .collect();
            let carriage: f32 = listed.iter().map(|&block| self.facts.frequency[block]).sum();
            if listed.is_empty()
                || candidate.exclusive
                || candidate.traffic < 2.0 * IDLE * carriage
                || !listed.iter().all(|&block| has_room(block))
            {
                let arrives =
                    candidate.read_on_arrival && has_room(own) && self.facts.is_parameter(own, value);
                listed = Vec::from_iter(arrives.then_some(own));
            }
            listed.into_iter().for_each(|block| self.list(block, value));
            homeless.push(value);
        }
        homeless
    }

    fn find_urgent_cells(&mut self, graph: &Graph) {
        for &header in self.facts.cfg.order.iter().filter(|&&block| self.facts.loops.is_header(block)) {
            let Some(join) = &mut self.joins[header] else { continue };
            let body = &graph.blocks[header];
            let is_old = |value: &Value| self.facts.live_in[header].binary_search(value).is_ok();
            let is_there = |value: &Value| {
                is_old(value) || graph.is_constant(*value) || self.facts.is_parameter(header, *value)
            };
            for &inst in body.insts.iter().take(OPENING) {
                let operands = graph.insts[inst].op.operands();
                if operands.iter().all(is_there) {
                    let read =
                        join.cells.iter().filter(|(_, value)| operands.contains(value) && is_old(value));
                    join.urgent.extend(read.map(|&(cell, _)| cell));
                }
            }
        }
    }

    fn find_homes(
        &mut self,
        graph: &Graph,
        member: &Member,
        candidates: &SecondaryMap<Value, Candidate>,
        homeless: &[Value],
    ) -> Scratch {
        // Some of the scratchpad is kept for values that the scheduler has to spill between joins.
        let limit = member.scratchpad - member.scratchpad / 4;
        let mut scratch = Scratch::default();
        let mut tenancy = Tenancy::default();
        for &value in homeless {
            let candidate = &candidates[value];
            let bytes = graph.values[value].shape.bytes();
            let related = candidate.relatives.iter().filter_map(|&relative| self.homes[relative]);
            let cell = if candidate.exclusive {
                scratch.add(bytes, limit, Sharing::Exclusive)
            } else {
                tenancy.find(bytes, &candidate.joins, related).unwrap_or_else(|| {
                    let cell = scratch.add(bytes, limit, Sharing::Shared);
                    tenancy.offer(bytes, cell);
                    cell
                })
            };
            self.homes[value] = Some(cell);
            for &block in &candidate.joins {
                let join = self.join_mut(block);
                if !join.belt.contains(&value) {
                    join.cells.push((cell, value));
                    tenancy.take(block, cell);
                }
            }
        }
        scratch
    }
}

/// Which shared cells each join has taken. Sets of cells are kept in words of one bit a cell, so that a value that
/// lives with thousands of others passes over their homes quickly.
#[derive(Default)]
struct Tenancy {
    /// By the size of the cells.
    offered: FxHashMap<u32, Vec<u64>>,
    taken: FxHashMap<(Block, usize), u64>,
}

impl Tenancy {
    fn word_and_bit(cell: Cell) -> (usize, u64) {
        (cell.index() / 64, 1 << (cell.index() % 64))
    }

    fn offer(&mut self, bytes: u32, cell: Cell) {
        let ((word, bit), words) = (Self::word_and_bit(cell), self.offered.entry(bytes).or_default());
        words.resize(word + 1, 0);
        words[word] |= bit;
    }

    fn take(&mut self, join: Block, cell: Cell) {
        let (word, bit) = Self::word_and_bit(cell);
        *self.taken.entry((join, word)).or_default() |= bit;
    }

    /// A cell that none of the joins has taken: the first of `preferred`, or else the lowest.
    fn find(&self, bytes: u32, joins: &[Block], preferred: impl Iterator<Item = Cell>) -> Option<Cell> {
        let offered = self.offered.get(&bytes)?;
        let lowest_free = |(word, bits): (usize, u64)| {
            let mut free = offered.get(word)? & bits;
            for &join in joins {
                free &= !self.taken.get(&(join, word)).unwrap_or(&0);
                (free != 0).then_some(())?;
            }
            Some(Cell::new(64 * word + free.trailing_zeros() as usize))
        };
        let all = (0..offered.len()).map(|word| (word, u64::MAX));
        preferred.map(Self::word_and_bit).chain(all).find_map(lowest_free)
    }
}
