//! A cycle-accurate simulator and specializer for the Mill CPU family.
