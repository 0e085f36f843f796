//! Inline assembly with no instructions in it, which programs use to hide a value from the optimizer.

use smallvec::smallvec;

use super::editor::{Editor, one, rewrite};
use crate::ir::*;

pub fn remove(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let Op::Assembly(assembly) = &inst.op else { return None };
        let is_blank = |line: &str| {
            let line = line.trim();
            line.is_empty() || line.starts_with('#') || line.starts_with("/*") && line.ends_with("*/")
        };
        if !assembly.text.lines().all(is_blank) {
            return editor.unsupported(inst, format!("inline assembly {:?}", assembly.text));
        }
        let ty = editor.result_type(inst);
        let mut result = editor.zero(ty);
        for (index, input) in (0..).zip(tied_inputs(editor, &assembly.constraints, &inst.args)) {
            let Some(input) = input else { continue };
            match editor.types().member(ty, index.into()).filter(|_| editor.types().is_aggregate(ty)) {
                Some((field, _)) => {
                    let input = converted(editor, input, field);
                    result = editor.emit(Op::InsertValue(smallvec![index]), &[result, input], ty);
                }
                None => result = converted(editor, input, ty),
            }
        }
        one(result)
    });
}

/// For each output that is a result, the input that shares its register. An input that is tied to an output in
/// memory is stored there.
fn tied_inputs(editor: &mut Editor, constraints: &str, args: &[Value]) -> Vec<Option<Value>> {
    enum Output {
        Result(usize),
        Memory(Option<Value>),
    }
    let (mut outputs, mut results, mut args) = (vec![], vec![], args.iter().copied());
    for constraint in constraints.split(',').filter(|constraint| !constraint.starts_with(['~', '!'])) {
        if !constraint.starts_with('=') {
            let tie =
                constraint.split('|').next().and_then(|number| outputs.get(number.parse::<usize>().ok()?));
            match (tie, args.next()) {
                (Some(&Output::Result(index)), input) => results[index] = input,
                (Some(&Output::Memory(Some(address))), Some(input))
                    if editor.type_of(address) == TypeId::POINTER =>
                {
                    editor.store(Access::default(), address, 0, input);
                }
                _ => {}
            }
        } else if constraint.contains('*') {
            outputs.push(Output::Memory(args.next()));
        } else {
            outputs.push(Output::Result(results.len()));
            results.push(None);
        }
    }
    results
}

fn converted(editor: &mut Editor, value: Value, ty: TypeId) -> Value {
    match editor.type_of(value) {
        same if same == ty => value,
        other if editor.types().bits(other).min(editor.types().bits(ty)) == 0 => editor.zero(ty),
        _ => editor.extract_bits(value, 0, ty),
    }
}
