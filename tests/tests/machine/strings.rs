//! The library's vector string routines, called directly on bytes that the test lays out.

use millsim_host::{Ending, Host, Options};
use millsim_interpreter::Interpreter;
use millsim_llvm::runtime;
use millsim_machine::Machine;
use millsim_members::{Member, Operand, Service, Shape, Width, encoding};
use millsim_module::link::{self, Roots};
use millsim_specializer::specialize;

use crate::internal_member;

const ROUTINES: [&str; 6] = ["strlen", "strcpy", "strcmp", "memchr", "memcpy", "memset"];
const LONGEST: u64 = 100;
const HEAP_BYTES: u64 = 8192;
/// The bytes of each side that are checked to be untouched. No member's vector is longer.
const MARGIN: u64 = 32;
const GUARD: u8 = 0xee;

enum Engine<'a> {
    Machine(Box<Machine<'a>>),
    Interpreter(Box<Interpreter<'a>>),
}

struct Bench<'a> {
    engine: Engine<'a>,
    name: String,
    vector_bytes: u64,
    heap: u64,
}

impl Bench<'_> {
    fn host(&mut self) -> &mut Host {
        match &mut self.engine {
            Engine::Machine(machine) => machine.host_mut(),
            Engine::Interpreter(interpreter) => interpreter.host_mut(),
        }
    }

    /// Instructions, or the interpreter's steps.
    fn work(&self) -> u64 {
        match &self.engine {
            Engine::Machine(machine) => machine.counters().instructions,
            Engine::Interpreter(interpreter) => interpreter.steps(),
        }
    }

    fn attempt(&mut self, routine: &str, words: &[u64]) -> Result<u64, Ending> {
        let takes_byte = matches!(routine, "memchr" | "memset");
        let width = |index| if takes_byte && index == 1 { Width::W } else { Width::D };
        let arguments: Vec<_> = words
            .iter()
            .enumerate()
            .map(|(index, &word)| Operand::scalar(width(index), word.into()))
            .collect();
        let results = match &mut self.engine {
            Engine::Machine(machine) => machine.call(routine, &arguments),
            Engine::Interpreter(interpreter) => interpreter.call(routine, &arguments),
        };
        Ok(results?[0].lane(0).expect("no routine returns a NaR") as u64)
    }

    fn expect(&mut self, routine: &str, words: &[u64], result: u64) {
        assert_eq!(self.attempt(routine, words), Ok(result), "{routine}{words:x?} on {}", self.name);
    }

    fn put(&mut self, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let lanes = 1 << bytes.len().ilog2().min(Shape::MAX_BYTES.ilog2());
            let (piece, rest) = bytes.split_at(lanes);
            let shape = Shape::new(Width::B, lanes as u32).unwrap();
            self.host().store(address, &Operand::from_bytes(shape, piece)).unwrap();
            (address, bytes) = (address + lanes as u64, rest);
        }
    }

    /// Calls a routine that must write just `bytes` at its first argument, and return that.
    fn expect_writes(&mut self, routine: &str, words: &[u64], bytes: &[u8]) {
        let (start, end) = (words[0] - MARGIN, (words[0] + bytes.len() as u64 + MARGIN).min(self.end()));
        let mut wanted = vec![GUARD; (end - start) as usize];
        self.put(start, &wanted);
        wanted[MARGIN as usize..][..bytes.len()].copy_from_slice(bytes);
        self.expect(routine, words, words[0]);
        let found = self.host().peek(start, end - start).unwrap().to_vec();
        assert_eq!(found, wanted, "{routine}{words:x?} on {}", self.name);
    }

    /// Just past the last readable byte.
    fn end(&self) -> u64 {
        self.heap + HEAP_BYTES
    }

    /// Tries every routine on a string at `source`. There is room for its like at `other`.
    fn try_all(&mut self, source: u64, other: u64, length: u64) {
        let string = string(length);
        let (size, last) = (length + 1, length.saturating_sub(1));
        self.put(source, &string);
        self.expect("strlen", &[source], length);
        self.expect("memchr", &[source, 0, length], 0);
        self.expect("memchr", &[source, 0x100, size], source + length);
        self.expect("memchr", &[source, string[last as usize].into(), u64::MAX], source + last);
        self.expect("memchr", &[source, 1, size], 0);
        self.expect("memcpy", &[source, source, size], source);
        self.expect_writes("memset", &[other + 1, 0x1a5, length], &vec![0xa5; length as usize]);
        self.expect_writes("memcpy", &[other + 1, source + 1, length], &string[1..]);
        self.expect_writes("strcpy", &[other, source], &string);
        self.expect("strcmp", &[source, other], 0);
        if length > 0 {
            let byte = i32::from(string[last as usize]);
            self.put(other + last, &[0]);
            self.expect("strcmp", &[source, other], byte as u64);
            self.put(other + last, &[0xff]);
            self.expect("strcmp", &[source, other], u64::from((byte - 0xff) as u32));
        }
    }
}

/// With its terminator. Up to [`LONGEST`], no two bytes are alike; some are above 127, and none is 1 or 255.
fn string(length: u64) -> Vec<u8> {
    (0..length).map(|index| 50 + (index % 200) as u8).chain([0]).collect()
}

fn on_every_engine(test: impl Fn(&mut Bench)) {
    let roots = Roots { names: ROUTINES.map(str::to_owned).into(), ..Roots::default() };
    let module = link::program(&[], &[runtime::library()], &roots).unwrap().module;
    let host = || Host::new(Options::default()).unwrap();
    for member in Member::BUILTIN.map(internal_member) {
        let options = millsim_specializer::Options { check: true, ..Default::default() };
        let program = specialize(&module, &member, runtime::emulation(), &options).unwrap();
        let image = encoding::link(&program, &member).unwrap();
        let interpreter = Interpreter::new(&module, host(), member.widest_operand).unwrap();
        let engines = [
            (Engine::Machine(Box::new(Machine::new(&image, &member, host()))), member.name.clone()),
            (Engine::Interpreter(Box::new(interpreter)), format!("the interpreter as {}", member.name)),
        ];
        for (engine, name) in engines {
            let mut bench = Bench { engine, name, vector_bytes: member.widest_operand.into(), heap: 0 };
            let grown = bench.host().outcall(Service::Grow, &[Operand::pointer(HEAP_BYTES)], 0).unwrap();
            bench.heap = grown.result.bits() as u64;
            test(&mut bench);
        }
    }
}

#[test]
fn they_are_right_at_every_length_and_alignment() {
    on_every_engine(|bench| {
        for length in 0..=LONGEST {
            for offset in 0..bench.vector_bytes {
                // Over the lengths, each alignment of one string meets each of the other.
                let other = bench.heap + 512 + (offset + length) % bench.vector_bytes;
                bench.try_all(bench.heap + offset, other, length);
            }
        }
    });
}

#[test]
fn a_string_may_end_at_the_last_readable_byte() {
    on_every_engine(|bench| {
        for length in 0..=LONGEST {
            let (middle, last) = (bench.heap + 512, bench.end() - length - 1);
            bench.try_all(last, middle, length);
            bench.try_all(middle, last, length);
        }
        bench.expect("memchr", &[0, 0, 0], 0);
        bench.expect("memcpy", &[0, 0, 0], 0);
        bench.expect("memset", &[0, 0, 0], 0);
    });
}

#[test]
fn a_bad_byte_that_c_would_touch_faults() {
    on_every_engine(|bench| {
        for length in 0..=LONGEST {
            let (whole, cut, size) = (bench.heap, bench.end() - length, length + 1);
            let calls: [(&str, &[u64]); 9] = [
                ("strlen", &[cut]),
                ("strcmp", &[cut, whole]),
                ("strcmp", &[whole, cut]),
                ("memchr", &[cut, 1, size]),
                ("strcpy", &[whole + 512, cut]),
                ("strcpy", &[cut, whole]),
                ("memcpy", &[whole + 512, cut, size]),
                ("memcpy", &[cut, whole, size]),
                ("memset", &[cut, 1, size]),
            ];
            bench.put(whole, &string(length));
            bench.put(cut, &string(length)[..length as usize]);
            for (routine, words) in calls {
                let ending = bench.attempt(routine, words);
                let faults =
                    matches!(&ending, Err(Ending::Fault(fault)) if fault.what.contains("bad address"));
                assert!(faults, "{routine}{words:x?} on {}: {ending:?}", bench.name);
            }
        }
    });
}

#[test]
fn they_work_a_full_vector_at_a_time() {
    const VECTORS: u64 = 48;
    // A little more than one turn of each loop takes with one op at a time, and less than two turns.
    const MOST_WORK: [u64; 6] = [8, 10, 10, 12, 7, 6];
    on_every_engine(|bench| {
        let (source, other) = (bench.heap, bench.heap + HEAP_BYTES / 2);
        let mut work_for = |vectors: u64| {
            let length = vectors * bench.vector_bytes;
            bench.put(source, &string(length));
            let calls: [&[u64]; 6] = [
                &[source],
                &[other, source],
                &[other, source],
                &[source, 1, length],
                &[other, source, length],
                &[other, 1, length],
            ];
            std::array::from_fn::<_, 6, _>(|index| {
                let before = bench.work();
                bench.attempt(ROUTINES[index], calls[index]).unwrap();
                bench.work() - before
            })
        };
        let (shorter, longer) = (work_for(VECTORS), work_for(2 * VECTORS));
        for (index, routine) in ROUTINES.into_iter().enumerate() {
            let each = (longer[index] - shorter[index]) / VECTORS;
            assert!(each <= MOST_WORK[index], "{routine} takes {each} for a vector on {}", bench.name);
        }
    });
}
