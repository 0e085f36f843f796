//! The specializer's time: beside LLVM's code generator, and on one function as it grows.

use std::cell::{LazyCell, RefCell};
use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion};
use millsim::{Compiler, Member, Module, Specializer};
use millsim_module::graph::Inlining;
use millsim_module::link::{self, Input, Roots, Undefined};
use millsim_module::{Definition, Linkage, file};
use millsim_tests::programs::{OrFail, USUAL_CLANG, lua_folder, run_tool, sqlite, sqlite_ir};
use tempfile::TempDir;

use crate::{MEMBERS, slow_group};

/// Benchmarks `work`, and gives its shortest time unless a filter has left it out. `input` is made only if it
/// is needed.
fn fastest<T>(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    input: &LazyCell<T, impl FnOnce() -> T>,
    mut work: impl FnMut(&T),
) -> Option<Duration> {
    let mut times = Vec::new();
    group.bench_function(name, |bencher| {
        let input = &**input;
        bencher.iter(|| {
            let start = Instant::now();
            work(input);
            times.push(start.elapsed());
        });
    });
    times.into_iter().min()
}

fn print_ratio(what: &str, time: Option<Duration>, other: Option<Duration>) {
    if let Some((time, other)) = time.zip(other) {
        println!("{what}: {:.3} ({time:.3?} against {other:.3?})", time.div_duration_f64(other));
    }
}

fn specializer_for(member: &str) -> Specializer {
    Specializer::new(Member::builtin(member).or_fail(member))
}

/// LLVM's code generator for riscv64, without the optimizer that comes before it, set to work on SQLite.
fn code_generator(folder: &Path) -> Command {
    let ir = sqlite_ir(folder);
    let mut command = Command::new(USUAL_CLANG.replace("clang", "llc"));
    if Command::new(command.get_program()).arg("--version").output().is_ok() {
        command.args(["-O2", "-filetype=obj"]);
    } else {
        command = Command::new(USUAL_CLANG);
        command.args(["--target=riscv64-unknown-linux-gnu", "-O2", "-c", "-Xclang", "-disable-llvm-passes"]);
    }
    command.arg(&ir).arg("-o").arg(ir.with_extension("o"));
    command
}

/// Each side goes from the bytes of its input file to those of its output.
pub fn against_llvm(criterion: &mut Criterion) {
    let folder = TempDir::new().or_fail("a folder for IR");
    let mut group = slow_group(criterion, "specialize/sqlite");
    let (module, command) = (
        LazyCell::new(|| sqlite().module().to_bytes()),
        LazyCell::new(|| RefCell::new(code_generator(folder.path()))),
    );
    let times = MEMBERS.map(|member| {
        let specializer = specializer_for(member);
        fastest(&mut group, member, &module, |bytes| {
            let module = Module::from_bytes(bytes, "sqlite").or_fail("sqlite");
            black_box(specializer.store(&module).or_fail("sqlite").to_bytes());
        })
    });
    let peer = fastest(&mut group, "llvm", &command, |command| _ = run_tool(&mut command.borrow_mut()));
    group.finish();
    for (member, time) in MEMBERS.into_iter().zip(times) {
        print_ratio(&format!("SQLite for {member}, time over LLVM's"), time, peer);
    }
}

/// Lua's interpreter, so many times over in one function. A function with computed gotos cannot be copied.
fn interpreters(copies: usize) -> Module {
    let calls = "[[clang::always_inline]] luaV_execute(L, L->ci);\n".repeat(copies);
    function_alone(&format!(
        "#define LUA_USE_JUMPTABLE 0\n#include \"lvm.c\"\nvoid grown(lua_State *L) {{\n{calls}}}"
    ))
}

/// Some work that makes `%x{n}` from `{from}`. It is genAsm because clang would take minutes over so much C.
fn work(n: usize, from: &str) -> String {
    let (factor, offset) = (2 * n + 3, n * 37 % 4096 * 4);
    format!(
        "%i{n} = and {from}, 4095\n%l{n} = load w [%a + %i{n}*4]\n%m{n} = mul {from}, {factor}\n\
         %x{n} = add %m{n}, %l{n}\nstore [%a + {offset}], %x{n}\n"
    )
}

fn straight_line(thousands: usize) -> Module {
    let count = 1000 * thousands;
    let body: String = (1..=count).map(|n| work(n, &format!("%x{}", n - 1))).collect();
    let text = format!("func @grown(%a: p, %x0: w) -> w {{\n{body}retn %x{count}\n}}");
    Module::from_genasm(&text, "straight.gen").or_fail("straight.gen")
}

/// A switch in a loop, whose keys come in dense runs that lie far apart.
fn switch(thousands: usize) -> Module {
    let cases = || 1..=1000 * thousands;
    let keys: String = cases().map(|n| format!("{}: case{n}, ", n + n / 50 * 1000)).collect();
    let arms: String = cases().map(|n| format!("case{n}:\n{}br next(%x{n})\n", work(n, "%x"))).collect();
    let text = format!(
        "func @grown(%a: p, %x0: w) -> w {{\nbr next(%x0)\nnext(%x: w):\nswitch %x, {keys}default: out\n{arms}out:\nretn %x\n}}"
    );
    Module::from_genasm(&text, "switch.gen").or_fail("switch.gen")
}

/// The function `grown` and nothing else: all that it calls only faults.
fn function_alone(source: &str) -> Module {
    let folder = TempDir::new().or_fail("a folder for C");
    let path = folder.path().join("grown.c");
    fs::write(&path, source).or_fail("grown.c");
    let compiler = Compiler::new().flags(["-std=gnu2x".into(), format!("-I{}", lua_folder().display())]);
    let mut unlinked =
        file::read(&compiler.compile(&[path]).or_fail("grown.c").to_bytes()).or_fail("grown.c");
    for symbol in unlinked.symbols.values_mut() {
        if symbol.name != "grown" && matches!(symbol.definition, Definition::Function(_)) {
            (symbol.definition, symbol.linkage) = (Definition::Undefined, Linkage::Public);
        }
    }
    let roots = Roots { names: Vec::new(), all_public: true, undefined: Undefined::Fault };
    let mut linked = link::program(&[Input::new("grown.c", &unlinked)], &[], &roots).or_fail("grown.c");
    // Inlined, a function that faults would cut its caller short.
    linked.module.functions_mut().for_each(|function| function.inlining = Inlining::Never);
    Module::from_bytes(&file::write(&linked.module), "grown.c").or_fail("grown.c")
}

pub fn scaling(criterion: &mut Criterion) {
    type Make = fn(usize) -> Module;
    let kinds: [(&str, Make); 3] = [("lua", interpreters), ("straight", straight_line), ("switch", switch)];
    let specializer = specializer_for("gold");
    for (name, make) in kinds {
        let mut group = slow_group(criterion, &format!("scale/{name}"));
        let [small, large] = [1, 10].map(|size| {
            let module = LazyCell::new(|| make(size));
            fastest(&mut group, &size.to_string(), &module, |module| {
                _ = black_box(specializer.image(module).or_fail(name))
            })
        });
        group.finish();
        print_ratio(&format!("`{name}` ten times as large, time over the first"), large, small);
    }
}
