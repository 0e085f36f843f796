//! Follows leads back to where an operand or its NaR was made, and to where a frame was called.

use super::{Traveller, WINDOW};
use crate::lineage::{FrameLineage, Lead, Lineage, Since, Tag, Trace};
use crate::listing::OpAt;
use crate::{Done, Moment, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    OfOperand,
    OfNar,
}

impl Origin {
    fn of(self, tag: &Tag) -> Trace {
        if self == Self::OfNar { tag.born } else { tag.made }
    }
}

impl Traveller<'_> {
    /// What is known of a live frame, without going anywhere.
    pub fn lineage_at(&self, level: usize) -> FrameLineage {
        let known = match level {
            0 => Some(&self.lineage.newest),
            _ => self.lineage.caller_of(self.machine.serial(level - 1)),
        };
        known.cloned().unwrap_or_else(|| Lineage::unknown_caller(&self.machine, level))
    }

    /// Learns the lineage of a frame whose call was not watched, by going there and back.
    pub fn learn_frame(&mut self, level: usize) -> Done {
        let callee = match (level, self.lineage.newest.since()) {
            (0, Since::Call(callee)) => callee,
            (0, _) => return Ok(()),
            _ => self.machine.serial(level - 1),
        };
        if self.lineage.caller_of(callee).is_none() {
            let now = self.now;
            self.seek_call(callee, WINDOW)?;
            self.watched_from = None;
            self.seek(now)?;
        }
        Ok(())
    }

    /// Goes to just before the step in which it was made, and gives the op.
    pub fn seek_origin(&mut self, tag: &Tag, origin: Origin) -> Done<OpAt> {
        let (mut trace, mut window) = (origin.of(tag), WINDOW);
        loop {
            let Lead { since, place } = match trace {
                Trace::At(moment, op) => return self.seek(moment).map(|()| op),
                Trace::Before(lead) => lead,
            };
            let level = match since {
                Since::Boundary(0) => return refuse("it was there when the program started"),
                Since::Unwind => {
                    return refuse("it was made before an `unwind`, and cannot be followed past that");
                }
                Since::Boundary(count) => self.seek_watching(Moment::after(count), window).map(|()| 0)?,
                Since::Call(callee) => self.seek_call(callee, window).map(|()| 1)?,
            };
            let earlier = origin.of(&self.lineage_at(level).at(place));
            if window >= self.now.instruction && matches!(earlier, Trace::Before(lead) if lead.since == since)
            {
                return refuse("nothing was ever put where it was read from");
            }
            (trace, window) = (earlier, window.saturating_mul(2));
        }
    }

    /// Goes to the first instruction of the frame with this serial number.
    pub fn seek_call(&mut self, serial: u64, window: u64) -> Done {
        let mut early = self.history.last_where(|entry| entry.frames_made < serial);
        let (mut late, mut length) = (self.now.instruction + 1, WINDOW);
        while late - early > 1 {
            let middle = early + length.min((late - early) / 2);
            self.reach(middle)?;
            if self.machine.host().frames_made() < serial {
                self.leave_snapshot(WINDOW);
                (early, length) = (middle, 2 * length.min(u64::MAX / 2));
            } else {
                late = middle;
            }
        }
        self.seek_watching(Moment::after(late), window)
    }
}
