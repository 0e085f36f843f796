//! Functions that the host supplies.
//!
//! Each is a stub in the image. It stores its arguments in a mailbox in its own frame, calls a function at which
//! the machine stops, and returns what the mailbox then holds. So the specializer's code does the passing.

use std::fmt::{self, Write};

use millsim_module::interface::Route;
use millsim_module::{Definition, Linkage};

use super::Memory;
use super::packet::{Packet, operand_bytes};
use super::program::{ASK_HOST, Callable};
use crate::{CallError, Error, HostError, Message, Module, Signature, Value};

type Body = Box<dyn FnMut(&mut Memory<'_>, &[Value]) -> Result<Vec<Value>, HostError>>;

/// A closure that the program calls as a function: one that the module imports, one of the C library's, or a new
/// one whose address is passed to it.
pub struct HostFunction {
    name: String,
    signature: Option<Signature>,
    body: Body,
}

impl HostFunction {
    /// `body` is given the machine's memory and the arguments, and gives the results. A variadic function's last
    /// argument is a pointer to its tail. An error ends the call that the machine is making.
    pub fn new(
        name: impl Into<String>,
        body: impl FnMut(&mut Memory<'_>, &[Value]) -> Result<Vec<Value>, HostError> + 'static,
    ) -> Self {
        Self { name: name.into(), signature: None, body: Box::new(body) }
    }

    /// Gives it a signature, in place of the one that the module declares. clang records those of declarations
    /// only when it optimizes.
    #[must_use]
    pub fn signature(mut self, signature: Signature) -> Self {
        self.signature = Some(signature);
        self
    }
}

impl fmt::Debug for HostFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostFunction").field("name", &self.name).finish_non_exhaustive()
    }
}

/// A host function whose signature is settled.
pub(super) struct Import {
    pub callable: Callable,
    body: Body,
}

/// What stands in the image for each import.
pub(super) fn stubs(imports: &[Import]) -> Result<Vec<millsim_module::Module>, Error> {
    imports.iter().enumerate().map(|(number, import)| import.stub(number)).collect()
}

fn operands_bytes(routes: &[Route]) -> usize {
    routes.iter().flat_map(Route::pieces).map(operand_bytes).sum()
}

impl Import {
    pub fn new(HostFunction { name, signature, body }: HostFunction, module: &Module) -> Result<Self, Error> {
        let refused = |reason| Error::Link(Message::of(format!("the host cannot supply `{name}`: {reason}")));
        let entry = module.graph.find(&name).map(|symbol| &module.graph.symbols[symbol]);
        if entry.is_some_and(|it| it.definition != Definition::Undefined && it.linkage != Linkage::Weak) {
            return Err(refused("the module defines it"));
        }
        let signature =
            signature.or_else(|| module.signature(&name).filter(|it| !it.is_guessed)).ok_or_else(|| {
                refused("the module has no signature for it; give one with `HostFunction::signature`")
            })?;
        Ok(Self { callable: Callable::new(Signature { name, ..signature }, &module.graph.records)?, body })
    }

    pub fn name(&self) -> &str {
        &self.callable.signature.name
    }

    fn stub(&self, number: usize) -> Result<millsim_module::Module, Error> {
        let plan = &self.callable.plan;
        let slots = |routes: &[Route]| -> Vec<_> {
            let pieces = routes.iter().flat_map(Route::pieces);
            pieces
                .scan(0, |end, it| Some((it.ty, std::mem::replace(end, *end + operand_bytes(it)))))
                .collect()
        };
        let list = |slots: &[_], item: fn(&(_, usize)) -> String| {
            slots.iter().map(item).collect::<Vec<_>>().join(", ")
        };
        let (parameters, results) = (slots(&plan.parameters), slots(&plan.results));
        let mut text = format!(
            "func @stub({}) -> ({}) noinline {{\nlocal $mailbox size {}\n",
            list(&parameters, |(ty, at)| format!("%in{at}: {ty}")),
            list(&results, |(ty, _)| format!("{ty}")),
            operands_bytes(&plan.parameters).max(operands_bytes(&plan.results)).max(1),
        );
        parameters.iter().for_each(|(_, at)| _ = writeln!(text, "store [$mailbox + {at}], %in{at}"));
        _ = writeln!(text, "%window = window\ncall @{ASK_HOST}({number}:d, $mailbox, %window)");
        results.iter().for_each(|(ty, at)| _ = writeln!(text, "%out{at} = load {ty} [$mailbox + {at}]"));
        _ = writeln!(text, "retn {}\n}}", list(&results, |(_, at)| format!("%out{at}")));
        let stub = millsim_module::genasm::parse(&text, "a host function");
        let mut stub = stub.map_err(|error| Error::Link(Message::of(error)))?;
        stub.symbols
            .values_mut()
            .filter(|it| it.name == "stub")
            .for_each(|it| it.name = self.name().to_owned());
        Ok(stub)
    }

    /// Runs the closure for a stub that waits.
    pub fn serve(&mut self, memory: &mut Memory, mailbox: u64, window: u64) -> Result<(), CallError> {
        let served = self.exchange(memory, mailbox, window);
        served.map_err(|source| CallError::Host { function: self.name().to_owned(), source })
    }

    fn exchange(&mut self, memory: &mut Memory, mailbox: u64, window: u64) -> Result<(), HostError> {
        let Callable { signature, interface, plan } = &self.callable;
        let mut packet = Packet {
            operands: memory.read(mailbox, operands_bytes(&plan.parameters))?.to_vec(),
            window: memory.read(window, plan.window_bytes as usize)?.to_vec(),
        };
        let routed = interface.parameters.iter().map(|parameter| &parameter.ty).zip(&plan.parameters);
        let mut arguments = packet.values(routed, memory.program.records())?;
        arguments
            .extend(interface.is_variadic.then(|| Value::Pointer(window + u64::from(plan.window_bytes))));
        let results = (self.body)(memory, &arguments)?;
        if results.len() != interface.results.len() {
            return Err(format!("it gave {} results, but it is `{signature}`", results.len()).into());
        }
        packet.operands.clear();
        for ((ty, route), value) in interface.results.iter().zip(&plan.results).zip(&results) {
            let object = memory.object(ty, value).map_err(|it| format!("its result: {}", it.text()))?;
            packet.put(route, &object);
        }
        memory.write(mailbox, &packet.operands)?;
        Ok(memory.write(window, &packet.window)?)
    }
}
