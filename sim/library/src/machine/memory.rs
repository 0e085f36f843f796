//! Reading and writing a machine's memory.

use std::fmt;

use millsim_module::interface::SourceType;

use super::Core;
use super::program::Program;
use crate::value::decode;
use crate::value::encode::{self, Encoder, Misfit};
use crate::{CallError, Type, Value};

/// A [`Machine`](crate::Machine)'s memory, between calls or in a [`HostFunction`](crate::HostFunction).
///
/// Using it takes no cycles. What is written goes to DRAM, and to any cache that has the line already.
pub struct Memory<'a> {
    pub(super) core: &'a mut Core,
    pub(super) program: &'a Program,
}

pub(super) fn misfit(misfit: Misfit) -> CallError {
    CallError::value(misfit.text())
}

impl Memory<'_> {
    /// The address of a global or of a public function.
    pub fn address(&self, name: &str) -> Result<u64, CallError> {
        self.program.address(name)
    }

    /// So many bytes.
    pub fn read(&self, address: u64, bytes: usize) -> Result<&[u8], CallError> {
        let found = self.core.borrow_dependent().host().peek(address, bytes as u64);
        found.or((bytes == 0).then_some(&[])).ok_or(CallError::Memory { address, bytes, is_write: false })
    }

    /// The bytes up to a NUL.
    pub fn read_string(&self, address: u64) -> Result<&[u8], CallError> {
        let mut length = 0;
        while self.read(address, length + 1)?[length] != 0 {
            length += 1;
        }
        self.read(address, length)
    }

    /// Writes all the bytes or none. Constants cannot be written.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), CallError> {
        match bytes.is_empty() || self.core.with_dependent_mut(|_, machine| machine.write(address, bytes)) {
            true => Ok(()),
            false => Err(CallError::Memory { address, bytes: bytes.len(), is_write: true }),
        }
    }

    /// An object of this type.
    pub fn load(&self, address: u64, ty: &Type) -> Result<Value, CallError> {
        self.load_as(address, &encode::source(ty).map_err(misfit)?)
    }

    /// Writes an object of this type. Its pointers must be addresses, not things to copy in.
    pub fn store(&mut self, address: u64, ty: &Type, value: &Value) -> Result<(), CallError> {
        let object = encode::source(ty).and_then(|ty| self.object(&ty, value)).map_err(misfit)?;
        self.write(address, &object)
    }

    /// A `char *` as the string that it points to, and any other value as it is.
    pub(crate) fn as_shown(&self, ty: &Type, value: &Value) -> Value {
        let is_text = matches!(ty, Type::Pointer { target, .. } if **target == Type::Char);
        let text = value.as_pointer().filter(|_| is_text).and_then(|it| self.read_string(it).ok());
        text.map_or_else(|| value.clone(), |text| Value::String(text.to_vec()))
    }

    pub(super) fn load_as(&self, address: u64, ty: &SourceType) -> Result<Value, CallError> {
        let records = self.program.records();
        let bytes = self.read(address, decode::size(ty, records).map_err(CallError::value)?)?;
        decode::value(ty, bytes, records).map_err(CallError::value)
    }

    /// The bytes of an object that needs no copies.
    pub(super) fn object(&self, ty: &SourceType, value: &Value) -> Result<Vec<u8>, Misfit> {
        let address_of = |name: &str| self.address(name).map_err(|error| error.to_string());
        let mut encoder = Encoder::new(self.program.records(), &address_of, 0);
        let object = encoder.object(ty, value)?;
        match encoder.align {
            None => Ok(object),
            Some(_) => Err("a pointer must be an address here; `Machine::allocate` gives one".into()),
        }
    }
}

impl fmt::Debug for Memory<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}
