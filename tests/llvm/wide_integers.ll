define i64 @cube_top(i64 %a) {
  %x = zext i64 %a to i192
  %square = mul i192 %x, %x
  %cube = mul i192 %square, %x
  %top = lshr i192 %cube, 128
  %r = trunc i192 %top to i64
  ret i64 %r
}
; run: cube_top -1 = -3

define i64 @borrows(i64 %count) {
  %n = zext i64 %count to i200
  %power = shl i200 1, %n
  %ones = sub i200 %power, 1
  %bits = call i200 @llvm.ctpop.i200(i200 %ones)
  %r = trunc i200 %bits to i64
  ret i64 %r
}
; run: borrows 0 = 0
; run: borrows 64 = 64
; run: borrows 199 = 199

define i64 @divides(i64 %a, i64 %b) {
  %x = sext i64 %a to i256
  %y = sext i64 %b to i256
  %raised = shl i256 %x, 150
  %quotient = sdiv i256 %raised, %y
  %lowered = ashr i256 %quotient, 140
  %r = trunc i256 %lowered to i64
  ret i64 %r
}
; run: divides 10 3 = 3413
; run: divides -10 3 = -3414

define i64 @switches(i64 %a) {
  %x = sext i64 %a to i129
  switch i129 %x, label %other [ i129 -1, label %negative
                                 i129 18446744073709551615, label %positive ]
negative:
  ret i64 1
positive:
  ret i64 2
other:
  ret i64 3
}
; run: switches -1 = 1
; run: switches 5 = 3

define i64 @high_product(i64 %a, i64 %b) {
  %x = zext i64 %a to i128
  %y = zext i64 %b to i128
  %product = mul i128 %x, %y
  %high = lshr i128 %product, 64
  %r = trunc i128 %high to i64
  ret i64 %r
}
; run: high_product -1 16 = 15
; has: high_product muluw
