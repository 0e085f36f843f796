//! Internal to millsim: the abstract load module.
