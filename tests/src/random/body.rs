//! Builds one function, statement by statement.

use cranelift_entity::EntityRef;
use fastrand::Rng;
use millsim_members::program::{Place, Scope, ScopeId};
use millsim_members::{Opcode, Service};
use millsim_module::{
    Access, Block, Builder, Definition, Function, Linkage, Module, Operation, Signature, Symbol, SymbolData,
    Terminator, Type, Value,
};

use super::style::Style;
use super::{ENTRY, chance, random_bits};

/// About the most statements that one call of a function runs, its callees' included.
pub const COST_LIMIT: usize = 1500;
const DEEPEST_NESTING: usize = 4;
/// A recursive function is given a depth below this.
pub const RECURSION: usize = 4;
pub const OBJECT_BYTES: u32 = 192;

#[derive(Clone, Copy)]
pub struct Globals {
    pub objects: [Symbol; 2],
    pub table: Symbol,
    /// Holds the address of each of `objects`.
    pub directory: Symbol,
    /// Digests are folded into its first word, and vectors into its upper half.
    pub trace: Symbol,
}

#[derive(Clone, Copy)]
pub struct Known {
    pub value: Value,
    /// No lane can be a None or a NaR.
    pub is_sound: bool,
    pub is_used: bool,
}

/// A block whose parameters are the digest and then values of these types.
#[derive(Clone)]
pub struct Join {
    pub block: Block,
    pub types: Vec<Type>,
    pub may_be_nar: bool,
}

/// What the functions of a module have in common.
pub struct Shared {
    pub module: Module,
    pub style: Style,
    pub globals: Globals,
    /// The functions so far. Each calls only earlier ones, and maybe itself.
    pub callables: Vec<Callable>,
}

impl Shared {
    pub fn new(style: Style, rng: &mut Rng) -> Self {
        let mut module = Module::default();
        let globals = Globals::define(&mut module, rng);
        Self { module, style, globals, callables: Vec::new() }
    }
}

pub fn define(module: &mut Module, name: &str, definition: Definition) -> Symbol {
    let linkage = if name == ENTRY { Linkage::Public } else { Linkage::Private };
    module.symbols.push(SymbolData::new(name, linkage, definition))
}

/// What a caller has to know. A parameter of type pointer takes the start of a writable object.
#[derive(Clone)]
pub struct Callable {
    pub symbol: Symbol,
    pub signature: Signature,
    pub window_bytes: u32,
    /// If so, the first parameter is a `b` that says how deep to go.
    pub is_recursive: bool,
    pub cost: usize,
}

impl Callable {
    pub fn plan(shared: &Shared, rng: &mut Rng) -> Self {
        let style = shared.style;
        let mut list = |pointers: u32| -> Vec<Type> {
            (0..rng.usize(..=style.list_length))
                .map(|_| if chance(rng, pointers) { Type::Pointer } else { style.ty(rng) })
                .collect()
        };
        let mut signature = Signature { parameters: list(style.memory / 2), results: list(0) };
        let is_recursive = chance(rng, 25);
        if is_recursive {
            signature.parameters.insert(0, Type::B);
        }
        let window_bytes = if chance(rng, 25) { rng.u32(1..100) } else { 0 };
        Self { window_bytes, is_recursive, ..Self::entry(signature) }
    }

    pub fn entry(signature: Signature) -> Self {
        Self { symbol: Symbol::new(0), signature, window_bytes: 0, is_recursive: false, cost: 0 }
    }
}

pub struct Body<'a> {
    pub code: Builder<'a>,
    pub rng: &'a mut Rng,
    pub shared: &'a mut Shared,
    pub style: Style,
    pub own: Callable,
    /// The values that dominate the current block, oldest first. None depends on an address.
    pub pool: Vec<Known>,
    /// The starts of writable objects, likewise.
    pub objects: Vec<Value>,
    /// A `d` that is never a NaR, and depends on what has been folded so far.
    pub digest: Value,
    /// The joins that enclose the current block, which a side exit can go to.
    pub joins: Vec<Join>,
    /// How often the current block may run in one call.
    pub repeats: usize,
    pub nesting: usize,
    statements_left: usize,
}

impl Body<'_> {
    /// Adds the function to the module.
    pub fn build(shared: &mut Shared, rng: &mut Rng, name: &str, plan: Callable) -> Callable {
        let symbol = define(&mut shared.module, name, Definition::Undefined);
        let mut function = Function::new(&plan.signature);
        function.scopes.push(Scope { function: name.into(), file: "random.c".into(), call: None });
        for class in ["lower", "upper"] {
            function.alias_classes.push(class.into());
        }
        let mut code = Builder::new(&mut function, Block::ENTRY);
        let digest = code.con(Type::D, random_bits(rng, millsim_members::Width::D));
        let style = shared.style;
        let statements = if name == ENTRY { style.statements } else { rng.usize(..=style.statements / 2) };
        let mut body = Body {
            code,
            rng,
            shared,
            style,
            own: Callable { symbol, ..plan },
            pool: Vec::new(),
            objects: Vec::new(),
            digest,
            joins: Vec::new(),
            repeats: 1,
            nesting: 0,
            statements_left: statements,
        };
        body.fill();
        let callable = body.own;
        shared.module.symbols[symbol].definition = Definition::Function(Box::new(function));
        callable
    }

    fn is_entry(&self) -> bool {
        self.shared.module.symbols[self.own.symbol].name == ENTRY
    }

    fn fill(&mut self) {
        let may_be_nar = self.own.signature.always_on_belt();
        for parameter in self.code.function.parameters().to_vec() {
            match self.code.ty(parameter) {
                Type::Pointer => self.objects.push(parameter),
                _ => self.remember(parameter, !may_be_nar || self.is_entry()),
            }
        }
        if self.own.is_recursive {
            self.repeats = RECURSION;
        }
        let pressure =
            if self.is_entry() { self.style.pressure } else { self.rng.usize(..=self.style.pressure / 2) };
        for _ in 0..pressure {
            self.fresh_input();
        }
        let half = self.statements_left / 2;
        self.statements(half);
        if self.own.is_recursive {
            self.recurse();
        }
        self.statements(usize::MAX);
        self.retn();
    }

    /// At most so many statements, each of which may hold more.
    pub fn statements(&mut self, most: usize) {
        for _ in 0..most {
            let Some(left) = self.statements_left.checked_sub(1) else { return };
            self.statements_left = left;
            self.own.cost += self.repeats;
            let line = self.code.place.map_or(1, |place| place.line + 1);
            self.code.place = Some(Place { scope: ScopeId::new(0), line });
            self.statement();
        }
    }

    /// The statements of one arm or loop body, with their values folded and forgotten at the end unless
    /// `finish` passes them on.
    pub fn region<T>(&mut self, finish: impl FnOnce(&mut Self) -> T) -> T {
        self.scope(
            |body| {
                let most = body.one_of(&[0, 1, 2, 4, 8, 20]);
                body.statements(most);
            },
            finish,
        )
    }

    pub fn scope<T>(&mut self, inside: impl FnOnce(&mut Self), finish: impl FnOnce(&mut Self) -> T) -> T {
        let (values, objects) = (self.pool.len(), self.objects.len());
        self.nesting += 1;
        inside(self);
        self.nesting -= 1;
        self.fold_since(values);
        let result = finish(self);
        self.pool.truncate(values);
        self.objects.truncate(objects);
        result
    }

    fn statement(&mut self) {
        if self.nesting < DEEPEST_NESTING && self.chance(self.style.control) {
            self.control();
        } else if self.chance(self.style.calls) {
            self.call_something();
        } else if self.chance(self.style.memory) {
            self.access();
        } else if self.chance(self.style.nars) {
            self.make_nar();
        } else if self.chance(12) {
            self.pick();
        } else {
            self.computation();
        }
    }

    /// Ends the block. The digest goes into the first result if that is a `d`, and otherwise into memory.
    pub fn retn(&mut self) {
        let signature = self.own.signature.clone();
        let mut results = self.list(&signature.results, signature.always_on_belt());
        self.fold_since(0);
        if signature.results.first() == Some(&Type::D) {
            results[0] = self.digest;
        } else {
            let trace = self.address_of(self.shared.globals.trace);
            let old = self.code.load(Type::D, trace.into(), Access::Plain);
            let turned = self.code.with_constant(Opcode::Rotatel, old, 9);
            let new = self.code.binary(Opcode::Add, turned, self.digest);
            self.code.store(trace.into(), new, Access::Plain);
        }
        if self.is_entry() {
            for global in self.shared.globals.writable() {
                let start = self.address_of(global);
                self.write(start, OBJECT_BYTES);
            }
        }
        self.code.terminate(Terminator::Retn(results));
    }

    pub fn outcall(&mut self, service: Service, arguments: &[Value], result: Type) -> Value {
        self.code.value(Operation::Outcall { service, arguments: arguments.into() }, result)
    }

    /// Shows memory on standard output.
    pub fn write(&mut self, start: Value, bytes: u32) -> Value {
        let (output, bytes) = (self.code.con(Type::D, 1), self.code.con(Type::D, bytes.into()));
        self.outcall(Service::Write, &[output, start, bytes], Type::D)
    }

    pub fn address_of(&mut self, symbol: Symbol) -> Value {
        self.code.value(Operation::Symbol { symbol, offset: 0 }, Type::Pointer)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        chance(self.rng, percent)
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        super::one_of(self.rng, choices)
    }
}
