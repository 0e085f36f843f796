//! The services that a program can ask of the host.

crate::named_enum! {
    /// What an `outcall` asks for. Arguments and the one result have the shape `d`; a failure is a
    /// negated Linux `errno`.
    pub enum Service {
        /// `(status)`
        Exit = "exit",
        Abort = "abort",
        /// `(fd, buffer, bytes)`
        Read = "read",
        /// `(fd, buffer, bytes)`
        Write = "write",
        /// `(path, flags, mode)`
        Open = "open",
        /// `(fd)`
        Close = "close",
        /// `(fd, offset, whence)`
        Seek = "seek",
        /// `(path, out)` fills three words: kind (file, directory, terminal, other), size and identity.
        Stat = "stat",
        /// `(fd, out)`
        Fstat = "fstat",
        /// `(fd, size)`
        Truncate = "truncate",
        /// `(path)`
        Unlink = "unlink",
        /// `(from, to)`
        Rename = "rename",
        /// `(path)`
        Mkdir = "mkdir",
        /// `(path)`
        Rmdir = "rmdir",
        /// Opens a file that has no name.
        Tmpfile = "tmpfile",
        /// Nanoseconds since the run began.
        Clock = "clock",
        /// `(bytes)` extends the turf's heap with zeros, and gives its old end.
        Grow = "grow",
        /// Makes a turf, with a fresh copy of the program's data, and gives its number.
        Turf = "turf",
        /// `(turf, function)` gives the address of a portal into that turf.
        Portal = "portal",
    }
}

impl Service {
    pub const fn arguments(self) -> usize {
        use Service::*;
        match self {
            Abort | Tmpfile | Clock | Turf => 0,
            Exit | Close | Unlink | Mkdir | Rmdir | Grow => 1,
            Stat | Fstat | Truncate | Rename | Portal => 2,
            Read | Write | Open | Seek => 3,
        }
    }
}
