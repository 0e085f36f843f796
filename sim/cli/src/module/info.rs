//! `millsim module info`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use clap::Args;
use millsim::{Layout, Member, Module, Passing, Signature, Specializer, StoredImage, Symbol, Type};
use serde_json::{Value as Json, json};

use crate::arguments::Tools;
use crate::cc_flags::CcFlags;
use crate::failure::Failure;
use crate::{print, setup};

#[derive(Args)]
#[command(args_override_self = true)]
pub struct Info {
    /// A load module, a source, or a built-in program
    #[arg(value_name = "INPUT", required = true)]
    inputs: Vec<PathBuf>,
    /// List what came from the C library too
    #[arg(long)]
    all: bool,
    /// Print everything as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tools: Tools,
}

pub fn info(arguments: &Info, flags: &CcFlags) -> Result<(), Failure> {
    let module = setup::compiler(&arguments.tools, flags)?.compile(&arguments.inputs)?;
    print::output(if arguments.json {
        format!("{:#}\n", to_json(&module))
    } else {
        to_text(&module, arguments.all)
    })
}

fn to_text(module: &Module, lists_all: bool) -> String {
    let (symbols, hidden): (Vec<Symbol>, Vec<Symbol>) =
        module.symbols().into_iter().partition(|symbol| lists_all || !symbol.is_in_library);
    let mut lines: Vec<String> = symbols.iter().map(symbol_line).collect();
    if !hidden.is_empty() {
        lines.push(format!("and {} of the C library, which `--all` lists", hidden.len()));
    }
    let signatures = || symbols.iter().filter_map(|symbol| symbol.signature.as_ref());
    let notes: BTreeMap<_, _> = signatures().filter_map(|it| it.packed_for.clone().zip(it.note())).collect();
    let notes = notes.iter().map(|(host, note)| format!("what is packed for {host} was {note}"));
    let (own, of_library) = (records_used(module, &symbols), records_used(module, &hidden));
    let is_listed = |name: &String| own.contains(name) || !of_library.contains(name);
    let layouts = module.layouts().into_iter().filter(|layout| is_listed(&layout.ty.to_string()));
    let layouts = layouts.map(|layout| layout.to_string()).collect();
    let images = module.stored_images().iter().map(|image| image_line(module, image)).collect();
    let sections =
        [("symbols", lines), ("notes", notes.collect()), ("structs", layouts), ("stored images", images)];
    let section = |(title, lines): &(&str, Vec<String>)| match &lines[..] {
        [] if *title == "notes" => String::new(),
        [] => format!("{title}: none\n"),
        _ => format!("{title}:\n  {}\n", lines.join("\n").replace('\n', "\n  ")),
    };
    sections.iter().map(section).collect()
}

/// The structs and unions that these symbols' signatures lead to, as C names them.
fn records_used(module: &Module, symbols: &[Symbol]) -> BTreeSet<String> {
    let signatures = symbols.iter().filter_map(|symbol| symbol.signature.clone());
    let mut waiting: Vec<Type> =
        signatures.flat_map(|it| it.parameters.into_iter().map(|it| it.ty).chain(it.results)).collect();
    let mut found = BTreeSet::new();
    while let Some(ty) = waiting.pop() {
        match &ty {
            Type::Pointer { target: inner, .. } | Type::Array { element: inner, .. } => {
                waiting.push((**inner).clone());
            }
            Type::Struct(name) | Type::Union(name) if found.insert(ty.to_string()) => {
                waiting.extend(module.layout(name).into_iter().flat_map(|it| it.fields).map(|it| it.ty));
            }
            _ => {}
        }
    }
    found
}

fn symbol_line(symbol: &Symbol) -> String {
    let signature = symbol.signature.as_ref();
    let remarks = [
        symbol.size.map(|size| format!("{size} byte{}", if size == 1 { "" } else { "s" })),
        symbol.is_replaceable.then(|| "replaceable".to_owned()),
        signature.filter(|it| it.is_guessed).map(|_| "types guessed from shapes".to_owned()),
        signature.and_then(|it| it.packed_for.as_ref()).map(|host| format!("packed for {host}")),
    ];
    let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let what = signature.map_or_else(|| symbol.name.clone(), Signature::to_string);
    let gap = if remarks.is_empty() { "" } else { "  // " };
    format!("{:7} {:9} {what}{gap}{remarks}", symbol.linkage, symbol.kind)
}

/// Whether `run -m MEMBER` with no other option uses it.
fn is_default(module: &Module, image: &StoredImage) -> bool {
    Member::builtin(&image.member).is_ok_and(|member| Specializer::new(member).is_stored(module))
}

fn image_line(module: &Module, image: &StoredImage) -> String {
    let state = match image.is_current {
        false => "outdated",
        true if is_default(module, image) => "current",
        true => "current, for a member or options that are not the defaults",
    };
    format!("{:7} {} bytes, millsim {}, {state}", image.member, image.size, image.tool_version)
}

fn to_json(module: &Module) -> Json {
    let symbol = |symbol: &Symbol| {
        json!({
            "name": symbol.name,
            "kind": symbol.kind.to_string(),
            "linkage": symbol.linkage.to_string(),
            "size": symbol.size,
            "replaceable": symbol.is_replaceable,
            "library": symbol.is_in_library,
            "signature": symbol.signature.as_ref().map(signature_json),
        })
    };
    let image = |image: &StoredImage| {
        json!({
            "member": image.member,
            "tool_version": image.tool_version,
            "size": image.size,
            "current": image.is_current,
            "default_options": is_default(module, image),
        })
    };
    json!({
        "symbols": module.symbols().iter().map(symbol).collect::<Json>(),
        "structs": module.layouts().iter().map(layout_json).collect::<Json>(),
        "images": module.stored_images().iter().map(image).collect::<Json>(),
    })
}

fn signature_json(signature: &Signature) -> Json {
    let parameters =
        signature.parameters.iter().map(|it| json!({"name": it.name, "type": it.ty.to_string()}));
    json!({
        "text": signature.to_string(),
        "parameters": parameters.collect::<Json>(),
        "results": signature.results.iter().map(Type::to_string).collect::<Json>(),
        "variadic": signature.is_variadic,
        "guessed": signature.is_guessed,
        "packed_for": signature.packed_for,
        "note": signature.note(),
    })
}

fn layout_json(layout: &Layout) -> Json {
    let fields = layout.fields.iter().map(|field| {
        let bits = field.bits.as_ref().map(|bits| json!({"first": bits.start, "width": bits.len()}));
        json!({"name": field.name, "type": field.ty.to_string(), "offset": field.offset, "bits": bits})
    });
    let passing = match &layout.passing {
        Passing::Operands(pieces) => {
            pieces.iter().map(|it| json!({"shape": it.shape, "offset": it.bytes.start})).collect()
        }
        Passing::Window => json!("window"),
        _ => Json::Null,
    };
    json!({
        "type": layout.ty.to_string(),
        "size": layout.size,
        "align": layout.align,
        "fields": fields.collect::<Json>(),
        "passing": passing,
    })
}
