//! Random control flow. Every cycle counts something down, so every function ends.

use millsim_members::bundle::{Register, Sense};
use millsim_members::{NarKind, Opcode, Service, Width};
use millsim_module::graph::Test;
use millsim_module::symbols::Reference;
use millsim_module::{Access, Address, Block, Edge, Operation, Terminator, Type, Value};

use super::body::{Body, Join, define};
use super::memory::address_table;
use super::random_bits;

/// The most times that one call of a function runs a block.
const MOST_REPEATS: usize = 40;

impl Body<'_> {
    pub fn control(&mut self) {
        let may_loop = self.repeats * 4 <= MOST_REPEATS;
        match self.rng.u32(..20) {
            0..5 if may_loop => self.counted_loop(),
            5..7 if may_loop => self.tangle(),
            7..9 => self.joining(Self::switch),
            9 => self.joining(Self::jump),
            10 => self.joining(Self::catch),
            11..15 => self.side_exit(),
            _ => self.joining(Self::diamond),
        }
    }

    fn new_join(&mut self) -> Join {
        let count = self.rng.usize(..=self.style.pressure).min(self.rng.usize(..=2 * self.style.pressure));
        let mut types: Vec<Type> = Vec::new();
        for _ in 0..count {
            // Runs of one type let parameters trade places.
            let again = types.last().copied().filter(|_| self.chance(60));
            let is_pointer = self.chance(self.style.memory / 4);
            types.push(again.unwrap_or_else(|| if is_pointer { Type::Pointer } else { self.ty() }));
        }
        let may_be_nar = self.chance(70);
        self.join_of(types, may_be_nar)
    }

    fn join_of(&mut self, types: Vec<Type>, may_be_nar: bool) -> Join {
        let block = self.code.function.add_block(&[&[Type::D], &types[..]].concat());
        Join { block, types, may_be_nar }
    }

    fn edge_to(&mut self, join: &Join) -> Edge {
        let values = self.list(&join.types, join.may_be_nar);
        Edge::new(join.block, [self.digest].into_iter().chain(values))
    }

    fn br(&mut self, join: &Join) {
        let edge = self.edge_to(join);
        self.code.terminate(Terminator::Br(edge));
    }

    fn arrive(&mut self, join: &Join) {
        self.code.block = join.block;
        let parameters = self.code.function.blocks[join.block].parameters.clone();
        self.digest = parameters[0];
        for (&parameter, &ty) in parameters[1..].iter().zip(&join.types) {
            match ty {
                Type::Pointer => self.objects.push(parameter),
                _ => self.remember(parameter, !join.may_be_nar),
            }
        }
    }

    /// Ends the block, now and then with weights that have nothing to do with the truth.
    fn fork(&mut self, mut terminator: Terminator) {
        if self.chance(30) {
            terminator.each_edge_mut(|edge| edge.weight = Some(self.one_of(&[1, 1, 7, 2000])));
        }
        self.code.terminate(terminator);
    }

    /// Takes the first edge if `predicate` is true, which must be neither a None nor a NaR.
    fn branch(&mut self, predicate: Value, [first, second]: [Edge; 2]) {
        let (test, edges) = match self.rng.u32(..6) {
            0 => (Test::Exactly(Sense::True), [first, second]),
            1 => (Test::Exactly(Sense::False), [second, first]),
            _ => (Test::Either, [first, second]),
        };
        self.fork(Terminator::Branch { test, predicate, edges });
    }

    fn branch_at_random(&mut self, edges: [Edge; 2]) {
        if self.chance(70) {
            let predicate = self.predicate();
            return self.branch(predicate, edges);
        }
        let guard = self.guard();
        self.fork(Terminator::Branch { test: Test::Exactly(guard.sense), predicate: guard.predicate, edges });
    }

    /// `fork` ends the block and gives its arms, each of which is filled and then led to one join.
    fn joining(&mut self, fork: fn(&mut Self, &Join) -> Vec<Block>) {
        let join = self.new_join();
        let arms = fork(self, &join);
        let digest = self.digest;
        self.joins.push(join.clone());
        for arm in arms {
            self.code.block = arm;
            self.digest = digest;
            self.arm(&join);
        }
        self.joins.pop();
        self.arrive(&join);
    }

    fn arm(&mut self, join: &Join) {
        // So that it shows which way control went, even through an empty arm.
        if self.chance(70) {
            self.digest = self.code.with_constant(Opcode::Add, self.digest, self.code.block.as_u32().into());
        }
        self.region(|body| body.br(join));
    }

    /// An edge to a new arm, to an earlier one, or straight to the join.
    fn edge_among(&mut self, arms: &mut Vec<Block>, join: &Join) -> Edge {
        match self.rng.u32(..8) {
            0 | 1 => return self.edge_to(join),
            2 | 3 if !arms.is_empty() => {}
            _ if arms.len() >= 5 => {}
            _ => {
                arms.push(self.code.function.add_block(&[]));
                return Edge::new(arms[arms.len() - 1], []);
            }
        }
        Edge::new(self.one_of(arms), [])
    }

    fn diamond(&mut self, join: &Join) -> Vec<Block> {
        let mut arms = Vec::new();
        let edges = [(); 2].map(|()| self.edge_among(&mut arms, join));
        self.branch_at_random(edges);
        arms
    }

    fn switch(&mut self, join: &Join) -> Vec<Block> {
        let mask = self.one_of(&[1, 3, 7, 15, 31]);
        let index = self.small(mask);
        let width = self.code.ty(index).width();
        // An odd stride keeps the keys apart, and a start anywhere makes them wrap.
        let stride = if self.chance(60) { 1 } else { random_bits(self.rng, width) | 1 };
        let start = if self.chance(50) { 0 } else { random_bits(self.rng, width) };
        let scaled = self.code.with_constant(Opcode::Mul, index, stride);
        let value = self.code.with_constant(Opcode::Add, scaled, start);
        let (mut arms, mut cases) = (Vec::new(), Vec::new());
        for index in 0..=mask {
            if self.chance(75) {
                let key = index.wrapping_mul(stride).wrapping_add(start) & width.mask();
                cases.push((key, self.edge_among(&mut arms, join)));
            }
        }
        self.rng.shuffle(&mut cases);
        let default = self.edge_among(&mut arms, join);
        self.fork(Terminator::Switch { value, cases, default });
        arms
    }

    fn jump(&mut self, _: &Join) -> Vec<Block> {
        let arms: Vec<Block> =
            (0..self.one_of(&[1, 2, 4])).map(|_| self.code.function.add_block(&[])).collect();
        let target = if self.chance(50) {
            let symbol = self.own.symbol;
            let labels = address_table(arms.iter().map(|&arm| Reference { symbol, block: Some(arm) }));
            let name = format!("labels{}", self.shared.module.symbols.len());
            let table = define(&mut self.shared.module, &name, labels);
            let (base, index) = (self.address_of(table), self.small(arms.len() as u128 - 1));
            self.code.load(
                Type::Pointer,
                Address { base, index: Some((index, Width::D)), offset: 0 },
                Access::Plain,
            )
        } else {
            let first = self.code.value(Operation::Label(arms[0]), Type::Pointer);
            arms[1..].iter().fold(first, |otherwise, &arm| {
                let (selector, label) =
                    (self.predicate(), self.code.value(Operation::Label(arm), Type::Pointer));
                self.code.pick(selector, label, otherwise)
            })
        };
        let edges = arms.iter().map(|&arm| Edge::new(arm, [])).collect();
        self.code.terminate(Terminator::Jump { target, edges });
        arms
    }

    /// Fills both arms itself, since one has to unwind to the other.
    fn catch(&mut self, join: &Join) -> Vec<Block> {
        let (next, handler) = (self.code.function.add_block(&[]), self.code.function.add_block(&[Type::W]));
        let frame = self.code.value(Operation::Read(Register::Frame), Type::D);
        let target = self.code.value(Operation::Label(handler), Type::Pointer);
        self.code.terminate(Terminator::Catch { next: Edge::new(next, []), handler: Edge::new(handler, []) });
        let digest = self.digest;
        self.code.block = next;
        self.region(|body| {
            body.maybe_unwind(frame, target);
            body.arm(join);
        });
        (self.code.block, self.digest) = (handler, digest);
        let caught = self.code.function.blocks[handler].parameters[0];
        self.scope(|body| body.remember(caught, true), |body| body.arm(join));
        Vec::new()
    }

    fn maybe_unwind(&mut self, frame: Value, target: Value) {
        let value = self.code.resize(self.digest, Type::W);
        if self.chance(75) {
            return self.call_thrower([frame, target, value]);
        }
        self.aside(|body| body.code.terminate(Terminator::Unwind { frame, target, value }));
    }

    /// Branches to a block that `leave` ends, or else goes on.
    fn aside(&mut self, leave: impl FnOnce(&mut Self)) {
        let [away, onward] = [(); 2].map(|()| self.code.function.add_block(&[]));
        let (first, second) = (self.predicate(), self.small(1));
        let both = self.code.resize(second, self.code.ty(first));
        let both = self.code.binary(Opcode::And, first, both);
        self.branch(both, [Edge::new(away, []), Edge::new(onward, [])]);
        let digest = self.digest;
        self.code.block = away;
        self.region(leave);
        (self.code.block, self.digest) = (onward, digest);
    }

    /// A break, an early return, or the end of the run.
    fn side_exit(&mut self) {
        let join = self.rng.choice(&self.joins).cloned();
        match join.filter(|_| self.chance(80)) {
            Some(join) if self.chance(50) => self.aside(|body| body.br(&join)),
            Some(join) => {
                let onward = self.code.function.add_block(&[]);
                let edges = [self.edge_to(&join), Edge::new(onward, [])];
                self.branch_at_random(edges);
                self.code.block = onward;
            }
            None if self.style.ends_early => self.aside(Self::end_run),
            None => self.aside(Self::retn),
        }
    }

    fn end_run(&mut self) {
        let object = self.object();
        self.code.store(object.into(), self.digest, Access::Plain);
        self.write(object, 16);
        match self.rng.u32(..4) {
            0 => drop(self.outcall(Service::Exit, &[self.digest], Type::D)),
            1 => drop(self.outcall(Service::Abort, &[], Type::D)),
            2 => {
                let nar = self.code.with_constant(Opcode::Nar, self.digest, NarKind::User as u128);
                self.code.store(object.into(), nar, Access::Volatile);
            }
            _ => {}
        }
        self.code.terminate(Terminator::Trap);
    }

    /// Adds a parameter that counts down to `join`, and gives it.
    fn add_counter(&mut self, join: &Join, width: Width) -> Value {
        let counter = self.code.function.add_value(width.into());
        self.code.function.blocks[join.block].parameters.push(counter);
        counter
    }

    fn counted_edge(&mut self, join: &Join, count: Value) -> Edge {
        let mut edge = self.edge_to(join);
        edge.arguments.push(count);
        edge
    }

    /// An edge back to `header`, on which some parameters are passed again in other places.
    fn back_edge(&mut self, header: &Join, count: Value) -> Edge {
        let mut edge = self.counted_edge(header, count);
        let (parameters, types) = (&self.code.function.blocks[header.block].parameters[1..], &header.types);
        let (turn, share) = (self.rng.usize(..3), super::one_of(self.rng, &[0, 50, 100]));
        let mut start = 0;
        for run in types.chunk_by(PartialEq::eq) {
            for index in (0..run.len()).filter(|_| super::chance(self.rng, share)) {
                edge.arguments[1 + start + index] = parameters[start + (index + turn) % run.len()];
            }
            start += run.len();
        }
        edge
    }

    /// From 1 to 4.
    fn trips(&mut self) -> Value {
        let trips = self.small(3);
        self.code.with_constant(Opcode::Add, trips, 1)
    }

    /// Gives the count less one, and whether that is not yet zero.
    fn count_down(&mut self, counter: Value) -> (Value, Value) {
        let less = self.code.with_constant(Opcode::Sub, counter, 1);
        (less, self.code.with_constant(Opcode::Neq, less, 0))
    }

    fn counted_loop(&mut self) {
        let (header, trips) = (self.new_join(), self.trips());
        let counter = self.add_counter(&header, self.code.ty(trips).width());
        let entry = self.counted_edge(&header, trips);
        self.code.terminate(Terminator::Br(entry));
        self.arrive(&header);
        self.remember(counter, true);
        self.repeats *= 4;
        let exit = self.new_join();
        if self.chance(50) {
            // Tested at the top, with breaks.
            let (inside, (less, goes_on)) = (self.code.function.add_block(&[]), self.count_down(counter));
            let edges = [Edge::new(inside, []), self.edge_to(&exit)];
            self.branch(goes_on, edges);
            self.code.block = inside;
            self.joins.push(exit.clone());
            self.region(|body| {
                let edge = body.back_edge(&header, less);
                body.code.terminate(Terminator::Br(edge));
            });
            self.joins.pop();
        } else {
            // Tested at the bottom. The body dominates what follows, so its values stay in the pool.
            let (first, most) = (self.pool.len(), self.one_of(&[1, 3, 8, 20]));
            self.nesting += 1;
            self.statements(most);
            self.nesting -= 1;
            self.fold_since(first);
            let (less, goes_on) = self.count_down(counter);
            let edges = [self.back_edge(&header, less), self.edge_to(&exit)];
            self.branch(goes_on, edges);
        }
        self.repeats /= 4;
        self.arrive(&exit);
    }

    /// Blocks that branch to one another at random and are entered at two places: mostly irreducible.
    fn tangle(&mut self) {
        let (exit, trips) = (self.new_join(), self.trips());
        let nodes: Vec<Join> = (0..self.rng.usize(2..=4)).map(|_| self.new_join()).collect();
        let width = self.code.ty(trips).width();
        let counters: Vec<Value> = nodes.iter().map(|node| self.add_counter(node, width)).collect();
        let entries = [&nodes[0], &nodes[1]].map(|node| self.counted_edge(node, trips));
        self.branch_at_random(entries);
        self.repeats *= 4;
        for (number, &counter) in counters.iter().enumerate() {
            let inside = |body: &mut Self| {
                body.arrive(&nodes[number]);
                let most = body.rng.usize(..5);
                body.statements(most);
            };
            self.scope(inside, |body| {
                let (onward, (less, goes_on)) = (body.code.function.add_block(&[]), body.count_down(counter));
                let edges = [Edge::new(onward, []), body.edge_to(&exit)];
                body.branch(goes_on, edges);
                body.code.block = onward;
                let targets = [(number + 1) % nodes.len(), body.rng.usize(..nodes.len())];
                let edges = targets.map(|target| body.counted_edge(&nodes[target], less));
                body.branch_at_random(edges);
            });
        }
        self.repeats /= 4;
        self.arrive(&exit);
    }
}
