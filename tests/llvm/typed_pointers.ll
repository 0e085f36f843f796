; As clang 14 prints it: pointers have types, and casts and offsets are constant expressions.
%node = type { %node*, i32 (%node*, ...)*, [2 x %later] }
%later = type { i16, i64 }

@root = internal global %node { %node* @root, i32 (%node*, ...)* null, [2 x %later] [%later zeroinitializer, %later { i16 1, i64 77 }] }
@distance = constant i32 trunc (i64 sub (i64 ptrtoint (i64* getelementptr inbounds (%node, %node* @root, i64 0, i32 2, i64 1, i32 1) to i64), i64 ptrtoint (%node* @root to i64)) to i32)

define i64 @follows() {
  %1 = load i8*, i8** bitcast (%node* @root to i8**), align 8
  %2 = load i32, i32* @distance, align 4
  %3 = getelementptr inbounds i8, i8* %1, i32 %2
  %4 = bitcast i8* %3 to i64*
  %5 = load i64, i64* %4, align 8
  %6 = add i64 %5, zext (i1 icmp ne (i8* bitcast (%node* @root to i8*), i8* null) to i64)
  ret i64 %6
}
; run: follows = 78
