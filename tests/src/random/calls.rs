//! Random calls: direct, indirect, guarded and recursive, with and without windows.

use millsim_members::bundle::{Guard, List, Sense};
use millsim_members::{Opcode, Width};
use millsim_module::{
    Access, Address, Block, Builder, Callee, Definition, Function, Operation, Signature, Symbol, Terminator,
    Type, Value,
};

use super::body::{Body, COST_LIMIT, Callable, RECURSION, define};
use super::memory::address_table;

impl Body<'_> {
    pub fn call_something(&mut self) {
        let crosses = self.chance(self.style.turfs);
        let Some(callable) = self.affordable() else {
            return if crosses { self.peek_through_portal() } else { self.computation() };
        };
        let arguments = self.arguments(&callable);
        let guard = self.chance(20).then(|| self.guard());
        if crosses {
            return self.call_through_portal(&callable, arguments, guard);
        }
        let callee = if self.chance(30) { self.indirect(&callable) } else { Callee::Direct(callable.symbol) };
        self.call(&callable, callee, arguments, guard);
    }

    fn affordable(&mut self) -> Option<Callable> {
        let callable = self.rng.choice(&self.shared.callables)?.clone();
        let dearest = self.alike(&callable).iter().map(|other| other.cost).max()?;
        let cost = self.own.cost + self.repeats * (dearest + self.style.pressure);
        (cost <= COST_LIMIT).then(|| {
            self.own.cost = cost;
            callable
        })
    }

    /// The functions that take the same call.
    fn alike(&self, callable: &Callable) -> Vec<&Callable> {
        let key = |it: &Callable| (it.signature.clone(), it.window_bytes, it.is_recursive);
        self.shared.callables.iter().filter(|other| key(other) == key(callable)).collect()
    }

    fn indirect(&mut self, callable: &Callable) -> Callee {
        let alike: Vec<Symbol> = self.alike(callable).iter().map(|other| other.symbol).collect();
        let choices = [callable.symbol, self.one_of(&alike)];
        Callee::Indirect(if self.chance(50) {
            let [first, second] = choices.map(|symbol| self.address_of(symbol));
            let selector = self.predicate();
            self.code.pick(selector, first, second)
        } else {
            let name = format!("methods{}", self.shared.module.symbols.len());
            let table = define(&mut self.shared.module, &name, address_table(choices.map(Into::into)));
            let (base, index) = (self.address_of(table), self.small(1));
            self.code.load(
                Type::Pointer,
                Address { base, index: Some((index, Width::D)), offset: 0 },
                Access::Plain,
            )
        })
    }

    fn arguments(&mut self, callable: &Callable) -> List<Value> {
        let mut arguments = self.list(&callable.signature.parameters, callable.signature.always_on_belt());
        if callable.is_recursive {
            let depth = self.small(RECURSION as u128 - 1);
            arguments[0] = self.code.resize(depth, Type::B);
        }
        arguments
    }

    pub fn call(
        &mut self,
        callable: &Callable,
        callee: Callee,
        arguments: List<Value>,
        guard: Option<Guard<Value>>,
    ) {
        let bytes = callable.window_bytes;
        let window = (bytes > 0).then(|| self.code.value(Operation::Args(bytes), Type::Pointer));
        self.use_window(window, bytes, true);
        let is_sound = guard.is_none() && !callable.signature.always_on_belt();
        let call = Operation::Call { guard, callee, arguments, window };
        for result in self.code.push(call, &callable.signature.results) {
            self.remember(result, is_sound);
        }
        self.use_window(window, bytes, false);
    }

    fn use_window(&mut self, window: Option<Value>, bytes: u32, stores: bool) {
        let Some(window) = window else { return };
        for _ in 0..self.rng.u32(..5) {
            // It may become a call of an emulation routine, which must leave the window alone.
            if self.chance(30) {
                self.computation();
            }
            self.access_window(window, bytes, stores);
        }
    }

    pub fn recurse(&mut self) {
        let (own, depth) = (self.own.clone(), self.code.function.parameters()[0]);
        let mut arguments = self.arguments(&own);
        arguments[0] = self.code.with_constant(Opcode::Sub, depth, 1);
        let predicate = self.code.with_constant(Opcode::Eql, depth, 0);
        self.call(
            &own,
            Callee::Direct(own.symbol),
            arguments,
            Some(Guard { sense: Sense::False, predicate }),
        );
    }

    /// Maybe calls a function that unwinds, from a few frames down, with these operands.
    pub fn call_thrower(&mut self, operands: [Value; 3]) {
        let signature =
            Signature { parameters: vec![Type::D, Type::Pointer, Type::W, Type::B], results: Vec::new() };
        let thrower = self.helper("throw", &signature, |code, own| {
            let &[frame, target, value, depth] = code.function.parameters() else { unreachable!() };
            let (less, predicate) =
                (code.with_constant(Opcode::Sub, depth, 1), code.with_constant(Opcode::Neq, depth, 0));
            let (guard, arguments) =
                (Some(Guard { sense: Sense::True, predicate }), [frame, target, value, less].into());
            code.push(Operation::Call { guard, callee: Callee::Direct(own), arguments, window: None }, &[]);
            code.terminate(Terminator::Unwind { frame, target, value });
        });
        let depth = self.code.con(Type::B, self.rng.u128(..3));
        let (guard, arguments) = (Some(self.guard()), operands.into_iter().chain([depth]).collect());
        self.code
            .push(Operation::Call { guard, callee: Callee::Direct(thrower), arguments, window: None }, &[]);
    }

    /// A fixed function, which is added to the module when it is first wanted.
    pub fn helper(&mut self, name: &str, signature: &Signature, fill: fn(&mut Builder, Symbol)) -> Symbol {
        let module = &mut self.shared.module;
        module.find(name).unwrap_or_else(|| {
            let (symbol, mut function) =
                (define(module, name, Definition::Undefined), Function::new(signature));
            fill(&mut Builder::new(&mut function, Block::ENTRY), symbol);
            module.symbols[symbol].definition = Definition::Function(Box::new(function));
            symbol
        })
    }
}
