@targets = constant [2 x ptr] [ptr blockaddress(@computed, %first), ptr blockaddress(@computed, %second)]

define i64 @computed(i64 %a) {
entry:
  %slot = getelementptr ptr, ptr @targets, i64 %a
  %target = load ptr, ptr %slot
  indirectbr ptr %target, [label %second, label %first, label %second]
first:
  br label %second
second:
  %r = phi i64 [ 10, %first ], [ 20, %entry ], [ 20, %entry ]
  ret i64 %r
}
; run: computed 0 = 10
; run: computed 1 = 20

define i64 @variable_array(i64 %n) {
  %mark = call ptr @llvm.stacksave.p0()
  %array = alloca i64, i64 %n, align 64
  %end = getelementptr i64, ptr %array, i64 %n
  %last = getelementptr i64, ptr %end, i32 -1
  %address = ptrtoint ptr %array to i64
  %misalignment = and i64 %address, 63
  %sum = add i64 %misalignment, %n
  store i64 %sum, ptr %last
  %r = load i64, ptr %last
  call void @llvm.stackrestore.p0(ptr %mark)
  ret i64 %r
}
; run: variable_array 100 = 100

; Flags stay in the widths of their comparisons.
define i64 @flags(i64 %a, i32 %b) {
  %small = icmp ult i64 %a, 10
  %zero = icmp eq i32 %b, 0
  %both = and i1 %zero, %small
  %r = zext i1 %both to i64
  ret i64 %r
}
; run: flags 3 0 = 1
; run: flags 3 1 = 0
; run: flags 30 0 = 0
; lacks: flags widen
; lacks: flags narrow

define i64 @two_jumps(i1 %a) {
entry:
  %target = select i1 %a, ptr blockaddress(@two_jumps, %again), ptr blockaddress(@two_jumps, %done)
  indirectbr ptr %target, [label %again, label %done]
again:
  indirectbr ptr blockaddress(@two_jumps, %done), [label %again, label %done]
done:
  %r = phi i64 [ 1, %entry ], [ 2, %again ]
  ret i64 %r
}
; run: two_jumps 0 = 1
; run: two_jumps 1 = 2
