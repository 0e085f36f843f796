//! The metadata that matters: source lines and types, branch weights and type-based alias facts.

use millsim_module::interface::RecordKind;
use rustc_hash::FxHashMap;

/// The number after the `!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    Node(NodeId),
    Text(String),
    Number(u64),
    Other,
}

#[derive(Debug)]
pub enum Node {
    Tuple(Vec<Item>),
    File(String),
    /// A `DILocation` or a lexical block.
    Place {
        line: u32,
        file: Option<NodeId>,
        scope: Option<NodeId>,
        /// The call that the code was inlined at.
        call: Option<NodeId>,
    },
    Subprogram {
        name: String,
        line: u32,
        file: Option<NodeId>,
        ty: Option<NodeId>,
    },
    Type(Box<DebugType>),
}

/// A type, or a part of one. What does not apply to its tag is zero.
#[derive(Debug, Default)]
pub struct DebugType {
    pub tag: Tag,
    pub name: String,
    /// What it qualifies, points to or holds.
    pub base: Option<NodeId>,
    /// A tuple: of members, of an array's ranges, or of a function's result and parameters.
    pub elements: Option<NodeId>,
    pub bits: u64,
    pub offset_bits: u64,
    /// Only if the source asks for one.
    pub align_bits: u64,
    pub count: u32,
    pub is_declaration: bool,
    pub is_bit_field: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tag {
    Basic(Encoding),
    Typedef,
    Const,
    /// Another qualifier, or an enumeration: it is as good as its base.
    Transparent,
    Pointer,
    Array,
    Vector,
    Range,
    Record(RecordKind),
    Member,
    Function,
    #[default]
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Signed,
    Unsigned,
    Bool,
    Float,
    Complex,
}

pub struct SourceLine<'a> {
    pub file: &'a str,
    /// 0 for code that belongs to no one line.
    pub line: u32,
    /// The function whose text holds the line, which for inlined code is not the function that holds the code.
    pub subprogram: &'a str,
}

/// Scopes that are nested deeper than this give no line, and type tags no alias class.
const SCOPE_LIMIT: usize = 1000;

#[derive(Default)]
pub struct Metadata {
    pub nodes: FxHashMap<NodeId, Node>,
    /// The names of each subprogram's parameters, by their numbers from 1.
    pub parameters: FxHashMap<(NodeId, u32), String>,
    pub is_rust: bool,
}

impl Metadata {
    pub fn tuple(&self, id: NodeId) -> &[Item] {
        match self.nodes.get(&id) {
            Some(Node::Tuple(items)) => items,
            _ => &[],
        }
    }

    pub fn ty(&self, id: NodeId) -> Option<&DebugType> {
        if let Node::Type(ty) = self.nodes.get(&id)? { Some(ty) } else { None }
    }

    /// The call that the code at a location was inlined at.
    pub fn call(&self, id: NodeId) -> Option<NodeId> {
        if let Node::Place { call, .. } = self.nodes.get(&id)? { *call } else { None }
    }

    pub fn scope(&self, id: NodeId) -> Option<NodeId> {
        if let Node::Place { scope, .. } = self.nodes.get(&id)? { *scope } else { None }
    }

    /// A location, then each call that it was inlined at.
    pub fn with_calls(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| self.call(id)).take(SCOPE_LIMIT)
    }

    pub fn source_line(&self, mut id: NodeId) -> Option<SourceLine<'_>> {
        let (mut first_line, mut first_file) = (None, None);
        for _ in 0..SCOPE_LIMIT {
            match self.nodes.get(&id)? {
                Node::Place { line, file, scope, .. } => {
                    first_line = first_line.or(Some(*line));
                    first_file = first_file.or(*file);
                    id = (*scope)?;
                }
                Node::Subprogram { name, line, file, .. } => {
                    let Node::File(file) = self.nodes.get(&first_file.or(*file)?)? else { return None };
                    let line = first_line.unwrap_or(*line);
                    return Some(SourceLine { file, line, subprogram: name });
                }
                _ => return None,
            }
        }
        None
    }

    /// The name of the type that a `!tbaa` tag accesses, if it is one that not everything may alias. Types that
    /// refine another, as `p1 int` refines `any pointer`, count as that other.
    pub fn accessed_type(&self, tag: NodeId) -> Option<&str> {
        let &[_, Item::Node(mut ty), ..] = self.tuple(tag) else { return None };
        for _ in 0..SCOPE_LIMIT {
            let [Item::Text(name), Item::Node(parent), Item::Number(0)] = self.tuple(ty) else { return None };
            if matches!(self.tuple(*parent), [Item::Text(name), ..] if name == "omnipotent char") {
                return Some(name);
            }
            ty = *parent;
        }
        None
    }

    pub fn branch_weights(&self, id: NodeId) -> Vec<u32> {
        let weight = |item: &Item| match item {
            Item::Number(weight) => Some(*weight as u32),
            _ => None,
        };
        match self.tuple(id) {
            [Item::Text(kind), rest @ ..] if kind == "branch_weights" => {
                rest.iter().filter_map(weight).collect()
            }
            _ => vec![],
        }
    }
}
