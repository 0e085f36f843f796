//! The fields of a member by their dotted names, each with its limits and a line of documentation.

use std::fmt;

use super::{Member, SlotSet};
use crate::diagnostic::nearest;
use crate::{Diagnostic, Shape};

/// One field of a member, as files and `--set` name it.
#[derive(Clone, Copy, Debug)]
pub struct Key {
    /// Such as `belt` or `latency.dram`.
    pub name: &'static str,
    pub summary: &'static str,
    pub limit: Limit,
    field: fn(&mut Member) -> &mut dyn Field,
}

/// The values that a field can have, whatever the other fields are. It prints as words that follow "must be".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Text,
    Switch,
    Slots,
    Between(u32, u32),
    PowerOfTwo(u32, u32),
}

impl Limit {
    pub(super) fn allows(self, number: u32) -> bool {
        match self {
            Self::Between(least, most) => (least..=most).contains(&number),
            Self::PowerOfTwo(least, most) => (least..=most).contains(&number) && number.is_power_of_two(),
            Self::Text | Self::Switch | Self::Slots => true,
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text => f.write_str("a string"),
            Self::Switch => f.write_str("true or false"),
            Self::Slots => f.write_str("a number of slots or a list of them"),
            Self::Between(least, most) => write!(f, "from {least} to {most}"),
            Self::PowerOfTwo(least, most) if most / least <= 8 => {
                let others: Vec<String> =
                    (least.ilog2()..most.ilog2()).map(|log| (1 << log).to_string()).collect();
                write!(f, "{} or {most}", others.join(", "))
            }
            Self::PowerOfTwo(least, most) => write!(f, "a power of two from {least} to {most}"),
        }
    }
}

/// A field's value, as RON.
trait Field {
    fn show(&self) -> String;
    fn read(&mut self, ron: &str) -> Option<()>;
    fn number(&self) -> Option<u32> {
        self.show().parse().ok()
    }
}

impl<T: serde::Serialize + serde::de::DeserializeOwned> Field for T {
    fn show(&self) -> String {
        let style = ron::ser::PrettyConfig::new().compact_arrays(true);
        ron::ser::to_string_pretty(self, style).expect("numbers, strings and lists can be written as RON")
    }

    fn read(&mut self, ron: &str) -> Option<()> {
        *self = ron::from_str(ron).ok()?;
        Some(())
    }
}

impl Key {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        KEYS.iter().find(|key| key.name == name)
    }

    /// The field of this dotted name. The error names the one that was probably meant.
    pub fn find(name: &str) -> Result<&'static Self, Diagnostic> {
        Self::named(name).ok_or_else(|| unknown_field(name, None))
    }

    /// The member's value, as a file would give it.
    pub fn value(&self, member: &Member) -> String {
        (self.field)(&mut member.clone()).show()
    }

    /// `None` if the text is no value of the field's type.
    pub(super) fn set(&self, member: &mut Member, ron: &str) -> Option<()> {
        (self.field)(member).read(ron)
    }

    pub(super) fn is_within_limit(&self, member: &mut Member) -> bool {
        (self.field)(member).number().is_none_or(|number| self.limit.allows(number))
    }
}

/// What stands before the dot in the fields' names, with repeats.
pub(super) fn groups() -> impl Iterator<Item = &'static str> {
    KEYS.iter().filter_map(|key| Some(key.name.split_once('.')?.0))
}

/// Names the field that is nearest, in the same group or in another. `extra` can be written too.
pub(super) fn unknown_field(wrong: &str, extra: Option<&'static str>) -> Diagnostic {
    fn last(name: &str) -> &str {
        name.rsplit('.').next().unwrap_or_default()
    }
    let names = || KEYS.iter().map(|key| key.name);
    let inside =
        names().find(|name| name.strip_prefix(wrong).is_some_and(|rest| rest.starts_with(['.', '_'])));
    let guess = inside.or_else(|| nearest(wrong, names().chain(groups()).chain(extra))).or_else(|| {
        let near = nearest(last(wrong), names().map(last))?;
        names().find(|name| last(name) == near)
    });
    Diagnostic::new(format!("a member has no field `{wrong}`")).advice(match guess {
        Some(name) => format!("did you mean `{name}`?"),
        None => "`millsim members --keys` lists the fields".to_owned(),
    })
}

macro_rules! keys {
    ($($first:ident $(. $second:ident)? $limit:expr, $summary:literal;)+) => {
        &[$(Key {
            name: concat!(stringify!($first) $(, ".", stringify!($second))?),
            summary: $summary,
            limit: $limit,
            field: |member| &mut member.$first $(.$second)?,
        },)+]
    };
}

const SLOTS: Limit = Limit::Between(1, SlotSet::CAPACITY);
const GANGED_SLOTS: Limit = Limit::Between(2, SlotSet::CAPACITY);
/// A latency that the schedule has to cover.
const EXPOSED: Limit = Limit::Between(1, 64);
const STALL: Limit = Limit::Between(1, 100_000);
/// The model of a first-level cache takes several times its size, from the start of a run.
const FIRST_LEVEL_KIB: Limit = Limit::Between(1, 4096);
/// A waiting frame can take eight times as much of the host as it does of the spiller.
const STACK_MIB: Limit = Limit::Between(1, 128);
const WAYS: Limit = Limit::Between(1, 64);
const LINE: Limit = Limit::PowerOfTwo(16, 128);

static KEYS: &[Key] = keys! {
    name Limit::Text, "What reports call the member.";
    belt Limit::PowerOfTwo(8, 64), "Operands on the belt.";
    widest_scalar Limit::PowerOfTwo(8, 16), "Bytes in the widest scalar or lane.";
    widest_operand Limit::PowerOfTwo(8, Shape::MAX_BYTES), "Bytes in the widest operand, which is a full vector.";
    scratchpad Limit::Between(0, 4096), "Bytes of scratchpad that a frame can have.";
    retire_stations Limit::Between(1, 64), "Loads that a frame can have in flight.";
    longest_deferral Limit::Between(1, 255), "The longest delay that a load can encode.";
    reader_slots SLOTS, "Slots for `rd` and `fill`.";
    pick_slots SLOTS, "Slots for `pick`.";
    writer_slots SLOTS, "Slots for `spill`.";
    exu.slots GANGED_SLOTS, "Slots for computation.";
    exu.alu Limit::Slots, "Exu slots with an ALU.";
    exu.shift Limit::Slots, "Exu slots that shift and rotate.";
    exu.count Limit::Slots, "Exu slots that count bits; with none, that is emulated.";
    exu.shuffle Limit::Slots, "Exu slots that shuffle lanes; with none, that is emulated.";
    exu.multiply Limit::Slots, "Exu slots that multiply integers.";
    exu.divide Limit::Slots, "Exu slots that divide integers; with none, that is emulated.";
    exu.float Limit::Slots, "Exu slots with a float unit; with none, floats are emulated.";
    flow.slots GANGED_SLOTS, "Slots for constants, memory and control.";
    flow.control Limit::Slots, "Flow slots for calls, transfers and grants.";
    flow.load_store Limit::Slots, "Flow slots for loads, stores and the extended scratchpad.";
    latency.alu EXPOSED, "Cycles for add, logic, compare, and scalar widen and narrow.";
    latency.shift EXPOSED, "Cycles for a shift or a rotate.";
    latency.count EXPOSED, "Cycles for a bit count.";
    latency.lea EXPOSED, "Cycles for `lea` and `alloca`.";
    latency.saturate EXPOSED, "Cycles for a saturating add, subtract, shift or scalar narrow.";
    latency.reshape EXPOSED, "Cycles for a vector widen or narrow.";
    latency.shuffle EXPOSED, "Cycles for a shuffle.";
    latency.multiply_w EXPOSED, "Cycles for a multiply of up to 4 bytes.";
    latency.multiply_d EXPOSED, "Cycles for a multiply of 8 bytes.";
    latency.multiply_q EXPOSED, "Cycles for a multiply of 16 bytes.";
    latency.divide_w EXPOSED, "Cycles for a divide of up to 4 bytes.";
    latency.divide_d EXPOSED, "Cycles for a divide of 8 bytes.";
    latency.float_compare EXPOSED, "Cycles for a float comparison.";
    latency.float_add EXPOSED, "Cycles for a float add or subtract.";
    latency.float_convert EXPOSED, "Cycles for a conversion to, from or between floats.";
    latency.float_multiply_w EXPOSED, "Cycles for a binary32 multiply.";
    latency.float_multiply_d EXPOSED, "Cycles for a binary64 multiply.";
    latency.fused_w EXPOSED, "Cycles for a binary32 fused multiply-add.";
    latency.fused_d EXPOSED, "Cycles for a binary64 fused multiply-add.";
    latency.float_divide_w EXPOSED, "Cycles for a binary32 divide or square root.";
    latency.float_divide_d EXPOSED, "Cycles for a binary64 divide or square root.";
    latency.d1 EXPOSED, "Cycles for a load that hits D$1, and the shortest delay.";
    latency.l2 STALL, "Cycles for a load or a fetch that hits L2.";
    latency.dram STALL, "Cycles for a load or a fetch from DRAM.";
    latency.mispredict STALL, "Cycles lost to a wrong or missing prediction.";
    latency.spill EXPOSED, "Instructions from a spill to the first fill that sees it.";
    i1.kib FIRST_LEVEL_KIB, "KiB in each of the two instruction caches.";
    i1.ways WAYS, "Ways of each I$1.";
    i1.line LINE, "Bytes in a line of I$1.";
    d1.kib FIRST_LEVEL_KIB, "KiB in the data cache.";
    d1.ways WAYS, "Ways of D$1.";
    d1.line LINE, "Bytes in a line of D$1 and of L2.";
    l2.kib Limit::Between(1, 1 << 16), "KiB in the cache that code and data share.";
    l2.ways WAYS, "Ways of L2.";
    memory.valid_bytes Limit::Switch, "Whether each cached byte has a valid bit, so that a store never fetches.";
    memory.implicit_zero Limit::Switch, "Whether a new data frame reads as zero without a fetch.";
    memory.backless Limit::Switch, "Whether memory that never left the caches reads as zero without DRAM.";
    prediction.exits Limit::PowerOfTwo(1, 1 << 20), "Entries in the exit table.";
    prediction.history Limit::Between(0, 16), "Earlier arrivals that are mixed into the exit table's hash.";
    prediction.run_ahead Limit::Between(0, 64), "Entries that the prefetcher follows on an I$1 miss.";
    spiller.buffer_belts Limit::Between(1, 4096), "The spiller's buffer, in belts full of the widest operands.";
    spiller.operands_per_cycle Limit::Between(1, 64), "Widest operands that the spiller moves to or from memory in a cycle.";
    spiller.stack_mib STACK_MIB, "MiB that the spiller can hold before a call faults.";
    plb.entries Limit::Between(1, 4096), "Regions that the protection lookaside buffer holds.";
    plb.miss STALL, "Cycles lost to a PLB miss.";
};

impl Member {
    /// Every field, in the order of a member file.
    pub fn keys() -> &'static [Key] {
        KEYS
    }
}
