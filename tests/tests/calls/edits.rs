//! Edits of a running machine, which keeps its memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use millsim::{
    CallError, Compiler, EditError, Engine, Error, HostFunction, Machine, Member, Module, Run, Signature,
    Specializer, Type, Value,
};
use millsim_tests::programs::OrFail;

fn compile(source: &str, replaceable: &[&str]) -> Module {
    let folder = tempfile::tempdir().unwrap();
    let headers = "#include <mill.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n";
    std::fs::write(folder.path().join("test.c"), format!("{headers}{source}")).unwrap();
    let compiler = Compiler::new().directory(folder.path()).replaceable(replaceable.iter().copied());
    compiler.compile(&["test.c"]).or_fail("test.c")
}

/// A machine, and the cycles of its calls.
struct Subject(Machine, Vec<u64>);

impl Subject {
    #[track_caller]
    fn gives(&mut self, call: &str, expected: &str) {
        let (name, list) = call.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap();
        let returned = self.0.call(name, &Value::parse_list(list).or_fail(call)).or_fail(call);
        self.1.push(returned.cycles);
        let signature = self.0.signature(name).unwrap();
        assert_eq!(self.0.show(&signature, &returned).trim_end(), expected, "{call}");
    }
}

/// On the smallest and the largest member, with every engine. The engines must agree on each call's cycles.
fn everywhere(module: &Module, script: impl Fn(&mut Subject)) {
    for member in ["tin", "gold"] {
        let specializer = Specializer::new(Member::builtin(member).unwrap()).check(true);
        let [stepped, compiled, eager] = [Engine::Step, Engine::Compiled, Engine::Eager].map(|engine| {
            let run = Run::new("test").variable("COLOUR", "red").engine(engine).max_cycles(100_000_000);
            let mut subject = Subject(Machine::new(module, &specializer, &run).or_fail(member), Vec::new());
            script(&mut subject);
            subject.1
        });
        assert_eq!((&compiled, &eager), (&stepped, &stepped), "{member}");
    }
}

#[test]
fn variables_the_heap_files_and_arguments_stay() {
    let source = |step: &str| {
        let text = format!(
            r#"long total = 5; static int calls; char *block; const char *label; FILE *file;
            void start(void) {{
                block = strdup("heap"); label = "old"; file = tmpfile();
                setvbuf(file, 0, _IOFBF, 64); fputs("buffered", file);
            }}
            long step(void) {{ static int own; calls++; own++; {step} }}
            int count(void) {{ return calls; }}
            const char *all(void) {{
                static char text[64], line[32];
                rewind(file); fgets(line, sizeof line, file);
                sprintf(text, "%s %s %s %s", block, label, line, getenv("COLOUR")); return text;
            }}"#
        );
        compile(&text, &["step"])
    };
    let new_step = r#"static char small = 3; static long zeros[999]; static long *const mine[] = {&total, zeros};
        fprintf(file, "+%.1f", own / 2.0); *mine[own & 1] += 100 * small++; return total + own + zeros[0];"#;
    let (old, new) = (source("return total += own;"), source(new_step));
    everywhere(&old, |it| {
        it.gives("start()", "");
        it.gives("step()", "6");
        let address = it.0.address("total").unwrap();
        it.0.replace("step", &new).or_fail("replace");
        it.gives("step()", "308");
        it.0.define(&new).or_fail("define");
        it.gives("step()", "709");
        it.gives("count()", "3");
        it.gives("all()", r#""heap old buffered+1.0+1.5 red""#);
        assert_eq!(it.0.address("total").unwrap(), address);
    });
}

#[test]
fn inlined_copies_and_stored_pointers_reach_the_new_body() {
    let source = |factor: u32| {
        let text = format!(
            "int scale(int x) {{ return x * {factor}; }}
            int (*volatile hook)(int); int (*const table[])(int) = {{0, scale}};
            void install(void) {{ hook = scale; }}
            int direct(int n) {{ int sum = 0; while (n--) sum += scale(1); return sum; }}
            int hooked(int n) {{ int sum = 0; while (n--) sum += hook(1); return sum; }}
            int same(int i, void *p) {{ return hook == scale && hook == table[i] && hook == p; }}"
        );
        compile(&text, &["scale"])
    };
    let versions = [2, 3, 7].map(source);
    let conasm = Specializer::new(Member::builtin("gold").unwrap()).conasm(&linked(&versions[0])).unwrap();
    let direct = conasm.split("routine ").find(|routine| routine.starts_with("@direct")).unwrap();
    assert!(!direct.contains("call"), "`scale` is to be inlined: {direct}");
    everywhere(&versions[0], |it| {
        it.gives("install()", "");
        let address = it.0.address("scale").unwrap();
        for (version, factor) in versions.iter().zip([2, 3, 7]) {
            it.0.replace("scale", version).or_fail("replace");
            it.gives("direct(50000)", &(50_000 * factor).to_string());
            it.gives("hooked(50000)", &(50_000 * factor).to_string());
            it.gives("same(1, @scale)", "1");
            let called = it.0.call_at(address, &Signature::new([Type::I32], [Type::I32]), &[1.into()]);
            assert_eq!(called.unwrap().results, [factor.into()]);
        }
    });
}

fn linked(module: &Module) -> Module {
    let folder = tempfile::tempdir().unwrap();
    module.save(folder.path().join("test.mill")).unwrap();
    Compiler::new().link_public(&[folder.path().join("test.mill")]).unwrap()
}

#[test]
fn a_private_function_that_only_memory_points_to_stays() {
    let source = |install: &str| {
        let text = format!(
            "int (*hook)(int); int base(void) {{ return 100; }}
            static int callback(int x) {{ return x + base(); }}
            int install(void) {{ {install} }}
            int fire(int x) {{ return hook(x); }}"
        );
        compile(&text, &["install", "base"])
    };
    let (old, new) = (source("hook = callback; return 1;"), source("return 2;"));
    let other_base = compile("int base(void) { return 200; }", &[]);
    everywhere(&old, |it| {
        it.gives("install()", "1");
        it.0.replace("install", &new).or_fail("replace");
        it.gives("fire(1)", "101");
        it.0.replace("base", &other_base).or_fail("replace");
        it.gives("fire(1)", "201");
    });
}

#[test]
fn tables_of_code_are_made_again_and_changed_constants_are_new_objects() {
    let source = |text: &str| {
        let cases: String =
            (0..9).map(|n| format!("case {n}: sink = sink * {n} + {n}; sink++; break;")).collect();
        let text = format!(
            r#"const char name[] = "{text}"; const char *const names[] = {{0, name}}; const char *volatile saved;
            volatile int sink;
            int choose(int n) {{ sink = 1; switch (n) {{ {cases} }} return sink; }}
            int jump(int n) {{ static void *volatile to[] = {{&&a, &&b}}; goto *to[n]; a: return sink; b: return -sink; }}
            const char *get(int i) {{ return i ? names[i] : saved; }}
            void save(void) {{ saved = name; }}"#
        );
        compile(&text, &["choose", "jump", "get", "save"])
    };
    let (old, new, more) = (source("old"), source("new"), compile("int more(void) { return 1; }", &[]));
    everywhere(&old, |it| {
        it.gives("save()", "");
        let address = it.0.address("names").unwrap();
        it.0.define(&more).or_fail("define");
        assert_eq!(it.0.address("names").unwrap(), address);
        it.gives("choose(5)", "11");
        it.gives("jump(1)", "-11");
        it.0.define(&new).or_fail("define");
        it.gives("choose(7)", "15");
        it.gives("jump(0)", "15");
        it.gives("get(0)", r#""old""#);
        it.gives("get(1)", r#""new""#);
    });
}

#[test]
fn a_label_of_old_code_is_a_fault() {
    let source = "void *volatile saved; volatile int sink;
        int go(int n) { if (n < 2) saved = n ? &&a : &&b; goto *saved; a: return sink; b: return ++sink; }";
    let (module, more) = (compile(source, &[]), compile("int more(void) { return 1; }", &[]));
    everywhere(&module, |it| {
        it.gives("go(0)", "1");
        it.0.define(&more).or_fail("define");
        let error = it.0.call("go", &[2.into()]).unwrap_err().to_string();
        assert!(error.contains("not the entry of an EBB"), "{error}");
        it.gives("go(0)", "2");
    });
}

#[test]
fn each_turf_keeps_its_data_and_gets_the_new() {
    let source = |serve: &str| {
        let text = format!(
            "int count; int (*portal)(void);
            int serve(void) {{ {serve} }}
            void connect(void) {{ portal = mill_portal(mill_new_turf(), serve); }}
            int ask(void) {{ return portal(); }}"
        );
        compile(&text, &["serve"])
    };
    let old = source("return ++count;");
    let new = source("static int more = 50, *volatile to = &more; return ++count + ++*to;");
    everywhere(&old, |it| {
        it.gives("connect()", "");
        it.gives("ask()", "1");
        it.0.replace("serve", &new).or_fail("replace");
        it.gives("ask()", "53");
        it.gives("serve()", "52");
        it.gives("connect()", "");
        it.gives("ask()", "52");
    });
}

#[test]
fn a_failed_edit_changes_nothing() {
    let module = &compile(
        "int count; static volatile int write; int next(void) { return write++ + ++count; } int dice(void) { return rand(); }",
        &[],
    );
    let specializer = Specializer::new(Member::builtin("tin").unwrap());
    let [mut edited, mut untouched] =
        [(); 2].map(|()| Subject(Machine::new(module, &specializer, &Run::new("test")).unwrap(), Vec::new()));
    edited.gives("next()", "1");
    untouched.gives("next()", "1");
    let error = edited.0.replace("next", &compile("long next(void) { return 0; }", &[])).unwrap_err();
    assert!(matches!(error, Error::Edit(EditError::Mismatch(_))), "{error}");
    let refusals = [
        ("long count; int next(void) { return 0; }", "`count` would have 8 bytes in place of 4"),
        (
            "long write(int, const void *, size_t); long other(void) { return write(1, &other, 0); }",
            "has a `static` one of that name",
        ),
    ];
    for (source, expected) in refusals {
        let error = edited.0.define(&compile(source, &[])).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    edited.gives("next()", "3");
    untouched.gives("next()", "3");
    assert_eq!((edited.0.module().hash(), edited.1), (module.hash(), untouched.1));
}

#[test]
fn a_new_module_is_constructed_once_and_can_use_the_host() {
    let module = compile("int ask(void); int later(void); int first(void) { return ask() + later(); }", &[]);
    let donor = compile(
        "int ask(void); int base; int later(void) { return base; }
        __attribute__((constructor)) static void start(void) { base += ask(); }",
        &[],
    );
    let host = HostFunction::new("ask", |_, _| Ok(vec![20.into()]));
    let specializer = Specializer::new(Member::builtin("gold").unwrap());
    let machine = Machine::with_host_functions(&module, &specializer, &Run::new("test"), [host]);
    let mut subject = Subject(machine.unwrap(), Vec::new());
    assert!(matches!(subject.0.call("first", &[]), Err(CallError::Stopped(_))));
    for _ in 0..2 {
        subject.0.define(&donor).or_fail("define");
        subject.gives("first()", "40");
    }
}

#[test]
fn a_flag_interrupts_a_call_and_watching_it_costs_no_cycles() {
    let module = compile("volatile long sink; long spin(long n) { while (n--) sink++; return 1; }", &[]);
    let specializer = Specializer::new(Member::builtin("tin").unwrap());
    let [mut watched, mut plain] = [(); 2]
        .map(|()| Subject(Machine::new(&module, &specializer, &Run::new("test")).unwrap(), Vec::new()));
    let flag = Arc::new(AtomicBool::new(false));
    watched.0.stop_when(flag.clone());
    watched.gives("spin(1000000)", "1");
    plain.gives("spin(1000000)", "1");
    assert_eq!(watched.1, plain.1);
    flag.store(true, Ordering::Relaxed);
    assert!(matches!(watched.0.call("spin", &[(-1).into()]), Err(CallError::Interrupted)));
    watched.gives("spin(1000000)", "1");
}
