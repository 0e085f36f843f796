//! The variable tail of a call, and the `va_list` that walks it.
//!
//! clang expands `va_arg` itself, so the tail has to be laid out as the IR's own target lays out the arguments
//! that it passes in memory. The target's register areas are marked as used up.

use smallvec::smallvec;

use super::editor::Editor;
use crate::ir::*;

/// The C library's variadic functions, which read a Mill's tail whatever the caller was compiled for.
const LIBRARY_VARIADICS: &[&str] = &[
    "asprintf", "dprintf", "fcntl", "fcntl64", "fprintf", "fscanf", "ioctl", "open", "open64", "printf",
    "scanf", "snprintf", "sprintf", "sscanf", "syscall",
];

/// Those that take a `va_list`. Each has a twin that takes x86-64's.
const LIBRARY_LIST_READERS: &[&str] = &[
    "vasprintf",
    "vdprintf",
    "vfprintf",
    "vfscanf",
    "vprintf",
    "vscanf",
    "vsnprintf",
    "vsprintf",
    "vsscanf",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    /// That of wasm64: slots of four bytes, and a pointer to a copy in the place of a struct.
    Mill,
    X86,
    Arm,
    /// Slots of eight bytes, and a `va_list` that is a pointer.
    Plain,
}

/// glibc's headers rename some functions, by the standard that they follow or to check their buffers.
pub fn standard_name(name: &str) -> &str {
    let checked = name.strip_prefix("__").and_then(|name| name.strip_suffix("_chk"));
    checked.or(name.strip_prefix("__isoc99_")).or(name.strip_prefix("__isoc23_")).unwrap_or(name)
}

impl Flavor {
    pub fn of(context: &Context) -> Flavor {
        match context.triple.split('-').next() {
            Some("wasm64" | "") => Flavor::Mill,
            Some("x86_64") => Flavor::X86,
            Some("aarch64") if !context.triple.contains("apple") => Flavor::Arm,
            _ => Flavor::Plain,
        }
    }

    pub fn of_call(context: &Context, call: &Inst) -> Flavor {
        match context.external_callee(call) {
            Some(name) if LIBRARY_VARIADICS.contains(&standard_name(name)) => Flavor::Mill,
            _ => Flavor::of(context),
        }
    }

    /// The alignment of an argument in the tail.
    pub fn align(self, own: u64) -> u64 {
        own.clamp(if self == Flavor::Mill { 4 } else { 8 }, 16)
    }

    /// That of an argument of this type. Older clangs give an `i128` less in the data layout than C gives an
    /// `__int128`, and their `va_arg` goes by C.
    pub fn align_of(self, types: &Types, ty: TypeId) -> u64 {
        let is_wide = self == Flavor::Mill && types.is_integer(ty) && types.bits(ty) == 128;
        self.align(if is_wide { 16 } else { types.align(ty) })
    }

    /// Where a `va_list` keeps its place in the tail, and how large it is.
    fn cursor_and_size(self) -> (u64, u64) {
        match self {
            Flavor::Mill | Flavor::Plain => (0, 8),
            Flavor::X86 => (8, 24),
            Flavor::Arm => (0, 32),
        }
    }

    pub fn start(self, editor: &mut Editor, list: Value, tail: Value) {
        editor.store(Access::default(), list, self.cursor_and_size().0, tail);
        let used_up: &[(u64, i128)] = match self {
            Flavor::Mill | Flavor::Plain => &[],
            Flavor::X86 => &[(0, 48), (4, 176)],
            Flavor::Arm => &[(24, 0), (28, 0)],
        };
        for &(offset, mark) in used_up {
            let mark = editor.integer(TypeId::I32, mark);
            editor.store(Access::default(), list, offset, mark);
        }
    }

    pub fn copy(self, editor: &mut Editor, destination: Value, source: Value) {
        editor.copy_memory(destination, source, self.cursor_and_size().1);
    }

    pub fn next(self, editor: &mut Editor, list: Value, ty: TypeId) -> Value {
        let cursor = self.cursor_and_size().0;
        let mut address = editor.load(Access::default(), list, cursor, TypeId::POINTER);
        let align = self.align_of(editor.types(), ty);
        if align > self.align(1) {
            let bits = editor.as_integer(address);
            let negated = editor.binary_with(Binary::Mul, bits, -1);
            let gap = editor.binary_with(Binary::And, negated, (align - 1).into());
            address =
                editor.emit(Op::Offset { bytes: 0, scales: smallvec![1] }, &[address, gap], TypeId::POINTER);
        }
        let after = editor.offset(address, editor.types().size(ty).next_multiple_of(self.align(1)));
        editor.store(Access::default(), list, cursor, after);
        editor.load(Access::default(), address, 0, ty)
    }
}

/// Sends the uses of `vprintf` and its kin in IR made for x86-64 to their twins.
pub fn redirect_list_readers(context: &mut Context) {
    if Flavor::of(context) != Flavor::X86 {
        return;
    }
    let is_declared = |global: &&mut Global| matches!(global.kind, GlobalKind::Function) && !global.has_body;
    for global in context.globals.values_mut().filter(is_declared) {
        if LIBRARY_LIST_READERS.contains(&standard_name(&global.name)) {
            global.name = format!("__mill_x86_{}", global.name);
        }
    }
}
