//! Internal to millsim: the reference interpreter for load modules.
