//! The rules for data, and those that hold between a module's symbols.

use cranelift_entity::SecondaryMap;
use millsim_members::data::ALIGNMENT_LIMIT;
use rustc_hash::FxHashSet;

use super::indices::exists;
use super::{Check, SIZE_LIMIT, VerifyError, check_interface, check_records, require};
use crate::symbols::{Mutability, Reference};
use crate::{Data, Definition, Linkage, Module, Symbol, SymbolData};

/// Each definition has been checked by itself.
pub(super) fn check(module: &Module) -> Result<(), VerifyError> {
    check_records(&module.records)
        .map_err(|(name, rule)| VerifyError::new(format!("in `{name}`: {rule}")))?;
    let mut names = FxHashSet::default();
    let mut walked_from = SecondaryMap::new();
    for (symbol, entry) in &module.symbols {
        let unique =
            if names.insert(&entry.name) { Ok(()) } else { Err("two symbols have this name".into()) };
        (unique.and_then(|()| check_symbol(module, entry)))
            .and_then(|()| check_alias_chain(module, symbol, &mut walked_from))
            .map_err(|problem| VerifyError::new(problem).within(symbol, &entry.name))?;
    }
    for hook in module.constructors.iter().chain(&module.destructors) {
        exists(hook.function, module.symbols.len()).map_err(VerifyError::new)?;
        let entry = &module.symbols[hook.function];
        if matches!(entry.definition, Definition::Data(_)) {
            let problem = "data cannot be a constructor or a destructor".into();
            return Err(VerifyError::new(problem).within(hook.function, &entry.name));
        }
    }
    Ok(())
}

pub(super) fn check_data(data: &Data, symbol_count: usize) -> Check {
    let Data { size, align, .. } = *data;
    require!(size <= SIZE_LIMIT, "a datum can have at most 1 GiB; use malloc for more");
    require!(
        data.bytes.len() <= size as usize,
        "its size is {size}, but it holds {} bytes",
        data.bytes.len()
    );
    require!(
        align.is_power_of_two() && align <= ALIGNMENT_LIMIT,
        "it is aligned to {align}, which is not a power of two up to {ALIGNMENT_LIMIT}"
    );
    let mut extents: Vec<(u64, u64)> = Vec::new();
    for relocation in &data.relocations {
        let start = u64::from(relocation.offset);
        let end = start + u64::from(relocation.width.bytes());
        require!(end <= size.into(), "the address at offset {start} does not lie within its {size} bytes");
        extents.push((start, end));
    }
    extents.sort_unstable();
    for pair in extents.windows(2) {
        require!(pair[0].1 <= pair[1].0, "the addresses at offsets {} and {} overlap", pair[0].0, pair[1].0);
    }
    data.references().try_for_each(|reference| exists(reference.symbol, symbol_count))
}

fn check_symbol(module: &Module, entry: &SymbolData) -> Check {
    require!(!entry.name.is_empty(), "a symbol needs a name");
    entry.interface.iter().try_for_each(|it| check_interface(&module.records, it, &entry.definition))?;
    let is_zeroed = |data: &Data| {
        data.mutability == Mutability::Writable
            && data.relocations.is_empty()
            && data.bytes.iter().all(|&byte| byte == 0)
    };
    match (&entry.definition, entry.linkage) {
        (Definition::Undefined, Linkage::Private) => Err("a private symbol needs a definition".into()),
        (Definition::Data(data), Linkage::Common) if is_zeroed(data) => Ok(()),
        (_, Linkage::Common) => Err("only zeroed, writable data can be `common`".into()),
        (Definition::Data(data), _) => data.references().try_for_each(|Reference { symbol, block }| {
            let Some(block) = block else { return Ok(()) };
            let name = &module.symbols[symbol].name;
            let blocks = module.function(symbol).map_or(0, |function| function.blocks.len());
            exists(block, blocks).map_err(|_| format!("it points to a block that `{name}` does not have"))
        }),
        _ => Ok(()),
    }
}

/// `walked_from` marks each alias with the first walk that passed it, so that none is walked twice.
fn check_alias_chain(
    module: &Module,
    start: Symbol,
    walked_from: &mut SecondaryMap<Symbol, Option<Symbol>>,
) -> Check {
    let mut symbol = start;
    while let Definition::Alias { target, .. } = module.symbols[symbol].definition {
        if let Some(walk) = walked_from[symbol] {
            require!(walk != start, "its aliases lead in a circle");
            break;
        }
        walked_from[symbol] = Some(start);
        symbol = target;
    }
    Ok(())
}
