//! What a `Machine` promises beyond passing values.

use std::cell::Cell;
use std::process::Command;
use std::rc::Rc;

use millsim::{
    CallError, Compiler, Ending, Engine, HostFunction, Machine, Member, Module, Run, Signature, Specializer,
    Type, Value,
};
use millsim_tests::programs::{OrFail, USUAL_CLANG, run_tool};

fn compile(source: &str) -> Module {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.c"), source).unwrap();
    Compiler::new().directory(folder.path()).compile(&["test.c"]).or_fail("test.c")
}

fn specializer(member: &str) -> Specializer {
    Specializer::new(Member::builtin(member).unwrap()).check(true)
}

fn machine(module: &Module) -> Machine {
    let run = Run::new("test").variable("COLOUR", "red").max_cycles(1_000_000);
    Machine::new(module, &specializer("copper"), &run).or_fail("the machine")
}

/// What a call such as `gcd(12, 18)` gives, or its error.
fn call(machine: &mut Machine, text: &str) -> String {
    let (name, list) = text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap();
    match machine.call(name, &Value::parse_list(list).or_fail(text)) {
        Ok(returned) => {
            let signature = machine.signature(name).unwrap();
            machine.show(&signature, &returned).trim_end().to_owned()
        }
        Err(error) => error.to_string(),
    }
}

#[track_caller]
fn assert_calls(machine: &mut Machine, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let found = call(machine, text);
        let is_like =
            expected.strip_suffix("...").map_or(found == *expected, |start| found.starts_with(start));
        assert!(is_like, "{text} gave\n{found}\nnot\n{expected}");
    }
}

#[test]
fn state_outlasts_every_way_of_ending() {
    let module = compile(
        r#"#include <stdio.h>
        #include <stdlib.h>
        static volatile int count;
        __attribute__((constructor)) static void start(void) { count += 100; }
        int bump(void) { printf("%d %s;", count, getenv("COLOUR")); return ++count; }
        void poke(int *p) { count++; *p = 1; }
        void leave(int status) { status ? exit(status) : abort(); }
        void spin(void) { while (count) {} }
        int main(void) { return bump(); }"#,
    );
    let linked = Compiler::new().link_modules(&[("test", &module)]).unwrap();
    assert_calls(&mut machine(&linked), &[("main()", "101"), ("main()", "102")]);

    let mut machine = machine(&module);
    assert_calls(&mut machine, &[("bump()", "101"), ("poke(null)", "fault: stored to a bad address...")]);
    assert_eq!(machine.take_output(), b"100 red;");
    assert!(matches!(machine.call("leave", &[7.into()]), Err(CallError::Stopped(Ending::Exit(7)))));
    assert!(matches!(machine.call("leave", &[0.into()]), Err(CallError::Stopped(Ending::Abort(_)))));
    assert!(matches!(machine.call("spin", &[]), Err(CallError::Stopped(Ending::Limit))));
    assert_calls(&mut machine, &[("bump()", "103")]);
    assert_eq!(machine.take_output(), b"102 red;");
}

#[test]
fn arguments_are_checked() {
    let mut machine = machine(&compile(
        "struct s { unsigned low : 3; short pair[2]; union { int i; float f; }; };
        int table[2];
        __attribute__((noinline)) static int hidden(int x) { return x * table[x]; }
        int f(unsigned char byte, struct s s) { return byte + s.low + s.pair[1] + s.i + hidden(s.pair[0]); }
        int g(void *p) { return *(char *)p; }
        int other(void *) __attribute__((alias(\"g\")));",
    ));
    let signature = "`int32_t f(uint8_t byte, struct s s)`";
    let range = format!(
        "argument 1 (`byte`): 256 does not fit `uint8_t`, which holds 0 to 255\n  in a call of {signature}"
    );
    assert_calls(
        &mut machine,
        &[
            ("f(1, {2, [0, 3], {4}})", "10"),
            ("f(1, {i = 4, pair = [], low = 7})", "12"),
            ("f(255, {})", "255"),
            ("other([5])", "5"),
            ("f(1)", &format!("{signature} takes 2 arguments, not 1")),
            ("f(256, {})", &range),
            ("f(1.0, {})", "argument 1 (`byte`): expected `uint8_t`, found a float..."),
            ("f(1, {8, [], {}})", "argument 2 (`s`): at `.low`, 8 does not fit `uint32_t : 3`..."),
            (
                "f(1, {0, [1, \"\"], {}})",
                "argument 2 (`s`): at `.pair[1]`, expected `int16_t`, found a string...",
            ),
            (
                "f(1, {0, [1, 2, 3], {}})",
                "argument 2 (`s`): at `.pair`, `int16_t[2]` has 2 elements, not 3...",
            ),
            ("f(1, {low = 1})", "argument 2 (`s`): the field `pair` of `struct s` is missing..."),
            ("f(1, {high = 1})", "argument 2 (`s`): `struct s` has no field `high`..."),
            ("f(1, {1})", "argument 2 (`s`): `struct s` takes 3 fields in order, not 1..."),
            ("g(&5)", "argument 1 (`p`): the pointer has no type..."),
            ("g(out[4000000000])", "argument 1 (`p`): `uint8_t[4000000000]` has no size..."),
            ("g(@nothing)", "argument 1 (`p`): the module has no `nothing`..."),
            ("hidden(1)", "`hidden` is private..."),
            ("table()", "`table` is data, not a function"),
        ],
    );
}

#[test]
fn strings_and_buffers_are_copied() {
    let mut machine = machine(&compile(
        r#"#include <stdio.h>
        #include <string.h>
        struct node { const char *name; struct node *next; };
        void *keep[] = {snprintf, sscanf, strtok, memset};
        long letters(struct node *node) { return node ? strlen(node->name) + letters(node->next) : 0; }
        const char *second(char **words) { return words[1]; }
        long double third(long double x) { return x / 3; }"#,
    ));
    assert_calls(
        &mut machine,
        &[
            (r#"letters({"one", {"three", null}})"#, "8"),
            (r#"second(["a", "b"])"#, r#""b""#),
            ("third(1)", "0x1.5555555555555555555555555555p-2"),
            ("third(0x1.8p1)", "1.0"),
        ],
    );
    let mut outputs = |name, arguments: &[Value]| {
        let outputs = machine.call(name, arguments).or_fail(name).outputs;
        outputs.into_iter().map(|output| output.value).collect::<Vec<_>>()
    };
    let format = "%d %ld %s %.1f %c".into();
    let arguments = [
        Value::Out(Some(32)),
        32.into(),
        format,
        1.into(),
        (-2i64).into(),
        "x".into(),
        0.5f32.into(),
        b'!'.into(),
    ];
    assert_eq!(outputs("snprintf", &arguments), ["1 -2 x 0.5 !".into()]);
    let arguments = Value::parse_list(r#""7 up", "%hd %s", (short *)out, out[8]"#).unwrap();
    assert_eq!(outputs("sscanf", &arguments), [7.into(), "up".into()]);
    assert_eq!(outputs("strtok", &[Value::in_out("a,b"), ",".into()]), ["a\0b".into()]);
    assert_eq!(outputs("memset", &[Value::in_out([1, 2, 3]), 9.into(), 2.into()]), [[9, 9, 3].into()]);

    let node = Type::Struct("node".into());
    let address = machine.allocate(&node, &r#"{"lasting", null}"#.parse().unwrap()).unwrap();
    assert_calls(
        &mut machine,
        &[(&format!("letters({{\"a\", {address}}})"), "8"), (&format!("letters({address})"), "7")],
    );
    let mut memory = machine.memory();
    memory.store(address, &node, &Value::fields([("name", Value::Pointer(8)), ("next", 0.into())])).unwrap();
    assert_eq!(memory.load(address, &node).unwrap().to_string(), "{name = 0x8, next = null}");
    assert!(matches!(memory.read_string(8), Err(CallError::Memory { is_write: false, .. })));
    assert!(matches!(memory.write(u64::MAX, &[1, 2]), Err(CallError::Memory { is_write: true, .. })));
    machine.free(address).unwrap();
}

#[test]
fn every_engine_serves_the_host_in_the_same_cycles() {
    let module = compile(
        "#include <stdlib.h>
        struct big { long a[12]; };
        long note(long *cell, long n);
        void *keep = qsort;
        long total(struct big big, long n) {
            long sum = 0, cell = 0;
            for (long i = 0; i < n; i++) sum += note(&cell, i) + cell + big.a[i % 12];
            return sum;
        }",
    );
    let cycles = [Engine::Step, Engine::Compiled, Engine::Eager].map(|engine| {
        let served = Rc::new(Cell::new(0));
        let counted = served.clone();
        let note = HostFunction::new("note", move |memory, given| {
            counted.set(counted.get() + 1);
            memory.store(given[0].as_pointer().unwrap(), &Type::I64, &given[1])?;
            if given[1] == 50_000.into() { Err("too many".into()) } else { Ok(vec![1.into()]) }
        });
        let falling = HostFunction::new("falling", |memory, given| {
            let [a, b] = [0, 1].map(|index| memory.read(given[index].as_pointer().unwrap(), 1).unwrap()[0]);
            Ok(vec![(i32::from(b) - i32::from(a)).into()])
        });
        let hosts = [note, falling.signature(Signature::new(vec![Type::U8.pointer(); 2], [Type::I32]))];
        let run = Run::new("test").engine(engine);
        let mut machine = Machine::with_host_functions(&module, &specializer("gold"), &run, hosts).unwrap();
        assert_calls(&mut machine, &[("total({}, 60000)", "the host function `note` failed: too many")]);
        let sorted =
            machine.call("qsort", &Value::parse_list("&[1, 3, 2], 3, 1, @falling").unwrap()).unwrap();
        assert_eq!(sorted.outputs[0].value, [3, 2, 1].into());
        let returned = machine.call("total", &[Value::fields([("a", [2; 12])]), 1000.into()]).unwrap();
        assert_eq!((&returned.results[..], served.get()), (&[(3000 + 999 * 500).into()][..], 51_001));
        returned.cycles
    });
    assert_eq!(cycles, [cycles[0]; 3]);

    let mut without = machine(&module);
    assert!(call(&mut without, "total({}, 1)").contains("a call of `note`, which is not defined"));
    for (name, reason) in [("total", "the module defines it"), ("other", "no signature")] {
        let hosts = [HostFunction::new(name, |_, _| Ok(Vec::new()))];
        let refused = Machine::with_host_functions(&module, &specializer("tin"), &Run::new("test"), hosts);
        assert!(refused.unwrap_err().to_string().contains(reason));
    }
}

#[test]
fn genasm_needs_no_signature_and_has_any_results() {
    let text = "func @nothing() {\n retn\n}\n\
        func @spread(%x: q, %v: d8, %f: d) -> (q, d8, q, d, b, q) {\n %y = addf %f, 1\n retn %x, %v, %x, %y, 7, %x\n}";
    let module = Module::from_genasm(text, "test.gen").or_fail("test.gen");
    for member in Member::BUILTIN {
        let mut machine = Machine::new(&module, &specializer(member), &Run::new("test")).unwrap();
        let results = format!("-5\n[1, 2, 3, 4, 5, 6, 7, 8]\n-5\n{}\n7\n-5", 2.5f64.to_bits());
        assert_calls(
            &mut machine,
            &[("spread(-5, [1, 2, 3, 4, 5, 6, 7, 8], 1.5)", &results), ("nothing()", "")],
        );
        assert_eq!(machine.call("nothing", &[]).unwrap().cycles, 1, "only the callee's cycles count");
        let (address, wrong) = (machine.address("nothing").unwrap(), Signature::new([], [Type::I32]));
        assert!(matches!(machine.call_at(address, &wrong, &[]), Err(CallError::Uncallable(_))));
        assert!(matches!(machine.call_at(1, &wrong, &[]), Err(CallError::Stopped(Ending::Fault(_)))));
    }
}

#[test]
fn what_a_host_abi_has_packed_is_refused_with_advice() {
    let folder = tempfile::tempdir().unwrap();
    let source = "struct sum { unsigned value, carry, overflow; };
        struct sum add(unsigned a) { return (struct sum){a, a, a}; }
        __int128 wide(long a) { return a; }
        unsigned twice(unsigned a) { return 2 * a; }";
    std::fs::write(folder.path().join("x86.c"), source).unwrap();
    let flags = ["--target=x86_64-linux-gnu", "-g", "-O1", "-S", "-emit-llvm", "x86.c"];
    run_tool(Command::new(USUAL_CLANG).args(flags).current_dir(folder.path()));
    let mut machine = machine(&Compiler::new().compile(&[folder.path().join("x86.ll")]).or_fail("x86.ll"));
    assert_calls(&mut machine, &[("twice(2000000000)", "4000000000")]);
    for packed in ["add(1)", "wide(1)"] {
        let refusal = call(&mut machine, packed);
        assert!(refusal.contains("x86_64") && refusal.contains("--target=wasm64 -g"), "{refusal}");
    }
}
