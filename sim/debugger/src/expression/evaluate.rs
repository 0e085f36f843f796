//! The value of an expression at the present moment.

use std::ops::Range;

use millsim_members::bundle::{BaseRegister, Target};
use millsim_members::conasm::Name;
use millsim_members::{Op, Operand, Width};

use super::{Expression, Type};
use crate::format::{self, Format, little_endian};
use crate::lineage::{FrameLineage, Tag};
use crate::travel::Traveller;
use crate::{Done, misspelt, refuse};

const REGISTERS: [&str; 6] = ["$cycle", "$fp", "$sp", "$dp", "$inp", "$outp"];

/// The frame whose names count.
pub struct Scope<'s> {
    pub traveller: &'s Traveller<'s>,
    pub level: usize,
    pub frame: &'s FrameLineage,
}

#[derive(Clone, Debug)]
pub enum Value {
    Integer(i128),
    Float(f64),
    Operand(Operand),
    /// To the type with so many more stars.
    Pointer(u64, Type, usize),
    /// Bytes of memory. With no type they stand for their address, as an array does; stars make them a pointer.
    Object(Range<u64>, Option<Type>, usize),
}

fn scalar_object(address: u64, ty: Type, stars: usize) -> Value {
    Value::Object(address..address.saturating_add(ty.bytes(stars)), Some(ty), stars)
}

/// What a pointer's sum with an integer, or its difference from one or from another pointer, is in C.
fn pointer_arithmetic(sign: &str, left: &Value, right: &Value) -> Option<Value> {
    Some(match (sign, left, right) {
        ("+" | "-", &Value::Pointer(address, ty, stars), &Value::Integer(count))
        | ("+", &Value::Integer(count), &Value::Pointer(address, ty, stars)) => {
            let count = if sign == "+" { count } else { count.wrapping_neg() };
            Value::Pointer(address.wrapping_add((count as u64).wrapping_mul(ty.bytes(stars))), ty, stars)
        }
        ("-", &Value::Pointer(end, ty, stars), &Value::Pointer(start, ..)) => {
            Value::Integer((i128::from(end) - i128::from(start)) / i128::from(ty.bytes(stars)))
        }
        _ => return None,
    })
}

impl Type {
    /// With so many stars after it.
    fn bytes(self, stars: usize) -> u64 {
        if stars > 0 { Width::D } else { self.width }.bytes().into()
    }

    fn value(self, bits: u128) -> Value {
        match (self.format, self.width) {
            (Format::Float, Width::W) => Value::Float(f32::from_bits(bits as u32).into()),
            (Format::Float, _) => Value::Float(f64::from_bits(bits as u64)),
            (Format::Signed, width) => Value::Integer(width.signed(bits & width.mask())),
            (_, width) => Value::Integer((bits & width.mask()) as i128),
        }
    }
}

impl Scope<'_> {
    pub fn bytes(&self, bytes: &Range<u64>) -> Done<&[u8]> {
        let found = self.traveller.machine.host().peek(bytes.start, bytes.end - bytes.start);
        found
            .filter(|_| !bytes.is_empty())
            .map_or_else(|| refuse(format!("nothing lies at {:#x}", bytes.start)), Ok)
    }

    /// The operand that a belt position or a value's name stands for. `i` also finds `%i.addr` and `%i.07`, as the
    /// compiler names its copies; of several, the newest counts.
    pub fn tag(&self, name: &str) -> Option<&Tag> {
        if let Some(position) = name.strip_prefix('b').and_then(|number| number.parse().ok()) {
            return self.frame.belt().nth(position);
        }
        let (is_exact, name) = name.strip_prefix('%').map_or((false, name), |name| (true, name));
        let newest = |fits: &dyn Fn(&str) -> bool| {
            let named = self.frame.held().filter(|tag| tag.name.as_ref().is_some_and(|own| fits(&own[1..])));
            named.min_by_key(|tag| std::cmp::Reverse(tag.dropped)).or_else(|| self.about_to_be_read(fits))
        };
        let is_copy = |own: &str| {
            own.strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.') && !rest.contains(".next"))
        };
        is_exact.then(|| newest(&|own| own == name)).flatten().or_else(|| newest(&is_copy))
    }

    /// A newer operand that some branch of the routine passes on in this one's name. A loop's variable takes its next
    /// value that way, which the source may say that it has already.
    pub fn successor(&self, tag: &Tag) -> Option<(&Name, &Operand)> {
        let listing = &self.traveller.listing;
        let ebbs = listing.ebbs(listing.routine_of(self.traveller.machine.cursor(self.level).at));
        let ops = ebbs.iter().flat_map(|ebb| &ebb.instructions).flat_map(|instruction| &instruction.ops);
        let passed = ops.filter_map(|op| {
            let Op::Br { target: Target::Direct(target), list: Some(list), .. } = &op.op else { return None };
            let position = ebbs
                .iter()
                .find(|ebb| ebb.address == *target)?
                .entry
                .iter()
                .position(|name| *name == tag.name)?;
            op.reads.get(op.reads.len() - list.len() + position)?.1.as_ref()
        });
        let passed: Vec<_> = passed.collect();
        let newer = self.frame.held().filter(|other| other.dropped > tag.dropped);
        let next = newer
            .filter_map(|other| Some((other.name.as_ref().filter(|name| passed.contains(name))?, other)));
        next.max_by_key(|(_, other)| other.dropped).map(|(name, other)| (name, &other.operand))
    }

    /// An operand that is older than what was watched has no name until an op reads it.
    fn about_to_be_read(&self, fits: &dyn Fn(&str) -> bool) -> Option<&Tag> {
        let cursor = self.traveller.machine.cursor(self.level);
        let mut reads = self.traveller.listing.next_ops(cursor).flat_map(|(_, op)| &op.reads);
        let (position, _) = reads.find(|(_, name)| name.as_ref().is_some_and(|name| fits(&name[1..])))?;
        self.frame.belt().nth(position.0.into())
    }

    fn named(&self, name: &str) -> Done<Value> {
        let Traveller { machine, listing, .. } = self.traveller;
        if let Some(register) = name.strip_prefix('$') {
            let address =
                |address| Ok(Value::Pointer(address, Type { width: Width::B, format: Format::Unsigned }, 0));
            return match (register, BaseRegister::from_name(register)) {
                ("cycle", _) => Ok(Value::Integer(machine.cycle().into())),
                ("sp", _) => address(machine.host().sp()),
                (_, Some(register)) => address(machine.frame(self.level).registers[register as usize]),
                _ => {
                    let advice = format!("they are {}", REGISTERS.join(", "));
                    misspelt(format!("there is no register `{name}`"), name, REGISTERS, &advice)
                }
            };
        }
        let global = name.strip_prefix('@').unwrap_or(name);
        if let Some(tag) = self.tag(name) {
            Ok(Value::Operand(tag.operand.clone()))
        } else if let Some(datum) = listing.datum(global) {
            let ty = Width::from_bytes(datum.size)
                .filter(|&width| width != Width::Q)
                .map(|width| Type { width, format: Format::Signed });
            Ok(Value::Object(datum.address..datum.address.saturating_add(datum.size.into()), ty, 0))
        } else if let Some(address) = listing.image.routine(global).and_then(|routine| routine.address()) {
            Ok(Value::Integer(address.into()))
        } else if name.strip_prefix('b').is_some_and(|number| number.parse::<usize>().is_ok()) {
            refuse(format!("{name} is empty: the belt holds {} operands", self.frame.belt().len()))
        } else {
            let values = self.frame.held().filter_map(|tag| Some(&tag.name.as_ref()?[1..]));
            let values =
                values.filter(|known| name.len() > 2 && !known.starts_with(|it: char| it.is_ascii_digit()));
            misspelt(
                format!("there is no global `{global}`, and this frame holds no value of that name"),
                name.trim_start_matches(['%', '@']),
                values.chain(listing.image.data.iter().map(|datum| &*datum.name)),
                "`info locals` lists the values",
            )
        }
    }

    /// An integer, a float or a pointer.
    pub fn plain(&self, value: Value) -> Done<Value> {
        match value {
            Value::Operand(operand) => match (operand.lane(0), operand.shape()) {
                (_, shape) if !shape.is_scalar() => {
                    refuse(format!("a vector ({shape}) is no number; choose a lane, as in `b0[1]`"))
                }
                (Err(nar), _) => refuse(format!("the operand is {}, and has no value", format::nar(nar))),
                (Ok(bits), shape) => Ok(Value::Integer(shape.width().signed(bits))),
            },
            Value::Object(bytes, None, _) => Ok(Value::Integer(bytes.start.into())),
            Value::Object(bytes, Some(ty), stars) => {
                let bits = little_endian(self.bytes(&bytes)?);
                Ok(stars
                    .checked_sub(1)
                    .map_or(ty.value(bits), |stars| Value::Pointer(bits as u64, ty, stars)))
            }
            plain => Ok(plain),
        }
    }

    pub fn integer(&self, value: Value) -> Done<i128> {
        match self.plain(value)? {
            Value::Integer(number) => Ok(number),
            Value::Pointer(address, ..) => Ok(address.into()),
            _ => refuse("that takes an integer, and not a float"),
        }
    }

    fn float(&self, value: Value) -> Done<f64> {
        match (&value, self.plain(value.clone())?) {
            (_, Value::Float(number)) => Ok(number),
            // Beside a float, an operand's bits are taken for one.
            (Value::Operand(operand), _) if matches!(operand.shape().width(), Width::W | Width::D) => self
                .float(Type { width: operand.shape().width(), format: Format::Float }.value(operand.bits())),
            (_, other) => Ok(self.integer(other)? as f64),
        }
    }

    fn is_true(&self, value: Value) -> Done<bool> {
        Ok(match self.plain(value)? {
            Value::Float(number) => number != 0.0,
            other => self.integer(other)? != 0,
        })
    }

    fn unary(&self, sign: char, value: Value) -> Done<Value> {
        Ok(match (sign, value) {
            ('&', Value::Object(bytes, Some(ty), stars)) => Value::Pointer(bytes.start, ty, stars),
            ('&', Value::Object(bytes, None, _)) => Value::Integer(bytes.start.into()),
            ('&', _) => return refuse("only what lies in memory has an address, and an operand does not"),
            ('!', value) => Value::Integer((!self.is_true(value)?).into()),
            ('~', value) => Value::Integer(!self.integer(value)?),
            (sign, value) => match (sign, self.plain(value)?) {
                ('*', Value::Pointer(address, ty, stars)) => scalar_object(address, ty, stars),
                ('*', other) => scalar_object(self.integer(other)? as u64, Type::POINTER, 0),
                (_, Value::Float(number)) => Value::Float(-number),
                (_, other) => Value::Integer(self.integer(other)?.wrapping_neg()),
            },
        })
    }

    fn cast(&self, ty: Type, stars: usize, value: Value) -> Done<Value> {
        // A global's type is not known, so a cast to a pointer is likelier to mean its bytes than its address only if
        // it has a pointer's size.
        let value = match value {
            Value::Object(bytes, Some(own), 0) if stars > 0 && own.width != Width::D => {
                Value::Integer(bytes.start.into())
            }
            Value::Object(bytes, Some(own), 0)
                if stars == 0 && own.width == ty.width && own.format != Format::Float =>
            {
                return Ok(Value::Object(bytes, Some(ty), 0));
            }
            other => other,
        };
        Ok(match (stars.checked_sub(1), ty.format, self.plain(value.clone())?) {
            (Some(stars), _, plain) => Value::Pointer(self.integer(plain)? as u64, ty, stars),
            (None, Format::Float, _) if ty.width == Width::W => {
                Value::Float((self.float(value)? as f32).into())
            }
            (None, Format::Float, _) => Value::Float(self.float(value)?),
            (None, _, Value::Float(number)) => ty.value(number as i128 as u128),
            (None, _, plain) => ty.value(self.integer(plain)? as u128),
        })
    }

    fn index(&self, base: Value, index: Value) -> Done<Value> {
        match base {
            Value::Operand(operand) if !operand.shape().is_scalar() => {
                let (shape, index) = (operand.shape(), self.integer(index)?);
                let lane = u32::try_from(index).ok().filter(|&lane| lane < shape.lanes());
                let lane =
                    lane.map(|lane| Value::Operand(Operand::from_lane(shape.width(), operand.lane(lane))));
                lane.map_or_else(|| refuse(format!("a {shape} has no lane {index}")), Ok)
            }
            base => match self.plain(base)? {
                pointer @ Value::Pointer(..) => self.unary('*', self.binary("+", pointer, index)?),
                _ => refuse("the size of its elements is not known; write `((int *)name)[3]`"),
            },
        }
    }

    fn binary(&self, sign: &str, left: Value, right: Value) -> Done<Value> {
        let plain = (self.plain(left.clone())?, self.plain(right.clone())?);
        let compare = |order: Option<std::cmp::Ordering>| {
            let (is_less, is_equal, is_greater) =
                order.map_or_else(Default::default, |it| (it.is_lt(), it.is_eq(), it.is_gt()));
            let holds = [
                ("<", is_less),
                ("<=", is_less || is_equal),
                ("==", is_equal),
                ("!=", !is_equal),
                (">=", is_greater || is_equal),
                (">", is_greater),
            ];
            holds.into_iter().find(|&(known, _)| known == sign).map(|(_, holds)| Value::Integer(holds.into()))
        };
        if let (Value::Float(_), _) | (_, Value::Float(_)) = plain {
            let (left, right) = (self.float(left)?, self.float(right)?);
            let number = [("+", left + right), ("-", left - right), ("*", left * right), ("/", left / right)];
            let number =
                number.into_iter().find(|&(known, _)| known == sign).map(|(_, number)| Value::Float(number));
            return compare(left.partial_cmp(&right))
                .or(number)
                .map_or_else(|| refuse(format!("`{sign}` takes no float")), Ok);
        }
        let (left, right) = (self.integer(left)?, self.integer(right)?);
        if let Some(value) = pointer_arithmetic(sign, &plain.0, &plain.1) {
            return Ok(value);
        }
        let number = match sign {
            "/" | "%" if right == 0 => return refuse("that divides by zero"),
            "+" => left.wrapping_add(right),
            "-" => left.wrapping_sub(right),
            "*" => left.wrapping_mul(right),
            "/" => left.wrapping_div(right),
            "%" => left.wrapping_rem(right),
            "&" => left & right,
            "|" => left | right,
            "^" => left ^ right,
            "<<" | ">>" if right < 0 => return refuse("that shifts by a negative count"),
            "<<" => left.unbounded_shl(right.try_into().unwrap_or(u32::MAX)),
            ">>" => left.unbounded_shr(right.try_into().unwrap_or(u32::MAX)),
            _ => return Ok(compare(Some(left.cmp(&right))).expect("the other operators compare")),
        };
        Ok(Value::Integer(number))
    }
}

impl Expression {
    pub fn evaluate(&self, scope: &Scope) -> Done<Value> {
        match self {
            &Self::Integer(number) => Ok(Value::Integer(number)),
            &Self::Float(number) => Ok(Value::Float(number)),
            Self::Name(name) => scope.named(name),
            Self::Unary(sign, inner) => scope.unary(*sign, inner.evaluate(scope)?),
            Self::Binary("&&", sides) => {
                Ok(Value::Integer((sides[0].holds(scope)? && sides[1].holds(scope)?).into()))
            }
            Self::Binary("||", sides) => {
                Ok(Value::Integer((sides[0].holds(scope)? || sides[1].holds(scope)?).into()))
            }
            Self::Binary(sign, sides) => {
                scope.binary(sign, sides[0].evaluate(scope)?, sides[1].evaluate(scope)?)
            }
            Self::Index(parts) => scope.index(parts[0].evaluate(scope)?, parts[1].evaluate(scope)?),
            Self::Cast(ty, stars, inner) => scope.cast(*ty, *stars, inner.evaluate(scope)?),
        }
    }

    pub fn holds(&self, scope: &Scope) -> Done<bool> {
        scope.is_true(self.evaluate(scope)?)
    }
}
