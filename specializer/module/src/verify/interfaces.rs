//! The rules for source-level signatures and records.

use super::{Check, LIST_LIMIT, SIZE_LIMIT, list, require};
use crate::interface::{DEPTH_LIMIT, Interface, Passing, Record, Records, SourceType, Unplanned};
use crate::{Definition, Signature};

/// Gives the name of the record that breaks a rule, with the rule.
pub fn check_records(records: &Records) -> Result<(), (&str, String)> {
    if let Some(name) = records.too_deep() {
        return Err((name, format!("it holds itself, or structs nested more than {DEPTH_LIMIT} deep")));
    }
    (records.0.iter())
        .try_for_each(|(name, it)| check_record(records, it).map_err(|rule| (name.as_str(), rule)))
}

fn check_record(records: &Records, record: &Record) -> Check {
    require!(record.size <= SIZE_LIMIT, "it can have at most 1 GiB");
    require!(record.align.is_power_of_two(), "its alignment is not a power of two");
    for field in &record.fields {
        let (name, ty) = (&field.name, &field.ty);
        let size =
            records.size(ty).ok_or_else(|| format!("its field `{name}` is a `{ty}`, which has no size"))?;
        let mut bytes = u64::from(size);
        if let Some(bits) = field.bits {
            use SourceType::*;
            require!(
                matches!(ty, Bool | Char | Signed(_) | Unsigned(_)),
                "its bit-field `{name}` is no integer"
            );
            require!(bits.first < 8, "its bit-field `{name}` must start at bit 0 to 7 of a byte");
            require!((1..=8 * size).contains(&bits.count), "the width of `{name}` does not fit a `{ty}`");
            bytes = (bits.first + bits.count).div_ceil(8).into();
        }
        require!(
            u64::from(field.offset) + bytes <= record.size.into(),
            "its field `{name}` lies past its size"
        );
    }
    if let Passing::Belt(pieces) = &record.passing {
        let offsets = pieces.iter().map(|piece| piece.offset).chain([record.size]);
        require!(
            offsets.is_sorted_by(|a, b| a < b),
            "the offsets that it is passed at must rise, within its size"
        );
        require!(
            pieces.iter().all(|it| it.ty.fixed().is_some()),
            "it must be passed in shapes of a fixed size"
        );
    }
    Ok(())
}

/// An interface that was packed for a host need not describe its function's shapes.
pub fn check_interface(records: &Records, interface: &Interface, definition: &Definition) -> Check {
    require!(!matches!(definition, Definition::Data(_)), "data cannot have a signature");
    let operands = |ty: &SourceType| match ty {
        SourceType::Record(name)
            if let Some(Record { passing: Passing::Belt(pieces), .. }) = records.get(name) =>
        {
            pieces.len().max(1)
        }
        _ => 1,
    };
    require!(
        interface.types().map(operands).sum::<usize>() <= 2 * LIST_LIMIT,
        "its signature is too long: a function can have at most {LIST_LIMIT} parameters, and as many results"
    );
    let planned = match interface.plan(records) {
        Ok(plan) => plan.signature(),
        Err(Unplanned::Unknown(_)) if interface.packed_for.is_some() => return Ok(()),
        Err(unknown @ Unplanned::Unknown(_)) => return Err(format!("{unknown}; declare it with `passed`")),
        Err(other) => return Err(other.to_string()),
    };
    if let (Definition::Function(function), None) = (definition, &interface.packed_for) {
        let own = function.signature();
        require!(
            own.matches(&planned),
            "its signature means {}, but it is {}",
            shapes(&planned),
            shapes(&own)
        );
    }
    Ok(())
}

fn shapes(signature: &Signature) -> String {
    format!("{} -> {}", list(&signature.parameters), list(&signature.results))
}
