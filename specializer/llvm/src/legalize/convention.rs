//! The calling convention for what LLVM passes in memory: `byval`, `sret` and variable tails.
//!
//! A small struct is a tuple of its fields. The window holds the rest, in this order: a large result, the large
//! arguments, the tail, and the copies that the tail points to. Everything depends on types alone, so that
//! separately compiled files and indirect calls agree.

use smallvec::smallvec;

use super::editor::{Editor, Rewrite, chunks, one, rewrite};
use super::varargs::Flavor;
use crate::ir::*;

const TUPLE_FIELDS: usize = 6;
pub const TUPLE_BYTES: u64 = 64;
const WINDOW_ALIGN: u64 = 16;
const WINDOW_LIMIT: u64 = millsim_module::verify::SIZE_LIMIT as u64;

type Tuple = Vec<(TypeId, u64)>;

/// Says whether any struct became a tuple.
pub fn apply(context: &mut Context, function: &mut Function) -> bool {
    let mut convention =
        Convention { flavor: Flavor::of(context), tail: 0, result: None, made_tuples: false };
    rewrite(context, function, &mut convention);
    convention.made_tuples
}

/// The types and offsets that a small struct travels as. They cover every byte, since a union or a bit-field may
/// live in what LLVM calls padding: a field is widened over the gap after it, and bytes in a row are merged.
pub fn tuple(types: &mut Types, ty: TypeId) -> Option<Tuple> {
    let size = types.size(ty);
    let leaves = types.leaves(ty, TUPLE_BYTES as usize).filter(|_| size <= TUPLE_BYTES)?;
    let ends = leaves.iter().skip(1).map(|&(_, offset)| offset).chain([size]);
    let mut spans: Vec<(TypeId, u64, u64)> =
        leaves.iter().zip(ends).map(|(&(ty, start), end)| (ty, start, end)).collect();
    if spans.len() > TUPLE_FIELDS {
        spans.dedup_by(|next, run| {
            let merges = run.0 == TypeId::I8 && next.0 == TypeId::I8;
            run.2 = if merges { next.2 } else { run.2 };
            merges
        });
    }
    let mut tuple = vec![];
    for (field, start, end) in spans {
        if u64::from(types.bits(field)) == 8 * (end - start) {
            tuple.push((field, start));
        } else {
            tuple.extend(
                chunks(end - start, 8).map(|(size, offset)| (types.integer(8 * size as u32), start + offset)),
            );
        }
    }
    (tuple.len() <= TUPLE_FIELDS).then_some(tuple)
}

/// Gives out the places in a window.
#[derive(Default)]
struct Window {
    size: u64,
}

impl Window {
    fn place(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align.min(WINDOW_ALIGN));
        self.size = (offset + size).min(WINDOW_LIMIT);
        offset
    }
}

/// What a caller puts at some offset in its window.
enum Content {
    Value(Value),
    Copy {
        source: Value,
        bytes: u64,
    },
    /// The address of another offset.
    Pointer(u64),
}

/// What a function does with its `sret` object when it returns.
enum Returned {
    Tuple(Value, Tuple),
    /// It needs more alignment than a window has, so it was built elsewhere.
    Copy {
        source: Value,
        offset: u64,
        bytes: u64,
    },
}

struct Convention {
    flavor: Flavor,
    /// Where this function's tail starts in its window.
    tail: u64,
    result: Option<Returned>,
    made_tuples: bool,
}

fn window_address(editor: &mut Editor, offset: u64) -> Value {
    let window = editor.emit(Op::Intrinsic(Intrinsic::Window), &[], TypeId::POINTER);
    editor.offset(window, offset)
}

impl Convention {
    fn tuple(&mut self, editor: &mut Editor, ty: TypeId) -> Option<Tuple> {
        tuple(&mut editor.context.types, ty).inspect(|_| self.made_tuples = true)
    }

    /// Gives the address at which the function's body finds a `byval` or `sret` object.
    fn receive(&mut self, editor: &mut Editor, window: &mut Window, ty: TypeId, passing: Passing) -> Value {
        let (size, own_align) = (editor.types().size(ty), editor.types().align(ty));
        let align = passing.align.map_or(own_align, u64::from);
        let is_result = passing.by_value.is_none();
        let Some(tuple) = self.tuple(editor, ty) else {
            let offset = window.place(size, WINDOW_ALIGN);
            let address = window_address(editor, offset);
            if align <= WINDOW_ALIGN {
                return address;
            }
            let aligned = editor.slot(size, align);
            match is_result {
                true => self.result = Some(Returned::Copy { source: aligned, offset, bytes: size }),
                false => editor.copy_memory(aligned, address, size),
            }
            return aligned;
        };
        let object = editor.slot(size, align);
        if is_result {
            editor.function.results.extend(tuple.iter().map(|&(ty, _)| ty));
            self.result = Some(Returned::Tuple(object, tuple));
            return object;
        }
        for (ty, offset) in tuple {
            let field = editor.function.new_local(ty);
            editor.function.blocks[BlockId::ENTRY].params.push(field);
            editor.store(Access::default(), object, offset, Value::Local(field));
        }
        object
    }

    fn call(&mut self, editor: &mut Editor, inst: &Inst, call: &Call) -> Option<Values> {
        let passed: Vec<(Value, Passing)> =
            inst.args[1..].iter().copied().zip(call.passing.iter().copied()).collect();
        let (fixed, tail) = passed.split_at(call.fixed.unwrap_or(passed.len()));
        if tail.is_empty() && fixed.iter().all(|(_, passing)| passing.object().is_none()) {
            return None;
        }
        let (mut args, mut window, mut contents): (Values, _, _) =
            (smallvec![inst.args[0]], Window::default(), vec![]);
        let (mut tuple_result, mut window_result) = (vec![], None);
        for &(arg, passing) in fixed {
            let Some(ty) = passing.object() else {
                args.push(arg);
                continue;
            };
            let bytes = editor.types().size(ty);
            match (self.tuple(editor, ty), passing.by_value) {
                (Some(tuple), Some(_)) => {
                    args.extend(
                        tuple.into_iter().map(|(ty, offset)| editor.load(Access::default(), arg, offset, ty)),
                    );
                }
                (Some(tuple), None) => {
                    tuple_result.extend(tuple.into_iter().map(|(ty, offset)| (ty, arg, offset)))
                }
                (None, Some(_)) => {
                    contents.push((window.place(bytes, WINDOW_ALIGN), Content::Copy { source: arg, bytes }))
                }
                (None, None) => window_result = Some((arg, window.place(bytes, WINDOW_ALIGN), bytes)),
            }
        }
        lay_out_tail(editor, Flavor::of_call(editor.context, inst), tail, &mut window, &mut contents);
        if window.size >= WINDOW_LIMIT {
            return editor.unsupported(inst, "passing a gigabyte by value");
        }
        let opened = (window.size > 0).then(|| open(editor, window, contents));
        args.extend(opened);
        let mut types = editor.result_types(inst);
        types.extend(tuple_result.iter().map(|&(ty, ..)| ty));
        let call = Call { has_window: opened.is_some(), allocates: call.allocates, ..Call::default() };
        let results = editor.emit_many(Op::Call(Box::new(call)), &args, &types);
        for ((_, object, offset), &field) in tuple_result.into_iter().zip(&results[inst.results.len()..]) {
            editor.store(Access::default(), object, offset, field);
        }
        if let (Some((object, offset, bytes)), Some(opened)) = (window_result, opened) {
            let source = editor.offset(opened, offset);
            editor.copy_memory(object, source, bytes);
        }
        Some(results)
    }
}

fn lay_out_tail(
    editor: &Editor,
    flavor: Flavor,
    tail: &[(Value, Passing)],
    window: &mut Window,
    contents: &mut Vec<(u64, Content)>,
) {
    window.place(0, WINDOW_ALIGN);
    let mut pointed_to = vec![];
    for &(arg, passing) in tail {
        let ty = passing.by_value.unwrap_or(editor.type_of(arg));
        let bytes = editor.types().size(ty);
        let align = passing
            .by_value
            .and(passing.align)
            .map_or(flavor.align_of(editor.types(), ty), |own| flavor.align(own.into()));
        let slot = bytes.next_multiple_of(flavor.align(1));
        match passing.by_value {
            None => contents.push((window.place(slot, align), Content::Value(arg))),
            Some(_) if flavor == Flavor::Mill => pointed_to.push((window.place(8, 8), arg, bytes, align)),
            Some(_) => contents.push((window.place(slot, align), Content::Copy { source: arg, bytes })),
        }
    }
    for (pointer, source, bytes, align) in pointed_to {
        let copy = window.place(bytes, align);
        contents.extend([(pointer, Content::Pointer(copy)), (copy, Content::Copy { source, bytes })]);
    }
}

fn open(editor: &mut Editor, window: Window, contents: Vec<(u64, Content)>) -> Value {
    let start = editor.emit(Op::Intrinsic(Intrinsic::OpenWindow(window.size as u32)), &[], TypeId::POINTER);
    for (offset, content) in contents {
        match content {
            // The window opens zeroed.
            Content::Value(value) if editor.known(value) == Some(0) => {}
            Content::Value(value) => editor.store(Access::default(), start, offset, value),
            Content::Pointer(target) => {
                let pointer = editor.offset(start, target);
                editor.store(Access::default(), start, offset, pointer);
            }
            Content::Copy { source, bytes } => {
                let destination = editor.offset(start, offset);
                editor.copy_memory(destination, source, bytes);
            }
        }
    }
    start
}

impl Rewrite for Convention {
    fn enter(&mut self, editor: &mut Editor, block: BlockId) {
        if block != BlockId::ENTRY {
            return;
        }
        let mut window = Window::default();
        for param in std::mem::take(&mut editor.function.blocks[block].params) {
            let passing = editor.function.passing[&param];
            match passing.by_value.or(passing.struct_result.filter(|_| self.result.is_none())) {
                Some(ty) => {
                    let object = self.receive(editor, &mut window, ty, passing);
                    editor.replace(param, object);
                }
                None => editor.function.blocks[block].params.push(param),
            }
        }
        self.tail = window.place(0, WINDOW_ALIGN);
    }

    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values> {
        match &inst.op {
            Op::Call(call) if call.passing.len() + 1 == inst.args.len() => {
                return self.call(editor, inst, call);
            }
            Op::VaArg => return one(self.flavor.next(editor, inst.args[0], editor.result_type(inst))),
            Op::Intrinsic(Intrinsic::VaCopy) => self.flavor.copy(editor, inst.args[0], inst.args[1]),
            Op::Intrinsic(Intrinsic::VaStart) => {
                let tail = window_address(editor, self.tail);
                self.flavor.start(editor, inst.args[0], tail);
            }
            _ => return None,
        }
        Some(smallvec![])
    }

    fn exit(&mut self, editor: &mut Editor, exit: &mut Exit) {
        match (&exit.kind, &self.result) {
            (ExitKind::Return, Some(Returned::Tuple(object, tuple))) => {
                exit.args.extend(
                    tuple.iter().map(|&(ty, offset)| editor.load(Access::default(), *object, offset, ty)),
                );
            }
            (ExitKind::Return, &Some(Returned::Copy { source, offset, bytes })) => {
                let destination = window_address(editor, offset);
                editor.copy_memory(destination, source, bytes);
            }
            _ => {}
        }
    }
}
