//! Decides which definition each name stands for.

use std::collections::BTreeMap;

use cranelift_entity::EntityRef;
use millsim_members::diagnostic::nearest_within;
use rustc_hash::FxHashMap;

use super::{Input, Library, LinkError};
use crate::file::FileError;
use crate::file::source::{Heading, Kind, Source};
use crate::interface::{Interface, Records};
use crate::symbols::Hook;
use crate::{Definition, Linkage, Symbol, SymbolData};

/// An input, a member of an archive, or a library of single symbols.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Unit(usize);

/// A symbol of one unit. The output keeps the order of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Spot {
    pub unit: Unit,
    pub symbol: Symbol,
}

/// What a symbol comes to: a place in the definition at `home`.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub home: Spot,
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Program,
    /// A member of an archive that nothing has wanted yet.
    Waiting,
    Library,
}

pub(super) struct Binder<'a> {
    units: Vec<(Input<'a>, Role)>,
    /// The winning definition of each name among the program's own units.
    defined: FxHashMap<&'a str, Spot>,
    /// The size and alignment that each common name needs.
    commons: FxHashMap<&'a str, (u32, u32)>,
    /// The first definition of each name in the libraries.
    offered: FxHashMap<&'a str, Spot>,
    /// The declaration that stands for each name with no definition.
    undefined: FxHashMap<&'a str, Spot>,
}

impl<'a> Binder<'a> {
    pub fn new(inputs: &[Input<'a>], libraries: &[Library<'a>]) -> Result<Self, LinkError> {
        let mut units: Vec<_> = inputs.iter().map(|&input| (input, Role::Program)).collect();
        for library in libraries {
            match *library {
                Library::Symbols(input) => units.push((input, Role::Library)),
                Library::Archive(members) => {
                    units.extend(members.iter().map(|&member| (member, Role::Waiting)))
                }
            }
        }
        let [defined, offered, undefined] = std::array::from_fn(|_| FxHashMap::default());
        let mut binder = Self { units, defined, commons: FxHashMap::default(), offered, undefined };
        for spot in
            (inputs.len()..binder.units.len()).flat_map(|unit| binder.spots(Unit(unit))).collect::<Vec<_>>()
        {
            let Heading { name, linkage, kind } = binder.heading(spot);
            if kind != Kind::Undefined && linkage != Linkage::Private {
                binder.offered.entry(name).or_insert(spot);
            }
        }
        let own: Vec<Unit> = (0..inputs.len()).map(Unit).collect();
        own.iter().try_for_each(|&unit| binder.define(unit))?;
        binder.pull_members(own)?;
        Ok(binder)
    }

    /// Makes a member of an archive part of the program, with the members that it needs.
    pub fn include(&mut self, member: Unit) -> Result<(), LinkError> {
        self.define(member)?;
        self.pull_members(vec![member])
    }

    fn pull_members(&mut self, mut units: Vec<Unit>) -> Result<(), LinkError> {
        let mut done = 0;
        while let Some(&unit) = units.get(done) {
            done += 1;
            for spot in self.spots(unit) {
                if let Some(member) = self.member_for(spot) {
                    self.define(member)?;
                    units.push(member);
                }
            }
        }
        Ok(())
    }

    /// The waiting member that the symbol calls for. A weak declaration calls for none.
    pub fn member_for(&self, spot: Spot) -> Option<Unit> {
        let Heading { name, linkage, kind } = self.heading(spot);
        if kind != Kind::Undefined || linkage == Linkage::Weak || self.defined.contains_key(name) {
            return None;
        }
        self.offered.get(name).map(|offer| offer.unit).filter(|&unit| self.role(unit) == Role::Waiting)
    }

    fn define(&mut self, unit: Unit) -> Result<(), LinkError> {
        self.units[unit.0].1 = Role::Program;
        for spot in self.spots(unit) {
            let Heading { name, linkage, kind } = self.heading(spot);
            if kind == Kind::Undefined || linkage == Linkage::Private {
                continue;
            }
            if linkage == Linkage::Common
                && let Definition::Data(data) = self.definition(spot)?
            {
                let (size, align) = self.commons.entry(name).or_default();
                (*size, *align) = (data.size.max(*size), data.align.max(*align));
            }
            let wins = match self.defined.get(name).map(|&held| (held, self.heading(held).linkage)) {
                None => true,
                Some((held, Linkage::Public)) if linkage == Linkage::Public => {
                    let [first, second] = [held, spot].map(|spot| self.input_name(spot).to_owned());
                    return Err(LinkError::Duplicate { name: name.to_owned(), first, second });
                }
                Some((_, held)) => strength(linkage) > strength(held),
            };
            if wins {
                self.defined.insert(name, spot);
            }
        }
        Ok(())
    }

    /// The definition that a symbol stands for, which may be an alias, or else a declaration of its name.
    pub fn home(&mut self, spot: Spot) -> Spot {
        let Heading { name, linkage, kind } = self.heading(spot);
        match (linkage, self.role(spot.unit)) {
            (Linkage::Private, Role::Library) => {
                self.defined.get(&*self.shared_name(spot)).copied().unwrap_or(spot)
            }
            (Linkage::Private, _) => spot,
            _ => {
                let offer = || self.offered.get(name).filter(|offer| self.role(offer.unit) == Role::Library);
                match self.defined.get(name).or_else(offer) {
                    Some(&home) => home,
                    None if kind == Kind::Undefined => *self.undefined.entry(name).or_insert(spot),
                    None => spot,
                }
            }
        }
    }

    /// The entry that the output gets for `home`. Its symbols are still those of its unit.
    pub fn copy(&self, home: Spot) -> Result<SymbolData, LinkError> {
        let Heading { name, linkage, .. } = self.heading(home);
        let mut definition = self.definition(home)?;
        if let (Linkage::Common, Definition::Data(data), Some(&needs)) =
            (linkage, &mut definition, self.commons.get(name))
        {
            (data.size, data.align) = needs;
        }
        let (name, linkage) = match (self.role(home.unit), linkage) {
            (Role::Library, Linkage::Private) => (self.shared_name(home), Linkage::Weak),
            (Role::Library, _) => (name.to_owned(), Linkage::Weak),
            _ => (name.to_owned(), linkage),
        };
        Ok(SymbolData { name, linkage, definition, interface: self.interface(home)? })
    }

    fn shared_name(&self, spot: Spot) -> String {
        format!("{}.{}", self.input_name(spot), self.heading(spot).name)
    }

    pub fn definition(&self, spot: Spot) -> Result<Definition, LinkError> {
        self.read(spot.unit, |module| module.definition(spot.symbol))
    }

    pub fn interface(&self, spot: Spot) -> Result<Option<Interface>, LinkError> {
        self.read(spot.unit, |module| module.interface(spot.symbol))
    }

    /// The records of all units together: each of the program's own, and those of a library that its kept
    /// symbols name. Their interfaces follow any change of name.
    pub fn records(&self, kept: &mut BTreeMap<Spot, SymbolData>) -> Result<Records, LinkError> {
        let mut records = Records::default();
        let mut interfaces: Vec<Vec<&mut Interface>> = self.units.iter().map(|_| Vec::new()).collect();
        kept.iter_mut().for_each(|(home, entry)| interfaces[home.unit.0].extend(&mut entry.interface));
        for (unit, interfaces) in (0..).map(Unit).zip(interfaces) {
            let own = || self.read(unit, |module| module.records());
            match self.role(unit) {
                Role::Program => records.adopt(own()?, interfaces),
                _ if interfaces.is_empty() => {}
                _ => records.adopt(&own()?.reached_by(interfaces.iter().map(|it| &**it)), interfaces),
            }
        }
        Ok(records)
    }

    fn read<T>(
        &self,
        unit: Unit,
        read: impl FnOnce(&'a dyn Source) -> Result<T, FileError>,
    ) -> Result<T, LinkError> {
        let input = self.units[unit.0].0;
        read(input.module).map_err(|error| LinkError::Unreadable { input: input.name.into(), error })
    }

    pub fn heading(&self, spot: Spot) -> Heading<'a> {
        self.units[spot.unit.0].0.module.heading(spot.symbol)
    }

    pub fn input_name(&self, spot: Spot) -> &'a str {
        self.units[spot.unit.0].0.name
    }

    /// The name that an undefined one is a slip of the keyboard away from. Most are simply missing, so it has to be
    /// nearer than other suggestions are.
    pub fn meant_by(&self, name: &str, user: Option<Spot>) -> Option<String> {
        /// Shorter names are all close to one another.
        const SHORTEST: usize = 4;
        // What a library wants, such as `main`, is for the program to define.
        let is_programs = user.is_none_or(|user| self.role(user.unit) == Role::Program);
        let known = self.defined.keys().chain(self.offered.keys().filter(|_| is_programs)).copied();
        (name.len() >= SHORTEST).then(|| nearest_within(1, name, known)).flatten().map(str::to_owned)
    }

    /// The symbols of the inputs, and of the members that have been pulled, in order.
    pub fn program_symbols(&self) -> Vec<Spot> {
        self.program_units().flat_map(|unit| self.spots(unit)).collect()
    }

    /// The priority and the function of each of the program's constructors, then of each destructor.
    pub fn hooks(&self) -> [Vec<(u32, Spot)>; 2] {
        let collect = |list: fn(&'a dyn Source) -> &'a [Hook]| {
            let of_unit = |unit: Unit| {
                let hooks = list(self.units[unit.0].0.module).iter();
                hooks.map(move |hook| (hook.priority, Spot { unit, symbol: hook.function }))
            };
            self.program_units().flat_map(of_unit).collect()
        };
        [collect(|source| source.constructors()), collect(|source| source.destructors())]
    }

    fn program_units(&self) -> impl Iterator<Item = Unit> {
        (0..self.units.len()).map(Unit).filter(|&unit| self.role(unit) == Role::Program)
    }

    fn spots(&self, unit: Unit) -> impl Iterator<Item = Spot> + use<> {
        (0..self.units[unit.0].0.module.symbol_count())
            .map(move |index| Spot { unit, symbol: Symbol::new(index) })
    }

    fn role(&self, unit: Unit) -> Role {
        self.units[unit.0].1
    }
}

fn strength(linkage: Linkage) -> u8 {
    match linkage {
        Linkage::Weak => 0,
        Linkage::Common => 1,
        Linkage::Public | Linkage::Private => 2,
    }
}
