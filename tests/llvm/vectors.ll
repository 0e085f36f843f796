define i64 @sum_of_long_vector(i64 %a) {
  %first = insertelement <16 x i64> poison, i64 %a, i32 0
  %all = shufflevector <16 x i64> %first, <16 x i64> poison, <16 x i32> zeroinitializer
  %tripled = mul <16 x i64> %all, splat (i64 3)
  %r = call i64 @llvm.vector.reduce.add.v16i64(<16 x i64> %tripled)
  ret i64 %r
}
; run: sum_of_long_vector 2 = 96
; has: sum_of_long_vector d8

define i64 @mask_bits(i64 %a) {
  %lanes = bitcast i64 %a to <4 x i16>
  %big = icmp ugt <4 x i16> %lanes, <i16 1, i16 2, i16 3, i16 4>
  %reversed = shufflevector <4 x i1> %big, <4 x i1> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %bits = bitcast <4 x i1> %reversed to i4
  %r = zext i4 %bits to i64
  ret i64 %r
}
; run: mask_bits 21475033090 = 14

define i64 @interleaves(i64 %a, i64 %b) {
  %x = bitcast i64 %a to <8 x i8>
  %y = bitcast i64 %b to <8 x i8>
  %mixed = shufflevector <8 x i8> %x, <8 x i8> %y, <8 x i32> <i32 0, i32 8, i32 1, i32 9, i32 2, i32 10, i32 3, i32 11>
  %r = bitcast <8 x i8> %mixed to i64
  ret i64 %r
}
; run: interleaves 513 1027 = 67240705
; has: interleaves shuffle

define i64 @odd_length(i64 %a, i64 %lane) {
  %x = trunc i64 %a to i8
  %bytes = insertelement <3 x i8> <i8 -1, i8 2, i8 0>, i8 %x, i32 2
  %words = sext <3 x i8> %bytes to <3 x i64>
  %r = extractelement <3 x i64> %words, i64 %lane
  ret i64 %r
}
; run: odd_length 200 0 = -1
; run: odd_length 200 2 = -56

@table = constant [3 x i64] [i64 10, i64 20, i64 30]

; The second lane's address is far outside the table, and masked off.
define i64 @gathers(i64 %a) {
  %indices = insertelement <2 x i64> <i64 0, i64 1000000000000>, i64 %a, i32 0
  %addresses = getelementptr i64, ptr @table, <2 x i64> %indices
  %inside = icmp ult <2 x i64> %indices, splat (i64 3)
  %values = call <2 x i64> @llvm.masked.gather.v2i64.v2p0(<2 x ptr> %addresses, i32 8, <2 x i1> %inside, <2 x i64> splat (i64 1))
  %r = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %values)
  ret i64 %r
}
; run: gathers 2 = 31
