//! Gives the integer arguments of `printf` and its kin the widths that a constant format asks for.
//!
//! `printf("%d %d", sizeof a, sizeof b)` is undefined, but common, because it works where every argument has a
//! slot of eight bytes. In a Mill's tail one wrong width would shift all the arguments after it.

use super::editor::{Editor, rewrite};
use super::varargs::standard_name;
use crate::ir::*;

/// The last fixed argument of each is the format.
const PRINTERS: &[&str] = &["asprintf", "dprintf", "fprintf", "printf", "snprintf", "sprintf"];

/// What a format takes from the tail.
#[derive(Clone, Copy)]
enum Wanted {
    Integer(Sign, u32),
    Float,
}

pub fn fit_arguments(context: &mut Context, function: &mut Function) {
    if !function.insts().any(|inst| format_of(context, inst).is_some()) {
        return;
    }
    rewrite(context, function, &mut |editor: &mut Editor, inst: &Inst| {
        let (format, tail) = format_of(editor.context, inst)?;
        let mut args = inst.args.clone();
        for (arg, wanted) in args[tail..].iter_mut().zip(wanted_by(format)) {
            let ty = editor.type_of(*arg);
            let is_integer = [TypeId::I32, TypeId::I64, TypeId::POINTER].contains(&ty);
            match wanted {
                Wanted::Integer(sign, bits) if is_integer && editor.width(*arg) != bits => {
                    *arg = editor.resize(sign, *arg, bits)
                }
                _ => {}
            }
        }
        (args != inst.args).then(|| editor.emit_many(inst.op.clone(), &args, &editor.result_types(inst)))
    });
}

/// The format of a call that prints only scalars, and where the tail starts among its operands.
fn format_of<'a>(context: &'a Context, inst: &Inst) -> Option<(&'a [u8], usize)> {
    let Op::Call(call) = &inst.op else { return None };
    let fixed = call.fixed?;
    if !PRINTERS.contains(&standard_name(context.external_callee(inst)?))
        || call.passing.iter().any(|passing| passing.by_value.is_some())
    {
        return None;
    }
    let Constant::Address { global, offset } = context.constants[inst.args.get(fixed)?.constant()?] else {
        return None;
    };
    let Global { kind: GlobalKind::Variable(variable), linkage, .. } = &context.globals[global] else {
        return None;
    };
    let is_final = variable.is_constant && *linkage != Linkage::Weak;
    let Constant::Bytes(bytes) = &context.constants[variable.initializer.filter(|_| is_final)?] else {
        return None;
    };
    Some((bytes.get(usize::try_from(offset).ok()?..)?.split(|&byte| byte == 0).next()?, fixed + 1))
}

/// Ends before the first conversion that is not C's.
fn wanted_by(format: &[u8]) -> Vec<Wanted> {
    let (mut wanted, mut bytes) = (vec![], format.iter());
    while bytes.any(|&byte| byte == b'%') {
        let mut bits = 32;
        let conversion = loop {
            match bytes.next() {
                Some(b' ' | b'#' | b'\'' | b'+' | b'-' | b'.' | b'0'..=b'9' | b'h') => {}
                Some(b'*') => wanted.push(Wanted::Integer(Sign::Signed, 32)),
                Some(b'l' | b'L' | b'j' | b'z' | b't') => bits = 64,
                Some(b'%') => break None,
                Some(b'c') => break Some(Wanted::Integer(Sign::Signed, 32)),
                Some(b'd' | b'i') => break Some(Wanted::Integer(Sign::Signed, bits)),
                Some(b'u' | b'o' | b'x' | b'X' | b'b' | b'B') => {
                    break Some(Wanted::Integer(Sign::Unsigned, bits));
                }
                Some(b'p' | b's' | b'n') => break Some(Wanted::Integer(Sign::Unsigned, 64)),
                Some(b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G') => break Some(Wanted::Float),
                _ => return wanted,
            }
        };
        wanted.extend(conversion);
    }
    wanted
}
