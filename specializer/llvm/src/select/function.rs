//! A function's blocks, values and exits.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Shape;
use millsim_members::bundle::List;
use millsim_members::program::{Place, Scope, ScopeId};
use millsim_module::graph::{AliasClass, Goal, Inlining, Test};
use millsim_module::verify::LIST_LIMIT;
use millsim_module::{self as mill, Builder, Operation, Signature, Terminator, Type};
use rustc_hash::FxHashMap;

use super::Output;
use super::flags::{Flags, width_for};
use crate::ir::{self, BlockId, Constant, Context, ExitKind, Labels, Local, NodeId, Sign, TypeId, Value};
use crate::refusal::{Refusal, Span};

pub(super) const SPLIT_VALUES_COUNT: &str = "each part of a struct, a long vector or a wide integer counts";

/// Clearing a table takes as long as it is large, so one long block must not leave it large for all the others.
const KEPT_CAPACITY: usize = 1024;

#[derive(Clone, Copy, Default)]
pub(super) enum Binding {
    #[default]
    Missing,
    Value(mill::Value),
    /// The address of an object in the frame, which like a constant is made again in each block that uses it.
    Object(mill::Local),
}

pub(super) struct Selector<'a> {
    pub context: &'a mut Context,
    pub output: &'a mut Output,
    pub source: &'a ir::Function,
    pub builder: Builder<'a>,
    pub flags: Flags,
    pub bindings: SecondaryMap<Local, Binding>,
    /// What a value was widened from.
    pub extensions: FxHashMap<mill::Value, (Sign, mill::Value)>,
    /// The scalar in lane 0 of a vector.
    pub first_lanes: FxHashMap<Local, Value>,
    pub alias_classes: FxHashMap<NodeId, Option<AliasClass>>,
    pub alias_names: FxHashMap<String, AliasClass>,
    /// What the objects in the frame take so far.
    pub frame_bytes: u64,
    /// Constants, addresses and converted flags that the current block has made.
    made_here: FxHashMap<(Value, Type), mill::Value>,
    blocks: SecondaryMap<BlockId, Option<mill::Block>>,
    places: FxHashMap<NodeId, Option<Place>>,
    scopes: FxHashMap<Scope, ScopeId>,
    refusal: Option<Refusal>,
}

pub fn select(
    context: &mut Context,
    output: &mut Output,
    source: &ir::Function,
) -> Result<mill::Function, Refusal> {
    if source.blocks[BlockId::ENTRY].params.len().max(source.results.len()) > LIST_LIMIT {
        let message = format!("a function can have at most {LIST_LIMIT} parameters, and as many results");
        return Err(Refusal::new(context.globals[source.global].span, message).advice(SPLIT_VALUES_COUNT));
    }
    let order = source.reverse_postorder();
    let mut function = mill::Function::new(&Signature::default());
    function.inlining = match source.hints {
        hints if hints.never_inline => Inlining::Never,
        hints if hints.always_inline => Inlining::Wanted,
        _ => Inlining::Allowed,
    };
    function.goal = if source.hints.for_size { Goal::Size } else { Goal::Speed };
    let mut selector = Selector {
        flags: Flags::choose(context, source, &order),
        context,
        output,
        source,
        builder: Builder::new(&mut function, mill::Block::ENTRY),
        bindings: SecondaryMap::new(),
        extensions: FxHashMap::default(),
        first_lanes: FxHashMap::default(),
        alias_classes: FxHashMap::default(),
        alias_names: FxHashMap::default(),
        frame_bytes: 0,
        made_here: FxHashMap::default(),
        blocks: SecondaryMap::new(),
        places: FxHashMap::default(),
        scopes: FxHashMap::default(),
        refusal: None,
    };
    selector.builder.function.results = source.results.iter().map(|&ty| selector.shape(ty)).collect();
    if let Labels::Blocks { count } = selector.context.globals[source.global].labels {
        for _ in 0..count {
            selector.builder.function.add_block(&[]);
        }
    }
    order.iter().for_each(|&block| selector.declare(block));
    order.iter().for_each(|&block| selector.block(block));
    selector.refusal.map_or(Ok(function), Err)
}

impl Selector<'_> {
    pub fn refuse(&mut self, span: Span, message: String, advice: &str) {
        self.refusal.get_or_insert_with(|| Refusal::new(span, message).advice(advice));
    }

    fn declare(&mut self, id: BlockId) {
        let block =
            if id == BlockId::ENTRY { mill::Block::ENTRY } else { self.builder.function.add_block(&[]) };
        self.blocks[id] = Some(block);
        self.builder.function.blocks[block].name = self.source.blocks[id].name.clone();
        for &param in &self.source.blocks[id].params {
            let value = self.builder.function.add_value(self.held_as(Value::Local(param)));
            self.bind(param, value);
            self.builder.function.blocks[block].parameters.push(value);
            if self.source.passing.get(&param).is_some_and(|passing| passing.no_alias) {
                self.builder.function.restricted.push(value);
            }
        }
    }

    fn block(&mut self, id: BlockId) {
        self.move_to(self.blocks[id].unwrap_or(mill::Block::ENTRY));
        let block = &self.source.blocks[id];
        // Code that LLVM gives no line is counted with the line before it.
        let lines =
            block.insts.iter().map(|inst| inst.location).chain([block.exit.location, self.source.location]);
        self.builder.place = lines.flatten().find_map(|node| self.place(node));
        for inst in &block.insts {
            self.locate(inst.location);
            self.inst(inst, id);
        }
        self.locate(block.exit.location);
        let terminator = self.exit(&block.exit);
        self.builder.terminate(terminator);
    }

    pub fn move_to(&mut self, block: mill::Block) {
        self.builder.block = block;
        self.made_here.clear();
        self.made_here.shrink_to(KEPT_CAPACITY);
    }

    fn locate(&mut self, node: Option<NodeId>) {
        self.builder.place = node.and_then(|node| self.place(node)).or(self.builder.place);
    }

    fn place(&mut self, node: NodeId) -> Option<Place> {
        let metadata = &self.context.metadata;
        let is_new = |node: &NodeId| !self.places.contains_key(node);
        let new: Vec<NodeId> = metadata.with_calls(node).take_while(is_new).collect();
        let known = new.last().map_or(Some(node), |&last| metadata.call(last));
        let known = known.and_then(|node| *self.places.get(&node)?);
        let place = new.into_iter().rfold(known, |call, node| {
            *self.places.entry(node).or_insert_with(|| {
                let source = metadata.source_line(node)?;
                let scope = Scope { function: source.subprogram.into(), file: source.file.into(), call };
                let scope = *self.scopes.entry(scope).or_insert_with_key(|scope| {
                    self.builder.function.scopes.push(scope.clone());
                    ScopeId::new(self.builder.function.scopes.len() - 1)
                });
                Some(Place { scope, line: source.line })
            })
        });
        place.filter(|place| place.line != 0)
    }

    fn exit(&mut self, exit: &ir::Exit) -> Terminator {
        let weights = exit.weights.map_or(vec![], |node| self.context.metadata.branch_weights(node));
        let edge = |selector: &mut Self, index: usize| {
            let weight = weights.get(index).copied().filter(|_| weights.len() == exit.edges.len());
            mill::Edge { weight, ..selector.edge(&exit.edges[index]) }
        };
        match &exit.kind {
            ExitKind::Unreachable => Terminator::Trap,
            ExitKind::Return => Terminator::Retn(self.plain_values(&exit.args)),
            ExitKind::Jump => Terminator::Br(self.edge(&exit.edges[0])),
            ExitKind::Branch => {
                let edges = [0, 1].map(|index| edge(self, index));
                Terminator::Branch { test: Test::Either, predicate: self.value(exit.args[0]), edges }
            }
            ExitKind::Indirect(labels) => {
                let target = self.value(exit.args[0]);
                if let Labels::Numbers = self.context.globals[self.source.global].labels {
                    let cases =
                        (1..labels.len()).map(|index| (labels[index].into(), edge(self, index))).collect();
                    return Terminator::Switch { value: target, cases, default: edge(self, 0) };
                }
                let edges = labels.iter().zip(&exit.edges).map(|(&label, edge)| self.landing(label, edge));
                Terminator::Jump { target, edges: edges.collect() }
            }
            ExitKind::Switch(keys) => {
                let keys: Vec<u128> =
                    keys.iter().map(|&key| self.context.constants.unsigned(key).unwrap_or(0)).collect();
                let cases = (1..).zip(keys).map(|(index, key)| (key, edge(self, index))).collect();
                Terminator::Switch { value: self.value(exit.args[0]), cases, default: edge(self, 0) }
            }
        }
    }

    /// A jump passes no arguments, so it lands in the label's own block, which does.
    fn landing(&mut self, label: u32, edge: &ir::Edge) -> mill::Edge {
        let (origin, landing) = (self.builder.block, mill::Block::from_u32(label));
        self.move_to(landing);
        let onward = self.edge(edge);
        self.builder.terminate(Terminator::Br(onward));
        self.move_to(origin);
        mill::Edge::new(landing, [])
    }

    fn edge(&mut self, edge: &ir::Edge) -> mill::Edge {
        let params = self.source.blocks[edge.target].params.iter();
        let arguments = params
            .zip(&edge.args)
            .map(|(&param, &arg)| self.value_as(arg, self.held_as(Value::Local(param))));
        let arguments: List<_> = arguments.collect();
        mill::Edge::new(self.blocks[edge.target].unwrap_or(mill::Block::ENTRY), arguments)
    }

    pub fn type_of(&self, value: Value) -> TypeId {
        self.context.type_of(self.source, value)
    }

    /// The bits in each lane.
    pub fn bits(&self, value: Value) -> u32 {
        self.context.types.scalar_bits(self.type_of(value))
    }

    /// The type that values have in memory and in calls.
    pub fn shape(&self, ty: TypeId) -> Type {
        let (width, lanes) = (width_for(self.context.types.scalar_bits(ty)), self.context.types.lanes(ty));
        match ty {
            TypeId::POINTER => Type::Pointer,
            _ => Shape::new(width, lanes.unwrap_or(1)).unwrap_or(width.into()).into(),
        }
    }

    /// The type that a value has within the function.
    pub fn held_as(&self, value: Value) -> Type {
        let plain = self.shape(self.type_of(value));
        let flag = value.local().filter(|_| self.bits(value) == 1);
        flag.and_then(|flag| Shape::new(self.flags.width(flag), plain.fixed()?.lanes()))
            .map_or(plain, Type::from)
    }

    pub fn bind(&mut self, local: Local, value: mill::Value) {
        let value = self.resized(value, self.held_as(Value::Local(local)));
        self.bindings[local] = Binding::Value(value);
        let name = &mut self.builder.function.values[value].name;
        if name.is_none() {
            name.clone_from(&self.source.locals[local].name);
        }
    }

    /// Zero-extends or narrows a scalar or a mask.
    pub fn resized(&mut self, value: mill::Value, ty: Type) -> mill::Value {
        if ty.is_scalar() || self.builder.ty(value).matches(ty) {
            return self.builder.resize(value, if ty == Type::Pointer { Type::D } else { ty });
        }
        let (one, zero) = (self.builder.con(ty, 1), self.builder.con(ty, 0));
        self.builder.pick(value, one, zero)
    }

    pub fn value(&mut self, value: Value) -> mill::Value {
        self.value_as(value, self.held_as(value))
    }

    pub fn plain_value(&mut self, value: Value) -> mill::Value {
        self.value_as(value, self.shape(self.type_of(value)))
    }

    pub fn plain_values(&mut self, values: &[Value]) -> List<mill::Value> {
        values.iter().map(|&value| self.plain_value(value)).collect()
    }

    /// A flag in any width, or another value in its own.
    pub fn value_as(&mut self, value: Value, ty: Type) -> mill::Value {
        let binding = value.local().map(|local| self.bindings[local]);
        if let Some(Binding::Value(bound)) = binding
            && self.builder.ty(bound).matches(ty)
        {
            return bound;
        }
        if let Some(&made) = self.made_here.get(&(value, ty)) {
            return made;
        }
        let made = match (value, binding) {
            (Value::Constant(constant), _) => self.constant(constant, ty),
            (_, Some(Binding::Value(bound))) => self.resized(bound, ty),
            (Value::Local(local), Some(Binding::Object(object))) => {
                let address = self.builder.value(Operation::Local(object), Type::Pointer);
                self.builder.function.values[address].name.clone_from(&self.source.locals[local].name);
                self.resized(address, ty)
            }
            // Only a faulty pass leaves a value undefined, and the verifier then says where.
            _ => self.builder.function.add_value(ty),
        };
        self.made_here.insert((value, ty), made);
        made
    }

    /// The bits of a constant that is the same in every lane.
    pub fn uniform(&self, value: Value) -> Option<u128> {
        let constants = &self.context.constants;
        match &constants[value.constant()?] {
            Constant::Zero => Some(0),
            Constant::Members(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                constants.unsigned(lanes[0])
            }
            _ => constants.unsigned(value.constant()?),
        }
    }

    fn constant(&mut self, constant: ir::ConstantId, ty: Type) -> mill::Value {
        match (&self.context.constants[constant], self.uniform(Value::Constant(constant))) {
            (_, Some(bits)) => self.builder.con(ty, bits),
            (&Constant::Address { global, offset }, _) => {
                let symbol = self.output.symbol(self.context, global);
                let address = self.builder.value(Operation::Symbol { symbol, offset }, Type::Pointer);
                self.resized(address, ty)
            }
            (&Constant::Label { function, number }, _) => match self.context.globals[function].labels {
                Labels::Blocks { .. } if function == self.source.global => {
                    let label = Operation::Label(mill::Block::from_u32(number));
                    let address =
                        self.builder.value(label, if ty.matches(Type::Pointer) { ty } else { Type::Pointer });
                    self.resized(address, ty)
                }
                Labels::Blocks { .. } => self.loaded_constant(constant, ty),
                Labels::Numbers => self.builder.con(ty, number.into()),
            },
            _ => self.loaded_constant(constant, ty),
        }
    }
}
