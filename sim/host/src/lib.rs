//! Internal to millsim: guest memory, protection and outcalls.
