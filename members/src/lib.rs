//! Internal to millsim: Mill ops, members, bundles and encodings.
