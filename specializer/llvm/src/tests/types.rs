//! Every operation on every sort of type gives a valid module or an error, whether LLVM allows it or not.

use millsim_module::verify;

use crate::import;

const TYPES: &str = "i1|i7|i8|i32|i48|i64|i100|i128|i129|i256|ptr|half|bfloat|float|double|x86_fp80|fp128|ppc_fp128|\
    <1 x i32>|<2 x i1>|<64 x i1>|<3 x i7>|<8 x i8>|<2 x i16>|<2 x i32>|<2 x i64>|<16 x i64>|<2 x i128>|<2 x i129>|\
    <2 x ptr>|<2 x half>|<2 x float>|<2 x double>|<2 x fp128>|{}|{ i1, <2 x float> }|[2 x i129]";

const BINARY: &str = "add|sub|mul|udiv|sdiv|urem|srem|shl|lshr|ashr|and|or|xor|fadd|fdiv|frem|icmp eq|icmp slt|\
    fcmp one|fcmp ult|fcmp true";
const CASTS: &str = "trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp ptrtoint inttoptr bitcast";
/// By the number of their arguments.
const INTRINSICS: [&str; 3] = [
    "abs ctpop ctlz cttz bswap bitreverse fabs sqrt floor rint round sin expect",
    "smin umax sadd.sat usub.sat sshl.sat ushl.sat smul.sat copysign minnum maximum pow",
    "fshl fshr fma",
];

/// `%a` and `%b` have the type `$A`, and `%z` has the type `$Z`. Says whether it was accepted.
fn check(template: &str, first: &str, second: &str) -> bool {
    let text = format!(
        "target triple = \"x86_64\"
        declare void @__mill_op_add()
        declare void @__mill_op_pick()
        declare void @__mill_unwind()
        define void @f($A %a, $A %b, $Z %z, ptr %p, i1 %c, ...) {{\n{template}\nret void\n}}"
    );
    let text = text.replace("$A", first).replace("$Z", second);
    let module = std::panic::catch_unwind(|| import(&text, "types.ll")).unwrap_or_else(|_| panic!("{text}"));
    module.is_ok_and(|module| verify(&module).map_err(|error| panic!("{error}\n{text}")).is_ok())
}

#[test]
fn of_one_type() {
    let mut templates: Vec<String> = [
        "fneg $A %a",
        "%x = load $A, ptr %p\nstore $A %x, ptr %p",
        "va_arg ptr %p, $A",
        "atomicrmw min ptr %p, $A %a seq_cst\natomicrmw fadd ptr %p, $A %a seq_cst",
        "cmpxchg ptr %p, $A %a, $A %b seq_cst seq_cst",
        "alloca i32, $A %a",
        "getelementptr [3 x i16], ptr %p, $A %a, $A zeroinitializer",
        "shufflevector $A %a, $A %b, <2 x i32> <i32 1, i32 0>",
        "switch $A %a, label %next [ $A 1, label %next ]\nnext:",
        "br label %loop\nloop:\n%x = phi $A [ %a, %0 ], [ undef, %loop ]\nbr i1 %c, label %loop, label %end\nend:",
        "call $A (ptr, ...) %p(ptr byval($A) %p, $A %a, ptr byval($A) %p)",
        "call $A @llvm.fshl($A %a, $A %a, $A %b)",
        "call void @llvm.memset(ptr %p, i8 1, $A %a)",
        "call void @__mill_unwind($A %a, $A %a, $A zeroinitializer)",
    ]
    .map(String::from)
    .into();
    for operands in ["%a, %b", "zeroinitializer, %b", "%a, zeroinitializer"] {
        templates.extend(BINARY.split('|').map(|opcode| format!("{opcode} $A {operands}")));
    }
    for (count, names) in (1..).zip(INTRINSICS) {
        let args = ["$A %a", "$A %b", "$A %z"][..count].join(", ");
        templates.extend(names.split(' ').map(|name| format!("call $A @llvm.{name}({args})")));
    }
    for template in templates {
        assert!(TYPES.split('|').filter(|ty| check(&template, ty, ty)).count() > 0, "{template}");
    }
}

#[test]
fn of_two_types() {
    let others = [
        "select $Z %z, $A %a, $A %b",
        "extractelement $A %a, $Z %z",
        "insertelement $A %a, $Z %z, i8 1",
        "call $Z asm \"\", \"=r,0\"($A %a)",
        "call $Z @llvm.scmp($A %a, $A %b)",
        "call $Z @llvm.fptosi.sat($A %a)",
        "call $Z @llvm.lround($A %a)",
        "call $Z @llvm.is.fpclass($A %a, i32 519)",
        "call $A @llvm.ldexp($A %a, $Z %z)",
        "call { $A, $Z } @llvm.frexp($A %a)",
        "call { $A, $Z } @llvm.smul.with.overflow($A %a, $A %b)",
        "call $Z @llvm.vector.reduce.or($A %a)",
        "call $Z @llvm.vector.reduce.smax($A %a)",
        "call $Z @llvm.vector.reduce.fadd($Z %z, $A %a)",
        "call $A @llvm.masked.load(ptr %p, $Z %z, $A %a)",
        "call $Z @__mill_op_add($A %a, $A %b)",
        "call $Z @__mill_op_pick($A %a, $Z %z)",
        "%x = alloca $A\nstore $A %a, ptr %x\nload $Z, ptr %x\ncall void %p(ptr byval($A) %x)",
    ];
    let casts = CASTS.split(' ').map(|cast| format!("{cast} $A %a to $Z"));
    for template in casts.chain(others.map(String::from)) {
        let pairs = TYPES.split('|').flat_map(|first| TYPES.split('|').map(move |second| (first, second)));
        assert!(pairs.filter(|(first, second)| check(&template, first, second)).count() > 0, "{template}");
    }
}
