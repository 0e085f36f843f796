//! One program in the debugger: where it is, what the user has set, and all that a screen shows.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use millsim_host::world::System;
use millsim_host::{Ending, Host, Location, Options};
use millsim_machine::view::{Cursor, FrameState, Point};
use millsim_machine::{Counters, Engine, Machine};
use millsim_members::{Image, Member, Operand, Shape};

use crate::format::Format;
use crate::lineage::FrameLineage;
use crate::listing::{Listing, OpAt, Schedule};
use crate::sites::Site;
use crate::stops::{Stop, StopId, Stops};
use crate::travel::{Beat, Record, Traveller};
use crate::{Done, Moment, Sources, Trouble, refuse};

/// What is to be debugged.
pub struct Subject<'a> {
    pub image: &'a Image,
    pub member: &'a Member,
    pub options: Options,
    pub engine: Engine,
    pub sources: Sources,
}

/// One call of a source function. A frame holds several if some were inlined.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Activation {
    /// Its frame, counted from the newest.
    pub level: usize,
    /// How many more that frame has outside it.
    pub inlined: usize,
    pub location: Location,
    pub at: Point,
}

/// What the user is looking at. A move starts it afresh.
#[derive(Clone, Copy, Default)]
pub(crate) struct Focus {
    /// The op that the last move was about.
    pub op: Option<OpAt>,
    /// How many inlined calls that are about to begin are left out, so that the line that makes them shows.
    pub hidden: usize,
    /// An index into [`Session::activations`].
    pub selected: usize,
}

pub struct Session<'a> {
    pub(crate) traveller: Traveller<'a>,
    pub(crate) stops: Stops,
    pub(crate) focus: Focus,
    pub sources: Rc<Sources>,
    pub format: Format,
}

/// Whether a name is a function's, with or without a path in front.
pub(crate) fn names(name: &str, function: &str) -> bool {
    name.strip_suffix(function).is_some_and(|path| path.is_empty() || path.ends_with("::"))
}

impl<'a> Session<'a> {
    /// It stands before the program's first instruction. The command `start` goes on to `main`.
    pub fn new(subject: Subject<'a>) -> Done<Self> {
        Self::with_schedule(subject, Schedule::BySpecializer)
    }

    pub(crate) fn with_schedule(subject: Subject<'a>, schedule: Schedule) -> Done<Self> {
        let Subject { image, member, options, engine, sources } = subject;
        let system = System::new(&options).map_err(|error| Trouble::Refused(error.to_string()))?;
        let record = Record::default();
        let mut machine = Machine::new(image, member, record.host(system, options));
        machine.set_engine(engine);
        if let Err(Ending::Fault(fault)) = machine.begin() {
            return refuse(format!("the program cannot start: {fault}"));
        }
        let sources = Rc::new(sources);
        let listing = Listing::new(image, member, Rc::clone(&sources), schedule);
        let traveller = Traveller::new(machine, Rc::new(listing), record);
        Ok(Self {
            traveller,
            stops: Stops::default(),
            focus: Focus::default(),
            sources,
            format: Format::Signed,
        })
    }

    /// During a long move, `progress` is told every few hundredths of a second which cycle has been reached.
    pub fn on_progress(&mut self, progress: impl FnMut(u64) -> ControlFlow<()> + 'static) {
        self.traveller.progress = Some(Box::new(progress));
    }

    pub fn listing(&self) -> &Listing<'a> {
        &self.traveller.listing
    }

    pub fn member(&self) -> &Member {
        &self.listing().member
    }

    pub fn host(&self) -> &Host {
        self.traveller.machine.host()
    }

    pub fn now(&self) -> Moment {
        self.traveller.now
    }

    /// The cycles that have passed.
    pub fn cycle(&self) -> u64 {
        self.traveller.machine.cycle()
    }

    pub fn counters(&self) -> Counters {
        self.traveller.machine.counters()
    }

    /// How the program ended, if the present is its end.
    pub fn ending(&self) -> Option<&Ending> {
        self.traveller.ending.as_ref()
    }

    /// The beginning of "this step", whose reads, drops and losses are marked: the last phase, or between two
    /// instructions all of the last.
    pub fn step_began(&self) -> Moment {
        match self.now() {
            Moment { instruction, step: 0 } => Moment::after(instruction.saturating_sub(1)),
            Moment { instruction, step } => Moment { instruction, step: step - 1 },
        }
    }

    /// How many frames are live. A *level* counts them from the newest, which is 0.
    pub fn depth(&self) -> usize {
        self.traveller.machine.depth()
    }

    pub fn cursor(&self, level: usize) -> Cursor {
        self.traveller.machine.cursor(level)
    }

    pub fn frame(&self, level: usize) -> FrameState {
        self.traveller.machine.frame(level)
    }

    /// Its belt and its timed flights are in the order of [`Self::frame`]'s.
    pub fn lineage(&self, level: usize) -> FrameLineage {
        self.traveller.lineage_at(level)
    }

    /// The op whose line a frame is said to be at. A `nop` with a line of its own needs none.
    pub fn shown_op(&self, level: usize) -> Option<OpAt> {
        let (listing, cursor) = (self.listing(), self.cursor(level));
        let nearest = || listing.nearest_op(cursor).filter(|_| listing.nop_place(cursor.at).is_none());
        self.focus.op.filter(|_| level == 0).or_else(nearest)
    }

    /// The call stack, innermost first.
    pub fn activations(&self) -> impl Iterator<Item = Activation> {
        (0..self.depth()).flat_map(move |level| {
            let (listing, cursor) = (self.listing(), self.cursor(level));
            let op = if level == 0 { self.shown_op(0) } else { listing.nearest_op(cursor) };
            let place = op.map_or_else(|| listing.nop_place(cursor.at), |op| listing.op(op).place);
            let locations = listing.locations_of(op.map_or(cursor.at, |op| op.at), place);
            // Only inlined calls are hidden, and never a frame's own.
            let hidden = if level == 0 { self.focus.hidden.min(locations.len() - 1) } else { 0 };
            let outside = (0..locations.len()).rev();
            let shown = locations.into_iter().zip(outside).skip(hidden);
            shown.map(move |(location, inlined)| Activation { level, inlined, location, at: cursor.at })
        })
    }

    /// The activation that the user has chosen, and its number.
    pub fn selected(&self) -> (usize, Activation) {
        let number = self.focus.selected;
        (number, self.activations().nth(number).expect("a move chooses the first activation again"))
    }

    /// The last cycles, oldest first.
    pub fn timeline(&self) -> impl DoubleEndedIterator<Item = &Beat> {
        self.traveller.timeline.beats.iter()
    }

    /// The end of what the program has written to its standard output and error by now.
    pub fn output(&self, most_bytes: usize) -> Vec<u8> {
        self.traveller.record.tape.output(most_bytes)
    }

    pub(crate) fn change_stops<T>(&mut self, change: impl FnOnce(&mut BTreeMap<StopId, Stop>) -> T) -> T {
        let result = self.stops.change(change);
        self.traveller.machine.set_marks(self.stops.marks());
        result
    }

    /// Each instruction that has an enabled breakpoint, with the breakpoint's number and its source lines.
    pub fn breakpoints(&self) -> impl Iterator<Item = (u32, Point, Vec<Location>)> {
        self.stops.sites().map(|(id, Site { at, op })| {
            let first = || self.listing().first_op(at);
            let op = op.map(|op| OpAt { at, op }).or_else(first);
            (id.0, at, self.listing().locations(at, op))
        })
    }

    /// The chosen format, except that an address in use is shown in hex, and not as a signed number.
    pub(crate) fn format_of(&self, operand: &Operand) -> Format {
        let is_address = operand.shape() == Shape::POINTER
            && operand.is_scalar_value()
            && self.host().peek(operand.bits() as u64, 1).is_some();
        if is_address && self.format == Format::Signed { Format::Hex } else { self.format }
    }

    /// An operand's lanes, as text.
    pub fn value(&self, operand: &Operand) -> String {
        self.format_of(operand).operand(operand)
    }

    /// The sites of a function. If several have its name, as Rust's `main` and the shim that calls it do, those whose
    /// source is at hand are meant.
    pub(crate) fn function_sites(&self, name: &str) -> Done<Vec<Site>> {
        let listing = self.listing();
        let all = listing.function_sites(name).or_else(|trouble| {
            name.rsplit_once("::").and_then(|(_, last)| listing.function_sites(last).ok()).ok_or(trouble)
        })?;
        let has_source = |&Site { at, op }: &Site| {
            let op = op.map(|op| OpAt { at, op }).or_else(|| listing.first_op(at));
            let mut locations = op.into_iter().flat_map(|op| listing.locations(at, Some(op)));
            locations.any(|it| {
                names(name, &it.function) && it.line.is_some_and(|(file, _)| self.sources.has(&file))
            })
        };
        let own: Vec<_> = all.iter().copied().filter(has_source).collect();
        Ok(if own.is_empty() { all } else { own })
    }

    /// The memory that the snapshots take.
    pub fn snapshot_bytes(&self) -> usize {
        self.traveller.snapshot_bytes()
    }
}
