%triple = type { i32, i32, i32 }
%padded = type { i8, i32 }
%large = type { [7 x i64] }

define void @make(ptr sret(%triple) %out, i32 %n) {
  %even = trunc i32 %n to i1
  call void @llvm.memset.p0.i64(ptr %out, i8 0, i64 12, i1 false)
  br i1 %even, label %fill, label %done
fill:
  %last = getelementptr %triple, ptr %out, i64 0, i32 2
  store i32 %n, ptr %last
  br label %done
done:
  store i32 5, ptr %out
  ret void
}
; lacks: make store
; lacks: make load

define i64 @use(i64 %a) {
  %made = alloca %triple
  %copy = alloca %triple
  %n = trunc i64 %a to i32
  call void @make(ptr sret(%triple) %made, i32 %n)
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %made, i64 12, i1 false)
  %first = load i32, ptr %copy
  %address = getelementptr i8, ptr %copy, i64 8
  %last = load i32, ptr %address
  %sum = add i32 %first, %last
  %r = zext i32 %sum to i64
  ret i64 %r
}
; run: use 3 = 8
; run: use 4 = 5
; lacks: use store
; lacks: use load

define i64 @all_bytes(ptr byval(%padded) %union) {
  %r = load i64, ptr %union
  ret i64 %r
}

define i64 @keeps_padding(i64 %a) {
  %union = alloca %padded
  store i64 %a, ptr %union
  %r = call i64 @all_bytes(ptr byval(%padded) %union)
  ret i64 %r
}
; run: keeps_padding 1234605616436508552 = 1234605616436508552

define void @bump(ptr sret(%large) %out, ptr byval(%large) %in) {
  %address = getelementptr i64, ptr %in, i64 6
  %old = load i64, ptr %address
  %new = add i64 %old, 1
  store i64 %new, ptr %address
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %in, i64 56, i1 false)
  ret void
}

define i64 @passes_a_copy(i64 %a) {
  %in = alloca %large
  %out = alloca %large
  %before = getelementptr i64, ptr %in, i64 6
  %after = getelementptr i64, ptr %out, i64 6
  store i64 %a, ptr %before
  call void @bump(ptr sret(%large) %out, ptr byval(%large) %in)
  %x = load i64, ptr %before
  %y = load i64, ptr %after
  %r = mul i64 %x, %y
  ret i64 %r
}
; run: passes_a_copy 9 = 90
; has: passes_a_copy args
