//! Structs and unions: their layout, how they are passed, and how those of two modules meet.

use std::collections::{BTreeMap, BTreeSet};

use super::{DEPTH_LIMIT, Interface, SourceType};
use crate::Type;

/// A module's records by name. None holds itself, and each that another holds by value is here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Records(pub BTreeMap<String, Record>);

millsim_members::named_enum! {
    pub enum RecordKind {
        Struct = "struct",
        Union = "union",
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: RecordKind,
    pub size: u32,
    pub align: u32,
    /// Each lies within the size.
    pub fields: Vec<Field>,
    pub passing: Passing,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Empty for a nameless struct or union, whose own fields C shows in its place.
    pub name: String,
    pub ty: SourceType,
    /// In bytes.
    pub offset: u32,
    pub bits: Option<Bits>,
}

/// Where a bit-field is, from bit 0 of the byte at its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// Less than 8.
    pub first: u32,
    pub count: u32,
}

/// How a record travels as an argument or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    /// As these operands, in the order of their offsets.
    Belt(Vec<Piece>),
    Window,
    /// The compiler that laid it out did not say.
    Unknown,
}

/// An operand with an object's bytes from `offset` on: as many as fit, but none of the next piece's or past the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub ty: Type,
    pub offset: u32,
}

impl Records {
    pub fn get(&self, name: &str) -> Option<&Record> {
        self.0.get(name)
    }

    /// `None` for what has no size: `void`, a function, or a record that is only declared.
    pub fn size(&self, ty: &SourceType) -> Option<u32> {
        match ty {
            SourceType::Record(name) => Some(self.get(name)?.size),
            SourceType::Array { element, length } => self.size(element)?.checked_mul(*length),
            _ => Some(ty.operand()?.fixed()?.bytes()),
        }
    }

    pub fn align(&self, ty: &SourceType) -> Option<u32> {
        match ty {
            SourceType::Record(name) => Some(self.get(name)?.align),
            SourceType::Array { element, .. } => self.align(element),
            _ => self.size(ty),
        }
    }

    /// The one number, pointer or vector that is all of a type. C passes a record that has one as that, in a tail too.
    pub fn sole_scalar<'a>(&'a self, ty: &'a SourceType) -> Option<&'a SourceType> {
        match ty {
            SourceType::Array { element, length } => self.sole_scalar(element).filter(|_| *length == 1),
            SourceType::Record(name) => {
                let record = self.get(name)?;
                let mut filled = record.fields.iter().filter(|field| self.size(&field.ty) != Some(0));
                let only = filled.next().filter(|_| filled.next().is_none())?;
                self.sole_scalar(&only.ty).filter(|scalar| self.size(scalar) == Some(record.size))
            }
            _ => ty.operand().map(|_| ty),
        }
    }

    /// The name of a record that holds itself, or that is nested past [`DEPTH_LIMIT`].
    pub fn too_deep(&self) -> Option<&str> {
        fn held(mut ty: &SourceType) -> Option<&str> {
            while let SourceType::Array { element, .. } = ty {
                ty = element;
            }
            if let SourceType::Record(name) = ty { Some(name) } else { None }
        }
        let mut deep: BTreeSet<&str> = self.0.keys().map(String::as_str).collect();
        for _ in 0..DEPTH_LIMIT {
            let holds_deep = |name: &&str| {
                self.0[*name]
                    .fields
                    .iter()
                    .filter_map(|field| held(&field.ty))
                    .any(|held| deep.contains(held))
            };
            deep = deep.iter().copied().filter(holds_deep).collect();
        }
        deep.first().copied()
    }

    /// Those that the interfaces name, directly or through others.
    pub fn reached_by<'a>(&self, interfaces: impl IntoIterator<Item = &'a Interface>) -> Self {
        let types = interfaces.into_iter().flat_map(Interface::types);
        let mut wanted: Vec<&str> = types.filter_map(SourceType::record_name).collect();
        let mut reached = Self::default();
        while let Some(name) = wanted.pop() {
            if let Some(record) = self.get(name).filter(|_| reached.get(name).is_none()) {
                wanted.extend(record.fields.iter().filter_map(|field| field.ty.record_name()));
                reached.0.insert(name.to_owned(), record.clone());
            }
        }
        reached
    }

    /// Takes in another module's records. One that differs from its namesake here gets a new name, also in
    /// `interfaces`, which are that module's.
    pub fn adopt<'a>(&mut self, other: &Self, interfaces: impl IntoIterator<Item = &'a mut Interface>) {
        let renamed = self.new_names(other);
        let rename = |ty: &mut SourceType| {
            if let Some(name) = ty.record_name_mut()
                && let Some(new) = renamed.get(name.as_str())
            {
                new.clone_into(name);
            }
        };
        interfaces.into_iter().flat_map(Interface::types_mut).for_each(rename);
        for (name, record) in &other.0 {
            let kept =
                self.0.entry(renamed.get(name.as_str()).unwrap_or(name).clone()).or_insert_with(|| {
                    let mut record = record.clone();
                    record.fields.iter_mut().for_each(|field| rename(&mut field.ty));
                    record
                });
            if kept.passing == Passing::Unknown {
                (kept.passing, kept.align) = (record.passing.clone(), record.align);
            }
        }
    }

    /// For each of another module's records that differs from its namesake here, or that names one that does.
    fn new_names<'o>(&self, other: &'o Self) -> BTreeMap<&'o str, String> {
        let (mut differing, mut users) = (Vec::new(), BTreeMap::<&str, Vec<&str>>::new());
        for (name, record) in &other.0 {
            let Some(own) = self.get(name) else { continue };
            differing.extend((!own.is_like(record)).then_some(name.as_str()));
            for named in record.fields.iter().filter_map(|field| field.ty.record_name()) {
                users.entry(named).or_default().push(name);
            }
        }
        let mut renamed = BTreeMap::new();
        while let Some(name) = differing.pop() {
            if !renamed.contains_key(name) {
                let is_free = |new: &String| self.get(new).or(other.get(new)).is_none();
                renamed.extend(
                    (1..).map(|number| format!("{name}.{number}")).find(is_free).map(|new| (name, new)),
                );
                differing.extend(users.remove(name).unwrap_or_default());
            }
        }
        renamed
    }

    /// Whether an interface here and one of another module have the same structure. The names of records, fields
    /// and parameters do not count, nor does `const`. A record that is only declared is like any other.
    pub fn same_structure(&self, own: &Interface, others: &Self, other: &Interface) -> bool {
        let outline = |it: &Interface| (it.parameters.len(), it.results.len(), it.is_variadic);
        let mut pairs: Vec<(&SourceType, &SourceType)> = own.types().zip(other.types()).collect();
        let mut assumed = BTreeSet::new();
        while let Some(pair) = pairs.pop() {
            use SourceType::*;
            match pair {
                (Pointer { target: a, .. }, Pointer { target: b, .. }) => pairs.push((a, b)),
                (Array { element: a, length }, Array { element: b, length: same }) if length == same => {
                    pairs.push((a, b));
                }
                (Record(a), Record(b)) => {
                    let Some((a, b)) = self.get(a).zip(others.get(b)).filter(|_| assumed.insert((a, b)))
                    else {
                        continue;
                    };
                    let place = |field: &Field| (field.offset, field.bits);
                    if a.size != b.size || !a.fields.iter().map(place).eq(b.fields.iter().map(place)) {
                        return false;
                    }
                    pairs.extend(a.fields.iter().zip(&b.fields).map(|(a, b)| (&a.ty, &b.ty)));
                }
                (a, b) if a != b => return false,
                _ => {}
            }
        }
        outline(own) == outline(other)
    }
}

impl Record {
    /// Whether the two can go by one name.
    fn is_like(&self, other: &Self) -> bool {
        let is_unknown = [&self.passing, &other.passing].contains(&&Passing::Unknown);
        (self.kind, self.size, &self.fields) == (other.kind, other.size, &other.fields)
            && (is_unknown || self.passing == other.passing)
    }
}
