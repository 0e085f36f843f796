//! Internal to millsim: built-in example and benchmark programs.
