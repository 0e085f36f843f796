define i64 @funnel(i64 %a, i64 %b, i64 %count) {
  %r = call i64 @llvm.fshl.i64(i64 %a, i64 %b, i64 %count)
  ret i64 %r
}
; run: funnel 1 -1 4 = 31
; run: funnel 1 -1 64 = 1

define i64 @rotates(i64 %a) {
  %r = call i64 @llvm.fshr.i64(i64 %a, i64 %a, i64 63)
  ret i64 %r
}
; run: rotates -2 = -3
; has: rotates rotater

define i64 @reverses(i64 %a) {
  %x = trunc i64 %a to i12
  %reversed = call i12 @llvm.bitreverse.i12(i12 %x)
  %r = zext i12 %reversed to i64
  ret i64 %r
}
; run: reverses 11 = 3328

define i64 @is_subnormal_or_minus_zero(i64 %a) {
  %x = bitcast i64 %a to double
  %is = call i1 @llvm.is.fpclass.f64(double %x, i32 176)
  %r = zext i1 %is to i64
  ret i64 %r
}
; run: is_subnormal_or_minus_zero 0 = 0
; run: is_subnormal_or_minus_zero 1 = 1
; run: is_subnormal_or_minus_zero -9223372036854775808 = 1
; run: is_subnormal_or_minus_zero 4503599627370496 = 0

define i64 @moves_overlapping_bytes(i64 %a) {
  %buffer = alloca [16 x i8]
  %x = trunc i64 %a to i8
  call void @llvm.memset.p0.i64(ptr %buffer, i8 %x, i64 16, i1 false)
  %second = getelementptr i8, ptr %buffer, i64 1
  %eighth = getelementptr i8, ptr %buffer, i64 7
  %ninth = getelementptr i8, ptr %buffer, i64 8
  store i8 0, ptr %eighth
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %buffer, i64 15, i1 false)
  %r = load i64, ptr %ninth
  ret i64 %r
}
; run: moves_overlapping_bytes 1 = 72340172838076672

define i64 @atomics(i64 %a) {
  %cell = alloca i64
  store atomic i64 5, ptr %cell seq_cst, align 8
  %old = atomicrmw max ptr %cell, i64 %a acq_rel, align 8
  fence syncscope("singlethread") seq_cst
  %pair = cmpxchg weak ptr %cell, i64 5, i64 100 acquire monotonic, align 8
  %new = load atomic i64, ptr %cell seq_cst, align 8
  %r = add i64 %old, %new
  ret i64 %r
}
; run: atomics 3 = 105
; run: atomics 7 = 12

define i64 @hidden(i64 %a, i64 %b) {
  %pair = call { i64, i64 } asm sideeffect "", "=r,=r,1,0,~{memory}"(i64 %a, i64 %b)
  %r = extractvalue { i64, i64 } %pair, 0
  ret i64 %r
}
; run: hidden 1 2 = 2

define void @foreign() {
  call void asm sideeffect "nop", ""()
  call void @llvm.x86.sse2.clflush(ptr null)
  ret void
}
; has: foreign inline assembly
; has: foreign llvm.x86.sse2.clflush
