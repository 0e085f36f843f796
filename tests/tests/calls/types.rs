//! Random C types, and values of them.

use fastrand::Rng;
use millsim::{Type, Value};

#[derive(Clone, Copy)]
pub enum Kind {
    Bool,
    Signed(u32),
    Unsigned(u32),
    Float,
    Pointer,
}

/// Each with its name in C and in the library.
pub const SCALARS: [(Kind, &str, Type); 17] = [
    (Kind::Bool, "_Bool", Type::Bool),
    (Kind::Signed(8), "signed char", Type::I8),
    (Kind::Unsigned(8), "unsigned char", Type::U8),
    (Kind::Signed(16), "short", Type::I16),
    (Kind::Unsigned(16), "unsigned short", Type::U16),
    (Kind::Signed(32), "int", Type::I32),
    (Kind::Unsigned(32), "unsigned", Type::U32),
    (Kind::Signed(64), "long", Type::I64),
    (Kind::Unsigned(64), "unsigned long", Type::U64),
    (Kind::Signed(128), "__int128", Type::I128),
    (Kind::Unsigned(128), "unsigned __int128", Type::U128),
    (Kind::Float, "float", Type::F32),
    (Kind::Float, "double", Type::F64),
    (Kind::Float, "long double", Type::F128),
    (Kind::Pointer, "void *", Type::U64),
    (Kind::Signed(32), "word", Type::I32),
    (Kind::Unsigned(1), "enum side", Type::U32),
];
/// The first so many scalars can be bit-fields.
const INTEGERS: usize = 9;
/// The scalar of each lane, and the lanes.
const VECTORS: [(usize, usize); 4] = [(3, 4), (5, 4), (11, 4), (2, 16)];

#[derive(Clone)]
pub enum CType {
    Scalar(usize),
    Bits(usize, u32),
    Vector(usize),
    Array(Box<CType>, usize),
    Record(Box<Record>),
}

#[derive(Clone)]
pub struct Record {
    /// Empty for a nameless member.
    pub tag: String,
    /// For a union, the member that is in use.
    active: Option<usize>,
    attribute: &'static str,
    /// Each may have a nameless bit-field before it.
    fields: Vec<(String, CType, Option<u32>)>,
}

pub struct Types {
    pub rng: Rng,
    pub records: Vec<CType>,
    names: usize,
}

impl Types {
    pub fn new(seed: u64) -> Self {
        let mut types = Self { rng: Rng::with_seed(seed), records: Vec::new(), names: 0 };
        for number in 0..8 {
            let record = types.record(format!("r{number}"));
            types.records.push(record);
        }
        types
    }

    pub fn definitions(&self) -> String {
        let mut text = String::from("typedef int word;\nenum side { LEFT, RIGHT };\n");
        for (number, &(lane, lanes)) in VECTORS.iter().enumerate() {
            let lane = SCALARS[lane].1;
            text += &format!(
                "typedef {lane} v{number} __attribute__((vector_size({lanes} * sizeof({lane}))));\n"
            );
        }
        let records = self.records.iter().filter_map(CType::as_record);
        records.fold(text, |text, record| text + &record.definition() + ";\n")
    }

    /// One that can be passed by value.
    pub fn any(&mut self) -> CType {
        match self.rng.u32(..20) {
            0..9 if !self.records.is_empty() => self.records[self.rng.usize(..self.records.len())].clone(),
            9 => CType::Vector(self.rng.usize(..VECTORS.len())),
            _ => CType::Scalar(self.rng.usize(..SCALARS.len())),
        }
    }

    fn record(&mut self, tag: String) -> CType {
        let count =
            [0, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 7][self.rng.usize(..12)].max(usize::from(tag.is_empty()));
        let active = (count > 0 && self.rng.u32(..4) == 0).then(|| self.rng.usize(..count));
        let attribute = match self.rng.u32(..16) {
            0..3 => "__attribute__((packed))",
            3 => "__attribute__((aligned(16)))",
            4 => "__attribute__((aligned(32)))",
            _ => "",
        };
        let fields = (0..count).map(|_| self.field(!tag.is_empty())).collect();
        CType::Record(Box::new(Record { tag, active, attribute, fields }))
    }

    fn field(&mut self, may_be_nameless: bool) -> (String, CType, Option<u32>) {
        const MOST_LEAVES: usize = 12;
        let padding = (self.rng.u32(..16) == 0).then(|| self.rng.u32(..9));
        let small = |types: &mut Self| loop {
            let ty = types.any();
            if ty.leaves("").len() <= MOST_LEAVES {
                break ty;
            }
        };
        let ty = match self.rng.u32(..20) {
            0 if may_be_nameless => return (String::new(), self.record(String::new()), padding),
            0..4 => {
                let scalar = self.rng.usize(..INTEGERS);
                let most =
                    if let Kind::Signed(bits) | Kind::Unsigned(bits) = SCALARS[scalar].0 { bits } else { 1 };
                CType::Bits(scalar, self.rng.u32(1..=most))
            }
            4 => CType::Array(Box::new(CType::Scalar(2)), self.rng.usize(1..20)),
            5..8 => CType::Array(Box::new(small(self)), self.rng.usize(1..4)),
            8..13 => small(self),
            _ => CType::Scalar(self.rng.usize(..SCALARS.len())),
        };
        self.names += 1;
        (format!("m{}", self.names), ty, padding)
    }
}

impl Record {
    fn keyword(&self) -> &str {
        if self.active.is_some() { "union" } else { "struct" }
    }

    fn definition(&self) -> String {
        let field = |(name, ty, padding): &(String, CType, Option<u32>)| {
            let padding = padding.map(|bits| format!(" int : {bits};")).unwrap_or_default();
            match ty {
                CType::Bits(scalar, bits) => format!("{padding} {} {name} : {bits};", SCALARS[*scalar].1),
                CType::Array(element, length) => format!("{padding} {} {name}[{length}];", element.name()),
                CType::Record(record) if name.is_empty() => format!("{padding} {};", record.definition()),
                _ => format!("{padding} {} {name};", ty.name()),
            }
        };
        let fields: String = self.fields.iter().map(field).collect();
        format!("{} {} {} {{{fields} }}", self.keyword(), self.attribute, self.tag)
    }

    /// The fields that are in use, with those of nameless members in their place.
    fn used(&self) -> Vec<(&str, &CType)> {
        let used =
            self.fields.iter().enumerate().filter(|&(index, _)| self.active.is_none_or(|it| it == index));
        used.flat_map(|(_, (name, ty, _))| match ty {
            CType::Record(record) if name.is_empty() => record.used(),
            _ => vec![(&**name, ty)],
        })
        .collect()
    }
}

impl CType {
    pub fn as_record(&self) -> Option<&Record> {
        if let Self::Record(record) = self { Some(record) } else { None }
    }

    /// Not of a bit-field or an array.
    pub fn name(&self) -> String {
        match self {
            Self::Scalar(scalar) | Self::Bits(scalar, _) => SCALARS[*scalar].1.to_owned(),
            Self::Vector(number) => format!("v{number}"),
            Self::Array(element, _) => element.name(),
            Self::Record(record) => format!("{} {}", record.keyword(), record.tag),
        }
    }

    /// The type that `va_arg` asks for.
    pub fn promoted_name(&self) -> String {
        match self {
            Self::Scalar(0..5) => "int".to_owned(),
            Self::Scalar(scalar) if SCALARS[*scalar].2 == Type::F32 => "double".to_owned(),
            _ => self.name(),
        }
    }

    /// clang passes a struct that is all one scalar as that scalar, and an empty one not at all. Its `va_arg` still
    /// goes by the struct's own alignment, which the call does not show.
    pub fn confuses_va_arg(&self) -> bool {
        self.has_attribute() && self.scalars() <= 1
    }

    fn has_attribute(&self) -> bool {
        match self {
            Self::Array(element, _) => element.has_attribute(),
            Self::Record(record) => {
                !record.attribute.is_empty() || record.fields.iter().any(|(_, ty, _)| ty.has_attribute())
            }
            _ => false,
        }
    }

    /// A vector counts as one.
    fn scalars(&self) -> usize {
        match self {
            Self::Array(element, length) => length * element.scalars(),
            Self::Record(record) => record.fields.iter().map(|(_, ty, _)| ty.scalars()).sum(),
            _ => 1,
        }
    }

    pub fn in_library(&self) -> Type {
        match self {
            _ if matches!(self.kind(), Some(Kind::Pointer)) => Type::Void.pointer(),
            Self::Scalar(scalar) | Self::Bits(scalar, _) => SCALARS[*scalar].2.clone(),
            &Self::Vector(number) => {
                let (lane, lanes) = VECTORS[number];
                Type::Vector { element: Box::new(SCALARS[lane].2.clone()), lanes: lanes as u32 }
            }
            Self::Array(element, length) => element.in_library().array(*length as u32),
            Self::Record(record) => Type::Struct(record.tag.clone()),
        }
    }

    fn kind(&self) -> Option<Kind> {
        match *self {
            Self::Scalar(scalar) => Some(SCALARS[scalar].0),
            Self::Bits(scalar, bits) => Some(match SCALARS[scalar].0 {
                Kind::Signed(_) => Kind::Signed(bits),
                Kind::Unsigned(_) => Kind::Unsigned(bits),
                other => other,
            }),
            _ => None,
        }
    }

    /// Each with its field's name, or an empty one.
    fn parts(&self) -> Vec<(&str, CType)> {
        match self {
            Self::Scalar(_) | Self::Bits(..) => Vec::new(),
            &Self::Vector(number) => vec![("", Self::Scalar(VECTORS[number].0)); VECTORS[number].1],
            Self::Array(element, length) => vec![("", (**element).clone()); *length],
            Self::Record(record) => record.used().into_iter().map(|(name, ty)| (name, ty.clone())).collect(),
        }
    }

    /// The C expression for each scalar in `object`.
    pub fn leaves(&self, object: &str) -> Vec<(String, Kind)> {
        let part = |(index, (name, ty)): (usize, (&str, CType))| match name {
            "" => ty.leaves(&format!("{object}[{index}]")),
            _ => ty.leaves(&format!("{object}.{name}")),
        };
        match self.kind() {
            Some(kind) => vec![(object.to_owned(), kind)],
            None => self.parts().into_iter().enumerate().flat_map(part).collect(),
        }
    }

    /// Each scalar in a value, as an integer. Floats are multiples of a quarter, and count in quarters.
    pub fn numbers(&self, value: &Value) -> Vec<u128> {
        let part = |(index, (name, ty)): (usize, (&str, CType))| {
            let found = if name.is_empty() {
                value.as_array().and_then(|it| it.get(index))
            } else {
                value.field(name)
            };
            ty.numbers(found.unwrap_or_else(|| panic!("{value} is no {}", self.name())))
        };
        let number = match (self.kind(), value) {
            (None, _) => return self.parts().into_iter().enumerate().flat_map(part).collect(),
            (Some(Kind::Float), _) => value.as_float().map(|number| (number * 4.0) as i128),
            (Some(Kind::Pointer), _) => value.as_pointer().map(i128::from),
            (_, &Value::LargeInteger(number)) => Some(number as i128),
            _ => value.as_integer(),
        };
        vec![number.unwrap_or_else(|| panic!("{value} is no {}", self.name())) as u128]
    }

    /// A value that was read, without the members of its unions that are not in use.
    pub fn in_use(&self, value: &Value) -> Value {
        let parts = self.parts().into_iter();
        match value {
            Value::Struct(_) => {
                Value::fields(parts.filter_map(|(name, ty)| Some((name, ty.in_use(value.field(name)?)))))
            }
            Value::Array(elements) => {
                Value::Array(parts.zip(elements).map(|((_, ty), it)| ty.in_use(it)).collect())
            }
            _ => value.clone(),
        }
    }

    pub fn value(&self, rng: &mut Rng) -> Value {
        let parts = self.parts().into_iter();
        match self.kind() {
            Some(Kind::Bool) => rng.bool().into(),
            Some(Kind::Signed(bits)) => Value::Integer(rng.i128(..) >> (128 - bits)),
            Some(Kind::Unsigned(bits)) => {
                let number = rng.u128(..) >> (128 - bits);
                i128::try_from(number).map_or(Value::LargeInteger(number), Value::Integer)
            }
            Some(Kind::Float) => (f64::from(rng.i16(..)) / 4.0).into(),
            Some(Kind::Pointer) => Value::Pointer(rng.u64(..)),
            None if self.as_record().is_some() => {
                Value::fields(parts.map(|(name, ty)| (name, ty.value(rng))))
            }
            None => Value::Array(parts.map(|(_, ty)| ty.value(rng)).collect()),
        }
    }
}
