//! Random calls through portals, with the rights that they need or, for a load, without.

use millsim_members::Service;
use millsim_members::bundle::{Guard, List, Rights};
use millsim_module::{Access, Callee, Operation, Signature, Symbol, Terminator, Type, Value};

use super::body::{Body, Callable, OBJECT_BYTES};

impl Body<'_> {
    /// A new turf, and a portal to `function` in it.
    fn portal(&mut self, function: Symbol) -> (Value, Callee) {
        let (turf, entry) = (self.outcall(Service::Turf, &[], Type::D), self.address_of(function));
        (turf, Callee::Indirect(self.outcall(Service::Portal, &[turf, entry], Type::Pointer)))
    }

    pub fn call_through_portal(
        &mut self,
        callable: &Callable,
        arguments: List<Value>,
        guard: Option<Guard<Value>>,
    ) {
        let (turf, portal) = self.portal(callable.symbol);
        let (rights, bytes) = (Rights::ReadWrite, self.code.con(Type::D, OBJECT_BYTES.into()));
        let mut granted = Vec::new();
        for (&start, &ty) in arguments.iter().zip(&callable.signature.parameters) {
            // A pass for a call that is not taken would wait for the next, and might outlive its object.
            if ty == Type::Pointer && guard.is_none() && self.chance(60) {
                self.code.push(Operation::Pass { rights, start, bytes }, &[]);
            } else if ty == Type::Pointer {
                self.code.push(Operation::Grant { rights, turf, start, bytes }, &[]);
                granted.push(start);
            }
        }
        self.call(callable, portal, arguments, guard);
        for start in granted {
            self.code.push(Operation::Revoke { turf, start, bytes }, &[]);
        }
    }

    /// Has another turf load from an object between changes of its rights, so that their order shows.
    pub fn peek_through_portal(&mut self) {
        let signature = Signature { parameters: vec![Type::Pointer], results: vec![Type::D] };
        let peek = self.helper("peek", &signature, |code, _| {
            let object = code.function.parameters()[0];
            let word = code.load(Type::D, object.into(), Access::Plain);
            code.terminate(Terminator::Retn([word].into_iter().collect()));
        });
        let ((turf, portal), start) = (self.portal(peek), self.object());
        let callable = Callable::entry(signature);
        for _ in 0..self.rng.u32(1..5) {
            let (rights, bytes) = (self.one_of(Rights::ALL), self.one_of(&[4, 8, 8, 64]));
            let bytes = self.code.con(Type::D, bytes);
            let change = match self.rng.u32(..3) {
                0 => Operation::Pass { rights, start, bytes },
                1 => Operation::Grant { rights, turf, start, bytes },
                _ => Operation::Revoke { turf, start, bytes },
            };
            self.code.push(change, &[]);
            self.call(&callable, portal, [start].into_iter().collect(), None);
        }
        let bytes = self.code.con(Type::D, OBJECT_BYTES.into());
        self.code.push(Operation::Revoke { turf, start, bytes }, &[]);
    }
}
