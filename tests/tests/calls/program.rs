//! Random functions, as C.
//!
//! `f3` hashes its arguments, and makes its result and what its pointers point to from the hash. `check3` calls it
//! directly, then through a pointer, and prints a hash of what came back. `relay3` does the same with `host3`,
//! which on the Mill is the host's.

use millsim::Value;

use crate::types::{CType, Kind, Types};

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Fixed,
    ByPointer,
    InTail,
}

#[derive(Clone)]
pub struct Argument {
    pub ty: CType,
    pub value: Value,
    pub way: Way,
}

#[derive(Clone)]
pub struct Function {
    pub number: usize,
    pub arguments: Vec<Argument>,
    /// With what `host3` returns.
    pub result: Option<(CType, Value)>,
}

pub struct Program {
    pub functions: Vec<Function>,
    pub callees: String,
    pub callers: String,
}

/// As `mix` does it in C.
pub fn hash(numbers: impl IntoIterator<Item = u128>) -> u64 {
    let halves = numbers.into_iter().flat_map(|number| [number as u64, (number >> 64) as u64]);
    halves.fold(1, |hash, half| (hash.rotate_left(23) ^ half).wrapping_mul(MULTIPLIER))
}

fn mixing(ty: &CType, object: &str) -> String {
    let leaf = |(leaf, kind)| match kind {
        Kind::Float => format!("  mix((long)((double){leaf} * 4));\n"),
        Kind::Pointer => format!("  mix((unsigned long){leaf});\n"),
        _ => format!("  mix({leaf});\n"),
    };
    ty.leaves(object).into_iter().map(leaf).collect()
}

fn assigning(ty: &CType, object: &str, mut number: impl FnMut() -> String) -> String {
    let leaf = |(leaf, kind)| match kind {
        Kind::Float => format!("  {leaf} = (short){} / 4.0;\n", number()),
        Kind::Pointer => format!("  {leaf} = (void *)(long){};\n", number()),
        Kind::Bool | Kind::Unsigned(1) => format!("  {leaf} = {} & 1;\n", number()),
        _ => format!("  {leaf} = {};\n", number()),
    };
    ty.leaves(object).into_iter().map(leaf).collect()
}

/// Declares a variable with this value.
fn variable(ty: &CType, name: &str, value: &Value) -> String {
    let mut numbers = ty.numbers(value).into_iter();
    let literal =
        || numbers.next().map(|it| format!("WIDE({:#x}, {:#x})", it >> 64, it as u64)).unwrap_or_default();
    format!("  {} {name};\n{}", ty.name(), assigning(ty, name, literal))
}

impl Program {
    pub fn new(seed: u64, count: usize) -> Self {
        let mut types = Types::new(seed);
        let functions: Vec<_> = (0..count).map(|number| Function::new(&mut types, number)).collect();
        let each = |text: fn(&Function) -> String| functions.iter().map(text).collect::<String>();
        let header = format!(
            "#include <stdarg.h>\n#include <stdio.h>\n#define WIDE(high, low) ((wide)high << 64 | low)\n\
             typedef unsigned __int128 wide;\nextern unsigned long hash;\nvoid mix(wide);\nwide next(void);\n{}{}",
            types.definitions(),
            each(|it| format!("{};\n{};\n", it.prototype("f"), it.prototype("host")))
        );
        let callees = format!(
            "{header}{}#ifdef NATIVE\n{}#endif\n",
            each(Function::callee),
            each(Function::native_host)
        );
        let callers = format!(
            "{header}unsigned long hash;\n\
             static void stir(unsigned long half) {{ hash = ((hash << 23 | hash >> 41) ^ half) * {MULTIPLIER:#x}; }}\n\
             __attribute__((noinline)) void mix(wide number) {{ stir(number); stir(number >> 64); }}\n\
             wide next(void) {{ stir(1); return WIDE(~hash, hash >> 7); }}\n{}int main(void) {{\n{}}}\n",
            each(Function::callers),
            each(|it| format!("  check{0}();\n  relay{0}();\n", it.number))
        );
        Self { functions, callees, callers }
    }
}

impl Function {
    fn new(types: &mut Types, number: usize) -> Self {
        let count = if number == 0 { types.rng.usize(20..=40) } else { types.rng.usize(..9) };
        let fixed = if count > 1 && types.rng.u32(..3) == 0 { types.rng.usize(1..count) } else { count };
        let argument = |index| {
            let way = match index < fixed {
                true if types.rng.u32(..8) == 0 => Way::ByPointer,
                true => Way::Fixed,
                false => Way::InTail,
            };
            let ty = types.any();
            let ty = if way == Way::InTail && ty.confuses_va_arg() { CType::Scalar(0) } else { ty };
            Argument { value: ty.value(&mut types.rng), ty, way }
        };
        let arguments = (0..count).map(argument).collect();
        let result = (types.rng.u32(..10) > 0).then(|| types.any());
        Self { number, arguments, result: result.map(|ty| (ty.clone(), ty.value(&mut types.rng))) }
    }

    pub fn passed(&self, way: Way) -> impl Iterator<Item = (usize, &Argument)> {
        self.arguments.iter().enumerate().filter(move |(_, argument)| argument.way == way)
    }

    fn result_name(&self) -> String {
        self.result.as_ref().map_or("void".to_owned(), |(ty, _)| ty.name())
    }

    fn prototype(&self, prefix: &str) -> String {
        let parameter = |(index, it): (usize, &Argument)| match it.way {
            Way::Fixed => Some(format!("{} a{index}", it.ty.name())),
            Way::ByPointer => Some(format!("{} *a{index}", it.ty.name())),
            Way::InTail => None,
        };
        let mut list: Vec<_> = self.arguments.iter().enumerate().filter_map(parameter).collect();
        list.extend(self.passed(Way::InTail).next().map(|_| "...".to_owned()));
        let list = if list.is_empty() { "void".to_owned() } else { list.join(", ") };
        format!("{} {prefix}{}({list})", self.result_name(), self.number)
    }

    fn callee(&self) -> String {
        let mut text = format!("{} {{\n  hash = 1;\n", self.prototype("f"));
        if let Some((first, _)) = self.passed(Way::InTail).next() {
            text += &format!("  va_list tail;\n  va_start(tail, a{});\n", first - 1);
        }
        for (index, Argument { ty, way, .. }) in self.arguments.iter().enumerate() {
            if *way == Way::InTail {
                text += &format!("  {} a{index} = va_arg(tail, {});\n", ty.name(), ty.promoted_name());
            }
            text += &mixing(ty, &format!("({}a{index})", if *way == Way::ByPointer { "*" } else { "" }));
        }
        for (index, argument) in self.passed(Way::ByPointer) {
            text += &assigning(&argument.ty, &format!("(*a{index})"), || "next()".to_owned());
        }
        if let Some((ty, _)) = &self.result {
            text +=
                &format!("  {} r;\n{}  return r;\n", ty.name(), assigning(ty, "r", || "next()".to_owned()));
        }
        text + "}\n"
    }

    fn native_host(&self) -> String {
        let body = self.result.as_ref().map(|(ty, value)| variable(ty, "r", value) + "  return r;\n");
        format!("{} {{\n{}}}\n", self.prototype("host"), body.unwrap_or_default())
    }

    /// Each line that they print has the hash that the callee left, then that of what came back.
    fn callers(&self) -> String {
        let (number, arguments) = (self.number, || self.arguments.iter().enumerate());
        let variables: String =
            arguments().map(|(index, it)| variable(&it.ty, &format!("a{index}"), &it.value)).collect();
        let list = arguments()
            .map(|(index, it)| format!("{}a{index}", if it.way == Way::ByPointer { "&" } else { "" }));
        let list = list.collect::<Vec<_>>().join(", ");
        let call = |callee: &str| {
            let result = self.result.iter().map(|(ty, _)| mixing(ty, "r"));
            let pointed = self.passed(Way::ByPointer).map(|(index, it)| mixing(&it.ty, &format!("a{index}")));
            let keep =
                if self.result.is_some() { format!("{} r = ", self.result_name()) } else { String::new() };
            let mixes: String = result.chain(pointed).collect();
            format!(
                "{{\n  {keep}{callee}({list});\n  unsigned long left = hash;\n  hash = 1;\n{mixes}  printf(\"%lx %lx\\n\", left, hash);\n}}\n"
            )
        };
        let (direct, indirect, hosted) =
            (call(&format!("f{number}")), call("pointer"), call(&format!("host{number}")));
        format!(
            "void check{number}(void) {{\n  __typeof__(f{number}) *volatile pointer = f{number};\n{variables}{direct}{indirect}}}\n\
             void relay{number}(void) {{\n{variables}{hosted}}}\n"
        )
    }
}
