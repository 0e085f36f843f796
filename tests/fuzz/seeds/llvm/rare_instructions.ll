declare i32 @handler(...)
declare noalias ptr @make(i64)

define i32 @unwinds(ptr %at, i32 %a) personality ptr @handler {
  %old = atomicrmw volatile nand ptr %at, i32 %a syncscope("singlethread") seq_cst, align 4
  %pair = cmpxchg weak ptr %at, i32 %old, i32 %a acquire monotonic
  fence release
  %hidden = call { i32, i64 } asm sideeffect "", "=r,=r,0,1,~{memory}"(i32 %a, i32 %old)
  %size = extractvalue { i32, i64 } %hidden, 1
  %new = invoke noalias ptr @make(i64 %size) to label %made unwind label %caught
made:
  %seen = extractvalue { i32, i1 } %pair, 0
  callbr void asm "", "!i"() to label %done [label %done]
done:
  %frozen = freeze i32 %seen
  ret i32 %frozen
caught:
  %thrown = landingpad { ptr, i32 } cleanup catch ptr null
  resume { ptr, i32 } %thrown
}

define <4 x i16> @masks(ptr %at, <4 x i1> %mask, <4 x i64> %steps, i8 %lane) {
  %all = getelementptr i16, ptr %at, <4 x i64> %steps
  %some = call <4 x i16> @llvm.masked.gather.v4i16(<4 x ptr> %all, i32 2, <4 x i1> %mask, <4 x i16> splat (i16 9))
  call void @llvm.masked.store.v4i16(<4 x i16> %some, ptr %at, i32 2, <4 x i1> %mask)
  %sum = call i16 @llvm.vector.reduce.add.v4i16(<4 x i16> %some)
  %with = insertelement <4 x i16> %some, i16 %sum, i8 %lane
  %mixed = shufflevector <4 x i16> %with, <4 x i16> poison, <4 x i32> <i32 3, i32 0, i32 poison, i32 5>
  ret <4 x i16> %mixed
}

define i192 @chooses(i192 %key, half %x) {
entry:
  %parts = call { half, i32 } @llvm.frexp.f16.i32(half %x)
  %fraction = extractvalue { half, i32 } %parts, 0
  %whole = call i192 @llvm.fptosi.sat.i192.f16(half %fraction)
  switch i192 %key, label %other [ i192 -1, label %join i192 7, label %join ], !prof !0
other:
  %rest = srem i192 %whole, %key
  br label %join
join:
  %result = phi i192 [ %whole, %entry ], [ %whole, %entry ], [ %rest, %other ]
  ret i192 %result
}

!0 = !{!"branch_weights", i32 1, i32 20, i32 300}
