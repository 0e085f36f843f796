//! Internal to millsim: the cycle-accurate engines.
