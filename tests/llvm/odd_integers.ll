define i64 @wraps(i64 %a, i64 %b) {
  %x = trunc i64 %a to i33
  %y = trunc i64 %b to i33
  %sum = add i33 %x, %y
  %r = zext i33 %sum to i64
  ret i64 %r
}
; run: wraps 8589934591 3 = 2

define i64 @signed_nibbles(i64 %a, i64 %b) {
  %x = trunc i64 %a to i4
  %y = trunc i64 %b to i4
  %quotient = sdiv i4 %x, %y
  %less = icmp slt i4 %x, %y
  %halved = ashr i4 %x, 1
  %chosen = select i1 %less, i4 %quotient, i4 %halved
  %r = sext i4 %chosen to i64
  ret i64 %r
}
; run: signed_nibbles 9 2 = -3
; run: signed_nibbles 14 9 = -1

define i64 @stores_only_its_bytes(i64 %a) {
  %word = alloca i64
  store i64 -1, ptr %word
  %x = trunc i64 %a to i24
  store i24 %x, ptr %word
  %r = load i64, ptr %word
  ret i64 %r
}
; run: stores_only_its_bytes 0 = -16777216

define i64 @counts(i64 %a) {
  %x = zext i64 %a to i120
  %leading = call i120 @llvm.ctlz.i120(i120 %x, i1 false)
  %trailing = call i120 @llvm.cttz.i120(i120 %x, i1 false)
  %scaled = mul i120 %leading, 1000
  %both = add i120 %scaled, %trailing
  %r = trunc i120 %both to i64
  ret i64 %r
}
; run: counts 0 = 120120
; run: counts 40 = 114003

define i64 @saturates(i64 %a, i64 %b) {
  %x = trunc i64 %a to i7
  %y = trunc i64 %b to i7
  %sum = call i7 @llvm.sadd.sat.i7(i7 %x, i7 %y)
  %r = sext i7 %sum to i64
  ret i64 %r
}
; run: saturates 60 10 = 63
; run: saturates -60 -10 = -64
; run: saturates -60 10 = -50
