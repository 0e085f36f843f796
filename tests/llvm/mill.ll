declare i32 @setjmp(ptr) returns_twice
declare void @__mill_unwind(i64, i64, i32)
declare i8 @__mill_op_addus_b(i8, i8)
declare i64 @__mill_op_pick_d(i32, i64)
declare i64 @__mill_op_isnone(i64)

define void @throws(ptr %buffer, i32 %value) {
  %frame = load i64, ptr %buffer
  %second = getelementptr i64, ptr %buffer, i64 1
  %target = load i64, ptr %second
  call void @__mill_unwind(i64 %frame, i64 %target, i32 %value)
  unreachable
}

define i32 @catches(i32 %value) {
  %buffer = alloca [2 x i64]
  %sent = call i32 @setjmp(ptr %buffer)
  %first = icmp eq i32 %sent, 0
  br i1 %first, label %try, label %caught
try:
  call void @throws(ptr %buffer, i32 %value)
  ret i32 -1
caught:
  %r = add i32 %sent, %value
  ret i32 %r
}
; run: catches 21 = 42

define i8 @saturating(i8 %a, i8 %b) {
  %r = call i8 @__mill_op_addus_b(i8 %a, i8 %b)
  ret i8 %r
}
; run: saturating 200 100 = -1

define i64 @none_unless(i32 %condition) {
  %maybe = call i64 @__mill_op_pick_d(i32 %condition, i64 7)
  %r = call i64 @__mill_op_isnone(i64 %maybe)
  ret i64 %r
}
; run: none_unless 0 = 1
; run: none_unless 1 = 0
