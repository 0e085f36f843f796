target datalayout = "e-m:e-p:64:64-i64:64-i128:128-f80:128-v128:128-n32:64-S128"
target triple = "aarch64-unknown-linux-gnu"
module asm "nop"
$start = comdat any
%hidden = type opaque
%word = type i32
%pair = type <{ i8, %link }>
%link = type { ptr, [2 x %word] }

@outside = external global %hidden
@maybe = extern_weak global i32
@zeroed = common global [4 x i32] zeroinitializer, align 16
@text = private unnamed_addr constant [6 x i8] c"%d %s\00"
@pair = weak global %pair <{ i8 1, %link { ptr @pair, [2 x i32] [i32 2, i32 -3] } }>, section "data"
@copy = available_externally constant double 0x3FF8000000000000
@floats = global { half, bfloat, fp128, x86_fp80 } { half 0xH3C00, bfloat 0xR3F80, fp128 0xL00000000000000003FFF000000000000, x86_fp80 0xK3FFF8000000000000000 }
@bits = global <5 x i3> <i3 1, i3 2, i3 3, i3 0, i3 -1>
@wide = global i200 1606938044258990275541962092341162602522202993782792835301375
@large = global { i16, [3 x i8], [5000 x i8], ptr, i64, <2 x i16> } { i16 1, [3 x i8] c"abc", [5000 x i8] zeroinitializer, ptr @text, i64 add (i64 ptrtoint (ptr @pair to i64), i64 4), <2 x i16> splat (i16 7) }
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (ptr @text to i64), i64 ptrtoint (ptr @distance to i64)) to i32)
@labels = internal constant [2 x ptr] [ptr blockaddress(@jump, %left), ptr blockaddress(@jump, %right)]
@inner = hidden alias i8, getelementptr (%pair, ptr @pair, i64 0, i32 1, i32 1, i64 1)
@outer = internal alias i8, ptr @inner
@chosen = ifunc void (), ptr @start
@early = internal constant ptr @start, section ".init_array.00099"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @start, ptr null }]

declare i32 @printf(ptr, ...)
declare i32 @setjmp(ptr)

define internal void @start() comdat {
  %buffer = alloca [8 x i64], align 64
  %again = call i32 @setjmp(ptr %buffer)
  %some = alloca i16, i32 %again
  call i32 (ptr, ...) @printf(ptr @text, i64 ptrtoint (ptr @outer to i64), ptr %some)
  ret void
}

define ptr @jump(i64 %index) {
entry:
  %slot = getelementptr [2 x ptr], ptr @labels, i64 0, i64 %index
  %target = load ptr, ptr %slot
  indirectbr ptr %target, [label %left, label %right]
left:
  br label %right
right:
  %result = phi ptr [ blockaddress(@jump, %left), %entry ], [ @maybe, %left ]
  ret ptr %result
}
