//! The way of scheduling that cannot fail: one op at a time, with everything else out of the way.

use super::packer::Packer;

impl Packer<'_, '_> {
    /// Whether the instruction is empty though there is nothing to wait for.
    pub fn is_stuck(&mut self) -> bool {
        self.draft.entries.is_empty()
            && self.flights.is_empty()
            && self.ready.iter().all(|&node| self.trace.nodes[node].earliest <= self.now)
            && !self.shared.ledger.awaits_spill(self.now)
    }

    /// Takes one step toward placing the first node in program order, and gives whether it is placed.
    pub fn force_first_node(&mut self) -> bool {
        let node = self.first_unplaced();
        let wanted = self.wants(node);
        self.pinned.retain(|value| wanted.contains(value));
        let placed = self.trace.nodes[node].earliest <= self.now && self.issue(node);
        if placed {
            self.ready.retain(|&other| other != node);
            self.pinned.clear();
        }
        self.settle();
        if placed || !self.flights.is_empty() {
            if self.draft.outlook.needs_rescue {
                self.rescue(self.belt_length());
            }
            return placed;
        }

        let fragile = self.residents(|packer, value| packer.shared.ledger.is_fragile(value));
        if !fragile.is_empty() {
            for resident in fragile {
                self.save(resident.value);
            }
            return false;
        }
        self.pinned = wanted.iter().copied().filter(|&value| self.is_present(value)).collect();
        let gathered = self.residents(Self::must_stay);
        if gathered.last().is_some_and(|deepest| deepest.position >= gathered.len()) {
            self.rescue(self.belt_length());
        } else if let Some(&value) = wanted.iter().find(|value| !self.pinned.contains(value)) {
            self.pin(value, false);
            if self.draft.outlook.needs_rescue {
                self.rescue(self.belt_length());
            }
        }
        false
    }
}
