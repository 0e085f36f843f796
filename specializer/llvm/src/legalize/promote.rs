//! Turns allocas that are only loaded and stored whole into SSA values.
//!
//! A block with several ways in gets a parameter for each variable that is live there. The module's `tidy` pass
//! removes those that turn out to have one value.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::editor::{Editor, Rewrite, one, rewrite};
use crate::ir::*;

/// The steps that finding liveness may take, which grow as blocks times variables. Past it they stay in memory.
const LIVENESS_LIMIT: usize = 1 << 20;

struct Promotion {
    variables: FxHashMap<Local, TypeId>,
    predecessors: SecondaryMap<BlockId, Vec<BlockId>>,
    live_in: SecondaryMap<BlockId, Vec<Local>>,
    /// For a block with one way in, the values that its live variables arrive with.
    inherited: SecondaryMap<BlockId, Vec<Value>>,
    current: FxHashMap<Local, Value>,
}

pub fn to_values(context: &mut Context, function: &mut Function, variables: Vec<(Local, TypeId)>) {
    let mut promotion = Promotion {
        variables: variables.into_iter().collect(),
        predecessors: SecondaryMap::new(),
        live_in: SecondaryMap::new(),
        inherited: SecondaryMap::new(),
        current: FxHashMap::default(),
    };
    if promotion.find_liveness(function).is_some() {
        rewrite(context, function, &mut promotion);
    }
}

impl Promotion {
    fn variable(&self, inst: &Inst) -> Option<Local> {
        let address = match inst.op {
            Op::Alloca { .. } => inst.results[0],
            Op::Load(_) | Op::Store(_) => inst.args[0].local()?,
            _ => return None,
        };
        self.variables.contains_key(&address).then_some(address)
    }

    fn find_liveness(&mut self, function: &Function) -> Option<()> {
        let (mut written, mut pending) = (FxHashSet::default(), vec![]);
        for (id, block) in function.blocks.iter() {
            block.exit.edges.iter().for_each(|edge| self.predecessors[edge.target].push(id));
            for (inst, variable) in block.insts.iter().filter_map(|inst| Some((inst, self.variable(inst)?))) {
                if !matches!(inst.op, Op::Load(_)) {
                    written.insert((id, variable));
                } else if !written.contains(&(id, variable)) {
                    pending.push((id, variable));
                }
            }
        }
        let (mut live, mut steps_left) = (FxHashSet::default(), LIVENESS_LIMIT);
        while let Some((block, variable)) = pending.pop() {
            if live.insert((block, variable)) {
                steps_left = steps_left.checked_sub(self.predecessors[block].len())?;
                self.live_in[block].push(variable);
                let sources = self.predecessors[block].iter().map(|&source| (source, variable));
                pending.extend(sources.filter(|source| !written.contains(source)));
            }
        }
        Some(())
    }

    fn value(&self, editor: &mut Editor, variable: Local) -> Value {
        self.current.get(&variable).copied().unwrap_or_else(|| editor.zero(self.variables[&variable]))
    }
}

impl Rewrite for Promotion {
    fn enter(&mut self, editor: &mut Editor, block: BlockId) {
        if self.predecessors[block].len() > 1 {
            for variable in &self.live_in[block] {
                let param = editor.function.new_local(self.variables[variable]);
                editor.function.blocks[block].params.push(param);
                self.inherited[block].push(Value::Local(param));
            }
        }
        self.current =
            self.live_in[block].iter().copied().zip(self.inherited[block].iter().copied()).collect();
    }

    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values> {
        let variable = self.variable(inst)?;
        match inst.op {
            Op::Load(_) => return one(self.value(editor, variable)),
            Op::Store(_) => self.current.insert(variable, inst.args[1]),
            _ => None,
        };
        Some(smallvec![])
    }

    fn exit(&mut self, editor: &mut Editor, exit: &mut Exit) {
        for edge in &mut exit.edges {
            let values =
                self.live_in[edge.target].iter().map(|&variable| self.value(editor, variable)).collect();
            if self.predecessors[edge.target].len() > 1 {
                edge.args.extend::<Vec<_>>(values);
            } else {
                self.inherited[edge.target] = values;
            }
        }
    }
}
