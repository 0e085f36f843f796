//! Writes one function.

use cranelift_entity::{EntityRef, SecondaryMap};
use millsim_members::Width;
use millsim_members::bundle::{Guard, Sense};
use millsim_members::program::{Place, Scope, ScopeId};
use millsim_members::text::lex::quote;
use millsim_members::text::number::{self, Reading, displacement};

use super::names::{Labels, Spelling, spellings};
use super::{commas, symbol_name};
use crate::genasm::implied;
use crate::graph::{Goal, Inlining};
use crate::{
    Access, Address, Callee, Edge, Function, Inst, Module, Operation, Symbol, Terminator, Type, Value,
};

/// Every change of scope spells out its calls, so they need a bound. Only the outermost are lost.
const MOST_CALLS: usize = 256;

pub(super) fn print(module: &Module, symbol: Symbol, function: &Function, labels: &Labels) -> String {
    let spellings = spellings(function, &labels.reachable);
    let mut restricted = SecondaryMap::new();
    function.restricted.iter().for_each(|&value| restricted[value] = true);
    let (scope, source, text) = Default::default();
    let mut printer =
        Printer { module, symbol, function, labels, spellings, restricted, scope, source, text };
    printer.header();
    for &block in &labels.reachable {
        let data = &function.blocks[block];
        match (&labels.names[block], &data.parameters[..]) {
            (name, _) if name.is_empty() => {}
            (name, parameters) if parameters.is_empty() || block == crate::Block::ENTRY => {
                printer.text += &format!("{name}:\n");
            }
            (name, parameters) => {
                let parameters = commas(parameters.iter().map(|&value| printer.typed(value)));
                printer.text += &format!("{name}({parameters}):\n");
            }
        }
        for inst in &data.insts {
            if !inst.results.first().is_some_and(|&value| printer.is_inline(value)) {
                printer.line(printer.inst(inst), inst.place);
            }
        }
        printer.line(printer.terminator(&data.terminator), data.place);
    }
    for &block in &labels.stranded {
        printer.text += &format!("{}:\n    trap\n", labels.names[block]);
    }
    printer.text + "}\n"
}

struct Printer<'a> {
    module: &'a Module,
    symbol: Symbol,
    function: &'a Function,
    labels: &'a Labels,
    spellings: SecondaryMap<Value, Spelling<'a>>,
    restricted: SecondaryMap<Value, bool>,
    /// That of the last op that had one, and what the last `source` line said.
    scope: Option<ScopeId>,
    source: String,
    text: String,
}

impl Printer<'_> {
    fn header(&mut self) {
        let function = self.function;
        let parameters = commas(
            function
                .parameters()
                .iter()
                .map(|&value| self.typed(value) + if self.restricted[value] { " restrict" } else { "" }),
        );
        self.text += &format!("func {}({parameters})", symbol_name(self.module, self.symbol));
        match &function.results[..] {
            [] => {}
            [ty] => self.text += &format!(" -> {ty}"),
            types => self.text += &format!(" -> ({})", commas(types.iter().map(Type::to_string))),
        }
        if function.inlining != Inlining::Allowed {
            self.text += &format!(" {}", function.inlining);
        }
        if function.goal == Goal::Size {
            self.text += &format!(" {}", function.goal);
        }
        if function.is_replaceable {
            self.text += &format!(" {}", Function::REPLACEABLE);
        }
        self.text += " {\n";
        for (local, data) in &function.locals {
            self.text += &format!("    local ${} size {} align {}\n", local.index(), data.size, data.align);
        }
    }

    fn line(&mut self, statement: String, place: Option<Place>) {
        let Some(place) = place else { return self.text += &format!("    {statement}\n") };
        if self.scope.replace(place.scope) != Some(place.scope) {
            self.source_line(place);
        }
        self.text += &format!("    {statement:<48} line {}\n", place.line);
    }

    fn source_line(&mut self, place: Place) {
        let mut source = String::new();
        for (scope, line) in place.with_calls(&self.function.scopes).take(1 + MOST_CALLS) {
            source += &match source.is_empty() {
                true => format!("    source {}", self.names(scope)),
                false => format!(" from {} line {line}", self.names(scope)),
            };
        }
        if self.source != source {
            self.text += &format!("{source}\n");
            self.source = source;
        }
    }

    fn names(&self, scope: &Scope) -> String {
        match self.module.symbols.get(self.symbol) {
            Some(entry) if entry.name == *scope.function => quote(&*scope.file),
            _ => format!("{}, {}", quote(&*scope.file), quote(&*scope.function)),
        }
    }

    fn is_inline(&self, value: Value) -> bool {
        matches!(self.spellings[value], Spelling::Inline(_))
    }

    fn typed(&self, value: Value) -> String {
        format!("{}: {}", self.operand(value, None, Reading::Integer), self.function.ty(value))
    }

    fn operand(&self, value: Value, implied: Option<Type>, reading: Reading) -> String {
        let ty = self.function.ty(value);
        let literal = match &self.spellings[value] {
            Spelling::Undefined => return format!("%undefined.{}", value.index()),
            Spelling::Name(name) => return name.clone(),
            Spelling::Inline(Operation::Symbol { symbol, .. }) => return symbol_name(self.module, *symbol),
            Spelling::Inline(Operation::Local(local)) => return format!("${}", local.index()),
            Spelling::Inline(Operation::Con(bits)) => number::write(*bits, ty.width(), reading),
            Spelling::Inline(_) => "none".to_owned(),
        };
        if implied == Some(ty) { literal } else { format!("{literal}:{ty}") }
    }

    fn inst(&self, inst: &Inst) -> String {
        let operation = &inst.operation;
        let states_type = implied::states_type(operation);
        let given = implied::results(self.function, operation);
        let results = commas(inst.results.iter().enumerate().map(|(position, &value)| {
            let text = match states_type || given.get(position) == Some(&self.function.ty(value)) {
                true => self.operand(value, None, Reading::Integer),
                false => self.typed(value),
            };
            let is_new = matches!(operation, Operation::Call { .. }) && self.restricted[value];
            text + if is_new { " restrict" } else { "" }
        }));
        let mut text = if results.is_empty() { results } else { results + " = " };
        text += operation.mnemonic();
        if let Operation::Compute { condition: Some(condition), .. } = operation {
            text += &format!(".{condition}");
        }
        let ty = inst.results.first().map_or(Type::D, |&value| self.function.ty(value));
        if states_type {
            text += &format!(" {ty}");
        }
        let rest = self.after_mnemonic(inst, ty);
        if rest.is_empty() { text } else { format!("{text} {rest}") }
    }

    /// The operands as text, in the order of `each_operand`.
    fn operands(&self, inst: &Inst) -> Vec<String> {
        let is_literal =
            |value| matches!(self.spellings[value], Spelling::Inline(Operation::Con(_) | Operation::None));
        let implied = implied::operands(self.function, inst, &[], |value| !is_literal(value));
        let reading = match inst.operation {
            Operation::Compute { opcode, .. } if implied::reads_floats(opcode) => Reading::Float,
            _ => Reading::Integer,
        };
        let mut operands = Vec::new();
        inst.operation
            .each_operand(|&value| operands.push(self.operand(value, implied[operands.len()], reading)));
        operands
    }

    fn after_mnemonic(&self, inst: &Inst, ty: Type) -> String {
        let mut operands = self.operands(inst).into_iter();
        let mut next = || operands.next().unwrap_or_default();
        match &inst.operation {
            Operation::Con(bits) => number::write(*bits, ty.width(), Reading::Integer),
            Operation::None => "none".into(),
            Operation::Symbol { symbol, offset } => {
                symbol_name(self.module, *symbol) + &displacement(*offset)
            }
            Operation::Local(local) => format!("${}", local.index()),
            Operation::Label(block) => self.labels.names[*block].clone(),
            Operation::Read(register) => register.to_string(),
            Operation::Args(bytes) => bytes.to_string(),
            Operation::Unsupported(what) => quote(&**what),
            Operation::Lea(address) => self.address(address, &mut next),
            Operation::Load { address, access } => self.address(address, &mut next) + &self.access(*access),
            Operation::Store { guard, address, access, .. } => {
                let guard = guard_suffix(guard, &mut next);
                format!("{}, {}{}{guard}", self.address(address, &mut next), next(), self.access(*access))
            }
            Operation::Call { guard, callee, arguments, window } => {
                let guard = guard_suffix(guard, &mut next);
                let callee = match *callee {
                    Callee::Direct(symbol) => symbol_name(self.module, symbol),
                    Callee::Indirect(target) if self.is_inline(target) => format!("*{}", next()),
                    Callee::Indirect(_) => next(),
                };
                let arguments = commas(arguments.iter().map(|_| next()));
                let window = window.map(|_| format!(" window {}", next())).unwrap_or_default();
                format!("{callee}({arguments}){window}{guard}")
            }
            Operation::Outcall { service, .. } => format!("{service}({})", commas(operands)),
            Operation::Pass { rights, .. } | Operation::Grant { rights, .. } => {
                format!("{rights} {}", commas(operands))
            }
            Operation::Compute { .. } | Operation::Pick { .. } | Operation::Revoke { .. } => commas(operands),
            Operation::Alloca(_) | Operation::Dealloca(_) | Operation::VectorBytes | Operation::Window => {
                next()
            }
        }
    }

    fn address(&self, address: &Address, next: &mut impl FnMut() -> String) -> String {
        let base = next();
        let index = match address.index {
            None => String::new(),
            // A literal with no scale would read as the offset.
            Some((index, Width::B)) if !self.is_inline(index) => format!(" + {}", next()),
            Some((_, scale)) => format!(" + {}*{}", next(), scale.bytes()),
        };
        format!("[{base}{index}{}]", displacement(address.offset.into()))
    }

    fn access(&self, access: Access) -> String {
        match access {
            Access::Plain => String::new(),
            Access::Typed(class) => format!(" alias {}", quote(&*self.function.alias_classes[class])),
            Access::Volatile => " volatile".into(),
        }
    }

    fn terminator(&self, terminator: &Terminator) -> String {
        let mut parts = Vec::new();
        terminator.each_own_operand(|&value| {
            let implied = implied::own_operand(self.function, terminator, parts.len());
            parts.push(self.operand(value, implied, Reading::Integer));
        });
        let mut separator = ", ";
        if let Terminator::Switch { value, cases, default } = terminator {
            let key = |key| number::write(key, self.function.ty(*value).width(), Reading::Integer);
            parts.extend(cases.iter().map(|(bits, edge)| format!("{}: {}", key(*bits), self.edge(edge))));
            parts.push(format!("default: {}", self.edge(default)));
            separator = ",\n        ";
        } else {
            terminator.each_edge(|edge| parts.push(self.edge(edge)));
        }
        format!("{} {}", terminator.mnemonic(), parts.join(separator)).trim_end().to_owned()
    }

    fn edge(&self, edge: &Edge) -> String {
        let mut text = self.labels.names[edge.target].clone();
        if !edge.arguments.is_empty() {
            let arguments = edge.arguments.iter().enumerate().map(|(position, &value)| {
                self.operand(value, implied::argument(self.function, edge, position), Reading::Integer)
            });
            text += &format!("({})", commas(arguments));
        }
        text + &edge.weight.map(|weight| format!(" weight {weight}")).unwrap_or_default()
    }
}

fn guard_suffix(guard: &Option<Guard<Value>>, next: &mut impl FnMut() -> String) -> String {
    match guard.map(|guard| guard.sense) {
        None => String::new(),
        Some(Sense::True) => format!(" if {}", next()),
        Some(Sense::False) => format!(" unless {}", next()),
    }
}
