//! Declarations that are made from a module, for what a new definition uses and no earlier text declared.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::context::Context;
use super::tokens::{self, Kind, Token, word};
use crate::{Layout, Module, Type};

/// What stands for the names that a [`Type`] prints with, where no header has been included.
const SPELLINGS: [(&str, &str); 10] = [
    ("function", "void"),
    ("bool", "_Bool"),
    ("int8_t", "signed char"),
    ("int16_t", "short"),
    ("int32_t", "int"),
    ("int64_t", "long"),
    ("uint8_t", "unsigned char"),
    ("uint16_t", "unsigned short"),
    ("uint32_t", "unsigned"),
    ("uint64_t", "unsigned long"),
];

fn spelled(text: &str) -> String {
    let spell = |token: &Token| {
        SPELLINGS.iter().find(|it| it.0 == token.text).map_or(token.text, |it| it.1).to_owned()
    };
    let words: Vec<String> = tokens::tokens(text).iter().map(spell).collect();
    words.join(" ").replace(". . .", "...")
}

/// The type that is left without its pointers and arrays, and whether it is behind a pointer.
fn core(mut ty: &Type) -> (&Type, bool) {
    let mut is_behind_pointer = false;
    loop {
        match ty {
            Type::Pointer { target, .. } => (ty, is_behind_pointer) = (target, true),
            Type::Array { element, .. } => ty = element,
            _ => return (ty, is_behind_pointer),
        }
    }
}

fn record(ty: &Type) -> Option<&str> {
    if let Type::Struct(name) | Type::Union(name) = core(ty).0 { Some(name) } else { None }
}

fn can_be_spelled(ty: &Type) -> bool {
    !matches!(core(ty).0, Type::Vector { .. }) && record(ty).is_none_or(|name| word(name) == name)
}

/// C for each function and struct of the module that `wanted` names, with the structs that those lead to.
pub(super) fn in_c(module: &Module, context: &Context, wanted: &BTreeSet<&str>) -> String {
    let mut prototypes = String::new();
    let mut pending: Vec<String> = wanted.iter().map(|&name| name.to_owned()).collect();
    let signatures =
        wanted.iter().filter(|name| !context.has_object(name)).filter_map(|it| module.signature(it));
    for mut signature in signatures {
        signature.parameters.iter_mut().for_each(|parameter| parameter.name = None);
        let types = || signature.parameters.iter().map(|it| &it.ty).chain(&signature.results);
        if signature.results.len() <= 1 && types().all(can_be_spelled) {
            pending.extend(types().filter_map(record).map(str::to_owned));
            _ = writeln!(prototypes, "{};", spelled(&signature.to_string()));
        }
    }
    let (mut seen, mut layouts) = (BTreeSet::new(), Vec::new());
    while let Some(name) = pending.pop() {
        if let Some(layout) =
            module.layout(&name).filter(|_| !context.has_type(&name) && seen.insert(name.clone()))
        {
            pending.extend(layout.fields.iter().filter_map(|field| record(&field.ty)).map(str::to_owned));
            layouts.push(layout);
        }
    }
    structs(layouts, context) + &prototypes
}

/// Each comes after those that it holds. One that C cannot spell stays incomplete.
fn structs(mut layouts: Vec<Layout>, context: &Context) -> String {
    layouts.retain(|layout| can_be_spelled(&layout.ty));
    let mut text: String = layouts.iter().map(|layout| format!("{};\n", layout.ty)).collect();
    layouts.retain(|layout| layout.fields.iter().all(|it| !it.name.is_empty() && can_be_spelled(&it.ty)));
    let mut defined = BTreeSet::new();
    let is_ready = |layout: &Layout, defined: &BTreeSet<String>| {
        let mut held = layout.fields.iter().filter(|it| !core(&it.ty).1).filter_map(|it| record(&it.ty));
        held.all(|name| defined.contains(name) || context.has_type(name))
    };
    while let Some(index) = layouts.iter().position(|layout| is_ready(layout, &defined)) {
        let Layout { ty, size, fields, .. } = layouts.swap_remove(index);
        let body: String = fields.iter().map(|field| spelled(&format!("{field};"))).collect();
        _ = writeln!(text, "{ty} {{ {body} }};");
        // It may have been packed, or aligned, in a way that its fields do not show.
        let offsets = fields.iter().filter(|field| field.bits.is_none());
        let offsets = offsets.map(|it| format!(" && __builtin_offsetof({ty}, {}) == {}", it.name, it.offset));
        let offsets: String = offsets.collect();
        _ = writeln!(
            text,
            "_Static_assert(sizeof({ty}) == {size}{offsets}, \"define {ty} before using it\");"
        );
        defined.extend(record(&ty).map(str::to_owned));
    }
    text
}

/// genAsm that gives the shapes of each function of the module that a text uses and does not define.
pub(super) fn in_genasm(module: &millsim_module::Module, tokens: &[Token]) -> String {
    let (mut used, mut own) = (BTreeSet::new(), BTreeSet::new());
    for window in tokens.windows(3).filter(|it| it[1].text == "@" && it[2].kind == Kind::Word) {
        if window[1].depth == 0 { &mut own } else { &mut used }.insert(window[2].text);
    }
    let list =
        |types: &[millsim_module::Type]| types.iter().map(|ty| ty.to_string()).collect::<Vec<_>>().join(", ");
    let declare = |name: &&str| {
        let signature = module.function(module.find(name)?)?.signature();
        Some(format!("declare @{name}({}) -> ({})\n", list(&signature.parameters), list(&signature.results)))
    };
    used.difference(&own).filter_map(declare).collect()
}
