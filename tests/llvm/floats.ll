define i64 @unordered(i64 %a, i64 %b) {
  %x = sitofp i64 %a to double
  %y = sitofp i64 %b to double
  %ratio = fdiv double %x, %y
  %below = fcmp ult double %ratio, 1.0
  %r = zext i1 %below to i64
  ret i64 %r
}
; run: unordered 0 0 = 1
; run: unordered 1 2 = 1
; run: unordered 2 2 = 0

define i64 @clamps(i64 %a) {
  %x = sitofp i64 %a to float
  %byte = call i8 @llvm.fptosi.sat.i8.f32(float %x)
  %r = sext i8 %byte to i64
  ret i64 %r
}
; run: clamps 1000 = 127
; run: clamps -1000 = -128

define i64 @literals() {
  %tiny = bitcast float 0x36A0000000000000 to i32
  %quad = bitcast fp128 0xL00000000000000004000800000000000 to i128
  %top = lshr i128 %quad, 108
  %x = trunc i128 %top to i64
  %y = zext i32 %tiny to i64
  %r = add i64 %x, %y
  ret i64 %r
}
; run: literals = 262153

define half @soft(fp128 %a, half %b) {
  %sum = fadd fp128 %a, %a
  %short = fptrunc fp128 %sum to half
  %r = frem half %short, %b
  ret half %r
}
; has: soft __addtf3
; has: soft __trunctfhf2
; has: soft fmodf
