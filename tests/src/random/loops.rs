//! Small random loops of the kinds that get pipelined: counters and pointers that step, loads and stores that
//! overlap at short distances, recurrences, parameters that trade places, and exits from the middle.

use std::fmt::Write;

use fastrand::Rng;
use millsim_module::{Module, genasm};

use super::{ENTRY, chance, one_of};

/// The size of each of the two arrays. A loop starts in the middle, and its steps cannot leave the array.
const BYTES: u32 = 4096;

/// A module whose [`ENTRY`] runs one loop, and gives a digest of its results and of memory.
pub fn loop_module(seed: u64) -> Module {
    let mut writer = LoopWriter {
        rng: Rng::with_seed(seed),
        text: String::new(),
        values: Vec::new(),
        made: 0,
        exits: Vec::new(),
    };
    let text = writer.module();
    genasm::parse(&text, "loop.gen").unwrap_or_else(|error| panic!("{error}\n{text}"))
}

struct LoopWriter {
    rng: Rng,
    text: String,
    /// The `d` values that the next op may read.
    values: Vec<String>,
    made: u32,
    /// The blocks off the loop's path.
    exits: Vec<String>,
}

impl LoopWriter {
    fn line(&mut self, line: impl std::fmt::Display) {
        _ = writeln!(self.text, "    {line}");
    }

    /// Most often a recent value, so that chains form.
    fn value(&mut self) -> String {
        let from = if chance(&mut self.rng, 60) { self.values.len().saturating_sub(3) } else { 0 };
        self.values[self.rng.usize(from..self.values.len())].clone()
    }

    fn operand(&mut self) -> String {
        if chance(&mut self.rng, 30) {
            one_of(&mut self.rng, &[1u64, 3, 77, 1 << 40]).to_string()
        } else {
            self.value()
        }
    }

    fn define(&mut self, op: impl std::fmt::Display) -> String {
        self.made += 1;
        let name = format!("%v{}", self.made);
        self.line(format!("{name} = {op}"));
        name
    }

    fn values(&mut self, count: usize) -> String {
        (0..count).map(|_| format!(", {}", self.value())).collect()
    }

    fn address(&mut self) -> String {
        let (base, offset) =
            (one_of(&mut self.rng, &["%x", "%y"]), self.rng.i32(-3..=3) * one_of(&mut self.rng, &[4, 8]));
        let offset = format!("{} {}", if offset < 0 { '-' } else { '+' }, offset.abs());
        match self.rng.u32(..10) {
            0..=4 => format!("[{base} + {}*8 {offset}]", one_of(&mut self.rng, &["%i", "%i", "%next"])),
            5..=6 => format!("[%at {offset}]"),
            7 => format!("[{base} {offset}]"),
            _ => {
                let value = self.value();
                format!("[{base} + {}*8 {offset}]", self.define(format!("and {value}, 7")))
            }
        }
    }

    fn statement(&mut self, carried: usize) {
        let (a, b) = (self.value(), self.operand());
        let result = match self.rng.u32(..20) {
            0..=4 => {
                let address = self.address();
                self.define(format!("load d {address}"))
            }
            5..=7 => {
                let guard = ["", &format!(" if {}", self.value()), &format!(" unless {}", self.value())]
                    .map(str::to_owned);
                let (address, guard) = (self.address(), &guard[self.rng.usize(..6).saturating_sub(3)]);
                return self.line(format!("store {address}, {a}{guard}"));
            }
            8 => {
                let selector = self.value();
                self.define(format!("pick {selector}, {a}, {b}"))
            }
            9 => {
                self.made += 1;
                let [sum, carry] = ["sum", "carry"].map(|name| format!("%{name}{}", self.made));
                self.line(format!("{sum}, {carry} = add.carry {a}, {b}"));
                self.values.push(carry);
                sum
            }
            10..=11 => return self.exit(&a, carried),
            _ => {
                let op = one_of(
                    &mut self.rng,
                    &["add", "sub", "xor", "or", "mul", "mulus", "maxu", "addus", "lssu"],
                );
                self.define(format!("{op} {a}, {b}"))
            }
        };
        self.values.push(result);
    }

    /// A branch that is seldom taken, out of the loop or round it another way.
    fn exit(&mut self, tested: &str, carried: usize) {
        let bits = self.define(format!("and {tested}, 28"));
        let is_taken = self.define(format!("eql {bits}, 12"));
        let number = self.made;
        let onward = match self.rng.bool() {
            true => format!("br done(%i{})", self.values(2)),
            false => format!(
                "br %more, again(%next, %step{}), done(%next{})",
                self.values(carried),
                self.values(2)
            ),
        };
        self.exits.push(format!("off{number}:\n    call @nothing()\n    {onward}\n"));
        self.line(format!("br {is_taken}, off{number} weight 1, on{number} weight 20\non{number}:"));
    }

    fn module(&mut self) -> String {
        let carried = self.rng.usize(0..=3);
        let stride = one_of(&mut self.rng, &[1, 1, 2, -1]);
        let trips = one_of(&mut self.rng, &[1, 2, 3, 9, 30]);
        // The second array is the first, unless the parameters promise otherwise.
        let (restrict, second) =
            if self.rng.bool() { (" restrict", BYTES) } else { ("", self.rng.u32(0..3) * 8) };
        let (first, middle) = (40, BYTES / 2);
        let names: Vec<String> = (0..carried).map(|number| format!("%c{number}")).collect();
        self.values = ["%k", "%n"].map(str::to_owned).to_vec();
        let (initial, declared) =
            (self.values(carried), names.iter().map(|name| format!(", {name}: d")).collect::<String>());
        self.values.extend(names.into_iter().chain(["%i".to_owned()]));
        self.line(format!("br again({first}, %x{initial})\nagain(%i: d, %at: p{declared}):"));
        self.line(format!("%next = add %i, {stride}"));
        let pace = one_of(&mut self.rng, &["+ 8", "+ 4", "- 16"]);
        self.line(format!("%step = lea [%at {pace}]"));
        self.line("%more = neq %next, %n");
        (0..self.rng.u32(1..14)).for_each(|_| self.statement(carried));
        let (passed, results) = (self.values(carried), self.values(2));
        self.line(format!("br %more, again(%next, %step{passed}), done(%next{results})"));
        let (body, exits, last, words) = (&self.text, self.exits.concat(), first + stride * trips, BYTES / 4);
        format!(
            "data @memory size {size} align 8
func @nothing() noinline {{
    retn
}}
func @work(%x: p{restrict}, %y: p{restrict}, %k: d, %n: d) -> (d, d, d) noinline {{
{body}{exits}done(%r0: d, %r1: d, %r2: d):
    retn %r0, %r1, %r2
}}
func @{ENTRY}(%a: d, %b: w, %c: b) -> (d, d, d, d) {{
    br fill(0, %a)
fill(%i: d, %state: d):
    %times = mul %state, 6364136223846793005
    %plus = add %times, 1
    %word = rotatel %plus, 29
    store [@memory + %i*8], %word
    %filled = add %i, 1
    %is_full = eql %filled, {words}
    br %is_full, ready, fill(%filled, %plus)
ready:
    %x = lea [@memory + {middle}]
    %y = lea [%x + {second}]
    %r0, %r1, %r2 = call @work(%x, %y, %a, {last})
    br digest(0, 0)
digest(%j: d, %before: d):
    %read = load d [@memory + %j*8]
    %turned = rotatel %before, 7
    %after = add %turned, %read
    %digested = add %j, 1
    %is_done = eql %digested, {words}
    br %is_done, end, digest(%digested, %after)
end:
    retn %r0, %r1, %r2, %after
}}",
            size = 2 * BYTES
        )
    }
}
