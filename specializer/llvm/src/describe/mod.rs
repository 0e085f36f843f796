//! Gives functions their source-level signatures, from debug metadata or else from their LLVM types.
//!
//! Debug types say what the fields of a struct are, and the function's own parameters say how it travels. A signature
//! that does not come to the shapes that the function really has is left out, or marked as packed if
//! a host's ABI is the reason.

mod passing;
mod types;

use millsim_members::Width;
use millsim_module::interface::{Interface, Parameter, Records, SourceType};
use millsim_module::{Linkage, Module, Symbol, verify};

use self::passing::Settler;
use self::types::Reader;
use crate::ir::{Context, GlobalId, Header, Item, Metadata, Node, Tag, TypeId, Types};
use crate::legalize::varargs::Flavor;

pub fn add(context: &mut Context, module: &mut Module, symbol_of: impl Fn(GlobalId) -> Option<Symbol>) {
    let is_mill = Flavor::of(context) == Flavor::Mill;
    let host = (!is_mill).then(|| context.triple.split('-').next().unwrap_or_default().to_owned());
    let Context { metadata, types, headers, .. } = context;
    let none = Metadata::default();
    let metadata = if metadata.is_rust { &none } else { &*metadata };
    let mut reader = Reader::new(metadata, is_mill);
    let mut described: Vec<_> = (headers.iter())
        .filter_map(|header| {
            Some((symbol_of(header.global)?, header, declared(&mut reader, metadata, header)))
        })
        .collect();
    let mut records = reader.finish();
    if verify::check_records(&records).is_err() {
        records = Records::default();
    }
    let names: Vec<String> = records.0.keys().cloned().collect();
    let mut settler = Settler { types, records: &mut records, is_mill, settled: Default::default() };
    names.iter().for_each(|name| _ = settler.settle(name));
    for (symbol, header, interface) in &mut described {
        let has_records = |it: &Interface| it.types().any(|ty| matches!(ty, SourceType::Record(_)));
        let entry = &module.symbols[*symbol];
        let is_exported = entry.linkage != Linkage::Private && module.function(*symbol).is_some();
        *interface = match interface.take() {
            Some(it) if !is_mill && (it.is_variadic || has_records(&it)) => {
                Some(Interface { packed_for: host.clone(), ..it })
            }
            // Only the ABI can have changed such a function, as when it splits an `__int128`.
            Some(declared) if !is_mill && is_exported => {
                reconcile(types, &mut records, header, declared.clone())
                    .filter(|it| verify::check_interface(&records, it, &entry.definition).is_ok())
                    .or_else(|| Some(Interface { packed_for: host.clone(), ..declared }))
            }
            Some(declared) => reconcile(types, &mut records, header, declared),
            None if !is_exported => None,
            None => of_llvm_types(types, header).map(|it| Interface { packed_for: host.clone(), ..it }),
        };
    }
    if verify::check_records(&records).is_ok() {
        module.records = records;
    }
    for (symbol, _, interface) in described {
        let entry = &mut module.symbols[symbol];
        entry.interface =
            interface.filter(|it| verify::check_interface(&module.records, it, &entry.definition).is_ok());
    }
}

/// What the debug metadata says.
fn declared(reader: &mut Reader, metadata: &Metadata, header: &Header) -> Option<Interface> {
    let subprogram = header.subprogram?;
    let &Node::Subprogram { ty, .. } = metadata.nodes.get(&subprogram)? else { return None };
    let ty = metadata.ty(ty?).filter(|ty| ty.tag == Tag::Function)?;
    let (result, mut parameters) = metadata.tuple(ty.elements?).split_first()?;
    if let [fixed @ .., Item::Other] = parameters {
        // With nothing before it, this is a declaration of old C that says nothing.
        parameters = Some(fixed).filter(|fixed| !fixed.is_empty())?;
    }
    let mut read =
        |item: &Item| if let &Item::Node(id) = item { reader.source_type(id, "unnamed") } else { None };
    let results = if *result == Item::Other { Vec::new() } else { vec![read(result)?] };
    let parameter = |(number, item)| {
        Some(Parameter { name: metadata.parameters.get(&(subprogram, number)).cloned(), ty: read(item)? })
    };
    let parameters = (1..).zip(parameters).map(parameter).collect::<Option<_>>()?;
    Some(Interface { parameters, results, is_variadic: header.variadic, packed_for: None })
}

/// Walks the declared types beside LLVM's, and notes how each record is passed. `None` if the optimizer has changed
/// what the function takes.
fn reconcile(
    types: &mut Types,
    records: &mut Records,
    header: &Header,
    mut declared: Interface,
) -> Option<Interface> {
    let mut given = header.parameters.iter().peekable();
    let returned = given.next_if(|(_, passing)| passing.struct_result.is_some());
    let mut objects: Vec<_> =
        declared.results.first().cloned().zip(returned.map(|it| it.1)).into_iter().collect();
    for Parameter { ty, .. } in &mut declared.parameters {
        if let SourceType::Record(name) = ty {
            if !passing::is_empty(records, records.get(name)?) {
                objects.push((ty.clone(), given.next()?.1));
            }
            continue;
        }
        // Old C promotes the arguments of a function that has no prototype.
        match (given.next()?.0, &*ty) {
            (TypeId::DOUBLE, SourceType::Float(_)) => *ty = SourceType::Float(Width::D),
            (TypeId::I32, _) if ty.operand()?.fixed()?.bytes() < 4 => *ty = SourceType::Signed(Width::W),
            (own, _) if (own == TypeId::POINTER) != matches!(ty, SourceType::Pointer { .. }) => return None,
            _ => {}
        }
    }
    if given.next().is_some() {
        return None;
    }
    for (ty, passed) in objects {
        let (SourceType::Record(name), Some(object)) = (ty, passed.object()) else {
            continue;
        };
        let record =
            records.0.get_mut(&name).filter(|record| u64::from(record.size) == types.size(object))?;
        record.passing = passing::of_object(types, object);
        record.align = passed.align.unwrap_or(record.align);
    }
    Some(declared)
}

/// With no debug types, integers count as signed, and a struct in memory cannot be described.
fn of_llvm_types(types: &Types, header: &Header) -> Option<Interface> {
    const MOST_RESULTS: usize = 64;
    let source_type = |ty: TypeId| {
        let width = Width::ALL.iter().copied().find(|width| width.bits() == types.bits(ty));
        match ty {
            TypeId::POINTER => Some(SourceType::pointer_to(SourceType::Void)),
            TypeId::I1 => Some(SourceType::Bool),
            TypeId::FLOAT | TypeId::DOUBLE | TypeId::QUAD => width.map(SourceType::Float),
            _ if types.is_integer(ty) && types.lanes(ty).is_none() => width.map(SourceType::Signed),
            _ => None,
        }
    };
    let parameter = |&(ty, passing): &(TypeId, crate::ir::Passing)| {
        Some(Parameter { name: None, ty: source_type(ty).filter(|_| passing.object().is_none())? })
    };
    let results = types.leaves(header.result, MOST_RESULTS)?.into_iter().map(|(ty, _)| source_type(ty));
    Some(Interface {
        parameters: header.parameters.iter().map(parameter).collect::<Option<_>>()?,
        results: results.collect::<Option<_>>()?,
        is_variadic: header.variadic,
        packed_for: None,
    })
}
