target triple = "wasm64"

; The tail is an i32 at 0, a double at 8 and a pointer to the struct's copy at 16.
define i64 @reads(i32 %fixed, ...) {
  %list = alloca ptr
  %copy = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  %second = va_arg ptr %copy, double
  %tail = load ptr, ptr %list
  %slot = getelementptr i8, ptr %tail, i64 12
  %struct = load ptr, ptr %slot
  %field = getelementptr i64, ptr %struct, i64 1
  %third = load i64, ptr %field
  %x = sext i32 %first to i64
  %y = fptosi double %second to i64
  %partial = add i64 %x, %y
  %r = add i64 %partial, %third
  ret i64 %r
}

define i64 @passes(i64 %a) {
  %pair = alloca { i64, i64 }
  %field = getelementptr i64, ptr %pair, i64 1
  store i64 %a, ptr %field
  %r = call i64 (i32, ...) @reads(i32 0, i32 1, double 2.0e+01, ptr byval({ i64, i64 }) %pair)
  ret i64 %r
}
; run: passes 300 = 321
