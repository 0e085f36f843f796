//! What inlining needs to know of each function and each call.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::bundle::Register;
use millsim_members::space::STACK_ALIGNMENT;
use millsim_module::cfg::Cfg;
use millsim_module::graph::{Goal, Inlining};
use millsim_module::{Block, Callee, Function, Inst, Module, Operation, Symbol, Terminator, Value};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::analysis::frequency::{self, TRIPS};
use crate::analysis::loops::Loops;
use crate::improve::cost;
use crate::options::Options;

/// Guesses multiply up along a chain of calls, and beyond this they mean nothing.
const MOST_CALLS: f32 = TRIPS * TRIPS;

/// A direct call that a copy could stand for.
#[derive(Clone, Copy)]
pub struct Site {
    pub callee: Symbol,
    pub block: Block,
    pub index: usize,
    /// For one call of the caller.
    pub frequency: f32,
    /// Whether it can run twice in one frame.
    pub may_repeat: bool,
    /// The ops that the call takes, with those that put its arguments in order.
    pub size: usize,
    pub constant_arguments: usize,
}

/// What a function passes on to those that it is inlined into.
#[derive(Clone, Copy, Default)]
pub struct Bulk {
    pub size: usize,
    /// The values, blocks and scopes that a copy takes along, whether they come to ops or not.
    pub weight: usize,
    pub frame_bytes: u64,
    pub has_loop: bool,
    pub ends_windows: bool,
}

#[derive(Clone, Default)]
pub struct Summary {
    pub bulk: Bulk,
    pub sites: Vec<Site>,
    /// Every direct call, and how often it runs.
    calls: Vec<(Symbol, f32)>,
    addresses: Vec<Symbol>,
    pub for_size: bool,
    pub is_wanted: bool,
    pub has_restricted: bool,
    /// It means the same in another's frame, and the source allows the move.
    pub can_move: bool,
    /// It may use a window after the window's call.
    pub keeps_windows: bool,
    pub may_recur: bool,
    /// How many times the module names it. It vanishes when that many sites are inlined.
    pub mentions: usize,
    /// How often it is expected to be called.
    pub heat: f32,
}

pub struct Survey {
    pub functions: SecondaryMap<Symbol, Summary>,
    /// The functions that can be reached. Only in recursion does a caller come before its callee.
    pub callees_first: Vec<Symbol>,
}

impl Survey {
    pub fn new(module: &Module, options: &Options) -> Self {
        let all: Vec<(Symbol, &Function)> = module.functions().collect();
        let summaries: Vec<Summary> =
            all.par_iter().map(|&(_, function)| summarize(module, function, options)).collect();
        let mut functions: SecondaryMap<Symbol, Summary> = SecondaryMap::new();
        all.iter().zip(summaries).for_each(|(&(symbol, _), summary)| functions[symbol] = summary);

        let mut entered = super::roots(module);
        entered.extend(functions.values().flat_map(|summary| &summary.addresses));
        for &symbol in &entered {
            functions[symbol].mentions += 1;
            functions[symbol].heat = if module.symbols[symbol].name == super::START { 1.0 } else { TRIPS };
        }
        // The call graph as a control-flow graph, whose entry stands for the world outside.
        let node = |symbol: Symbol| Block::new(symbol.index() + 1);
        let symbol = |node: Block| Symbol::new(node.index() - 1);
        let graph = Cfg::new(|from| match from {
            Block::ENTRY => entered.iter().map(|&callee| node(callee)).collect(),
            _ => functions[symbol(from)].calls.iter().map(|&(callee, _)| node(callee)).collect(),
        });
        let cyclic = maybe_in_cycle(&graph);
        for &caller in &graph.order[1..] {
            let summary = &mut functions[symbol(caller)];
            let heat = MOST_CALLS.min(summary.heat * if graph.heads_loop(caller) { TRIPS } else { 1.0 });
            (summary.heat, summary.may_recur) = (heat, cyclic[caller]);
            for (callee, frequency) in std::mem::take(&mut summary.calls) {
                functions[callee].mentions += 1;
                if graph.rank(node(callee)) > graph.rank(caller) {
                    functions[callee].heat += heat * frequency;
                }
            }
        }
        Self { functions, callees_first: graph.order[1..].iter().rev().map(|&node| symbol(node)).collect() }
    }
}

/// A cycle through a block has an edge that leads back over its rank, even a cycle that is no natural loop.
fn maybe_in_cycle(cfg: &Cfg) -> SecondaryMap<Block, bool> {
    let mut cyclic = cfg.table();
    let mut furthest = None;
    for &block in &cfg.order {
        furthest = furthest.max(cfg.predecessors[block].iter().map(|&from| cfg.rank(from)).max());
        cyclic[block] = furthest >= Some(cfg.rank(block));
    }
    cyclic
}

fn summarize(module: &Module, function: &Function, options: &Options) -> Summary {
    let cfg = Cfg::of(function);
    let loops = Loops::of(&cfg);
    let often = frequency::estimate(&cfg, &loops, |block| &function.blocks[block].terminator);
    let cyclic = maybe_in_cycle(&cfg);
    let mut summary = Summary {
        for_size: options.goal_for(function) == Goal::Size,
        is_wanted: function.inlining == Inlining::Wanted,
        has_restricted: !function.restricted.is_empty(),
        can_move: function.inlining != Inlining::Never,
        ..Summary::default()
    };
    summary.bulk.weight = function.values.len() + function.blocks.len() + function.scopes.len();
    let rounded = |size: u32| u64::from(size).next_multiple_of(STACK_ALIGNMENT.into());
    summary.bulk.frame_bytes = function.locals.values().map(|local| rounded(local.size)).sum();
    let (mut constants, mut windows) = (function.value_table::<bool>(), FxHashSet::default());
    let restricted: FxHashSet<Value> = function.restricted.iter().copied().collect();
    let mut can_receive = true;
    for &block in &cfg.order {
        let data = &function.blocks[block];
        summary.bulk.size += cost::size(data);
        summary.bulk.has_loop |= cyclic[block];
        let mut open = None;
        for (index, inst) in data.insts.iter().enumerate() {
            summary.can_move &= !belongs_to_frame(&inst.operation);
            summary.bulk.ends_windows = summary.bulk.ends_windows || ends_window(function, inst);
            summary.keeps_windows |= !windows.is_empty() && lets_window_out(&inst.operation, &windows, open);
            match inst.operation {
                Operation::Con(_) => constants[inst.results[0]] = true,
                Operation::Symbol { symbol, .. } => summary.addresses.push(symbol),
                Operation::Pass { .. } => can_receive = false,
                Operation::Args(_) => {
                    windows.insert(inst.results[0]);
                    open = Some(inst.results[0]);
                }
                Operation::Call { guard, callee, ref arguments, window } => {
                    if let Callee::Direct(callee) = callee {
                        summary.calls.push((callee, often[block]));
                        // That its result is a new object says more than its code would.
                        let allocates = inst.results.iter().any(|result| restricted.contains(result));
                        if guard.is_none()
                            && !allocates
                            && open.is_none()
                            && module
                                .function(callee)
                                .is_some_and(|callee| function.call_matches(inst, callee))
                        {
                            summary.sites.push(Site {
                                callee,
                                block,
                                index,
                                frequency: often[block],
                                may_repeat: cyclic[block],
                                size: 2 + arguments.len() / 2,
                                constant_arguments: arguments
                                    .iter()
                                    .filter(|&&value| constants[value])
                                    .count(),
                            });
                        }
                    }
                    open = open.filter(|_| window.is_none());
                }
                _ => {}
            }
        }
        data.terminator.each_operand(|value| summary.keeps_windows |= windows.contains(value));
        match data.terminator {
            Terminator::Catch { .. } => (summary.can_move, can_receive) = (false, false),
            Terminator::Jump { .. } | Terminator::Unwind { .. } => summary.can_move = false,
            _ => {}
        }
    }
    if !can_receive {
        summary.sites.clear();
    }
    summary
}

fn belongs_to_frame(operation: &Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        Label(_) | Alloca(_) | Dealloca(_) | Window | Pass { .. } | Read(Register::Sp | Register::Frame)
    )
}

fn ends_window(function: &Function, inst: &Inst) -> bool {
    matches!(inst.operation, Operation::Args(_) | Operation::Call { callee: Callee::Indirect(_), .. })
        || function.call_signature(inst).is_some_and(|call| !call.always_on_belt())
}

/// Whether the op does more with a window than fill it, or call with it, while it is `open`.
fn lets_window_out(operation: &Operation, windows: &FxHashSet<Value>, open: Option<Value>) -> bool {
    let mut uses = 0;
    operation.each_operand(|value| uses += usize::from(windows.contains(value)));
    let is_plain = match *operation {
        Operation::Store { address, .. } => Some(address.base) == open,
        Operation::Call { window, .. } => window.is_some(),
        _ => false,
    };
    uses > usize::from(is_plain)
}
