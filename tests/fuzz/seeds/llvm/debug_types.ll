; What clang 22 makes of this C, with -O1 -g:
;
;   typedef struct { int x; unsigned flag : 3; } mark;
;   union cell { double real; char bytes[8]; };
;   struct node { struct node *next; const mark *mark; long keys[2][2]; };
;   static inline int twice(int n) { return 2 * n; }
;   union cell flip(union cell, _Complex float);
;   int walk(struct node node, mark mark) {
;       for (struct node *at = node.next; at; at = at->next)
;           mark.x += twice(at->mark->x);
;       return flip((union cell){0}, 0).bytes[mark.flag] + mark.x;
;   }

source_filename = "d.c"
target datalayout = "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-i128:128-n32:64-S128-ni:1:10:20"
target triple = "wasm64"

%struct.node = type { ptr, ptr, [2 x [2 x i64]] }
%struct.mark = type { i32, i8 }
%union.cell = type { double }

define hidden i32 @walk(ptr noundef readonly byval(%struct.node) align 8 captures(none) %node, ptr noundef byval(%struct.mark) align 4 captures(none) %mark) local_unnamed_addr #0 !dbg !11 {
entry:
  %ref.tmp = alloca %union.cell, align 8
  %.compoundliteral = alloca %union.cell, align 8
  %byval-temp = alloca { float, float }, align 4
    #dbg_declare(ptr %node, !34, !DIExpression(), !38)
    #dbg_declare(ptr %mark, !35, !DIExpression(), !39)
    #dbg_value(ptr poison, !36, !DIExpression(), !40)
  %mark.promoted = load i32, ptr %mark, align 4
  %at.08 = load ptr, ptr %node, align 8, !dbg !41, !tbaa !42
  %tobool.not9 = icmp eq ptr %at.08, null, !dbg !46
  br i1 %tobool.not9, label %for.cond.cleanup, label %for.body, !dbg !47

for.cond.cleanup:                                 ; preds = %for.body, %entry
  %.lcssa = phi i32 [ %mark.promoted, %entry ], [ %add, %for.body ]
  store i32 %.lcssa, ptr %mark, align 4, !dbg !48
  call void @llvm.lifetime.start.p0(ptr nonnull %ref.tmp) #3, !dbg !50
  store double 0.000000e+00, ptr %.compoundliteral, align 8, !dbg !51, !tbaa !52
  call void @llvm.lifetime.start.p0(ptr nonnull %byval-temp) #3, !dbg !50
  %byval-temp.imagp = getelementptr inbounds nuw i8, ptr %byval-temp, i64 4, !dbg !50
  store float 0.000000e+00, ptr %byval-temp, align 4, !dbg !53
  store float 0.000000e+00, ptr %byval-temp.imagp, align 4, !dbg !53
  call void @flip(ptr dead_on_unwind nonnull writable sret(%union.cell) align 8 %ref.tmp, ptr noundef nonnull byval(%union.cell) align 8 %.compoundliteral, ptr noundef nonnull byval({ float, float }) align 4 %byval-temp) #3, !dbg !50
  call void @llvm.lifetime.end.p0(ptr nonnull %byval-temp) #3, !dbg !50
  %flag = getelementptr inbounds nuw i8, ptr %mark, i64 4, !dbg !54
  %bf.load = load i8, ptr %flag, align 4, !dbg !54
  %bf.clear = and i8 %bf.load, 7, !dbg !54
  %idxprom = zext nneg i8 %bf.clear to i64, !dbg !50
  %arrayidx = getelementptr inbounds nuw i8, ptr %ref.tmp, i64 %idxprom, !dbg !50
  %0 = load i8, ptr %arrayidx, align 1, !dbg !50, !tbaa !52
  %conv = sext i8 %0 to i32, !dbg !50
  %1 = load i32, ptr %mark, align 4, !dbg !55, !tbaa !56
  %add5 = add nsw i32 %1, %conv, !dbg !58
  call void @llvm.lifetime.end.p0(ptr nonnull %ref.tmp) #3, !dbg !59
  ret i32 %add5, !dbg !60

for.body:                                         ; preds = %entry, %for.body
  %at.010 = phi ptr [ %at.0, %for.body ], [ %at.08, %entry ]
  %2 = phi i32 [ %add, %for.body ], [ %mark.promoted, %entry ]
  %mark1 = getelementptr inbounds nuw i8, ptr %at.010, i64 8, !dbg !61
  %3 = load ptr, ptr %mark1, align 8, !dbg !61, !tbaa !62
  %4 = load i32, ptr %3, align 4, !dbg !63, !tbaa !56
    #dbg_value(i32 %4, !64, !DIExpression(), !69)
  %mul.i = shl nsw i32 %4, 1, !dbg !71
  %add = add nsw i32 %2, %mul.i, !dbg !72
    #dbg_value(ptr poison, !36, !DIExpression(), !40)
  %at.0 = load ptr, ptr %at.010, align 8, !dbg !73, !tbaa !42
    #dbg_value(ptr %at.0, !36, !DIExpression(), !40)
  %tobool.not = icmp eq ptr %at.0, null, !dbg !74
  br i1 %tobool.not, label %for.cond.cleanup, label %for.body, !dbg !75, !llvm.loop !76
}

declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

declare !dbg !81 void @flip(ptr dead_on_unwind writable sret(%union.cell) align 8, ptr noundef byval(%union.cell) align 8, ptr noundef byval({ float, float }) align 4) local_unnamed_addr #2

attributes #0 = { nounwind "target-cpu"="generic" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { "target-cpu"="generic" }
attributes #3 = { nounwind }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5}
!llvm.ident = !{!6}
!llvm.errno.tbaa = !{!7}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, producer: "clang version 22", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "d.c", directory: ".")
!2 = !{i32 7, !"Dwarf Version", i32 4}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!6 = !{!"clang version 22"}
!7 = !{!8, !8, i64 0}
!8 = !{!"int", !9, i64 0}
!9 = !{!"omnipotent char", !10, i64 0}
!10 = !{!"Simple C/C++ TBAA"}
!11 = distinct !DISubprogram(name: "walk", scope: !1, file: !1, line: 6, type: !12, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !33, keyInstructions: true)
!12 = !DISubroutineType(types: !13)
!13 = !{!14, !15, !22}
!14 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!15 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "node", file: !1, line: 3, size: 384, elements: !16)
!16 = !{!17, !19, !28}
!17 = !DIDerivedType(tag: DW_TAG_member, name: "next", scope: !15, file: !1, line: 3, baseType: !18, size: 64)
!18 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !15, size: 64)
!19 = !DIDerivedType(tag: DW_TAG_member, name: "mark", scope: !15, file: !1, line: 3, baseType: !20, size: 64, offset: 64)
!20 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !21, size: 64)
!21 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !22)
!22 = !DIDerivedType(tag: DW_TAG_typedef, name: "mark", file: !1, line: 1, baseType: !23)
!23 = distinct !DICompositeType(tag: DW_TAG_structure_type, file: !1, line: 1, size: 64, elements: !24)
!24 = !{!25, !26}
!25 = !DIDerivedType(tag: DW_TAG_member, name: "x", scope: !23, file: !1, line: 1, baseType: !14, size: 32)
!26 = !DIDerivedType(tag: DW_TAG_member, name: "flag", scope: !23, file: !1, line: 1, baseType: !27, size: 3, offset: 32, flags: DIFlagBitField, extraData: i64 32)
!27 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!28 = !DIDerivedType(tag: DW_TAG_member, name: "keys", scope: !15, file: !1, line: 3, baseType: !29, size: 256, offset: 128)
!29 = !DICompositeType(tag: DW_TAG_array_type, baseType: !30, size: 256, elements: !31)
!30 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!31 = !{!32, !32}
!32 = !DISubrange(count: 2)
!33 = !{!34, !35, !36}
!34 = !DILocalVariable(name: "node", arg: 1, scope: !11, file: !1, line: 6, type: !15)
!35 = !DILocalVariable(name: "mark", arg: 2, scope: !11, file: !1, line: 6, type: !22)
!36 = !DILocalVariable(name: "at", scope: !37, file: !1, line: 7, type: !18)
!37 = distinct !DILexicalBlock(scope: !11, file: !1, line: 7, column: 5)
!38 = !DILocation(line: 6, column: 22, scope: !11)
!39 = !DILocation(line: 6, column: 33, scope: !11)
!40 = !DILocation(line: 0, scope: !37)
!41 = !DILocation(line: 7, scope: !37, atomGroup: 8, atomRank: 2)
!42 = !{!43, !44, i64 0}
!43 = !{!"node", !44, i64 0, !45, i64 8, !9, i64 16}
!44 = !{!"p1 _ZTS4node", !45, i64 0}
!45 = !{!"any pointer", !9, i64 0}
!46 = !DILocation(line: 7, column: 5, scope: !37, atomGroup: 9, atomRank: 1)
!47 = !DILocation(line: 7, column: 5, scope: !37, atomGroup: 10, atomRank: 1)
!48 = !DILocation(line: 8, column: 16, scope: !49, atomGroup: 4, atomRank: 1)
!49 = distinct !DILexicalBlock(scope: !37, file: !1, line: 7, column: 5)
!50 = !DILocation(line: 9, column: 12, scope: !11)
!51 = !DILocation(line: 9, column: 29, scope: !11, atomGroup: 7, atomRank: 1)
!52 = !{!9, !9, i64 0}
!53 = !DILocation(line: 9, column: 12, scope: !11, atomGroup: 7, atomRank: 1)
!54 = !DILocation(line: 9, column: 48, scope: !11)
!55 = !DILocation(line: 9, column: 61, scope: !11)
!56 = !{!57, !8, i64 0}
!57 = !{!"", !8, i64 0, !8, i64 4}
!58 = !DILocation(line: 9, column: 54, scope: !11, atomGroup: 7, atomRank: 2)
!59 = !DILocation(line: 9, column: 5, scope: !11)
!60 = !DILocation(line: 9, column: 5, scope: !11, atomGroup: 7, atomRank: 1)
!61 = !DILocation(line: 8, column: 29, scope: !49)
!62 = !{!43, !45, i64 8}
!63 = !DILocation(line: 8, column: 35, scope: !49)
!64 = !DILocalVariable(name: "n", arg: 1, scope: !65, file: !1, line: 4, type: !14)
!65 = distinct !DISubprogram(name: "twice", scope: !1, file: !1, line: 4, type: !66, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !68, keyInstructions: true)
!66 = !DISubroutineType(types: !67)
!67 = !{!14, !14}
!68 = !{!64}
!69 = !DILocation(line: 0, scope: !65, inlinedAt: !70)
!70 = distinct !DILocation(line: 8, column: 19, scope: !49)
!71 = !DILocation(line: 4, column: 43, scope: !65, inlinedAt: !70, atomGroup: 1, atomRank: 2)
!72 = !DILocation(line: 8, column: 16, scope: !49, atomGroup: 4, atomRank: 2)
!73 = !DILocation(line: 7, scope: !37, atomGroup: 1, atomRank: 2)
!74 = !DILocation(line: 7, column: 5, scope: !37, atomGroup: 2, atomRank: 1)
!75 = !DILocation(line: 7, column: 5, scope: !37, atomGroup: 3, atomRank: 1)
!76 = distinct !{!76, !77, !78, !79, !80}
!77 = !DILocation(line: 7, column: 5, scope: !37)
!78 = !DILocation(line: 8, column: 36, scope: !37)
!79 = !{!"llvm.loop.mustprogress"}
!80 = !{!"llvm.loop.unroll.disable"}
!81 = !DISubprogram(name: "flip", scope: !1, file: !1, line: 5, type: !82, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!82 = !DISubroutineType(types: !83)
!83 = !{!84, !84, !93}
!84 = distinct !DICompositeType(tag: DW_TAG_union_type, name: "cell", file: !1, line: 2, size: 64, elements: !85)
!85 = !{!86, !88}
!86 = !DIDerivedType(tag: DW_TAG_member, name: "real", scope: !84, file: !1, line: 2, baseType: !87, size: 64)
!87 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!88 = !DIDerivedType(tag: DW_TAG_member, name: "bytes", scope: !84, file: !1, line: 2, baseType: !89, size: 64)
!89 = !DICompositeType(tag: DW_TAG_array_type, baseType: !90, size: 64, elements: !91)
!90 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!91 = !{!92}
!92 = !DISubrange(count: 8)
!93 = !DIBasicType(name: "complex", size: 64, encoding: DW_ATE_complex_float)
