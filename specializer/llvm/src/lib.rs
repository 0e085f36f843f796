//! Internal to millsim: the LLVM IR importer and the C library.
