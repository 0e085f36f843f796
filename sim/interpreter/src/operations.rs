//! The meaning of each operation.

use millsim_host::{Cause, Stop};
use millsim_members::bundle::{BaseRegister, Guard, Register};
use millsim_members::ops::{Computation, Second, effective_address, pick};
use millsim_members::space::{Segment, Turf};
use millsim_members::{Nar, Opcode, Operand, Origin, Shape};
use millsim_module::{Address, Function, Inst, Operation, Symbol, Value};
use smallvec::SmallVec;

use crate::{Activation, Flow, Interpreter};

impl Interpreter<'_> {
    #[inline(always)]
    pub(crate) fn operate(
        &mut self,
        now: &mut Activation,
        function: &Function,
        inst: &Inst,
        origin: Origin,
    ) -> Result<Flow, Stop> {
        let vector_bytes = self.vector_bytes;
        let shape = || function.ty(inst.results[0]).shape(vector_bytes);
        let result = match inst.operation {
            Operation::Con(bits) => Operand::splat(shape(), Ok(bits)),
            Operation::None => Operand::none(shape(), origin),
            Operation::VectorBytes => Operand::pointer(vector_bytes.into()),
            Operation::Symbol { symbol, offset } => {
                Operand::pointer(self.symbol_address(now, symbol).wrapping_add_signed(offset))
            }
            Operation::Local(local) => {
                let offset = self.code[now.routine].local_offsets[local];
                Operand::pointer(self.host.base(&now.frame, BaseRegister::Fp) + u64::from(offset))
            }
            Operation::Label(block) => Operand::pointer(self.code[now.routine].address(block)),
            Operation::Read(register) => Operand::pointer(match register {
                Register::Sp => self.host.sp(),
                Register::Frame => now.frame.serial(),
                Register::Cycle => self.steps,
                Register::Turf => self.host.turf().0.into(),
            }),
            Operation::Compute { opcode, condition, ref operands } => 'computed: {
                if condition.is_none()
                    && let Some(result) = self.compute_scalar(now, opcode, operands, origin)
                {
                    break 'computed result;
                }
                let mut computation = Computation { opcode, shape: None, condition };
                computation.shape = computation.row().signature.makes_shape().then(shape);
                let get = |value| self.get(now, value);
                let (first, second) = match operands[..] {
                    [a] => computation.evaluate(&[get(a)], origin),
                    [a, b] => computation.evaluate(&[get(a), get(b)], origin),
                    _ => {
                        let operands: SmallVec<[&Operand; 4]> = operands.iter().copied().map(get).collect();
                        computation.evaluate(&operands, origin)
                    }
                }?;
                if let Some(second) = second {
                    self.set(now, inst.results[1], second);
                }
                first
            }
            Operation::Pick { selector, chosen, otherwise } => {
                let otherwise = otherwise.map(|value| self.get(now, value));
                pick(self.get(now, selector), self.get(now, chosen), otherwise, origin)?
            }
            Operation::Lea(ref address) => {
                Operand::splat(Shape::POINTER, self.address(now, address)?.map(u128::from))
            }
            Operation::Load { ref address, .. } => match self.address(now, address)? {
                Ok(address) => self.host.load(shape(), address, origin).0,
                Err(nar) => Operand::splat(shape(), Err(nar)),
            },
            Operation::Store { guard, ref address, value, .. } => {
                if self.allows(now, guard, "predicated a store on")? {
                    self.store(now, address, value)?;
                }
                return Ok(Flow::Next);
            }
            Operation::Alloca(bytes) => {
                let bytes = self.realize(now, bytes, "sized an `alloca` by")? as u64;
                Operand::pointer(self.host.alloca(bytes)?.start)
            }
            Operation::Args(bytes) => {
                self.host.args(&mut now.frame, bytes)?;
                Operand::pointer(self.host.base(&now.frame, BaseRegister::Outp))
            }
            Operation::Window => Operand::pointer(self.host.base(&now.frame, BaseRegister::Inp)),
            Operation::Call { guard, callee, ref arguments, window } => {
                if self.allows(now, guard, "predicated a call on")? {
                    self.call_from(now, callee, arguments, window)?;
                    return Ok(Flow::Called);
                }
                for &result in &inst.results {
                    self.set(now, result, Operand::none(function.ty(result).shape(vector_bytes), origin));
                }
                return Ok(Flow::Next);
            }
            Operation::Outcall { service, ref arguments } => {
                let arguments: SmallVec<[Operand; 4]> =
                    arguments.iter().map(|&value| self.get(now, value).clone()).collect();
                self.host.outcall(service, &arguments, self.steps)?.result
            }
            Operation::Dealloca(top) => {
                let top = self.realize(now, top, "cut the data frame back to")? as u64;
                self.host.dealloca(&now.frame, top)?;
                return Ok(Flow::Next);
            }
            Operation::Pass { rights, start, bytes } => {
                let [start, bytes] = self.words(now, [start, bytes], "gave `pass`")?;
                self.host.pass(&now.frame, rights, start, bytes)?;
                return Ok(Flow::Next);
            }
            Operation::Grant { rights, turf, start, bytes } => {
                let [turf, start, bytes] = self.words(now, [turf, start, bytes], "gave `grant`")?;
                self.host.grant(rights, turf, start, bytes)?;
                return Ok(Flow::Next);
            }
            Operation::Revoke { turf, start, bytes } => {
                let [turf, start, bytes] = self.words(now, [turf, start, bytes], "gave `revoke`")?;
                self.host.revoke(turf, start, bytes)?;
                return Ok(Flow::Next);
            }
            Operation::Unsupported(ref what) => {
                return Err(Cause::new(format!("reached unsupported code ({what})")).into());
            }
        };
        self.set(now, inst.results[0], result);
        Ok(Flow::Next)
    }

    /// The common case of a computation, which needs no look at its shape rule.
    #[inline(always)]
    fn compute_scalar(
        &self,
        now: &Activation,
        opcode: Opcode,
        operands: &[Value],
        origin: Origin,
    ) -> Option<Operand> {
        let (first, second) = match *operands {
            [first] => (first, Second::Immediate(0)),
            [first, second] => (first, Second::Operand(self.get(now, second))),
            _ => return None,
        };
        let (width, lane) =
            self.code.scalar_forms[opcode as usize]?.evaluate(self.get(now, first), second, origin)?;
        Some(Operand::from_lane(width, lane))
    }

    /// Each turf has its own copy of the data.
    fn symbol_address(&self, now: &Activation, symbol: Symbol) -> u64 {
        let address = self.code.symbols[symbol];
        match address.checked_sub(Turf::FIRST.base(Segment::Data)) {
            Some(offset) => self.host.base(&now.frame, BaseRegister::Dp) + offset,
            None => address,
        }
    }

    #[inline]
    fn address(&self, now: &Activation, address: &Address) -> Result<Result<u64, Nar>, Cause> {
        let index = address.index.map(|(index, scale)| (self.get(now, index), scale));
        Ok(effective_address(self.get(now, address.base), index, address.offset)?)
    }

    /// A None, as the address or as all of the data, wins over a NaR in the other.
    #[inline]
    fn store(&mut self, now: &Activation, address: &Address, value: Value) -> Result<(), Cause> {
        let address = self.address(now, address)?;
        let value = &self.values[now.base + value.as_u32() as usize];
        match address {
            Ok(address) => self.host.store(address, value).map(drop),
            Err(nar) if nar.is_none() || value.lanes().all(|lane| lane.is_err_and(Nar::is_none)) => Ok(()),
            Err(nar) => Err(Cause::nar("stored through", nar)),
        }
    }

    /// Whether a predicated operation or branch is taken.
    #[inline]
    pub(crate) fn allows(
        &self,
        now: &Activation,
        guard: Option<Guard<Value>>,
        action: &str,
    ) -> Result<bool, Cause> {
        let Some(Guard { sense, predicate }) = guard else { return Ok(true) };
        match self.get(now, predicate).lane(0) {
            Ok(bits) => Ok(sense.holds(bits)),
            Err(nar) if nar.is_none() => Ok(false),
            Err(nar) => Err(Cause::nar(action, nar)),
        }
    }

    pub(crate) fn words<const N: usize>(
        &self,
        now: &Activation,
        values: [Value; N],
        action: &str,
    ) -> Result<[u64; N], Cause> {
        let mut words = [0; N];
        for (word, value) in words.iter_mut().zip(values) {
            *word = self.realize(now, value, action)? as u64;
        }
        Ok(words)
    }
}
