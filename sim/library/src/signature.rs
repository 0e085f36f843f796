//! What a function takes and gives in its source language.

use std::fmt;

use millsim_members::Width;
use millsim_module::interface::{self, DEPTH_LIMIT, Interface, RecordKind, Records, SourceType};
use millsim_module::{Definition, Symbol};

use crate::Module;

/// A function's type as its source gave it. It prints as a C prototype.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    /// The function's name. It is empty in a signature that [`Self::new`] made.
    pub name: String,
    /// The fixed parameters.
    pub parameters: Vec<Parameter>,
    /// At most one for a C function, and any number for genAsm.
    pub results: Vec<Type>,
    /// Whether more arguments may follow the fixed ones.
    pub is_variadic: bool,
    /// Whether the module knows only the function's shapes. Floats and unsigned integers then show as signed
    /// integers, and a struct as the operands that carry it.
    pub is_guessed: bool,
    /// The host, such as `x86_64`, whose ABI the function was compiled for. See [`Self::note`].
    pub packed_for: Option<String>,
}

/// One of a [`Signature`]'s fixed parameters.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name, if the source gave one.
    pub name: Option<String>,
    /// Its type.
    pub ty: Type,
}

/// A source-level type. A `typedef` is the type that it stands for, and an `enum` is an integer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// Nothing. It stands only behind a pointer.
    Void,
    /// Any function. It stands only behind a pointer.
    Function,
    /// A byte that is 0 or 1.
    Bool,
    /// A signed byte of text.
    Char,
    /// `int8_t`.
    I8,
    /// `int16_t`.
    I16,
    /// `int32_t`.
    I32,
    /// `int64_t`.
    I64,
    /// `__int128`.
    I128,
    /// `uint8_t`.
    U8,
    /// `uint16_t`.
    U16,
    /// `uint32_t`.
    U32,
    /// `uint64_t`.
    U64,
    /// `unsigned __int128`.
    U128,
    /// `_Float16`.
    F16,
    /// `float`.
    F32,
    /// `double`.
    F64,
    /// `long double`, an IEEE 754 quad.
    F128,
    /// An address.
    Pointer {
        /// What is there.
        target: Box<Type>,
        /// Whether the target is `const`.
        is_const: bool,
    },
    /// Elements in a row. It stands only in a struct, in a union or behind a pointer.
    Array {
        /// The type of each.
        element: Box<Type>,
        /// How many there are.
        length: u32,
    },
    /// Numbers that travel as one operand.
    Vector {
        /// The type of each.
        element: Box<Type>,
        /// How many there are.
        lanes: u32,
    },
    /// A struct, by the name that [`Module::layout`] takes.
    Struct(String),
    /// A union, likewise.
    Union(String),
}

/// Each type that has no parts, with its name in C.
pub(crate) const SIMPLE: [(Type, SourceType, &str); 18] = [
    (Type::Void, SourceType::Void, "void"),
    (Type::Function, SourceType::Function, "function"),
    (Type::Bool, SourceType::Bool, "bool"),
    (Type::Char, SourceType::Char, "char"),
    (Type::I8, SourceType::Signed(Width::B), "int8_t"),
    (Type::I16, SourceType::Signed(Width::H), "int16_t"),
    (Type::I32, SourceType::Signed(Width::W), "int32_t"),
    (Type::I64, SourceType::Signed(Width::D), "int64_t"),
    (Type::I128, SourceType::Signed(Width::Q), "__int128"),
    (Type::U8, SourceType::Unsigned(Width::B), "uint8_t"),
    (Type::U16, SourceType::Unsigned(Width::H), "uint16_t"),
    (Type::U32, SourceType::Unsigned(Width::W), "uint32_t"),
    (Type::U64, SourceType::Unsigned(Width::D), "uint64_t"),
    (Type::U128, SourceType::Unsigned(Width::Q), "unsigned __int128"),
    (Type::F16, SourceType::Float(Width::H), "_Float16"),
    (Type::F32, SourceType::Float(Width::W), "float"),
    (Type::F64, SourceType::Float(Width::D), "double"),
    (Type::F128, SourceType::Float(Width::Q), "long double"),
];

impl Module {
    /// The signature of a function that it defines, or that it declares with one.
    ///
    /// `None` also for a function with no signature that takes or gives a vector of the member's own length.
    pub fn signature(&self, name: &str) -> Option<Signature> {
        Signature::of_symbol(&self.graph, self.graph.find(name)?)
    }
}

impl Signature {
    /// A signature with no names, for a function that the module does not describe.
    pub fn new(parameters: impl IntoIterator<Item = Type>, results: impl IntoIterator<Item = Type>) -> Self {
        Self {
            name: String::new(),
            parameters: parameters.into_iter().map(|ty| Parameter { name: None, ty }).collect(),
            results: results.into_iter().collect(),
            is_variadic: false,
            is_guessed: false,
            packed_for: None,
        }
    }

    /// The same with `...` after its parameters.
    #[must_use]
    pub fn variadic(mut self) -> Self {
        self.is_variadic = true;
        self
    }

    /// If it was compiled for a host's ABI, a sentence that says so, and how to recompile it.
    pub fn note(&self) -> Option<String> {
        self.packed_for.as_ref().map(|host| {
            format!(
                "compiled for the ABI of {host}, which packs structs, wide values and variable arguments its \
                 own way; for C, give millsim the source, or make the IR with `clang --target=wasm64 -g`"
            )
        })
    }

    pub(crate) fn of_symbol(graph: &millsim_module::Module, symbol: Symbol) -> Option<Self> {
        let data = &graph.symbols[symbol];
        let described = |interface| Self::of(&data.name, interface, &graph.records);
        match (&data.interface, &data.definition) {
            (Some(interface), _) => Some(described(interface)),
            (None, &Definition::Alias { target, offset: 0 }) if graph.function(target).is_some() => {
                Some(Self { name: data.name.clone(), ..Self::of_symbol(graph, target)? })
            }
            (None, _) => {
                let guess = Interface::of_shapes(&graph.function(symbol)?.signature())?;
                Some(Self { is_guessed: true, ..described(&guess) })
            }
        }
    }

    pub(crate) fn of(name: &str, interface: &Interface, records: &Records) -> Self {
        let parameter =
            |it: &interface::Parameter| Parameter { name: it.name.clone(), ty: Type::of(&it.ty, records) };
        Self {
            name: name.to_owned(),
            parameters: interface.parameters.iter().map(parameter).collect(),
            results: interface.results.iter().map(|ty| Type::of(ty, records)).collect(),
            is_variadic: interface.is_variadic,
            is_guessed: false,
            packed_for: interface.packed_for.clone(),
        }
    }

    /// `None` if a type nests too deeply.
    pub(crate) fn interface(&self) -> Option<Interface> {
        let parameter =
            |it: &Parameter| Some(interface::Parameter { name: it.name.clone(), ty: it.ty.source()? });
        Some(Interface {
            parameters: self.parameters.iter().map(parameter).collect::<Option<_>>()?,
            results: self.results.iter().map(Type::source).collect::<Option<_>>()?,
            is_variadic: self.is_variadic,
            packed_for: self.packed_for.clone(),
        })
    }
}

impl Type {
    /// A pointer to this type.
    #[must_use]
    pub fn pointer(self) -> Self {
        Self::Pointer { target: Box::new(self), is_const: false }
    }

    /// An array of this type.
    #[must_use]
    pub fn array(self, length: u32) -> Self {
        Self::Array { element: Box::new(self), length }
    }

    pub(crate) fn of(ty: &SourceType, records: &Records) -> Self {
        let boxed = |inner| Box::new(Self::of(inner, records));
        match ty {
            SourceType::Pointer { target, is_const } => {
                Self::Pointer { target: boxed(target), is_const: *is_const }
            }
            SourceType::Array { element, length } => Self::Array { element: boxed(element), length: *length },
            SourceType::Vector { element, lanes } => Self::Vector { element: boxed(element), lanes: *lanes },
            SourceType::Record(name) => match records.get(name).map(|record| record.kind) {
                Some(RecordKind::Union) => Self::Union(name.clone()),
                _ => Self::Struct(name.clone()),
            },
            _ => SIMPLE.into_iter().find(|(_, source, _)| source == ty).map_or(Self::U8, |(own, ..)| own),
        }
    }

    /// `None` if it nests too deeply.
    pub(crate) fn source(&self) -> Option<SourceType> {
        self.source_within(DEPTH_LIMIT)
    }

    fn source_within(&self, room: u32) -> Option<SourceType> {
        let boxed = |inner: &Self| inner.source_within(room.checked_sub(1)?).map(Box::new);
        Some(match self {
            Self::Pointer { target, is_const } => {
                SourceType::Pointer { target: boxed(target)?, is_const: *is_const }
            }
            Self::Array { element, length } => {
                SourceType::Array { element: boxed(element)?, length: *length }
            }
            Self::Vector { element, lanes } => SourceType::Vector { element: boxed(element)?, lanes: *lanes },
            Self::Struct(name) | Self::Union(name) => SourceType::Record(name.clone()),
            _ => SIMPLE.into_iter().find(|(own, ..)| own == self)?.1,
        })
    }

    /// As C declares `name` to be of this type. The name may be empty.
    pub(crate) fn declare(&self, name: &str) -> String {
        let (mut ty, mut declarator, mut is_const) = (self, name.to_owned(), false);
        let base = loop {
            match ty {
                Self::Pointer { target, is_const: target_is_const } => {
                    let star = if is_const { "*const " } else { "*" };
                    declarator = format!("{star}{declarator}").trim_end().to_owned();
                    (ty, is_const) = (target, *target_is_const);
                }
                Self::Array { element, length } => {
                    if declarator.starts_with('*') {
                        declarator = format!("({declarator})");
                    }
                    declarator = format!("{declarator}[{length}]");
                    ty = element;
                }
                Self::Vector { element, lanes } => break format!("vector({element}, {lanes})"),
                Self::Struct(name) => break format!("struct {name}"),
                Self::Union(name) => break format!("union {name}"),
                _ => break SIMPLE.iter().find(|(own, ..)| own == ty).map_or("", |it| it.2).to_owned(),
            }
        };
        let gap = if declarator.is_empty() || declarator.starts_with('[') { "" } else { " " };
        format!("{}{base}{gap}{declarator}", if is_const { "const " } else { "" })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.declare(""))
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.ty.declare(self.name.as_deref().unwrap_or_default()))
    }
}

/// Several results stand in parentheses: `(int32_t, int32_t) divide(int32_t a, int32_t b)`.
impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parameters: Vec<String> = self.parameters.iter().map(Parameter::to_string).collect();
        parameters.extend(self.is_variadic.then(|| "...".to_owned()));
        let list = if parameters.is_empty() { "void".to_owned() } else { parameters.join(", ") };
        let declarator = format!("{}({list})", self.name);
        f.pad(&match &self.results[..] {
            [] => Type::Void.declare(&declarator),
            [only] => only.declare(&declarator),
            several => {
                format!(
                    "({}) {declarator}",
                    several.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
                )
            }
        })
    }
}
