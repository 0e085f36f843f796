//! Programs of any size, as LLVM IR. clang would take minutes over so much C.

use std::fs;
use std::path::Path;

use millsim_tests::programs::{OrFail, sqlite_ir};

pub struct Input {
    pub name: &'static str,
    /// In copies, cases or bytes.
    pub size: usize,
    pub make: fn(usize) -> String,
}

pub const INPUTS: &[Input] = &[
    Input { name: "sqlite", size: 1, make: sqlite_function },
    Input { name: "dense", size: 1000, make: |cases| switch(cases, 1) },
    Input { name: "sparse", size: 1000, make: |cases| switch(cases, 1009) },
    Input { name: "zeros", size: 10_000_000, make: |bytes| array(bytes, "zeroinitializer", 0) },
    Input { name: "initialized", size: 10_000_000, make: letters },
];

const HEADER: &str = "target datalayout = \"e-m:e-p:64:64-i64:64-n32:64-S128\"\ntarget triple = \"wasm64\"\n";

/// A switch in a loop, which takes each case once. The keys are `step` apart.
fn switch(cases: usize, step: usize) -> String {
    let each = |text: &dyn Fn(usize) -> String| (0..cases).map(text).collect::<String>();
    let keys = each(&|n| format!("i32 {}, label %case{n}\n", n * step));
    let results = each(&|n| format!(", [%x{n}, %case{n}]"));
    let arms = each(&|n| {
        format!(
            "case{n}:\n%i{n} = and i32 %x, 4095\n%p{n} = getelementptr i32, ptr @table, i32 %i{n}\n\
             %l{n} = load i32, ptr %p{n}\n%m{n} = mul i32 %x, {}\n%x{n} = add i32 %m{n}, %l{n}\n\
             store i32 %x{n}, ptr getelementptr (i32, ptr @table, i64 {})\nbr label %top\n",
            2 * n + 3,
            n * 37 % 4096
        )
    });
    let next_keys = each(&|n| format!(", [%next, %case{n}]"));
    format!(
        "{HEADER}@table = global [4096 x i32] zeroinitializer\n\
         define i32 @main() {{\nentry:\nbr label %top\ntop:\n%key = phi i32 [0, %entry]{next_keys}\n\
         %x = phi i32 [1, %entry]{results}\n%next = add i32 %key, {step}\nswitch i32 %key, label %out [\n{keys}]\n\
         {arms}out:\n%status = xor i32 %key, {}\nret i32 %status\n}}\n",
        cases * step
    )
}

/// Reads one byte in every thousand, which must be `expected`.
fn array(bytes: usize, contents: &str, expected: u8) -> String {
    format!(
        "{HEADER}@array = global [{bytes} x i8] {contents}\n\
         define i32 @main() {{\nentry:\nbr label %top\ntop:\n%i = phi i64 [0, %entry], [%next, %right]\n\
         %p = getelementptr i8, ptr @array, i64 %i\n%byte = load volatile i8, ptr %p\n\
         %same = icmp eq i8 %byte, {expected}\nbr i1 %same, label %right, label %wrong\n\
         right:\n%next = add i64 %i, 1000\n%more = icmp ult i64 %next, {bytes}\nbr i1 %more, label %top, label %out\n\
         wrong:\nret i32 1\nout:\nret i32 0\n}}\n"
    )
}

fn letters(bytes: usize) -> String {
    array(bytes, &format!("c\"{}\"", "abcdefghij".repeat(bytes / 10)), b'a')
}

/// `sqlite3VdbeExec`, SQLite's largest function, so many times over in one. Every other function of SQLite only
/// traps, so the program refers to this one but does not call it.
fn sqlite_function(copies: usize) -> String {
    const MAIN: &str = "@kept = global ptr null\n\
                        define i32 @main() {\nstore volatile ptr @grown, ptr @kept\nret i32 0\n}\n";
    let path = sqlite_ir(Path::new(env!("CARGO_TARGET_TMPDIR")));
    let whole = fs::read_to_string(&path).or_fail(path.display());
    let (mut lines, mut text, mut largest) = (whole.lines(), String::new(), Vec::new());
    while let Some(line) = lines.next() {
        if line.starts_with("define ") {
            let body: Vec<&str> = lines.by_ref().take_while(|&line| line != "}").collect();
            if line.contains("@sqlite3VdbeExec(") {
                largest = body;
            }
            text += &format!("{}\nunreachable\n}}\n", line.replacen(" #", " noinline #", 1));
        } else {
            text += &format!("{line}\n");
        }
    }
    assert!(!largest.is_empty(), "SQLite has no `sqlite3VdbeExec`");
    let (locals, code): (Vec<&str>, Vec<&str>) = largest.iter().partition(|line| line.contains(" = alloca "));
    let locals: String =
        (0..copies).flat_map(|copy| locals.iter().map(move |line| copied(line, copy))).collect();
    text += &format!("{MAIN}define void @grown(ptr %vdbe) {{\n{locals}br label %c0.1\n");
    for copy in 0..copies {
        // The parameter was `%0`, and the entry block `%1`.
        text += &format!("c{copy}.1:\n%c{copy}.0 = load volatile ptr, ptr %vdbe\n");
        for line in &code {
            let returns = line.starts_with("  ret ");
            text += &if returns { format!("br label %c{}.1\n", copy + 1) } else { copied(line, copy) };
        }
    }
    text + &format!("c{copies}.1:\nret void\n}}\n")
}

/// The line, with a name of this copy's own for each numbered value and block.
fn copied(line: &str, copy: usize) -> String {
    let rename = |piece: &str| match piece.starts_with(|first: char| first.is_ascii_digit()) {
        true => format!("c{copy}.{piece}"),
        false => piece.to_owned(),
    };
    line.split('%').map(rename).collect::<Vec<_>>().join("%") + "\n"
}
