//! What makes a member valid.

use super::{Key, Member, Population};
use crate::Diagnostic;
use crate::ops::{SlotKind, Unit};

/// The model of a cache takes about a hundred bytes for each line that is in use.
const LINE_LIMIT: u32 = 1 << 20;

/// Why a member is not valid.
pub(super) struct Flaw {
    /// The fields that could be changed to mend it, the likeliest first.
    pub keys: Vec<String>,
    pub diagnostic: Diagnostic,
}

impl Flaw {
    fn new(keys: &[&str], message: String, advice: impl Into<String>) -> Self {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        Self { keys, diagnostic: Diagnostic::new(message).advice(advice) }
    }

    /// A value of the wrong type, or out of range.
    pub fn outside_limit(key: &Key) -> Self {
        let reason = match key.name {
            "belt" => "a belt position has to fill a whole number of bits",
            "widest_scalar" | "widest_operand" => "an operand has to hold a pointer, which has 8 bytes",
            "exu.slots" | "flow.slots" => "a gang needs two adjacent slots",
            _ => key.summary,
        };
        Self::new(&[key.name], format!("`{}` must be {}", key.name, key.limit), reason)
    }
}

impl Member {
    /// Checks that the specializer can compile every program for this member, and that it can be simulated.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        self.find_flaw().map_err(|flaw| flaw.diagnostic)
    }

    pub(super) fn find_flaw(&self) -> Result<(), Flaw> {
        let mut copy = self.clone();
        if let Some(key) = Self::keys().iter().find(|key| !key.is_within_limit(&mut copy)) {
            return Err(Flaw::outside_limit(key));
        }
        if self.name.is_empty() || self.name.contains(char::is_control) {
            return Err(Flaw::new(&["name"], "`name` must be one line of text".into(), "reports show it"));
        }
        self.check_order()?;
        self.check_units()?;
        self.check_caches()
    }

    fn check_order(&self) -> Result<(), Flaw> {
        let (d1, l2) = (("latency.d1", self.latency.d1), ("latency.l2", self.latency.l2));
        let pairs = [
            (
                ("widest_scalar", self.widest_scalar),
                ("widest_operand", self.widest_operand),
                "a scalar is an operand",
            ),
            (d1, ("longest_deferral", self.longest_deferral), "a load's delay has to cover a D$1 hit"),
            (d1, l2, "a load reaches L2 through D$1"),
            (l2, ("latency.dram", self.latency.dram), "a load reaches DRAM through L2"),
        ];
        pairs.into_iter().try_for_each(|((lower, least), (higher, value), reason)| {
            let message =
                || format!("`{higher}` is {value}, but must be at least `{lower}`, which is {least}");
            if value >= least { Ok(()) } else { Err(Flaw::new(&[higher, lower], message(), reason)) }
        })
    }

    fn check_units(&self) -> Result<(), Flaw> {
        let Self { exu, flow, .. } = self;
        let required = [
            ("exu.alu", Unit::Alu, &exu.alu),
            ("exu.shift", Unit::Shift, &exu.shift),
            ("exu.multiply", Unit::Multiply, &exu.multiply),
            ("flow.control", Unit::Control, &flow.control),
            ("flow.load_store", Unit::LoadStore, &flow.load_store),
        ];
        let optional = [
            ("exu.count", Unit::Count, &exu.count),
            ("exu.shuffle", Unit::Shuffle, &exu.shuffle),
            ("exu.divide", Unit::Divide, &exu.divide),
            ("exu.float", Unit::Float, &exu.float),
        ];
        let slots_key =
            |unit: Unit| if unit.slot_kind() == SlotKind::Flow { "flow.slots" } else { "exu.slots" };
        for (key, unit, population) in required.into_iter().chain(optional) {
            let (Population::Listed(slots), count) = (population, self.slot_count(unit.slot_kind())) else {
                continue;
            };
            if let Some(slot) = slots.iter().find(|&&slot| u32::from(slot) >= count) {
                let message = format!("`{key}` lists slot {slot}, but `{}` is {count}", slots_key(unit));
                return Err(Flaw::new(&[key, slots_key(unit)], message, "slots are numbered from 0"));
            }
            if slots.len() != population.slots().len() as usize {
                return Err(Flaw::new(
                    &[key],
                    format!("`{key}` lists a slot twice"),
                    "a slot has one such unit",
                ));
            }
        }
        for (key, unit, _) in required {
            if self.slots_with(unit).is_empty() {
                return Err(Flaw::new(
                    &[key],
                    format!("`{key}` must name a slot"),
                    "this unit cannot be emulated",
                ));
            }
            if self.gang_starts(unit, 2).is_empty() {
                let message = format!("`{key}` must name a slot that has a next one");
                return Err(Flaw::new(
                    &[key, slots_key(unit)],
                    message,
                    "its gangs continue in the next slot",
                ));
            }
        }
        Ok(())
    }

    fn check_caches(&self) -> Result<(), Flaw> {
        let Self { i1, d1, l2, .. } = self;
        let caches = [
            ("i1", i1.kib, i1.ways, "i1.line", i1.line),
            ("d1", d1.kib, d1.ways, "d1.line", d1.line),
            ("l2", l2.kib, l2.ways, "d1.line", d1.line),
        ];
        for (cache, kib, ways, line_key, line) in caches {
            let (bytes, set_bytes) = (kib * 1024, ways * line);
            if bytes / line > LINE_LIMIT {
                return Err(Flaw::new(
                    &[&format!("{cache}.kib"), line_key],
                    format!("`{cache}` can have at most {LINE_LIMIT} lines, but has {}", bytes / line),
                    "make it smaller, or its lines longer",
                ));
            }
            if bytes % set_bytes != 0 || !(bytes / set_bytes).is_power_of_two() {
                return Err(Flaw::new(
                    &[&format!("{cache}.kib"), &format!("{cache}.ways"), line_key],
                    format!(
                        "`{cache}` must have a power of two of sets, but has {kib} KiB in {ways} ways of {line}-byte lines"
                    ),
                    "address bits choose the set, so the size divided by the ways must be a power of two, and hold a line",
                ));
            }
        }
        Ok(())
    }
}
