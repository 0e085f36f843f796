//! A call's arguments or results as bytes, laid out by the load module's rules and so for every member.

use millsim_members::Width;
use millsim_module::interface::{Piece, Records, Route, SourceType};

use super::program::Callable;
use crate::layout::spans;
use crate::value::decode;
use crate::value::encode::{self, Encoder, Misfit};
use crate::{CallError, Message, Value};

const GUESSED: &str = "\n  those types are guessed from its shapes; compile C with debug information, or give genAsm a `signature`";

#[derive(Default)]
pub(super) struct Packet {
    /// The bytes of each operand, in a row.
    pub operands: Vec<u8>,
    pub window: Vec<u8>,
}

pub(super) fn operand_bytes(piece: &Piece) -> usize {
    piece.ty.fixed().map_or(0, |shape| shape.bytes() as usize)
}

impl Packet {
    /// Checks and lays out arguments. With it comes the number of the argument that each outgoing buffer is in.
    pub fn of_arguments(
        Callable { signature, interface, plan }: &Callable,
        arguments: &[Value],
        records: &Records,
        encoder: &mut Encoder,
    ) -> Result<(Self, Vec<usize>), CallError> {
        let (wanted, given) = (interface.parameters.len(), arguments.len());
        let caveat = if signature.is_guessed { GUESSED } else { "" };
        if given < wanted || (given > wanted && !interface.is_variadic) {
            let (bound, plural) =
                (if interface.is_variadic { "at least " } else { "" }, if wanted == 1 { "" } else { "s" });
            let text = format!("`{signature}` takes {bound}{wanted} argument{plural}, not {given}{caveat}");
            return Err(CallError::Count(Message::of(text)));
        }
        let mut packet = Self { operands: Vec::new(), window: vec![0; plan.window_bytes as usize] };
        let mut owners = Vec::new();
        encoder.is_lenient = signature.is_guessed;
        for (index, value) in arguments.iter().enumerate() {
            let parameter = interface.parameters.get(index);
            let placed = match parameter {
                Some(it) => {
                    encoder.object(&it.ty, value).map(|bytes| packet.put(&plan.parameters[index], &bytes))
                }
                None => packet.add_to_tail(value, records, encoder),
            };
            placed.map_err(|misfit| {
                let name = parameter.and_then(|it| it.name.as_ref());
                let name = name.map(|name| format!(" (`{name}`)")).unwrap_or_default();
                let text = format!(
                    "argument {}{name}: {}\n  in a call of `{signature}`{caveat}",
                    index + 1,
                    misfit.text()
                );
                CallError::Argument { index, message: Message::of(text) }
            })?;
            owners.resize(encoder.outgoing.len(), index);
        }
        Ok((packet, owners))
    }

    /// The window is large enough already.
    pub fn put(&mut self, route: &Route, object: &[u8]) {
        match route {
            Route::Window(offset) => self.window[*offset as usize..][..object.len()].copy_from_slice(object),
            Route::Belt(pieces) => {
                for (piece, span) in pieces.iter().zip(spans(pieces, object.len() as u32)) {
                    let end = self.operands.len() + operand_bytes(piece);
                    self.operands.extend(&object[span.start as usize..span.end as usize]);
                    self.operands.resize(end, 0);
                }
            }
        }
    }

    /// As C passes variable arguments: `docs/genasm.md` has the rules.
    fn add_to_tail(&mut self, value: &Value, records: &Records, encoder: &mut Encoder) -> Result<(), Misfit> {
        let ty = match value {
            Value::Cast(ty, _) => encode::source(ty)?,
            _ => usual_type(value)?,
        };
        let mut object = encoder.object(&ty, value)?;
        let promoted = match ty {
            SourceType::Float(Width::W) => Some(SourceType::Float(Width::D)),
            SourceType::Bool | SourceType::Char | SourceType::Signed(_) | SourceType::Unsigned(_) => {
                (object.len() < 4).then_some(SourceType::Signed(Width::W))
            }
            SourceType::Array { .. } => return Err("an array cannot be passed by value".into()),
            _ => None,
        };
        if let Some(promoted) = promoted {
            object = encoder.object(&promoted, &decode::value(&ty, &object, records)?)?;
        } else if let SourceType::Record(name) = &ty
            && records.sole_scalar(&ty).is_none()
        {
            object = match records.0[name].fields.iter().all(|field| records.size(&field.ty) == Some(0)) {
                true => Vec::new(),
                false => encoder.copy(&ty, value)?.to_le_bytes().to_vec(),
            };
        }
        self.window.resize(self.window.len().next_multiple_of(object.len().clamp(4, 16)), 0);
        self.window.extend(object);
        Ok(())
    }

    /// The values of these types, which travel by these routes.
    pub fn values<'a>(
        &self,
        routed: impl Iterator<Item = (&'a SourceType, &'a Route)>,
        records: &Records,
    ) -> Result<Vec<Value>, CallError> {
        let mut operands = &self.operands[..];
        let value = |(ty, route): (&SourceType, &Route)| match route {
            Route::Window(offset) => decode::value(ty, &self.window[*offset as usize..], records),
            Route::Belt(pieces) => {
                let mut object = vec![0; decode::size(ty, records)?];
                for (piece, span) in pieces.iter().zip(spans(pieces, object.len() as u32)) {
                    object[span.start as usize..span.end as usize].copy_from_slice(&operands[..span.len()]);
                    operands = &operands[operand_bytes(piece)..];
                }
                decode::value(ty, &object, records)
            }
        };
        routed.map(value).collect::<Result<_, _>>().map_err(CallError::value)
    }
}

/// The type that C gives such a literal.
fn usual_type(value: &Value) -> Result<SourceType, Misfit> {
    Ok(match *value {
        Value::Bool(_) => SourceType::Bool,
        Value::Integer(number) if i32::try_from(number).is_ok() => SourceType::Signed(Width::W),
        Value::Integer(number) if u32::try_from(number).is_ok() => SourceType::Unsigned(Width::W),
        Value::Integer(number) if i64::try_from(number).is_ok() => SourceType::Signed(Width::D),
        Value::Integer(number) if u64::try_from(number).is_ok() => SourceType::Unsigned(Width::D),
        Value::Integer(_) => SourceType::Signed(Width::Q),
        Value::LargeInteger(_) => SourceType::Unsigned(Width::Q),
        Value::F32(_) | Value::F64(_) => SourceType::Float(Width::D),
        Value::F128(_) => SourceType::Float(Width::Q),
        Value::Struct(_) => {
            return Err("a struct in a tail needs a cast, as in `(struct point){1, 2}`".into());
        }
        Value::Out(Some(_)) => SourceType::pointer_to(SourceType::Char),
        _ => SourceType::pointer_to(SourceType::Void),
    })
}
