//! Cranelift, which turns translations into the host's code: at once, or on a thread of its own while the run goes on.

use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::{CallConv, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};

use super::catalog::VersionId;
use super::emitter::Features;

/// With a short queue, what is compiled next has been hot lately.
const MOST_QUEUED: usize = 8;

/// `None` if it could not be compiled.
pub type MachineCode = Option<Vec<u8>>;

pub struct Compiler {
    isa: OwnedTargetIsa,
    context: Context,
    worker: Option<Worker>,
}

/// Its thread ends when it is dropped.
struct Worker {
    jobs: Sender<(VersionId, Function)>,
    done: Receiver<(VersionId, MachineCode)>,
    queued: usize,
}

impl Compiler {
    /// `None` if Cranelift has no back end for the host.
    pub fn new() -> Option<Self> {
        let mut flags = settings::builder();
        // Tail calls need frame pointers. Cranelift's optimizer gains too little here for the time that it takes.
        let chosen = [
            ("preserve_frame_pointers", "true"),
            ("opt_level", "none"),
            ("enable_verifier", "false"),
            ("unwind_info", "false"),
            // Windows grows a stack a page at a time, and elsewhere a large frame must not step over the guard.
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
        ];
        chosen.into_iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
        let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
        Some(Self { isa, context: Context::new(), worker: None })
    }

    pub fn features(&self) -> Features {
        let swizzles = self.isa.name() != "x64" || self.isa.has_x86_pshufb_lowering();
        Features { rounds: self.isa.has_round(), fuses: self.isa.has_native_fma(), swizzles }
    }

    pub fn c_convention(&self) -> CallConv {
        self.isa.default_call_conv()
    }

    pub fn compile(&mut self, function: Function) -> MachineCode {
        compile(&mut self.context, &*self.isa, function)
    }

    /// Starts the thread, or a new one that knows nothing of earlier jobs. There is none if the process has only one
    /// core to run on.
    pub fn start_worker(&mut self) {
        let ((jobs, to_do), (finished, done)) = (mpsc::channel(), mpsc::channel());
        let isa = self.isa.clone();
        let work = move || {
            let mut context = Context::new();
            to_do
                .into_iter()
                .try_for_each(|(id, function)| finished.send((id, compile(&mut context, &*isa, function))))
        };
        let has_cores = thread::available_parallelism().is_ok_and(|cores| cores.get() > 1);
        let is_running = has_cores && thread::Builder::new().name("translator".into()).spawn(work).is_ok();
        self.worker = is_running.then_some(Worker { jobs, done, queued: 0 });
    }

    pub fn has_worker(&self) -> bool {
        self.worker.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.worker.as_ref().is_some_and(|worker| worker.queued >= MOST_QUEUED)
    }

    /// Gives the function to the worker. If that has died, the stepper runs the version.
    pub fn submit(&mut self, id: VersionId, function: Function) {
        if let Some(worker) = &mut self.worker {
            worker.queued += usize::from(worker.jobs.send((id, function)).is_ok());
        }
    }

    /// Something that the worker has finished, if there is any.
    #[inline]
    pub fn take_finished(&mut self) -> Option<(VersionId, MachineCode)> {
        let worker = self.worker.as_mut().filter(|worker| worker.queued > 0)?;
        worker.done.try_recv().ok().inspect(|_| worker.queued -= 1)
    }
}

fn compile(context: &mut Context, isa: &dyn TargetIsa, function: Function) -> MachineCode {
    context.clear();
    context.func = function;
    let compiled = context.compile(isa, &mut ControlPlane::default());
    debug_assert!(
        compiled.is_ok(),
        "Cranelift refuses a translation: {:?}",
        compiled.err().map(|error| error.inner)
    );
    // A relocation would be a call of a routine for what this host's instructions lack.
    Some(compiled.ok().filter(|compiled| compiled.buffer.relocs().is_empty())?.code_buffer().to_vec())
}
