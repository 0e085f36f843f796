//! Small graphs and their schedules, written as text. Every value is a `d`.
//!
//! A graph has one inst or terminator on a line, and `->` before each edge. A schedule has one instruction on
//! a line, and `;` between its ops, each of which starts with its slot. An op names its inst by the inst's
//! word, with a `'` for each earlier inst of that word. `b0=%2` is a position and its claim, `@8` an offset,
//! `+3` a delay, `#1` a tag, and `0.1` edge 1 of block 0. In an address `*%1` is an index of `d`s. `~1` is
//! the footprint of local 1, and `~` that of anything. `^2` is two iterations ahead, and `kernel1` is the
//! kernel of block 1.

use cranelift_entity::EntityRef;
use millsim_members::bundle::{
    Address, Base, BaseRegister, Bundle, Deferral, Guard, List, Placed, Returns, Sense, Tag, Target,
};
use millsim_members::program::{EbbId, Label, RoutineId};
use millsim_members::{BeltPosition, Op, Opcode, Shape, Slot, Width};
use millsim_module::graph::Test;
use millsim_module::{Block, Edge, Local, Terminator, Value};

use crate::code::{Claim, Code, Ebb, EdgeId, Role, Start};
use crate::footprint::{Footprint, Object};
use crate::graph::{Body, Effect, Graph, Inst, InstId, Name, ValueInfo};

const D: Shape = Shape::POINTER;

/// The numbers that follow `prefix` in the words of `text`.
fn numbers(text: &str, prefix: &str) -> Vec<usize> {
    text.split([' ', '=']).filter_map(|word| word.strip_prefix(prefix)?.parse().ok()).collect()
}

fn values(text: &str) -> List<Value> {
    numbers(text, "%").into_iter().map(Value::new).collect()
}

fn offset_in(text: &str) -> Option<i32> {
    text.split(' ').find_map(|word| word.strip_prefix('@')?.parse().ok())
}

fn edge_in(text: &str) -> Option<(Block, EdgeId)> {
    let (block, edge) = text.split(' ').find_map(|word| word.split_once('.'))?;
    Some((Block::new(block.parse().ok()?), EdgeId::new(edge.parse().ok()?)))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

/// `text` is a graph, a line of `---`, and its schedule.
pub fn parse(text: &str) -> (Graph, Code) {
    let (graph_text, code_text) = text.split_once("---").expect("the text has two parts");
    let mut graph = Graph::default();
    for _ in 0..=numbers(&text.replace(['\n', ';'], " "), "%").into_iter().max().unwrap_or(0) {
        graph.values.push(ValueInfo { shape: D, constant: None });
    }
    let mut words = Vec::new();
    lines(graph_text).for_each(|line| graph_line(line, &mut graph, &mut words));
    let mut code = Code::default();
    for line in lines(code_text) {
        if line.starts_with("ebb") {
            let block = || match numbers(line, "kernel").first() {
                Some(&header) => Start::Kernel(Block::new(header)),
                None => Start::Block(Block::new(numbers(line, "block")[0])),
            };
            let start = edge_in(line).map_or_else(block, |(block, edge)| Start::Edge(block, edge));
            code.ebbs.push(Ebb {
                start,
                entry: values(line).into_iter().map(Some).collect(),
                bundles: Vec::new(),
            });
        } else {
            let ops = line.split("; ").filter(|&op| op != "nop").map(|op| placed(op, &graph, &words));
            let ebb = code.ebbs.values_mut().next_back().expect("an EBB has begun");
            ebb.bundles.push(Bundle::new(ops.collect()));
        }
    }
    (graph, code)
}

fn graph_line<'a>(line: &'a str, graph: &mut Graph, words: &mut Vec<&'a str>) {
    let (results, line) = line.split_once(" = ").unwrap_or(("", line));
    let (results, mut parts) = (values(results), line.split(" -> "));
    let head = parts.next().unwrap_or_default();
    let (word, operands) = (head.split(' ').next().unwrap_or_default(), values(head));
    let edges: Vec<Edge> =
        parts.map(|part| Edge::new(Block::new(numbers(part, "block")[0]), values(part))).collect();
    if word.starts_with("block") {
        graph.blocks.push(Body { parameters: operands.to_vec(), ..Body::default() });
        return;
    }
    let body = graph.blocks.values_mut().next_back().expect("a block has begun");
    let pair = || [edges[0].clone(), edges[1].clone()];
    body.terminator = match word {
        "con" => {
            graph.values[results[0]].constant = Some(Op::Con(Width::D, numbers(head, "")[0] as u128));
            return;
        }
        "br" => Terminator::Br(edges[0].clone()),
        "either" => Terminator::Branch { test: Test::Either, predicate: operands[0], edges: pair() },
        "exactly" => {
            Terminator::Branch { test: Test::Exactly(Sense::True), predicate: operands[0], edges: pair() }
        }
        "jump" => Terminator::Jump { target: operands[0], edges },
        "catch" => Terminator::Catch { next: edges[0].clone(), handler: edges[1].clone() },
        "retn" => Terminator::Retn(operands),
        _ => {
            words.push(word);
            body.insts.push(graph.insts.push(inst(word, head, &results)));
            return;
        }
    };
}

fn inst(word: &str, text: &str, results: &[Value]) -> Inst {
    let operands = values(text);
    let address = || {
        let register = text.split(' ').find_map(BaseRegister::from_name);
        Address {
            base: register.map_or_else(|| Base::Belt(operands[0]), Base::Register),
            index: numbers(text, "*%").first().map(|&index| (Value::new(index), Width::D)),
            offset: offset_in(text).unwrap_or(0),
        }
    };
    let load = || Op::Load { shape: D, address: address(), deferral: Deferral::Delay(0) };
    let (op, effect) = match word {
        "load" => (load(), Effect::Reads),
        "volatile" => (load(), Effect::Writes),
        "store" => (Op::Store { guard: None, address: address(), value: operands[1] }, Effect::Writes),
        "lea" => (Op::Lea(address()), Effect::Pure),
        "stackf" => (Op::Stackf(16), Effect::Writes),
        "args" => (Op::Args(16), Effect::Writes),
        "pick" => (Op::Pick { selector: operands[0], chosen: operands[1], otherwise: None }, Effect::Pure),
        "call" => {
            let target = Target::Direct(Name::Global(Label::Code(RoutineId::new(0), EbbId::ENTRY)));
            (
                Op::Call { target, arguments: operands, returns: Returns::Count(results.len() as u8) },
                Effect::Writes,
            )
        }
        _ => {
            let computation = Opcode::from_name(word).expect("the word is an op").into();
            (Op::Compute { computation, operands, immediate: None }, Effect::Pure)
        }
    };
    let footprint = text.split(' ').find_map(|word| word.strip_prefix('~')).map(|local| Footprint {
        object: local.parse().map_or(Object::Unknown, |local| Object::Local(Local::new(local))),
        ..Footprint::default()
    });
    Inst { op, alternative: None, results: results.into(), effect, footprint, place: None }
}

fn placed(text: &str, graph: &Graph, words: &[&str]) -> Placed<Name, Claim> {
    let (slot, text) = text.split_once(' ').expect("an op has a slot");
    let word = text.split(' ').next().unwrap_or_default();
    let positions: List<BeltPosition> =
        numbers(text, "b").into_iter().map(|n| BeltPosition(n as u8)).collect();
    let number = |prefix| numbers(text, prefix)[0] as u32;
    let sense = text.split(' ').find_map(Sense::from_name);
    let guard = sense.map(|sense| Guard { sense, predicate: positions[0] });
    let list: List<BeltPosition> = positions[usize::from(guard.is_some())..].into();
    let target = || Target::Direct(Name::Ebb(EbbId::new(number("ebb") as usize)));
    let prime = || Role::Prime(Block::new(number("kernel") as usize));
    let along = || edge_in(text).map_or_else(prime, |(block, edge)| Role::Edge(block, edge));
    let end = || Role::End(Block::new(number("block") as usize));
    let inst = |word: &str| {
        let mut same = words.iter().enumerate().filter(|(_, other)| **other == word.trim_end_matches('\''));
        InstId::new(same.nth(word.matches('\'').count()).expect("the graph has the inst").0)
    };
    let mut named = values(text);
    let (op, role) = match word {
        "con" => (Op::Con(Width::D, number("").into()), Role::Constant(named[0])),
        "spill" => (Op::Spill { value: positions[0], offset: number("@") }, Role::Upkeep),
        "exspill" => (Op::Exspill { value: positions[0], offset: number("@") }, Role::Upkeep),
        "fill" => (Op::Fill { offset: number("@"), shape: D }, Role::Upkeep),
        "fillw" => (Op::Fill { offset: number("@"), shape: Width::W.into() }, Role::Upkeep),
        "exfill" => (Op::Exfill { offset: number("@"), shape: D }, Role::Upkeep),
        "scratchf" => (Op::Scratchf(number("")), Role::Upkeep),
        "rescue" => (Op::Rescue(positions.iter().map(|position| 1 << position.0).sum()), Role::Upkeep),
        "retire" => (Op::Retire((0..number("")).map(|_| D).collect()), Role::Upkeep),
        "refuse" => (Op::Refuse(Tag(number("#") as u8)), Role::Upkeep),
        "pickup" => (Op::Pickup(Tag(number("#") as u8)), Role::Inst(inst("load"))),
        "br" => {
            (Op::Br { guard, target: target(), list: Some(list).filter(|list| !list.is_empty()) }, along())
        }
        "inner" => (Op::Inner { target: target(), list }, along()),
        "leave" => (Op::Leave { guard, target: target(), list }, along()),
        "jump" => (Op::Br { guard, target: Target::Belt(positions[0]), list: None }, end()),
        "retn" => (
            Op::Retn { guard, list },
            edge_in(text).map_or_else(end, |(from, edge)| Role::Return(from, edge)),
        ),
        _ => {
            let (id, mut rest) = (inst(word), positions.iter());
            let mut op = graph.insts[id].op.map(|_| *rest.next().expect("it has a position"), |&name| name);
            if let Op::Load { deferral, .. } = &mut op {
                let tag = numbers(text, "#").first().map(|&tag| Deferral::Tagged(Tag(tag as u8)));
                *deferral = tag.unwrap_or_else(|| Deferral::Delay(number("+") as u8));
            }
            if let Op::Load { address, .. } | Op::Store { address, .. } = &mut op {
                address.offset = offset_in(text).unwrap_or(address.offset);
            }
            if named.is_empty() {
                named = graph.insts[id].op.operands();
            }
            named.extend(graph.insts[id].results.iter().copied().take(op.result_count()));
            (op, Role::Inst(id))
        }
    };
    let (reads, drops) = named.split_at(op.operands().len());
    let ahead = numbers(text, "^").first().map_or(0, |&ahead| ahead as u8);
    let note = Claim { reads: reads.into(), drops: drops.into(), ahead, ..Claim::new(role) };
    Placed { slot: Slot(slot.parse().expect("a slot is a number")), op, note }
}
