//! Turns the constant expressions that a function uses into instructions.

use smallvec::smallvec;

use super::editor::{Editor, Rewrite, rewrite};
use crate::ir::*;

pub fn expand(context: &mut Context, function: &mut Function) {
    rewrite(context, function, &mut Expressions);
}

struct Expressions;

impl Rewrite for Expressions {
    fn inst(&mut self, editor: &mut Editor, inst: &Inst) -> Option<Values> {
        if !inst.args.iter().filter_map(|arg| arg.constant()).any(|arg| has_expression(editor.context, arg)) {
            return None;
        }
        let args: Values = inst.args.iter().map(|&arg| computed(editor, arg)).collect();
        Some(editor.emit_many(inst.op.clone(), &args, &editor.result_types(inst)))
    }

    fn exit(&mut self, editor: &mut Editor, exit: &mut Exit) {
        exit.values_mut().for_each(|value| *value = computed(editor, *value));
    }
}

fn has_expression(context: &Context, constant: ConstantId) -> bool {
    match &context.constants[constant] {
        Constant::Expression(..) => true,
        Constant::Members(members) => members.iter().any(|&member| has_expression(context, member)),
        _ => false,
    }
}

/// The parser bounds the depth of this recursion, and the allowance its breadth: a `splat` multiplies what is in it.
fn computed(editor: &mut Editor, value: Value) -> Value {
    if editor.has_refused() {
        return value;
    }
    let Some(constant) = value.constant().filter(|&constant| has_expression(editor.context, constant)) else {
        return value;
    };
    let ty = editor.type_of(value);
    match editor.context.constants[constant].clone() {
        Constant::Expression(op, args) => {
            let args: Values = args.into_iter().map(|arg| computed(editor, Value::Constant(arg))).collect();
            editor.emit(op, &args, ty)
        }
        Constant::Members(members) => (0..).zip(members).fold(editor.zero(ty), |whole, (index, member)| {
            let member = computed(editor, Value::Constant(member));
            if editor.types().is_aggregate(ty) {
                return editor.emit(Op::InsertValue(smallvec![index]), &[whole, member], ty);
            }
            let lane = editor.integer(TypeId::I32, index.into());
            editor.emit(Op::InsertLane, &[whole, member, lane], ty)
        }),
        _ => value,
    }
}
