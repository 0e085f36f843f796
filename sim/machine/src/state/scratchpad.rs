//! The scratchpads of all frames, with the spills that are still on their way.

use std::ops::Range;

use millsim_host::Cause;
use millsim_members::{Member, Operand, Origin, Shape};

use super::{Belt, Pad, PadMark, Stacks};
use crate::view::Spilled;

#[derive(Clone)]
struct Spill {
    /// The first instruction whose fills see it, as `Scratchpad::now` counts.
    seen_from: u64,
    offset: u32,
    operand: Operand,
}

#[derive(Clone)]
pub struct Scratchpad {
    pub pad: Pad,
    /// A ring that is large enough for every spill of `latency` instructions. The newest frame's are those
    /// whose numbers are in `on_the_way`.
    spills: Box<[Spill]>,
    on_the_way: Range<usize>,
    /// Those of the frames that wait.
    waiting: Vec<Spill>,
    /// Counts every instruction of the frame, in whichever of its loops.
    now: u64,
    latency: u64,
    capacity: u32,
}

/// The scratchpad of a frame that waits.
#[derive(Clone, Copy)]
pub struct ScratchpadMark {
    pad: PadMark,
    waiting: usize,
    now: u64,
}

impl Scratchpad {
    pub fn new(member: &Member) -> Self {
        let most = (member.writer_slots * (member.latency.spill + 1)).next_power_of_two();
        Self {
            pad: Pad::default(),
            spills: vec![Spill { seen_from: 0, offset: 0, operand: Operand::pointer(0) }; most as usize]
                .into(),
            on_the_way: 0..0,
            waiting: Vec::new(),
            now: 0,
            latency: member.latency.spill.into(),
            capacity: member.scratchpad,
        }
    }

    #[inline(always)]
    pub fn next_instruction(&mut self) {
        self.now += 1;
    }

    #[inline]
    pub fn size(&self) -> u64 {
        self.pad.size()
    }

    #[inline]
    pub fn resize(&mut self, bytes: u32) -> Result<(), Cause> {
        if bytes > self.capacity {
            return Err(Cause::new(format!("asked for {bytes} bytes of a scratchpad of {}", self.capacity)));
        }
        self.land(self.now);
        self.pad.resize(bytes as usize);
        Ok(())
    }

    #[inline(always)]
    pub fn spill(&mut self, offset: u32, operand: &Operand) -> Result<(), Cause> {
        if !self.pad.holds(offset, operand.shape()) {
            return Err(self.out_of_bounds("spilled", offset, operand.shape()));
        }
        self.land(self.now);
        self.send(self.now + self.latency, offset, operand);
        Ok(())
    }

    #[inline(always)]
    fn send(&mut self, seen_from: u64, offset: u32, operand: &Operand) {
        let spill = &mut self.spills[self.on_the_way.end & (self.spills.len() - 1)];
        (spill.seen_from, spill.offset) = (seen_from, offset);
        spill.operand.clone_from(operand);
        self.on_the_way.end += 1;
    }

    /// Drops on `belt`.
    #[inline(always)]
    pub fn fill(&mut self, offset: u32, shape: Shape, reader: Origin, belt: &mut Belt) -> Result<(), Cause> {
        if !self.pad.holds(offset, shape) {
            return Err(self.out_of_bounds("filled", offset, shape));
        }
        self.land(self.now);
        self.pad.read(offset, shape, reader, belt.next_drop());
        Ok(())
    }

    /// Writes the spills that the fills of an instruction see.
    #[inline(always)]
    fn land(&mut self, instruction: u64) {
        while !self.on_the_way.is_empty() {
            let spill = &self.spills[self.on_the_way.start & (self.spills.len() - 1)];
            if spill.seen_from > instruction {
                break;
            }
            // A second `scratchf` may have taken its bytes away.
            if self.pad.holds(spill.offset, spill.operand.shape()) {
                self.pad.write(spill.offset, &spill.operand);
            }
            self.on_the_way.start += 1;
        }
    }

    #[cold]
    fn out_of_bounds(&self, action: &str, offset: u32, shape: Shape) -> Cause {
        let size = self.size();
        Cause::new(format!("{action} {shape} at {offset}, past the {size} bytes that `scratchf` asked for,"))
    }

    pub fn show(&mut self, stacks: &mut impl Stacks) -> Result<(), Cause> {
        stacks.visit(&mut self.waiting)?;
        self.pad.show(stacks)
    }

    #[inline]
    pub fn open(&mut self) -> ScratchpadMark {
        let waiting = self.waiting.len();
        self.land(self.now + 1);
        for number in std::mem::take(&mut self.on_the_way) {
            self.waiting.push(self.spills[number & (self.spills.len() - 1)].clone());
        }
        ScratchpadMark { pad: self.pad.open(), waiting, now: self.now }
    }

    #[inline]
    pub fn close(&mut self, mark: ScratchpadMark) {
        self.on_the_way = 0..0;
        for index in mark.waiting..self.waiting.len() {
            let Spill { seen_from, offset, operand } = self.waiting[index].clone();
            self.send(seen_from, offset, &operand);
        }
        self.waiting.truncate(mark.waiting);
        self.pad.close(mark.pad);
        self.now = mark.now;
    }
}

/// For handing a run to the compiled engine, and taking it back. A *wait* counts instructions from the present one.
#[cfg(feature = "jit")]
impl Scratchpad {
    /// The spills that the next instruction will not see, oldest first, each with its wait and its offset.
    pub fn on_the_way(&mut self) -> impl Iterator<Item = (u64, u32, &Operand)> {
        self.land(self.now + 1);
        let spills = self.on_the_way.clone().map(|number| &self.spills[number & (self.spills.len() - 1)]);
        spills.map(|spill| (spill.seen_from - self.now, spill.offset, &spill.operand))
    }

    pub fn forget_spills(&mut self) {
        self.on_the_way = 0..0;
    }

    pub fn put_back(&mut self, wait: u64, offset: u32, operand: &Operand) {
        self.send(self.now + wait, offset, operand);
    }
}

/// For a debugger.
impl Scratchpad {
    /// The size and the operands of the newest frame's, or of a waiting frame's, which comes with its callee's unless
    /// that is the newest.
    pub fn contents(&self, waiting: Option<(ScratchpadMark, Option<ScratchpadMark>)>) -> (u32, Vec<Spilled>) {
        let (mut pad, now) =
            (self.pad.part(waiting.map(|(own, _)| own.pad)), waiting.map_or(self.now, |(own, _)| own.now));
        let mut spills: Vec<&Spill> = match waiting {
            Some((own, next)) => self.waiting
                [own.waiting..next.map_or(self.waiting.len(), |next| next.waiting)]
                .iter()
                .collect(),
            None => {
                self.on_the_way.clone().map(|number| &self.spills[number & (self.spills.len() - 1)]).collect()
            }
        };
        spills.retain(|spill| pad.holds(spill.offset, spill.operand.shape()));
        let (landed, late) = spills.split_at(spills.partition_point(|spill| spill.seen_from <= now + 1));
        landed.iter().for_each(|spill| pad.write(spill.offset, &spill.operand));
        let late = late.iter().map(|spill| Spilled {
            offset: spill.offset,
            operand: spill.operand.clone(),
            is_on_the_way: true,
        });
        let mut contents: Vec<_> = pad.contents().into_iter().chain(late).collect();
        contents.sort_by_key(|spilled| spilled.offset);
        (pad.size() as u32, contents)
    }
}
