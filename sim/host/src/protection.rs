//! Who may touch what: well-known regions, regions given by `grant` and `pass`, and lent windows.
//!
//! - A turf can give only what it holds. Each region remembers the region that it was cut from, and goes
//!   when that one does, so revoking cascades and a passed range cannot be kept by granting it on.
//! - A region in a data frame or a window goes when those bytes do, so it never shows a later frame.
//! - While a window is lent, only the borrower, and turfs that it gives the window to, can touch it.

use std::ops::Range;

use millsim_members::bundle::Rights;
use millsim_members::space::{SEGMENT_BITS, Segment, Turf};

use crate::{Cause, Frame, Host};

/// Keeps a program that never revokes from slowing the search without end.
const MOST_REGIONS: usize = 4096;
/// Likewise for one that recurses through portals.
const MOST_LOANS: usize = 4096;

/// Names a region that one turf gave another. Later ones have higher numbers, and none is used again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionId(pub u64);

/// What gave an access its permission. Of several, the greatest is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// No byte was touched: every lane was denied to a load, or was None in a store.
    Nothing,
    WellKnown,
    /// A region that the PLB has to hold.
    Granted(RegionId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Term {
    UntilRevoked,
    /// Until the frame of this serial number returns.
    Call(u64),
}

#[derive(Clone)]
struct Region {
    /// Shared by the pieces that a revoke cuts a region into.
    id: RegionId,
    parent: Option<RegionId>,
    giver: Turf,
    holder: Turf,
    rights: Rights,
    range: Range<u64>,
    term: Term,
}

#[derive(Clone)]
struct Loan {
    /// The newest region at the time of the call. It and older ones give no right to the window.
    newest: RegionId,
    borrower: Turf,
    window: Range<u64>,
}

/// A `pass` that waits for its frame's next portal call.
#[derive(Clone)]
struct Pass {
    frame: u64,
    rights: Rights,
    start: u64,
    bytes: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Protection {
    /// Oldest first, so a region comes after its parent.
    regions: Vec<Region>,
    /// One for each portal call in progress.
    loans: Vec<Loan>,
    passes: Vec<Pass>,
    newest: RegionId,
}

fn includes(held: Rights, wanted: Rights) -> bool {
    held == wanted || held == Rights::ReadWrite
}

impl Protection {
    /// Without them, a turf may read its open ranges and nothing else.
    #[inline]
    pub fn has_regions_or_loans(&self) -> bool {
        !(self.regions.is_empty() && self.loans.is_empty())
    }

    pub fn is_lent(&self, address: u64) -> bool {
        self.loans.iter().any(|loan| loan.window.contains(&address))
    }

    /// The end of the last window that is lent out of the segment at `base`.
    pub fn lent_end(&self, base: u64) -> u64 {
        let mut ends = self.loans.iter().rev().map(|loan| loan.window.end);
        ends.find(|end| end >> SEGMENT_BITS == base >> SEGMENT_BITS).unwrap_or(base)
    }

    /// Takes `range` out of the regions that `chosen` picks, and out of all that were cut from those.
    fn take_back(&mut self, range: Range<u64>, chosen: impl Fn(&Region) -> bool) {
        let overlaps = |region: &Region| region.range.start < range.end && range.start < region.range.end;
        if range.is_empty() || !self.regions.iter().any(overlaps) {
            return;
        }
        let mut cut: Vec<RegionId> = Vec::new();
        for region in std::mem::take(&mut self.regions) {
            let orphaned = region.parent.is_some_and(|parent| cut.binary_search(&parent).is_ok());
            if overlaps(&region) && (orphaned || chosen(&region)) {
                cut.push(region.id);
                let pieces = [region.range.start..range.start, range.end..region.range.end];
                let pieces = pieces.into_iter().filter(|piece| !piece.is_empty());
                self.regions.extend(pieces.map(|range| Region { range, ..region.clone() }));
            } else {
                self.regions.push(region);
            }
        }
    }

    /// Ends every right to bytes that a stack no longer holds.
    #[inline]
    pub fn release(&mut self, range: Range<u64>) {
        if !self.regions.is_empty() {
            self.take_back(range, |_| true);
        }
    }

    #[inline]
    pub fn forget_passes(&mut self, frame: u64) {
        while self.passes.pop_if(|pass| pass.frame == frame).is_some() {}
    }

    /// Ends the loan and the passes of the portal call that made the frame `callee`.
    pub fn end_call(&mut self, callee: u64) {
        self.take_back(0..u64::MAX, |region| region.term == Term::Call(callee));
        if let Some(Loan { newest, window, .. }) = self.loans.pop() {
            self.take_back(window, |region| region.id > newest);
        }
    }
}

impl Host {
    /// Whether the current turf has `rights` to all of a range, and by what.
    pub fn reach(&self, start: u64, bytes: u64, rights: Rights) -> Option<Reach> {
        let end = start.checked_add(bytes)?;
        let (reached, reach) = (self.pieces(start..end, rights))
            .fold((start, Reach::Nothing), |(_, all), (piece, reach)| (piece.end, all.max(reach)));
        (reached == end).then_some(reach)
    }

    /// How many bytes at the start of a range the current turf has `rights` to.
    pub(crate) fn permitted_bytes(&self, start: u64, bytes: u64, rights: Rights) -> u64 {
        self.pieces(start..start.saturating_add(bytes), rights)
            .last()
            .map_or(0, |(piece, _)| piece.end - start)
    }

    /// Cuts `range` by what permits each part, and stops at the first byte that nothing does.
    fn pieces(&self, mut range: Range<u64>, rights: Rights) -> impl Iterator<Item = (Range<u64>, Reach)> {
        std::iter::from_fn(move || {
            let start = (!range.is_empty()).then_some(range.start)?;
            let (end, reach) = self.permission(start, rights)?;
            range.start = end.min(range.end);
            Some((start..range.start, reach))
        })
    }

    /// What permits one byte, and how far that goes on.
    fn permission(&self, address: u64, rights: Rights) -> Option<(u64, Reach)> {
        let Protection { regions, loans, .. } = &self.protection;
        let loan = loans.iter().find(|loan| loan.window.contains(&address));
        let edges = loans.iter().flat_map(|loan| [loan.window.start, loan.window.end]);
        let next_edge = edges.filter(|&edge| edge > address).min().unwrap_or(u64::MAX);
        let well_known = match loan {
            Some(loan) => (loan.borrower == self.turf()).then_some(loan.window.end),
            None => self.own_end(address, rights),
        };
        let granted = || {
            let region = regions.iter().find(|region| {
                region.holder == self.turf()
                    && region.range.contains(&address)
                    && includes(region.rights, rights)
                    && loan.is_none_or(|loan| region.id > loan.newest)
            })?;
            Some((region.range.end, Reach::Granted(region.id)))
        };
        let (end, reach) = well_known.map(|end| (end, Reach::WellKnown)).or_else(granted)?;
        Some((end.min(next_edge), reach))
    }

    fn own_end(&self, address: u64, rights: Rights) -> Option<u64> {
        let (range, writable) = match self.memory.owner(address) {
            Some((turf, segment)) if turf == self.turf() => {
                (turf.base(segment)..self.memory.end(turf, segment), self.first_writable(segment))
            }
            _ => (self.memory.constants(), u64::MAX),
        };
        (range.contains(&address) && (rights == Rights::Read || address >= writable)).then_some(range.end)
    }

    fn first_writable(&self, segment: Segment) -> u64 {
        let fixed = if segment == Segment::Data { self.turfs.fixed_bytes() } else { 0 };
        self.turf().base(segment) + fixed
    }

    /// Opens the current turf's segments to the fast path, which leaves out windows at or below a lent one.
    pub(crate) fn show_well_known(&mut self) {
        let turf = self.turf();
        for &segment in Segment::ALL {
            let base = turf.base(segment);
            let start = if segment == Segment::Windows { self.protection.lent_end(base) } else { base };
            self.memory.open(start..self.memory.end(turf, segment), start.max(self.first_writable(segment)));
        }
    }

    /// Gives `turf` a part of the current turf's rights, until it is revoked.
    pub fn grant(&mut self, rights: Rights, turf: u64, start: u64, bytes: u64) -> Result<(), Cause> {
        let holder = self.named_turf("granted a range to", turf)?;
        self.give("granted", holder, rights, start, bytes, Term::UntilRevoked)
    }

    /// Takes back what the current turf granted `turf` within a range, and whatever was given on from it.
    pub fn revoke(&mut self, turf: u64, start: u64, bytes: u64) -> Result<(), Cause> {
        let wanted = (self.turf(), self.named_turf("revoked a range from", turf)?, Term::UntilRevoked);
        let range = start..start.saturating_add(bytes);
        self.protection.take_back(range, |region| (region.giver, region.holder, region.term) == wanted);
        self.check_room(0)
    }

    /// Gives a part of the current turf's rights to the callee of the frame's next portal call.
    pub fn pass(&mut self, frame: &Frame, rights: Rights, start: u64, bytes: u64) -> Result<(), Cause> {
        self.check_held("passed", rights, start, bytes)?;
        self.check_room(1)?;
        self.protection.passes.push(Pass { frame: frame.serial(), rights, start, bytes });
        Ok(())
    }

    /// Hands the caller's passes and its window to `turf`, for as long as the frame `callee` lives.
    pub(crate) fn lend(&mut self, caller: &Frame, callee: u64, turf: Turf) -> Result<(), Cause> {
        if self.protection.loans.len() == MOST_LOANS {
            return Err(Cause::new(format!("had more than {MOST_LOANS} portal calls in progress")));
        }
        while let Some(pass) = self.protection.passes.pop_if(|pass| pass.frame == caller.serial()) {
            self.give("passed", turf, pass.rights, pass.start, pass.bytes, Term::Call(callee))?;
        }
        let newest = self.protection.newest;
        self.protection.loans.push(Loan { newest, borrower: turf, window: self.window(caller) });
        Ok(())
    }

    fn give(
        &mut self,
        verb: &str,
        holder: Turf,
        rights: Rights,
        start: u64,
        bytes: u64,
        term: Term,
    ) -> Result<(), Cause> {
        self.check_held(verb, rights, start, bytes)?;
        let giver = self.turf();
        let pieces: Vec<_> = self.pieces(start..start + bytes, rights).collect();
        self.check_room(pieces.len())?;
        let Protection { regions, newest, loans, .. } = &mut self.protection;
        for (range, reach) in pieces {
            let parent = if let Reach::Granted(parent) = reach { Some(parent) } else { None };
            let repeats = |old: &Region| {
                (old.giver, old.holder, old.rights, old.term) == (giver, holder, rights, term)
                    && (old.parent, &old.range) == (parent, &range)
                    && loans.last().is_none_or(|loan| old.id > loan.newest)
            };
            if !regions.iter().any(repeats) {
                newest.0 += 1;
                regions.push(Region { id: *newest, parent, giver, holder, rights, range, term });
            }
        }
        Ok(())
    }

    fn check_held(&self, verb: &str, rights: Rights, start: u64, bytes: u64) -> Result<(), Cause> {
        match self.reach(start, bytes, rights) {
            Some(_) => Ok(()),
            None => {
                Err(Cause::new(format!("{verb} a range with {}", self.describe_denied(start, bytes, rights))))
            }
        }
    }

    fn check_room(&self, more: usize) -> Result<(), Cause> {
        if self.protection.regions.len() + self.protection.passes.len() + more > MOST_REGIONS {
            return Err(Cause::new(format!("had more than {MOST_REGIONS} ranges granted or passed at once")));
        }
        Ok(())
    }

    fn named_turf(&self, action: &str, number: u64) -> Result<Turf, Cause> {
        self.turfs.numbered(number).ok_or_else(|| Cause::new(format!("{action} unknown turf {number}")))
    }
}
