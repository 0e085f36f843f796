target triple = "x86_64-unknown-linux-gnu"

define i64 @second(i32 %fixed, ...) {
  %list = alloca { i32, i32, ptr, ptr }
  call void @llvm.va_start.p0(ptr %list)
  %integer_offset = load i32, ptr %list
  %in_registers = icmp ule i32 %integer_offset, 40
  br i1 %in_registers, label %registers, label %memory
registers:
  ret i64 -1
memory:
  %cursor = getelementptr i8, ptr %list, i64 8
  %tail = load ptr, ptr %cursor
  %slot = getelementptr i8, ptr %tail, i64 8
  %value = load i32, ptr %slot
  %r = sext i32 %value to i64
  ret i64 %r
}

define i64 @passes() {
  %r = call i64 (i32, ...) @second(i32 0, i32 1, i32 22)
  ret i64 %r
}
; run: passes = 22

declare i32 @vprintf(ptr, ptr)

define void @prints(ptr %format, ptr %list) {
  call i32 @vprintf(ptr %format, ptr %list)
  ret void
}
; has: prints __mill_x86_vprintf

define <2 x float> @swaps(<2 x float> %pair) {
  %r = shufflevector <2 x float> %pair, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x float> %r
}
; A `float _Complex` is two arguments and two results.
; run: swaps 1 2 = 2

define i64 @calls_swaps(i64 %a) {
  %pair = bitcast i64 %a to <2 x float>
  %swapped = call <2 x float> @swaps(<2 x float> %pair)
  %r = bitcast <2 x float> %swapped to i64
  ret i64 %r
}
; run: calls_swaps 3 = 12884901888
