; The dividend is shifted out of %bits, into the remainder, as the quotient is shifted in.
define internal iBITS @__mill_divide_iBITS(iBITS %dividend, iBITS %divisor, i1 %wants_quotient) {
entry:
  br label %step
step:
  %left = phi i32 [ BITS, %entry ], [ %left.next, %step ]
  %bits = phi iBITS [ %dividend, %entry ], [ %bits.next, %step ]
  %remainder = phi iBITS [ 0, %entry ], [ %remainder.next, %step ]
  %doubled = call iBITS @llvm.fshl.iBITS(iBITS %remainder, iBITS %bits, iBITS 1)
  %fits = icmp uge iBITS %doubled, %divisor
  %reduced = sub iBITS %doubled, %divisor
  %remainder.next = select i1 %fits, iBITS %reduced, iBITS %doubled
  %shifted = shl iBITS %bits, 1
  %digit = zext i1 %fits to iBITS
  %bits.next = or iBITS %shifted, %digit
  %left.next = sub i32 %left, 1
  %more = icmp ne i32 %left.next, 0
  br i1 %more, label %step, label %done
done:
  %result = select i1 %wants_quotient, iBITS %bits.next, iBITS %remainder.next
  ret iBITS %result
}
