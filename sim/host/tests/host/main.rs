//! The host's rules, tried without an engine.

mod memory;
mod outcalls;
mod protection;
mod stories;

use millsim_host::{Host, Options};
use millsim_members::data::InitialMemory;
use millsim_members::{Operand, Origin, Service, Shape};

/// A host with 8 bytes of constants and 64 of data, whose first word is read-only and points to the second.
fn host_with(options: Options) -> Host {
    let mut host = Host::new(options).unwrap();
    host.load_program(&program());
    host
}

fn program() -> InitialMemory {
    let data = [DATA + 8, 7].map(u64::to_le_bytes).concat();
    InitialMemory { constants: vec![1; 8], data, data_bytes: 64, fixed_bytes: 8, own_pointers: vec![0] }
}

fn host() -> Host {
    host_with(Options::default())
}

const DATA: u64 = 1 << 32;

fn outcall(host: &mut Host, service: Service, words: &[u64]) -> i64 {
    let arguments: Vec<Operand> = words.iter().copied().map(Operand::pointer).collect();
    host.outcall(service, &arguments, 0).unwrap().result.bits() as i64
}

fn read(host: &mut Host, address: u64) -> Option<u64> {
    host.load(Shape::POINTER, address, Origin(1)).0.lane(0).ok().map(|bits| bits as u64)
}

fn write(host: &mut Host, address: u64, word: u64) -> bool {
    host.store(address, &Operand::pointer(word)).is_ok()
}
