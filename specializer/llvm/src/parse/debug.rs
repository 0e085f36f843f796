//! Debug metadata: places, functions, their parameters and types.

use millsim_module::interface::RecordKind;

use super::{Kind, NO_CPLUSPLUS, Parsed, Parser, Token, lexer, require};
use crate::ir::{DebugType, Encoding, Node, NodeId, Tag};

/// The kinds of node that [`Parser::debug_node`] reads.
pub(super) const KINDS: &[&str] = &[
    "DILocation",
    "DILexicalBlock",
    "DILexicalBlockFile",
    "DISubprogram",
    "DIFile",
    "DICompileUnit",
    "DILocalVariable",
    "DIBasicType",
    "DIDerivedType",
    "DICompositeType",
    "DISubroutineType",
    "DISubrange",
];

/// What the fields of a node say, whatever its kind.
#[derive(Default)]
struct Fields<'a> {
    name: &'a str,
    tag: &'a str,
    encoding: &'a str,
    flags: Vec<&'a str>,
    line: u32,
    argument: u32,
    file: Option<NodeId>,
    scope: Option<NodeId>,
    call: Option<NodeId>,
    /// With no name and no tag yet.
    ty: DebugType,
}

impl<'a> Parser<'a> {
    pub(super) fn debug_node(&mut self, kind: &str) -> Parsed<Option<Node>> {
        let mut fields = Fields::default();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.debug_field(&mut fields))?;
        let Fields { line, file, scope, call, .. } = fields;
        let name = || lexer::unescape_text(fields.name);
        Ok(match kind {
            "DILocation" | "DILexicalBlock" | "DILexicalBlockFile" => {
                Some(Node::Place { line, file, scope, call })
            }
            "DICompileUnit" => None,
            "DIFile" => Some(Node::File(name())),
            "DISubprogram" => Some(Node::Subprogram { name: name(), line, file, ty: fields.ty.base }),
            "DILocalVariable" => {
                let parameter = scope.filter(|_| fields.argument > 0 && !fields.name.is_empty());
                self.context
                    .metadata
                    .parameters
                    .extend(parameter.map(|scope| ((scope, fields.argument), name())));
                None
            }
            _ => Some(Node::Type(Box::new(DebugType {
                name: name(),
                tag: fields.tag_of(kind),
                is_declaration: fields.flags.contains(&"DIFlagFwdDecl"),
                is_bit_field: fields.flags.contains(&"DIFlagBitField"),
                ..fields.ty
            }))),
        })
    }

    fn debug_field(&mut self, fields: &mut Fields<'a>) -> Parsed<()> {
        let field = self.take(Kind::Label, "the name of a field")?;
        let value = self.token;
        let node = || value.text.parse().ok().map(NodeId);
        match field.text {
            "line" => fields.line = number(value),
            "file" => fields.file = node(),
            "scope" => fields.scope = node(),
            "inlinedAt" => fields.call = node(),
            "name" | "filename" => fields.name = value.text,
            "tag" => fields.tag = value.text,
            "encoding" => fields.encoding = value.text,
            "arg" => fields.argument = number(value),
            "type" | "baseType" => fields.ty.base = node(),
            "types" | "elements" => fields.ty.elements = node(),
            "size" => fields.ty.bits = number(value),
            "offset" => fields.ty.offset_bits = number(value),
            "align" => fields.ty.align_bits = number(value),
            "count" => fields.ty.count = number(value),
            "cc" => fields.flags.push(value.text),
            "flags" => {
                while matches!(self.token.kind, Kind::Word | Kind::Mark(b'|')) {
                    fields.flags.push(self.advance().text);
                }
            }
            "language" | "sourceLanguageName" => {
                require(!value.text.contains("C_plus_plus"), value, NO_CPLUSPLUS)?;
                self.context.metadata.is_rust |= value.text.ends_with("Rust");
            }
            _ => {}
        }
        self.skip_item()
    }
}

/// Zero for anything else, such as the length of an array that is known only when the program runs.
fn number<T: std::str::FromStr + Default>(token: Token) -> T {
    token.text.parse().ok().filter(|_| token.kind == Kind::Number).unwrap_or_default()
}

impl Fields<'_> {
    fn tag_of(&self, kind: &str) -> Tag {
        match (kind, self.tag.trim_start_matches("DW_TAG_"), self.encoding.trim_start_matches("DW_ATE_")) {
            // The optimizer marks a function whose parameters it has changed.
            ("DISubroutineType", ..) if !self.flags.contains(&"DW_CC_nocall") => Tag::Function,
            ("DISubrange", ..) => Tag::Range,
            (.., "signed" | "signed_char") => Tag::Basic(Encoding::Signed),
            (.., "unsigned" | "unsigned_char" | "UTF") => Tag::Basic(Encoding::Unsigned),
            (.., "boolean") => Tag::Basic(Encoding::Bool),
            (.., "float") => Tag::Basic(Encoding::Float),
            (.., "complex_float") => Tag::Basic(Encoding::Complex),
            (_, "typedef", _) => Tag::Typedef,
            (_, "const_type", _) => Tag::Const,
            (_, "volatile_type" | "restrict_type" | "atomic_type" | "enumeration_type", _) => {
                Tag::Transparent
            }
            (_, "pointer_type", _) => Tag::Pointer,
            (_, "member", _) => Tag::Member,
            (_, "structure_type", _) => Tag::Record(RecordKind::Struct),
            (_, "union_type", _) => Tag::Record(RecordKind::Union),
            (_, "array_type", _) if self.flags.contains(&"DIFlagVector") => Tag::Vector,
            (_, "array_type", _) => Tag::Array,
            _ => Tag::Other,
        }
    }
}
