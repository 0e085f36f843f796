//! Internal to millsim: what a program runs in, whichever engine runs it.
//!
//! A [`Host`] holds guest memory, the turfs and their rights, the stacks of data frames and of argument
//! windows, and the outside world behind outcalls. It must not know code or time: an engine keeps one
//! [`Frame`] for each of its own frames, and says what cycle it is.

mod access;
mod exposed;
mod extend;
mod fault;
mod frames;
mod limits;
mod memory;
mod options;
mod outcalls;
mod protection;
mod snapshot;
mod turfs;
pub mod world;

use std::sync::atomic::Ordering;

pub use fault::{Caller, Cause, Ending, Fault, Location, Maker, Stop, with_commas};
pub use frames::Frame;
pub use limits::{STACK_LIMIT, WAITING_LIMIT, most_host_bytes, reserve_for_calls};
pub use memory::{OpenRange, PAGE_BYTES};
use millsim_members::bundle::Rights;
use millsim_members::data::InitialMemory;
use millsim_members::space::{Segment, Turf};
use millsim_members::{Operand, Origin, Width};
pub use options::{Capture, MEMORY_LIMIT, NoteSink, Options, Streams};
pub use outcalls::Reply;
pub use protection::{Reach, RegionId};
use rustc_hash::FxHashMap;
pub use snapshot::HostSnapshot;
pub use turfs::Portal;
pub use world::DirectoryError;

use crate::limits::Shortage;
use crate::memory::Memory;
use crate::protection::Protection;
use crate::turfs::Turfs;
use crate::world::{System, World};

/// How many cycles or steps an engine runs between two looks at [`Options::interrupt`].
pub const UNWATCHED_TIME: u64 = 1 << 22;

pub struct Host {
    memory: Memory,
    turfs: Turfs,
    protection: Protection,
    frames_made: u64,
    /// A NaR has no room for an address, so a fault's story takes the last that its load was denied.
    bad_addresses: FxHashMap<Origin, u64>,
    world: Box<dyn World>,
    options: Options,
    load_failure: Option<Cause>,
    has_denied_memory: bool,
    has_met_closed_pipe: bool,
    /// Whether the last byte of standard output was no newline. A reader may clear it.
    pub is_mid_line: bool,
}

impl Default for Host {
    /// A host with no arguments, input or files, whose output goes nowhere.
    fn default() -> Self {
        Self::new(Options::default()).expect("the default options open no directory")
    }
}

impl Host {
    pub fn new(options: Options) -> Result<Self, DirectoryError> {
        let world = System::new(&options)?;
        Ok(Self::with_world(options, Box::new(world)))
    }

    /// `world` stands for the streams and directories in `options`.
    pub fn with_world(options: Options, world: Box<dyn World>) -> Self {
        let mut host = Self {
            memory: Memory::new(),
            turfs: Turfs::default(),
            protection: Protection::default(),
            frames_made: 0,
            bad_addresses: FxHashMap::default(),
            world,
            options,
            load_failure: None,
            has_denied_memory: false,
            has_met_closed_pipe: false,
            is_mid_line: false,
        };
        host.load_program(&InitialMemory::default());
        host
    }

    /// Starts memory afresh, with one turf. An engine calls this when it is made. If there is no room, memory is left
    /// empty, and [`Self::check_loaded`] says why.
    pub fn load_program(&mut self, initial: &InitialMemory) {
        if let Err(shortage) = self.try_to_load(initial) {
            self.try_to_load(&InitialMemory::default()).expect("an empty program takes no room");
            self.fail_to_load(shortage);
        }
    }

    fn try_to_load(&mut self, initial: &InitialMemory) -> Result<(), Shortage> {
        (self.memory, self.turfs) = (Memory::new(), Turfs::new(initial));
        (self.protection, self.load_failure) = Default::default();
        self.room_after(initial.constants.len() as u64)?;
        self.memory.extend_constants(&initial.constants)?;
        self.add_turf()?;
        self.show_well_known();
        Ok(())
    }

    /// Writes the arguments and the environment, and gives `(w argc, d argv, d envp)`.
    ///
    /// They follow the first turf's data, where their length moves nothing else, and so changes no timing.
    pub fn place_arguments(&mut self) -> [Operand; 3] {
        const WORD: usize = size_of::<u64>();
        let Options { arguments, environment, .. } = &self.options;
        let argv = self.memory.end(Turf::FIRST, Segment::Data).next_multiple_of(WORD as u64);
        let mut table = Vec::new();
        let mut text: Vec<u8> = Vec::new();
        let text_start = argv + (WORD * (arguments.len() + environment.len() + 2)) as u64;
        for strings in [arguments, environment] {
            for string in strings {
                table.extend((text_start + text.len() as u64).to_le_bytes());
                text.extend(string.iter().chain(&[0]));
            }
            table.extend([0; WORD]);
        }
        table.extend(text);
        let argc = arguments.len();
        match self.memory.set_data_end(Turf::FIRST, argv + table.len() as u64) {
            Ok(()) => self.memory.write(argv, &table),
            Err(refused) => self.fail_to_load(refused.into()),
        }
        self.show_well_known();
        let envp = argv + (WORD * (argc + 1)) as u64;
        [Operand::scalar(Width::W, argc as u128), Operand::pointer(argv), Operand::pointer(envp)]
    }

    /// The first address past what a turf's segment holds now.
    pub fn segment_end(&self, turf: Turf, segment: Segment) -> u64 {
        self.memory.end(turf, segment)
    }

    /// Whether the user may interrupt the run.
    pub fn can_be_interrupted(&self) -> bool {
        self.options.interrupt.is_some()
    }

    pub fn is_interrupted(&self) -> bool {
        self.options.interrupt.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Hands the user a remark.
    pub fn note(&self, remark: &str) {
        self.options.notes.iter().for_each(|sink| sink(remark));
    }

    /// Reads memory whoever has the right to it, as a debugger does.
    pub fn peek(&self, address: u64, bytes: u64) -> Option<&[u8]> {
        self.memory.peek(address, bytes)
    }

    /// Writes memory that the current turf may write, and says whether it may.
    pub fn poke(&mut self, address: u64, bytes: &[u8]) -> bool {
        let size = bytes.len() as u64;
        let may = self.peek(address, size).is_some() && self.reach(address, size, Rights::Write).is_some();
        if may {
            self.memory.write(address, bytes);
        }
        may
    }

    /// The addresses of the pages written since the last call, in order.
    pub fn take_dirty_pages(&mut self) -> Vec<u64> {
        self.memory.take_dirty_pages()
    }
}
