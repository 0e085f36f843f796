define { i64, [2 x i32], {} } @nest(i64 %a) {
  %first = insertvalue { i64, [2 x i32], {} } { i64 0, [2 x i32] [i32 7, i32 8], {} zeroinitializer }, i64 %a, 0
  %second = insertvalue { i64, [2 x i32], {} } %first, i32 9, 1, 1
  ret { i64, [2 x i32], {} } %second
}
; lacks: nest store

define i64 @unnest(i64 %a) {
  %whole = call { i64, [2 x i32], {} } @nest(i64 %a)
  %array = extractvalue { i64, [2 x i32], {} } %whole, 1
  %slot = alloca i64
  store [2 x i32] %array, ptr %slot
  %packed = load i64, ptr %slot
  %first = extractvalue { i64, [2 x i32], {} } %whole, 0
  %r = add i64 %packed, %first
  ret i64 %r
}
; run: unnest 100 = 38654705771

define i64 @checked_product(i64 %a, i64 %b) {
  %pair = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 %b)
  %overflows = extractvalue { i64, i1 } %pair, 1
  %kept = select i1 %overflows, { i64, i1 } zeroinitializer, { i64, i1 } %pair
  %r = extractvalue { i64, i1 } %kept, 0
  ret i64 %r
}
; run: checked_product -3 5 = -15
; run: checked_product 4611686018427387905 2 = 0
; has: checked_product overflow
