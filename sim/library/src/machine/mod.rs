//! A machine that stays up, and whose functions the host calls.
//!
//! `program` makes its image. `packet` lays values out as the load module passes them, and `drive` puts those bytes
//! where the member's code wants them. No code stands between the host and the callee, so a signature may be
//! made up at any time, and the cycles are the callee's alone.

mod drive;
mod edit;
mod host;
mod memory;
mod packet;
mod program;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use millsim_host::Capture;
use millsim_machine::Machine as Engine;
use millsim_machine::view::Point;
use millsim_members::Operand;

pub(crate) use self::edit::Variables;
pub use self::host::HostFunction;
use self::host::Import;
pub use self::memory::Memory;
use self::packet::Packet;
use self::program::{Callable, Program};
use crate::value::encode::{self, Encoder};
use crate::{CallError, Error, Image, Module, Run, Signature, Specializer, Type, Value};

self_cell::self_cell! {
    /// The simulator, with the image that it borrows.
    struct Core {
        owner: Image,
        #[covariant]
        dependent: Engine,
    }
}

/// One core of a member with a module loaded, whose functions can be called one after another.
///
/// Memory, open files, caches and predictions last from call to call, however a call ends.
///
/// ```
/// use millsim::{Machine, Member, Module, Run, Specializer, Value};
///
/// let module = Module::from_genasm("func @twice(%x: w) -> w {\n %y = add %x, %x\n retn %y\n}", "twice.gen")?;
/// let mut machine = Machine::new(&module, &Specializer::new(Member::builtin("tin")?), &Run::new("twice"))?;
/// assert_eq!(machine.call("twice", &[21.into()])?.results, [Value::from(42)]);
/// # Ok::<(), millsim::Error>(())
/// ```
pub struct Machine {
    core: Core,
    program: Program,
    imports: Vec<Import>,
    specializer: Specializer,
    run: Run,
    capture: Capture,
    /// The block with the last call's copies.
    copies: Option<u64>,
    /// What constructors take.
    arguments: [Operand; 3],
    interrupt: Option<Arc<AtomicBool>>,
}

/// What a call gave.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Returned {
    /// One for each of the signature's results. A struct is one value, however it travelled.
    pub results: Vec<Value>,
    /// What each [`Value::InOut`] and [`Value::Out`] held afterwards, in the order of the arguments.
    pub outputs: Vec<Output>,
    /// From the fetch of the function's first instruction to the issue of its return.
    pub cycles: u64,
}

/// A buffer that was copied out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// The argument that it was, or was part of, from 0.
    pub argument: usize,
    /// What it held. Elements that are `char` make a [`Value::String`], without the NULs at their end.
    pub value: Value,
}

impl Machine {
    /// Links a module with the C library, specializes all its public functions, and runs its constructors. The
    /// module may be linked already. A call of a function that nothing defines faults.
    ///
    /// `run` gives the environment, streams, files and engine. Its limit of cycles is for each call.
    pub fn new(module: &Module, specializer: &Specializer, run: &Run) -> Result<Self, Error> {
        Self::with_host_functions(module, specializer, run, [])
    }

    /// Like [`Self::new`], with functions that the host supplies.
    pub fn with_host_functions(
        module: &Module,
        specializer: &Specializer,
        run: &Run,
        functions: impl IntoIterator<Item = HostFunction>,
    ) -> Result<Self, Error> {
        let imports = functions.into_iter().map(|function| Import::new(function, module));
        let imports = imports.collect::<Result<Vec<_>, _>>()?;
        let program = Program::new(module, specializer, &host::stubs(&imports)?)?;
        let (host, capture) = run.host()?;
        let mut core =
            Core::new(program.image.clone(), |image| Engine::new(&image.content, &image.member.0, host));
        let (specializer, run) = (specializer.clone(), run.clone());
        let arguments = core.with_dependent_mut(|_, engine| engine.place_arguments());
        let (copies, interrupt) = (None, None);
        let mut machine =
            Self { core, program, imports, specializer, run, capture, copies, arguments, interrupt };
        machine.prepare_engine();
        let arguments = machine.arguments.clone();
        let set_up =
            machine.run_at(machine.program.helper(program::SET_UP), &arguments, &[], machine.limit());
        machine.flush();
        set_up?;
        Ok(machine)
    }

    fn prepare_engine(&mut self) {
        let mark = Point { ebb: self.program.helper(program::ASK_HOST), instruction: 0 };
        self.core.with_dependent_mut(|_, engine| {
            engine.set_engine(self.run.engine.inner());
            engine.set_marks((!self.imports.is_empty()).then_some(mark));
        });
    }

    /// Has a call end with [`CallError::Interrupted`] soon after another thread, or a signal handler, sets the
    /// flag. The machine then clears it. This changes no cycles.
    ///
    /// The flag of [`Run::stop_when`] does the same but stays set, and it also ends a call that waits for input.
    pub fn stop_when(&mut self, flag: Arc<AtomicBool>) {
        self.interrupt = Some(flag);
    }

    /// The module that it was made from, with its edits.
    pub fn module(&self) -> &Module {
        &self.program.source
    }

    /// The signature that [`Self::call`] goes by, or why it would refuse the name.
    pub fn signature(&self, name: &str) -> Result<Signature, CallError> {
        self.callable(name).map(|callable| callable.signature)
    }

    /// Calls a public function of the module, or one of the C library that the module uses.
    ///
    /// Nothing runs unless all arguments suit their parameters. Strings and buffers are copied to a block from
    /// the program's `malloc`, which lasts until the next call begins. The program's streams are flushed at the end.
    pub fn call(&mut self, name: &str, arguments: &[Value]) -> Result<Returned, CallError> {
        self.invoke(&self.callable(name)?, self.address(name)?, arguments)
    }

    /// Like [`Self::call`], through a function pointer. As in C, the signature has to be the function's own.
    pub fn call_at(
        &mut self,
        address: u64,
        signature: &Signature,
        arguments: &[Value],
    ) -> Result<Returned, CallError> {
        self.invoke(&Callable::new(signature.clone(), self.program.records())?, address, arguments)
    }

    /// What the latest call gave, as lines of text: each result, then `name = value` for each buffer. A result
    /// that is a `char *` shows as the string that it points to.
    pub fn show(&mut self, signature: &Signature, returned: &Returned) -> String {
        let memory = self.memory();
        let results = signature.results.iter().zip(&returned.results);
        let results = results.map(|(ty, value)| format!("{}\n", memory.as_shown(ty, value)));
        let outputs = returned.outputs.iter().map(|Output { argument, value }| {
            match signature.parameters.get(*argument).and_then(|parameter| parameter.name.as_ref()) {
                Some(name) => format!("{name} = {value}\n"),
                None => format!("argument {} = {value}\n", argument + 1),
            }
        });
        results.chain(outputs).collect()
    }

    /// The address of a global or of a public function.
    pub fn address(&self, name: &str) -> Result<u64, CallError> {
        self.program.address(name)
    }

    /// Its memory, to read and to write.
    pub fn memory(&mut self) -> Memory<'_> {
        Memory { core: &mut self.core, program: &self.program }
    }

    /// Makes an object that lasts, and gives its address. It is one block from the program's `malloc`, with the
    /// strings and arrays that it points to.
    pub fn allocate(&mut self, ty: &Type, value: &Value) -> Result<u64, CallError> {
        let ty = encode::source(ty).map_err(memory::misfit)?;
        self.copy_in(|_, encoder| encoder.copy(&ty, value).map_err(memory::misfit))
            .map(|(address, _)| address)
    }

    /// Calls the program's `free`.
    pub fn free(&mut self, address: u64) -> Result<(), CallError> {
        self.help(program::FREE, &[address]).map(drop)
    }

    /// What the program has written to its standard output since this was last asked, unless it has
    /// [the process's](Run::process_streams).
    pub fn take_output(&mut self) -> Vec<u8> {
        self.capture.take_output()
    }

    /// Likewise, its standard error.
    pub fn take_error(&mut self) -> Vec<u8> {
        self.capture.take_error()
    }

    /// Whether the last thing that the program printed on its standard output lacked a newline, if this has not
    /// said so already. One who prints on the same stream then ends the line first.
    pub fn take_open_line(&mut self) -> bool {
        self.core.with_dependent_mut(|_, engine| std::mem::take(&mut engine.host_mut().is_mid_line))
    }

    fn callable(&self, name: &str) -> Result<Callable, CallError> {
        match self.imports.iter().find(|import| import.name() == name) {
            Some(import) => Ok(import.callable.clone()),
            None => self.program.callable(name),
        }
    }

    fn invoke(
        &mut self,
        callable: &Callable,
        address: u64,
        arguments: &[Value],
    ) -> Result<Returned, CallError> {
        if let Some(block) = self.copies.take() {
            // The last call may have damaged the heap, which is no fault of this one.
            _ = self.free(block);
        }
        let ((packet, owners, outgoing), block) = self.copy_in(|program, encoder| {
            let (packet, owners) = Packet::of_arguments(callable, arguments, program.records(), encoder)?;
            Ok((packet, owners, std::mem::take(&mut encoder.outgoing)))
        })?;
        self.copies = block;
        let ran = self.run_packet(address, callable, packet);
        self.flush();
        let (packet, cycles) = ran?;
        let routed = callable.interface.results.iter().zip(&callable.plan.results);
        let results = packet.values(routed, self.program.records())?;
        let memory = self.memory();
        let outputs = (owners.into_iter().zip(outgoing))
            .map(|(argument, it)| Ok(Output { argument, value: memory.load_as(it.address, &it.ty)? }));
        Ok(Returned { results, outputs: outputs.collect::<Result<_, CallError>>()?, cycles })
    }

    /// Runs `encode`, and if it makes copies, runs it again for a block that they are then put in.
    fn copy_in<T>(
        &mut self,
        encode: impl Fn(&Program, &mut Encoder) -> Result<T, CallError>,
    ) -> Result<(T, Option<u64>), CallError> {
        let at = |program: &Program, base| {
            let address_of = |name: &str| program.address(name).map_err(|error| error.to_string());
            let mut encoder = Encoder::new(program.records(), &address_of, base);
            encode(program, &mut encoder).map(|made| (made, encoder.copies, encoder.align))
        };
        let (made, copies, align) = at(&self.program, 0)?;
        let Some(align) = align else { return Ok((made, None)) };
        let block = self.help(program::ALLOCATE, &[align.into(), copies.len() as u64])?;
        if block == 0 {
            return Err(CallError::NoRoom(copies.len()));
        }
        let (made, copies, _) = at(&self.program, block)?;
        self.memory().write(block, &copies)?;
        Ok((made, Some(block)))
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine").field("member", &self.specializer.member().name()).finish_non_exhaustive()
    }
}
