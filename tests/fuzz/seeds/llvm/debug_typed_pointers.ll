; What clang 14 makes of this C, with -O1 -g:
;
;   enum way { LEFT, RIGHT };
;   typedef int four __attribute__((vector_size(16)));
;   struct big { __int128 wide; char name[70]; } saved = {1, "one"};
;   struct big turn(enum way way, four lanes, ...) {
;       __builtin_va_list list;
;       __builtin_va_start(list, lanes);
;       saved.wide = way ? __builtin_va_arg(list, long) : lanes[1];
;       return saved;
;   }

source_filename = "e.c"
target datalayout = "e-m:e-p:64:64-p10:8:8-p20:8:8-i64:64-n32:64-S128-ni:1:10:20"
target triple = "wasm64"

%struct.big = type { i128, [70 x i8], [10 x i8] }

@saved = hidden local_unnamed_addr global %struct.big { i128 1, [70 x i8] c"one\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00", [10 x i8] undef }, align 16, !dbg !0

define hidden void @turn(%struct.big* noalias nocapture writeonly sret(%struct.big) align 16 %agg.result, i32 noundef %way, <4 x i32> noundef %lanes, ...) local_unnamed_addr #0 !dbg !24 {
entry:
  %list = alloca i8*, align 8
  call void @llvm.dbg.value(metadata i32 %way, metadata !33, metadata !DIExpression()), !dbg !38
  call void @llvm.dbg.value(metadata <4 x i32> %lanes, metadata !34, metadata !DIExpression()), !dbg !38
  %0 = bitcast i8** %list to i8*, !dbg !39
  call void @llvm.lifetime.start.p0i8(i64 8, i8* nonnull %0) #5, !dbg !39
  call void @llvm.dbg.value(metadata i8** %list, metadata !35, metadata !DIExpression(DW_OP_deref)), !dbg !38
  call void @llvm.va_start(i8* nonnull %0), !dbg !40
  %tobool.not = icmp eq i32 %way, 0, !dbg !41
  br i1 %tobool.not, label %cond.false, label %cond.true, !dbg !41

cond.true:                                        ; preds = %entry
  %argp.cur = load i8*, i8** %list, align 8, !dbg !42
  call void @llvm.dbg.value(metadata i8* %argp.cur, metadata !35, metadata !DIExpression()), !dbg !38
  %1 = ptrtoint i8* %argp.cur to i64, !dbg !42
  %2 = add i64 %1, 7, !dbg !42
  %3 = and i64 %2, -8, !dbg !42
  %argp.cur.aligned = inttoptr i64 %3 to i8*, !dbg !42
  %argp.next = getelementptr inbounds i8, i8* %argp.cur.aligned, i64 8, !dbg !42
  call void @llvm.dbg.value(metadata i8* %argp.next, metadata !35, metadata !DIExpression()), !dbg !38
  store i8* %argp.next, i8** %list, align 8, !dbg !42
  %4 = inttoptr i64 %3 to i64*, !dbg !42
  %5 = load i64, i64* %4, align 8, !dbg !42
  br label %cond.end, !dbg !41

cond.false:                                       ; preds = %entry
  %vecext = extractelement <4 x i32> %lanes, i64 1, !dbg !43
  %conv = sext i32 %vecext to i64, !dbg !43
  br label %cond.end, !dbg !41

cond.end:                                         ; preds = %cond.false, %cond.true
  %cond = phi i64 [ %5, %cond.true ], [ %conv, %cond.false ], !dbg !41
  %conv2 = sext i64 %cond to i128, !dbg !41
  store i128 %conv2, i128* getelementptr inbounds (%struct.big, %struct.big* @saved, i64 0, i32 0), align 16, !dbg !44, !tbaa !45
  %6 = bitcast %struct.big* %agg.result to i8*, !dbg !50
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* noundef nonnull align 16 dereferenceable(96) %6, i8* noundef nonnull align 16 dereferenceable(96) bitcast (%struct.big* @saved to i8*), i64 96, i1 false), !dbg !50, !tbaa.struct !51
  call void @llvm.lifetime.end.p0i8(i64 8, i8* nonnull %0) #5, !dbg !54
  ret void, !dbg !54
}

declare void @llvm.lifetime.start.p0i8(i64 immarg, i8* nocapture) #1

declare void @llvm.va_start(i8*) #2

declare void @llvm.memcpy.p0i8.p0i8.i64(i8* noalias nocapture writeonly, i8* noalias nocapture readonly, i64, i1 immarg) #3

declare void @llvm.lifetime.end.p0i8(i64 immarg, i8* nocapture) #1

declare void @llvm.dbg.value(metadata, metadata, metadata) #4

attributes #0 = { mustprogress nofree nosync nounwind willreturn "frame-pointer"="none" "min-legal-vector-width"="128" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="generic" }
attributes #1 = { argmemonly mustprogress nofree nosync nounwind willreturn }
attributes #2 = { mustprogress nofree nosync nounwind willreturn }
attributes #3 = { argmemonly mustprogress nofree nounwind willreturn }
attributes #4 = { nofree nosync nounwind readnone speculatable willreturn }
attributes #5 = { nounwind }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!20, !21, !22}
!llvm.ident = !{!23}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(name: "saved", scope: !2, file: !3, line: 3, type: !11, isLocal: false, isDefinition: true)
!2 = distinct !DICompileUnit(language: DW_LANG_C99, file: !3, producer: "clang version 14", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, enums: !4, globals: !10, splitDebugInlining: false, nameTableKind: None)
!3 = !DIFile(filename: "e.c", directory: ".")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, name: "way", file: !3, line: 1, baseType: !6, size: 32, elements: !7)
!6 = !DIBasicType(name: "unsigned int", size: 32, encoding: DW_ATE_unsigned)
!7 = !{!8, !9}
!8 = !DIEnumerator(name: "LEFT", value: 0)
!9 = !DIEnumerator(name: "RIGHT", value: 1)
!10 = !{!0}
!11 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "big", file: !3, line: 3, size: 768, elements: !12)
!12 = !{!13, !15}
!13 = !DIDerivedType(tag: DW_TAG_member, name: "wide", scope: !11, file: !3, line: 3, baseType: !14, size: 128)
!14 = !DIBasicType(name: "__int128", size: 128, encoding: DW_ATE_signed)
!15 = !DIDerivedType(tag: DW_TAG_member, name: "name", scope: !11, file: !3, line: 3, baseType: !16, size: 560, offset: 128)
!16 = !DICompositeType(tag: DW_TAG_array_type, baseType: !17, size: 560, elements: !18)
!17 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!18 = !{!19}
!19 = !DISubrange(count: 70)
!20 = !{i32 7, !"Dwarf Version", i32 4}
!21 = !{i32 2, !"Debug Info Version", i32 3}
!22 = !{i32 1, !"wchar_size", i32 4}
!23 = !{!"clang version 14"}
!24 = distinct !DISubprogram(name: "turn", scope: !3, file: !3, line: 4, type: !25, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !2, retainedNodes: !32)
!25 = !DISubroutineType(types: !26)
!26 = !{!11, !5, !27, null}
!27 = !DIDerivedType(tag: DW_TAG_typedef, name: "four", file: !3, line: 2, baseType: !28)
!28 = !DICompositeType(tag: DW_TAG_array_type, baseType: !29, size: 128, flags: DIFlagVector, elements: !30)
!29 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!30 = !{!31}
!31 = !DISubrange(count: 4)
!32 = !{!33, !34, !35}
!33 = !DILocalVariable(name: "way", arg: 1, scope: !24, file: !3, line: 4, type: !5)
!34 = !DILocalVariable(name: "lanes", arg: 2, scope: !24, file: !3, line: 4, type: !27)
!35 = !DILocalVariable(name: "list", scope: !24, file: !3, line: 5, type: !36)
!36 = !DIDerivedType(tag: DW_TAG_typedef, name: "__builtin_va_list", file: !3, baseType: !37)
!37 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!38 = !DILocation(line: 0, scope: !24)
!39 = !DILocation(line: 5, column: 5, scope: !24)
!40 = !DILocation(line: 6, column: 5, scope: !24)
!41 = !DILocation(line: 7, column: 18, scope: !24)
!42 = !DILocation(line: 7, column: 24, scope: !24)
!43 = !DILocation(line: 7, column: 55, scope: !24)
!44 = !DILocation(line: 7, column: 16, scope: !24)
!45 = !{!46, !47, i64 0}
!46 = !{!"big", !47, i64 0, !48, i64 16}
!47 = !{!"__int128", !48, i64 0}
!48 = !{!"omnipotent char", !49, i64 0}
!49 = !{!"Simple C/C++ TBAA"}
!50 = !DILocation(line: 8, column: 12, scope: !24)
!51 = !{i64 0, i64 16, !52, i64 16, i64 70, !53}
!52 = !{!47, !47, i64 0}
!53 = !{!48, !48, i64 0}
!54 = !DILocation(line: 9, column: 1, scope: !24)
