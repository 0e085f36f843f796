//! Moves lanes between the parts of split vectors, and builds the ops that look across lanes.

use millsim_members::Opcode::{self, *};
use millsim_members::ops::Unit;
use millsim_members::{NarKind, Shape, Width};
use millsim_module::{Type, Value};

use super::lacks;
use super::rewriter::{Parts, Rewriter, Split};

/// What must survive when the lanes of a selector, a count or an index are made narrower.
#[derive(Clone, Copy)]
pub enum Narrowing {
    /// The low bits.
    Modulo,
    /// That it is too large. No width and no lane count reaches 255.
    Saturating,
}

fn lanes_in(code: &Rewriter, part: Type) -> u32 {
    part.shape(code.member.widest_operand).lanes()
}

fn lane(code: &mut Rewriter, part: Value, index: u32) -> Value {
    let shape = code.shape(part);
    match code.constant(part) {
        _ if shape.is_scalar() => part,
        Some(bits) => code.con(shape.element(), bits),
        None => code.with_constant(Extract, part, index.into()),
    }
}

/// Every lane of `value`.
pub fn scalars(code: &mut Rewriter, value: Value) -> Parts {
    let parts = code.parts(value);
    let each = code.shape(parts[0]).lanes();
    let places = parts.iter().flat_map(|&part| (0..each).map(move |index| (part, index)));
    places.map(|(part, index)| lane(code, part, index)).collect()
}

pub fn splat(code: &mut Rewriter, scalar: Value, part: Type) -> Value {
    if part.is_scalar() { scalar } else { code.convert(Splat, scalar, part) }
}

/// Packs scalars into parts.
pub fn assemble(code: &mut Rewriter, scalars: &[Value], part: Type) -> Parts {
    (scalars.chunks(lanes_in(code, part) as usize))
        .map(|group| {
            let start = splat(code, group[0], part);
            (1..).zip(&group[1..]).fold(start, |vector, (index, &scalar)| {
                let index = code.con(Type::B, index);
                code.compute(Inject, None, &[vector, index, scalar], None)[0]
            })
        })
        .collect()
}

/// The lanes of `value`, at whatever width, in parts that have as many lanes as `like`.
pub fn regroup(code: &mut Rewriter, value: Value, like: Type, narrowing: Narrowing) -> Parts {
    let wanted = lanes_in(code, like);
    if wanted == 1 {
        return scalars(code, value);
    }
    let (narrow, narrow_pair) = match narrowing {
        Narrowing::Modulo => (Narrow, Narrowv),
        Narrowing::Saturating => (Narrowus, Narrowusv),
    };
    let mut parts = code.parts(value);
    if lacks(code.member, code.ty(value).width()) {
        let bytes: Parts = parts.iter().map(|&part| code.convert(narrow, part, Type::B)).collect();
        let part = Shape::new(Width::B, wanted).expect("bytes are the narrowest lanes");
        return assemble(code, &bytes, part.into());
    }
    while code.shape(parts[0]).lanes() > wanted {
        parts = parts.iter().flat_map(|&part| code.compute(Widenuv, None, &[part], None)).collect();
    }
    while code.shape(parts[0]).lanes() < wanted {
        parts = parts.chunks(2).map(|pair| code.binary(narrow_pair, pair[0], pair[1])).collect();
    }
    parts
}

/// A lane number as the number of a part and of a lane within it. Both are NaRs if there is no such lane.
fn locate(code: &mut Rewriter, parts: &[Value], index: Value) -> (Value, Value) {
    let each = code.shape(parts[0]).lanes();
    let outside = code.with_constant(Gequ, index, u128::from(each) * parts.len() as u128);
    let index = code.nar_where(outside, NarKind::Undefined, index);
    let part = if each == 1 { index } else { code.with_constant(Shiftru, index, each.ilog2().into()) };
    (part, code.with_constant(And, index, (each - 1).into()))
}

/// [`locate`], for a constant that names a lane.
fn locate_constant(code: &Rewriter, parts: &[Value], index: Value) -> Option<(usize, u32)> {
    let each = code.shape(parts[0]).lanes();
    let index = u32::try_from(code.constant(index)?).ok()?;
    let part = (index / each) as usize;
    (part < parts.len()).then_some((part, index % each))
}

/// `extract`, or a `shuffle` whose indices have as many lanes as one part.
pub fn select(code: &mut Rewriter, opcode: Opcode, parts: &[Value], index: Value) -> Value {
    if opcode == Extract
        && let Some((part, within)) = locate_constant(code, parts, index)
    {
        return lane(code, parts[part], within);
    }
    if let &[whole] = parts {
        return code.binary(opcode, whole, index);
    }
    let (number, within) = locate(code, parts, index);
    let from = |code: &mut Rewriter, part: Value| {
        if code.ty(part).is_scalar() { part } else { code.binary(opcode, part, within) }
    };
    let first = from(code, parts[0]);
    (1..).zip(&parts[1..]).fold(first, |found, (candidate, &part)| {
        let here = code.with_constant(Eql, number, candidate);
        let value = from(code, part);
        code.pick(here, value, found)
    })
}

pub fn inject(code: &mut Rewriter, parts: &[Value], index: Value, scalar: Value) -> Parts {
    let into = |code: &mut Rewriter, part: Value, within: Value| {
        if code.ty(part).is_scalar() {
            scalar
        } else {
            code.compute(Inject, None, &[part, within, scalar], None)[0]
        }
    };
    if let Some((part, within)) = locate_constant(code, parts, index) {
        let (mut parts, within) = (Parts::from(parts), code.con(Type::B, within.into()));
        parts[part] = into(code, parts[part], within);
        return parts;
    }
    let (number, within) = locate(code, parts, index);
    (0..)
        .zip(parts)
        .map(|(candidate, &part)| {
            let here = code.with_constant(Eql, number, candidate);
            let changed = into(code, part, within);
            code.pick(here, changed, part)
        })
        .collect()
}

pub fn shuffle(code: &mut Rewriter, parts: &[Value], indices: Value) -> Parts {
    let part = code.ty(parts[0]);
    if code.has(Unit::Shuffle) && !part.is_scalar() {
        let indices = regroup(code, indices, part, Narrowing::Saturating);
        return indices.into_iter().map(|indices| select(code, Shuffle, parts, indices)).collect();
    }
    let lanes: Parts =
        scalars(code, indices).into_iter().map(|index| select(code, Extract, parts, index)).collect();
    assemble(code, &lanes, part)
}

/// `any` or `all`. Joining the parts first would change which of two NaRs comes first.
pub fn reduce(code: &mut Rewriter, opcode: Opcode, parts: &[Value]) -> Value {
    let first = code.unary(opcode, parts[0]);
    parts[1..].iter().fold(first, |so_far, &part| {
        let next = code.unary(opcode, part);
        code.binary(if opcode == Any { Or } else { And }, so_far, next)
    })
}

pub fn smear(code: &mut Rewriter, opcode: Opcode, parts: &[Value]) -> Parts {
    let shape = code.shape(parts[0]);
    let (all_true, one_true) = (code.con(shape, 1), code.con(shape.element(), 1));
    let mut results = Parts::new();
    // The first lane of the earlier parts that is not false, or else false.
    let mut decided = None;
    for &part in parts {
        let exclusive = code.compute(Smearx, None, &[part], None);
        let mask = if opcode == Smeari { code.unary(Smeari, part) } else { exclusive[0] };
        results.push(decided.map_or(mask, |decided| code.pick(decided, all_true, mask)));
        decided = Some(decided.map_or(exclusive[1], |decided| code.pick(decided, one_true, exclusive[1])));
    }
    results.extend(decided.filter(|_| opcode == Smearx));
    results
}

pub fn left(code: &mut Rewriter, parts: &[Value]) -> Value {
    let each = u128::from(code.shape(parts[0]).lanes());
    let mut later = None;
    for (number, &part) in parts.iter().enumerate().rev() {
        let within = code.unary(Left, part);
        let count = if number == 0 { within } else { code.with_constant(Add, within, each * number as u128) };
        later = Some(later.map_or(count, |later| {
            let ends_here = code.with_constant(Lssu, within, each);
            code.pick(ends_here, count, later)
        }));
    }
    later.expect("a value has a part")
}

pub fn remaining(code: &mut Rewriter, count: Value, result: Split) -> Parts {
    let each = u128::from(lanes_in(code, result.part));
    (0..result.count as u128)
        .map(|number| {
            let rest = if number == 0 { count } else { code.with_constant(Subus, count, each * number) };
            code.convert(Remaining, rest, result.part)
        })
        .collect()
}
