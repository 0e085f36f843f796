//! What has been translated, and the records that translated code refers to by number or by address.

use std::rc::Rc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use millsim_members::Image;
use millsim_members::Origin;
use millsim_members::space::CODE;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::context::Context;
use super::request::Request;
use super::tally::Tally;
use crate::code::{Ebb, EbbIndex};
use crate::stepper::{Position, Stage};
use crate::timing::{Arrival, Lines};

/// Links never move, so their room is set aside before anything is translated. The host backs it as it is used.
const MOST_LINKS: usize = 1 << 19;
/// More links than one translation makes.
const SPARE_LINKS: usize = 1 << 13;
/// With this many records, about 100 MB, the engine starts afresh.
const MOST_RECORDS: usize = 400_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ContextId(u32);
entity_impl!(ContextId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct VersionId(u32);
entity_impl!(VersionId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LinkId(u32);
entity_impl!(LinkId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ExitId(u32);
entity_impl!(ExitId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct RequestId(u32);
entity_impl!(RequestId);

/// One of an instruction's calls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallAt {
    pub at: Position,
    pub call: u32,
}

/// Where a translation starts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Start {
    Entry(EbbIndex),
    /// After a call, whose results are the belt of this context in the frame above.
    Return(CallAt, ContextId),
}

/// A start in one context. It runs to the next call or transfer that is taken.
pub struct Version {
    pub start: Start,
    pub context: ContextId,
    /// The host's address of its translation.
    pub code: Option<usize>,
    pub heat: u32,
    /// Whether the compiler has a translation of it, which it has not finished.
    pub is_queued: bool,
    /// The links that may hold `code`.
    pub incoming: SmallVec<[LinkId; 2]>,
    /// How often it has met what it took to be rare.
    pub surprises: u32,
}

/// A way from one translation to the next. `code` is 0 until there is a next.
#[derive(Default)]
pub struct Link {
    /// How often it was taken.
    pub count: u64,
    pub code: usize,
    /// For a return or an indirect transfer, 1 more than the [`ContextId`] that `code` expects.
    pub key: u64,
    /// For a call: how many results it expects, the bytes that it saved, and its loads that wait.
    pub results: u64,
    pub moved: u64,
    pub waiting: i64,
    pub site: Option<Site>,
}

/// What a frame that waits in a call is like.
#[derive(Clone, Copy)]
pub struct Site {
    pub call: CallAt,
    pub context: ContextId,
    pub return_point: Arrival,
}

/// Where control last arrived, and the first lines that it fetched there.
#[derive(Clone)]
pub struct Arrived {
    pub arrival: Arrival,
    pub lines: Lines,
}

impl Arrived {
    pub fn at(ebb: &Ebb) -> Self {
        Self { arrival: Arrival::entry(ebb.address), lines: ebb.instructions[0].lines.clone() }
    }
}

/// A point from which the stepper can go on. Translated code does nothing that shows before it is sure of
/// reaching the next.
pub struct Checkpoint {
    pub at: Position,
    pub stage: Stage,
    pub context: Context,
    pub arrived: Arrived,
    /// The path so far, and the most stations that it held.
    pub tally: Tally,
    pub stations: u32,
}

/// Why translated code stopped.
#[derive(Clone)]
pub enum Exit {
    /// The stepper has to go on. `blame` is an op that would not have stopped it if translated warily, or
    /// [`crate::code::NO_OP`] if it is enough to translate again.
    Checkpoint { checkpoint: Rc<Checkpoint>, version: VersionId, blame: Option<Origin> },
    /// These three have done their transfer, and found no code at the other end.
    Direct(LinkId, VersionId),
    /// To [`super::port::Port::address`].
    Indirect(ContextId),
    /// With these results.
    Return(ContextId),
}

pub struct Catalog {
    pub contexts: PrimaryMap<ContextId, Rc<Context>>,
    context_ids: FxHashMap<Rc<Context>, ContextId>,
    pub versions: PrimaryMap<VersionId, Version>,
    version_ids: FxHashMap<(Start, ContextId), VersionId>,
    /// How many versions of each EBB's entry have been translated.
    pub translated: FxHashMap<EbbIndex, u32>,
    pub links: PrimaryMap<LinkId, Link>,
    /// What taking a link counts.
    pub tallies: Vec<(LinkId, Tally)>,
    pub exits: PrimaryMap<ExitId, Exit>,
    pub requests: PrimaryMap<RequestId, Request>,
    /// For each byte of code, the link that indirect transfers take to the EBB that is entered there; 0 if there is
    /// none, or control has not been there. For a byte of dead code, it is instead the offset of the entry that it stands for.
    pub entries: Vec<u32>,
    /// The ops that have met a NaR, or whatever else their translation took to be rare.
    pub wary: FxHashSet<Origin>,
}

impl Catalog {
    /// It stands for the call that the stepper's frames wait in, to which translated code cannot return.
    pub const OUTSIDE: LinkId = LinkId(0);

    pub fn new(image: &Image) -> Self {
        let mut entries = vec![0; image.code.len() + 1];
        for (first_address, entry) in image.forwarded() {
            entries[(first_address - CODE) as usize] = (entry - CODE) as u32;
        }
        let mut links = PrimaryMap::new();
        links.push(Link { results: u64::MAX, ..Link::default() });
        Self {
            contexts: PrimaryMap::new(),
            context_ids: FxHashMap::default(),
            versions: PrimaryMap::new(),
            version_ids: FxHashMap::default(),
            translated: FxHashMap::default(),
            links,
            tallies: Vec::new(),
            exits: PrimaryMap::new(),
            requests: PrimaryMap::new(),
            entries,
            wary: FxHashSet::default(),
        }
    }

    pub fn pin_links(&mut self) {
        self.links.reserve_exact(MOST_LINKS - self.links.len());
    }

    pub fn is_full(&self) -> bool {
        let records = self.contexts.len() + self.versions.len() + self.exits.len() + self.requests.len();
        self.links.len() + SPARE_LINKS > MOST_LINKS || records > MOST_RECORDS
    }

    pub fn context(&mut self, context: &Context) -> ContextId {
        self.context_ids.get(context).copied().unwrap_or_else(|| {
            let context = Rc::new(context.clone());
            let id = self.contexts.push(context.clone());
            self.context_ids.insert(context, id);
            id
        })
    }

    pub fn version(&mut self, start: Start, context: ContextId) -> VersionId {
        *self.version_ids.entry((start, context)).or_insert_with(|| {
            self.versions.push(Version {
                start,
                context,
                code: None,
                heat: 0,
                is_queued: false,
                incoming: SmallVec::new(),
                surprises: 0,
            })
        })
    }

    /// `None` if there is no room.
    pub fn add_link(&mut self, link: Link) -> Option<LinkId> {
        (self.links.len() < MOST_LINKS).then(|| self.links.push(link))
    }

    pub fn link_address(&mut self, link: LinkId) -> usize {
        self.links.values_mut().into_slice().as_mut_ptr().expose_provenance()
            + link.index() * size_of::<Link>()
    }

    pub fn link_at(&self, address: u64) -> LinkId {
        LinkId::new((address as usize - self.links.as_values_slice().as_ptr().addr()) / size_of::<Link>())
    }

    /// The call that a frame's header names.
    pub fn site(&self, address: u64) -> Site {
        self.links[self.link_at(address)].site.expect("a frame that waits names a call")
    }

    /// Makes a link lead to a version's code.
    pub fn connect(&mut self, link: LinkId, key: Option<ContextId>, version: VersionId, code: usize) {
        (self.links[link].key, self.links[link].code) = (key.map_or(0, ContextId::key), code);
        let incoming = &mut self.versions[version].incoming;
        if !incoming.contains(&link) {
            incoming.push(link);
        }
    }

    /// Any code that the version had is not run again. None of it is running.
    pub fn set_code(&mut self, version: VersionId, code: Option<usize>) {
        let version = &mut self.versions[version];
        (version.code, version.surprises, version.is_queued) = (code, 0, false);
        for link in version.incoming.drain(..) {
            (self.links[link].key, self.links[link].code) = (0, 0);
        }
    }

    /// Adds what the links have counted.
    pub fn add_counts(&self, totals: &mut Tally<i64>) {
        let counts = self.tallies.iter().map(|(link, tally)| (tally, self.links[*link].count));
        counts.filter(|&(_, count)| count != 0).for_each(|(tally, count)| totals.add(tally, count));
    }

    pub fn take_counts(&mut self, totals: &mut Tally<i64>) {
        self.add_counts(totals);
        self.tallies.iter().for_each(|&(link, _)| self.links[link].count = 0);
    }
}

impl ContextId {
    pub fn key(self) -> u64 {
        u64::from(self.0) + 1
    }
}
