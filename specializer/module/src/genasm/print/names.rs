//! Gives the blocks and values of a function names that differ and that can be read back.

use cranelift_entity::SecondaryMap;
use millsim_members::text::Names;
use millsim_members::text::lex::{is_serial, spell, spell_label};

use crate::cfg::Cfg;
use crate::{Block, Function, Operation, Type, Value};

/// The blocks to print.
#[derive(Clone, Default)]
pub(super) struct Labels {
    /// In reverse postorder, so that definitions come before their uses.
    pub reachable: Vec<Block>,
    /// Those that nothing leads to but whose address is taken.
    pub stranded: Vec<Block>,
    /// Empty for the first block, unless its address is taken.
    pub names: SecondaryMap<Block, String>,
}

impl Labels {
    pub fn new(function: &Function, pointed_to: &[Block]) -> Self {
        let cfg = Cfg::of(function);
        let insts = cfg.order.iter().flat_map(|&block| &function.blocks[block].insts);
        let labelled = insts
            .filter_map(|inst| if let Operation::Label(block) = inst.operation { Some(block) } else { None });
        let mut addressed: Vec<Block> = labelled.chain(pointed_to.iter().copied()).collect();
        addressed.sort_unstable();
        addressed.dedup();
        let unlabelled = usize::from(addressed.first() != Some(&Block::ENTRY));
        addressed.retain(|&block| !cfg.is_reachable(block));
        let (mut names, mut taken) = (SecondaryMap::new(), Names::default());
        for (position, &block) in cfg.order.iter().chain(&addressed).enumerate().skip(unlabelled) {
            let name = function.blocks[block].name.as_deref().filter(|name| !is_serial(name));
            names[block] = spell_label(&taken.claim(name.unwrap_or(&format!("block{position}"))));
        }
        Self { reachable: cfg.order, stranded: addressed, names }
    }
}

/// How an operand is written.
#[derive(Clone, Default)]
pub(super) enum Spelling<'a> {
    /// Only in a function that does not verify.
    #[default]
    Undefined,
    Name(String),
    /// As the literal, symbol or local that this op makes; the op gets no line of its own.
    Inline(&'a Operation),
}

pub(super) fn spellings<'a>(function: &'a Function, blocks: &[Block]) -> SecondaryMap<Value, Spelling<'a>> {
    let blocks = || blocks.iter().map(|&block| &function.blocks[block]);
    let mut used: SecondaryMap<Value, bool> = SecondaryMap::new();
    for data in blocks() {
        data.insts.iter().for_each(|inst| inst.operation.each_operand(|&value| used[value] = true));
        data.terminator.each_operand(|&value| used[value] = true);
    }
    let (mut taken, mut serials) = (Names::default(), 0..);
    let mut spellings = SecondaryMap::new();
    for data in blocks() {
        let results = data
            .insts
            .iter()
            .flat_map(|inst| inst.results.iter().map(move |&value| (value, Some(&inst.operation))));
        for (value, operation) in data.parameters.iter().map(|&value| (value, None)).chain(results) {
            let name = function.values[value].name.as_deref().filter(|name| !is_serial(name));
            spellings[value] = match (name, operation) {
                (Some(name), _) => Spelling::Name(format!("%{}", spell(&taken.claim(name)))),
                (None, Some(operation)) if used[value] && has_inline_form(operation, function.ty(value)) => {
                    Spelling::Inline(operation)
                }
                (None, _) => Spelling::Name(format!("%{}", serials.next().unwrap_or(u32::MAX))),
            };
        }
    }
    spellings
}

fn has_inline_form(operation: &Operation, ty: Type) -> bool {
    match operation {
        Operation::Con(_) | Operation::None => true,
        Operation::Symbol { offset: 0, .. } | Operation::Local(_) => ty == Type::Pointer,
        _ => false,
    }
}
