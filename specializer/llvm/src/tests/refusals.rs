//! Broken IR, and IR past a limit, gets an error at its line.

use crate::import;

/// The line at fault is the one that ends in `;!`, or the only one.
#[track_caller]
fn refused(text: &str, message: &str) {
    let Err(error) = import(text, "bad.ll") else { panic!("accepted: {message}") };
    assert_eq!(
        error.line(),
        Some(1 + text.lines().position(|line| line.ends_with(";!")).unwrap_or(0)),
        "{error}"
    );
    assert!(error.to_string().contains(message), "{error}");
}

fn function(body: &str) -> String {
    format!("define void @f(i32 %a, i1 %c, ptr %p, double %d) {{\nentry:\n{body}\nret void\n}}")
}

#[test]
fn broken_instructions() {
    let cases = [
        ("%x = laod i32, ptr %p", "did you mean `load`?"),
        ("%x = getelemntptr inbounds i8, ptr %p, i64 1", "did you mean `getelementptr`?"),
        ("%x = add i32 %a, %b", "`%b` is not defined"),
        ("%x = add i64 %a, 1", "another type"),
        ("%x = add i32 %x, 1", "`%x` is used before it is defined"),
        ("%x = fadd i32 %a, %a", "operands of these types"),
        ("%x = zext i32 %a to i8", "operands of these types"),
        ("%x = trunc ptr %p to i8", "operands of these types"),
        ("%x = store i32 %a, ptr %p", "no result to name"),
        ("%x = load void, ptr %p", "has no size"),
        ("%x = alloca { i8, label }", "has no size"),
        ("%x = getelementptr void, ptr %p, i64 1", "has no size"),
        ("%x = getelementptr { i8 }, ptr %p, i64 0, i32 1", "no field of this number"),
        ("%x = extractvalue { i8 } undef, 1", "no member of this number"),
        ("%x = load i8, ptr %p, align 3", "power of two"),
        ("call void @g()", "neither defined nor declared"),
        ("call void (i32) %p()", "number of arguments"),
        ("call void %p(i32 noalias %a)", "for pointers"),
        ("%x = call i32 @llvm.ctpop.i32(double %d)", "`llvm.ctpop.i32` cannot be called in this way"),
        ("%x = call { double, i8 } @llvm.sincos.f64(double %d)", "cannot be called"),
        ("call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %p)", "cannot be called"),
        ("call void @llvm.va_start(ptr %p)", "cannot be called"),
        ("switch i32 %a, label %b [ i32 1, label %b i32 1, label %b ]", "already has this case"),
        ("switch i32 %a, label %b [ i8 1, label %b ]", "type of what the switch tests"),
        ("call\u{a0}void %p()", "not the character U+00A0"),
        ("next:", "ends the block"),
    ];
    cases.into_iter().for_each(|(line, message)| refused(&function(&format!("{line} ;!")), message));
}

#[test]
fn broken_flow() {
    let diamond = "br i1 %c, label %left, label %join\nleft:\n%x = add i32 %a, 1\nbr label %join\njoin:";
    let cases = [
        ("%y = add i32 %x, 1 ;!", "`%x` is not defined on every path"),
        ("%y = phi i32 [ %x, %entry ], [ %x, %left ] ;!", "`%x` is not defined on every path"),
        ("%y = phi i32 [ 0, %entry ], [ 1, %left ]\n%z = phi i32 [ 0, %entry ] ;!", "each edge from `%left`"),
        ("%y = phi i32 [ 0, %entry ], [ 1, %left ], [ 2, %left ] ;!", "another value"),
        ("%y = add i32 %a, 1\n%z = phi i32 [ 0, %entry ], [ 1, %left ] ;!", "have to come first"),
    ];
    cases.into_iter().for_each(|(rest, message)| refused(&function(&format!("{diamond}\n{rest}")), message));
    import(&function("ret void\nnever:\n%x = add i32 %x, 1"), "unreachable.ll").unwrap();
}

#[test]
fn broken_modules() {
    let cases = [
        ("defnie void @f()", "did you mean `define`?"),
        ("%t = type { %t }\n@x = external global %t ;!", "contains itself"),
        ("%t = type [2 x %t]", "before it is used"),
        ("%t = type opaque\n@x = global %t zeroinitializer ;!", "has no size"),
        ("@x = global [2 x i8] c\"abc\"", "it is `[3 x i8]`"),
        ("@x = global [3 x i8] c\"\u{fffd}\"", "not UTF-8"),
        ("@x = global [2000 x i32] [i32 1]", "do not match"),
        ("@x = global [2000 x i32] [i8 1]", "do not match"),
        ("@a = alias i8, ptr @b\n@b = alias i8, ptr @c ;!\n@c = alias i8, ptr @b", "alias of itself"),
        ("@x = common global i8 1", "starts as zeros"),
        ("@x = global ptr @x, section \".init_array\"", "has to be a function"),
        (
            "@x = global ptr blockaddress(@f, %none) ;!\ndefine void @f() { ret void }",
            "no block of this name",
        ),
        ("@\"\" = global i8 0", "needs a name"),
        ("@__mill_constant.1 = global i8 0", "for its own use"),
        ("declare internal void @f()", "needs a definition"),
        ("define void @llvm.trap() { ret void }", "cannot be defined"),
        ("!0 = !DILocation(line: 1, scope: !0)", "`scope` of this node leads back"),
        ("!0 = !DILocation(line: 1, inlinedAt: !0)", "`inlinedAt` of this node leads back"),
        ("target datalayout = \"E-p:64:64\"", "big-endian"),
        ("target datalayout = \"e-p:32:32\"", "not 64 bits"),
        ("target datalayout = \"e-i8:64\"", "aligned to 8 bits"),
        ("target datalayout = \"e-i32:24\"", "not a size and an alignment"),
        ("declare i32 @__gxx_personality_v0(...)", "C++ is not supported"),
    ];
    cases.into_iter().for_each(|(text, message)| refused(text, message));
}

#[test]
fn past_a_limit() {
    let named: String = (0..300).map(|depth| format!("%t{depth} = type {{ %t{} }}\n", depth + 1)).collect();
    let sums = "add (i8 1, i8 ".repeat(10_000);
    let cases = [
        (&*format!("@x = global {}i8", "[1 x ".repeat(10_000)), "nested more than 100 deep"),
        (&format!("@x = global i8 {sums}"), "nested more than 100 deep"),
        (&format!("{named}%t300 = type {{}}\n@x = external global %t0 ;!"), "nested more than 200 deep"),
        ("@x = external global i99999999999", "at most 65536 bits"),
        ("@x = external global <4097 x i8>", "from 1 to 4096 lanes"),
        ("@x = external global <4096 x i128>", "at most 32768 bytes"),
        ("@x = external global [18446744073709551615 x i64]", "more than 2^62 bytes"),
        ("@x = global [1073741825 x i8] zeroinitializer", "at most 1 GiB"),
        ("@x = global { [900000000 x i8], i8 } { [900000000 x i8] undef, i8 1 }", "256 MiB of initialized"),
        ("@x = global i8 0, align 4294967296", "at most 16777216 bytes"),
        ("define void @f([5000 x i8] %x) { ret void }", "at most 4096 parameters"),
        (&function("call void %p([5000 x i8] undef) ;!"), "at most 4096 arguments"),
        (&function("%x = load [70000 x i8], ptr %p ;!"), "at most 65536 members"),
        (&function("alloca [600000000 x i8]\nalloca [600000000 x i8] ;!"), "at most 1 GiB"),
        (&function("%x = load i65536, ptr %p\n%y = mul i65536 %x, %x ;!"), "added ops"),
    ];
    cases.into_iter().for_each(|(text, message)| refused(text, message));
}

#[test]
fn a_constant_cannot_unroll_without_end() {
    let lane = |inner, _| format!("extractelement (<4096 x i64> splat (i64 {inner}), i8 0)");
    let constant = (0..6).fold("ptrtoint (ptr @f to i64)".to_owned(), lane);
    refused(&function(&format!("store i64 {constant}, ptr %p ;!")), "added ops");
}
