//! The host's side of translation: executable memory, and the calls into and out of translated code.
#![expect(unsafe_code, reason = "machine code has to be written to memory, and run")]

use std::mem::offset_of;

use cranelift_codegen::ir::{AbiParam, Function, InstBuilder, Signature, types};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::EntityRef;
use region::{Allocation, Protection};

use super::Core;
use super::catalog::{ExitId, RequestId};
use super::compiler::Compiler;
use super::emitter::Emitter;
use super::request::entry;

/// Address space only: the host backs the pages that are written. When it is used up, the engine starts afresh.
const CODE_BYTES: usize = 96 << 20;
const ALIGNMENT: usize = 32;

pub struct Native {
    pub compiler: Compiler,
    memory: Allocation,
    used: usize,
    /// Where translations start, after the two stubs.
    first_free: usize,
    /// The stub that Rust calls to run translated code.
    entry: usize,
    services: Services,
}

/// The stubs that translated code calls for a service. They save registers, so that the common path need not keep
/// any free for them.
#[derive(Clone, Copy, Default)]
pub struct Services {
    pub saving_all: usize,
    /// By [`entry`]. These need not save the registers that hold vectors.
    pub saving_words: [usize; entry::COUNT],
}

fn signature(convention: CallConv, parameters: usize, results: usize) -> Signature {
    let word = AbiParam::new(types::I64);
    Signature { params: vec![word; parameters], returns: vec![word; results], call_conv: convention }
}

/// A translation takes the `Core` and its frame, and gives an [`ExitId`] and the newest frame.
pub fn translation_signature() -> Signature {
    signature(CallConv::Tail, 2, 2)
}

/// It takes the `Core`, a [`RequestId`] and the frame.
pub fn service_signature() -> Signature {
    signature(CallConv::PreserveAll, 3, 0)
}

impl Native {
    /// `None` if Cranelift has no back end for the host, or the host refuses executable memory.
    pub fn new() -> Option<Self> {
        // Slots are laid out as the Mill lays out its memory, and addresses are kept in its words.
        cfg!(all(target_endian = "little", target_pointer_width = "64")).then_some(())?;
        // Cranelift's other back ends may lack the vector instructions that translations take for granted.
        cfg!(any(target_arch = "x86_64", target_arch = "aarch64")).then_some(())?;
        let (compiler, memory) = (Compiler::new()?, region::alloc(CODE_BYTES, Protection::NONE).ok()?);
        let mut native =
            Self { compiler, memory, used: 0, first_free: 0, entry: 0, services: Services::default() };
        native.entry = native.entry_stub()?;
        let saving_all = native.service_stub()?;
        native.services =
            Services { saving_all, saving_words: word_stubs().unwrap_or([saving_all; entry::COUNT]) };
        native.first_free = native.used;
        Some(native)
    }

    fn entry_stub(&mut self) -> Option<usize> {
        let (mut function, signature) = (Function::new(), signature(self.compiler.c_convention(), 3, 1));
        let (mut emitter, parameters) = Emitter::new(&mut function, signature, self.compiler.features());
        let [core, code, frame] = parameters[..] else { return None };
        let translation = emitter.import(translation_signature());
        let call = emitter.ins().call_indirect(translation, code, &[core, frame]);
        let [exit, frame] = emitter.results(call)[..] else { return None };
        emitter.set_field(offset_of!(Core, port.frame), frame);
        emitter.ins().return_(&[exit]);
        let code = self.compiler.compile(function)?;
        self.install(&code)
    }

    fn service_stub(&mut self) -> Option<usize> {
        let (mut function, convention) = (Function::new(), self.compiler.c_convention());
        let (mut emitter, parameters) =
            Emitter::new(&mut function, service_signature(), self.compiler.features());
        let target = emitter.int(serve::<{ entry::ANY }> as *const () as usize as u64);
        let host = emitter.import(signature(convention, 3, 0));
        emitter.ins().call_indirect(host, target, &parameters);
        emitter.ins().return_(&[]);
        let code = self.compiler.compile(function)?;
        self.install(&code)
    }

    pub fn services(&self) -> Services {
        self.services
    }

    /// Gives the address of the code. After `None`, no code here may be run: its page may not be executable.
    pub fn install(&mut self, code: &[u8]) -> Option<usize> {
        let start = self.used.next_multiple_of(ALIGNMENT);
        let end = Some(start + code.len()).filter(|&end| end <= self.memory.len())?;
        let place = self.memory.as_mut_ptr::<u8>().wrapping_add(start);
        // SAFETY: `start..end` lies in our own allocation. Its pages are never writable and executable at once, and
        // none of their code is running: translated code has returned before anything is installed.
        unsafe {
            region::protect(place, code.len(), Protection::READ_WRITE).ok()?;
            place.copy_from_nonoverlapping(code.as_ptr(), code.len());
            icache::clear_cache(place.cast(), code.len()).ok()?;
            region::protect(place, code.len(), Protection::READ_EXECUTE).ok()?;
        }
        icache::pipeline_flush_mt().ok()?;
        self.used = end;
        Some(place.expose_provenance())
    }

    pub fn is_full(&self) -> bool {
        self.used > self.memory.len() / 8 * 7
    }

    /// Nothing may refer to a translation any more.
    pub fn forget_translations(&mut self) {
        self.used = self.first_free;
        if self.compiler.has_worker() {
            self.compiler.start_worker();
        }
    }
}

impl Core {
    /// Runs translated code until it stops. The port and the frame at `frame` are set up for `code`.
    pub(super) fn run_translation(&mut self, code: usize, frame: usize) -> ExitId {
        let Some(native) = &self.native else { unreachable!("there is code") };
        let stub = std::ptr::with_exposed_provenance::<()>(native.entry);
        // SAFETY: the stub was compiled with this signature in the host's C convention. Translated code touches only
        // this `Core`, the tables that it owns, and guest bytes that it has checked against the port's ranges.
        let exit = unsafe {
            let entry = std::mem::transmute::<
                *const (),
                unsafe extern "C" fn(*mut Self, usize, usize) -> usize,
            >(stub);
            entry(self, code, frame)
        };
        ExitId::new(exit)
    }
}

/// # Safety
///
/// Only translated code calls it, with the `Core` that it was started with.
unsafe extern "C" fn serve<const ENTRY: usize>(core: *mut Core, request: usize, frame: usize) {
    // SAFETY: `run_translation` has lent the `Core` to translated code, which waits for this call.
    let core = unsafe { &mut *core };
    core.serve::<ENTRY>(RequestId::new(request), core.frames.at(frame));
}

#[cfg(all(target_arch = "x86_64", unix))]
fn word_stubs() -> Option<[usize; entry::COUNT]> {
    /// # Safety
    ///
    /// As for [`serve`]. It saves the integer registers that a C function may change, and the nine leave the stack
    /// aligned for the call.
    #[unsafe(naked)]
    unsafe extern "C" fn stub<const ENTRY: usize>() {
        std::arch::naked_asm!(
            "push rax; push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10; push r11",
            "call {serve}",
            "pop r11; pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rax",
            "ret",
            serve = sym serve::<ENTRY>,
        )
    }
    let stubs: [unsafe extern "C" fn(); entry::COUNT] =
        [stub::<0>, stub::<1>, stub::<2>, stub::<3>, stub::<4>, stub::<5>];
    Some(stubs.map(|stub| stub as usize))
}

#[cfg(not(all(target_arch = "x86_64", unix)))]
fn word_stubs() -> Option<[usize; entry::COUNT]> {
    None
}

#[inline]
pub fn prefetch(#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))] address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has the instruction, which reads nothing that a program can see, and never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(std::ptr::without_provenance(
            address,
        ));
    }
}
