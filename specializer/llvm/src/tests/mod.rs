//! What the importer keeps of a module, and what it refuses. Results are tested in the interpreter, in `tests/llvm`.

mod refusals;
mod types;

use millsim_module::graph::Inlining;
use millsim_module::{Access, Block, Definition, Linkage, Operation, Terminator, verify};

use crate::import;

const ANNOTATED: &str = r#"
target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
$pick = comdat any
@pair = weak thread_local(localexec) global { i8, i128 } { i8 1, i128 2 }, section "data", !dbg !9
@shared = common global i32 0, align 4
@other = hidden alias i8, getelementptr (i8, ptr @pair, i64 3)
@early = internal constant ptr @pick, section ".init_array.00099"
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 7, ptr @pick, ptr null }]

define range(i32 0, 9) i32 @pick(ptr noalias noundef captures(none) %from, i1 zeroext %wanted) #0 !dbg !1 {
entry:
    #dbg_value(ptr %from, !9, !DIExpression(DW_OP_deref), !3)
  call void @llvm.dbg.value(metadata <2 x i8> <i8 1, i8 2>, metadata !9, metadata !DIExpression())
  %field = getelementptr inbounds nuw i8, ptr %from, i64 4
  %loaded = load i32, ptr %field, align 4, !dbg !3, !tbaa !5
  br i1 %wanted, label %yes, label %no, !prof !4
yes:
  ret i32 %loaded
no:
  store volatile i32 0, ptr %from
  unreachable
}

attributes #0 = { noinline memory(argmem: read) "target-cpu"="generic" }
!0 = !DIFile(filename: "list.c", directory: "/src")
!1 = distinct !DISubprogram(name: "pick", file: !0, line: 10, flags: DIFlagPrototyped | DIFlagArtificial)
!2 = distinct !DISubprogram(name: "inlined", file: !0, line: 2)
!3 = !DILocation(line: 4, column: 9, scope: !2, inlinedAt: !9)
!4 = !{!"branch_weights", !"expected", i32 2000, i32 1}
!5 = !{!6, !6, i64 0}
!6 = !{!"int", !7, i64 0}
!7 = !{!"omnipotent char", !8, i64 0}
!8 = !{!"Simple C/C++ TBAA"}
!9 = !DILocation(line: 11, scope: !1)
"#;

#[test]
fn keeps_lines_weights_and_alias_facts() {
    let module = import(ANNOTATED, "list.ll").unwrap();
    verify(&module).unwrap();
    let function = module.function(module.find("pick").unwrap()).unwrap();
    let entry = &function.blocks[Block::ENTRY];
    let load = entry.insts.last().unwrap();
    let Operation::Load { access: Access::Typed(class), .. } = load.operation else { panic!("{load:?}") };
    assert_eq!(&*function.alias_classes[class], "int");
    assert_eq!(function.values[load.results[0]].name.as_deref(), Some("loaded"));
    let place = load.place.unwrap();
    let scope = &function.scopes[place.scope.as_u32() as usize];
    assert_eq!((&*scope.function, &*scope.file, place.line), ("inlined", "list.c", 4));
    assert_eq!(place.with_calls(&function.scopes).map(|(_, line)| line).collect::<Vec<_>>(), [4, 11]);
    let Terminator::Branch { edges, .. } = &entry.terminator else { panic!("{entry:?}") };
    assert_eq!((edges[0].weight, edges[1].weight), (Some(2000), Some(1)));
    let store = &function.blocks[edges[1].target].insts.last().unwrap().operation;
    assert!(matches!(store, Operation::Store { access: Access::Volatile, .. }));
    assert_eq!(function.restricted, entry.parameters[..1]);
    assert_eq!(function.inlining, Inlining::Never);
}

#[test]
fn keeps_linkage_aliases_and_constructors() {
    let module = import(ANNOTATED, "list.ll").unwrap();
    let [pair, shared, other, pick] =
        ["pair", "shared", "other", "pick"].map(|name| module.find(name).unwrap());
    assert_eq!(module.symbols[pair].linkage, Linkage::Weak);
    assert_eq!(module.symbols[shared].linkage, Linkage::Common);
    assert_eq!(module.symbols[other].definition, Definition::Alias { target: pair, offset: 3 });
    let hooks = module.constructors.iter().chain(&module.destructors);
    assert_eq!(hooks.map(|hook| (hook.priority, hook.function)).collect::<Vec<_>>(), [(99, pick), (7, pick)]);
}

#[test]
fn lays_data_out_by_the_modules_own_layout() {
    for (text, size) in [(ANNOTATED.to_owned(), 32), (ANNOTATED.replace("-i128:128", ""), 24)] {
        let module = import(&text, "list.ll").unwrap();
        let Definition::Data(data) = &module.symbols[module.find("pair").unwrap()].definition else {
            panic!()
        };
        assert_eq!((data.size, data.bytes[size as usize - 16]), (size, 2));
    }
}

#[test]
fn reads_a_file_however_it_was_saved() {
    let clean = import(ANNOTATED, "list.ll").unwrap();
    let variants = [
        format!("\u{feff}{}", ANNOTATED.trim()),
        ANNOTATED.replace('\n', "\r\n"),
        ANNOTATED.replace('\n', " ; é, 語, \"عربي, \u{fffd}\r"),
        ANNOTATED.replace("\n  ", "\n\t").replace(" = ", "\t=\t"),
    ];
    for text in variants {
        assert!(import(&text, "list.ll").unwrap() == clean, "{text}");
    }
}

#[test]
fn a_large_initializer_has_the_bytes_of_a_small_one() {
    let laid_out = |tail: u32| {
        let ty = "{ i8, [2 x i24], [2 x i8], ptr, <2 x half>, i16, i1 }";
        let text = format!(
            "@x = global <{{ {ty}, [{tail} x i8] }}> <{{ {ty} {{ i8 -1, [2 x i24] [i24 0, i24 -2], [2 x i8] c\"a\\00\", \
             ptr @x, <2 x half> splat (half 1.5), i16 add (i16 1, i16 2), i1 true }}, [{tail} x i8] undef }}>"
        );
        let module = import(&text, "data.ll").unwrap();
        let Definition::Data(data) = &module.symbols[module.find("x").unwrap()].definition else { panic!() };
        (data.bytes.clone(), data.relocations.clone())
    };
    assert_eq!(laid_out(1).0.len(), 31);
    assert_eq!(laid_out(1_000_000_000), laid_out(1));
}

#[test]
fn the_deepest_nesting_fits_a_small_stack() {
    let depth = crate::limits::NESTING_LIMIT as usize - 1;
    let sum = format!("{}1{}", "add (i8 1, i8 ".repeat(depth), ")".repeat(depth));
    let text = format!("@x = global i8 {sum}\ndefine i8 @f() {{ ret i8 {sum} }}");
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || import(&text, "deep.ll"));
    verify(&thread.unwrap().join().unwrap().unwrap()).unwrap();
}

#[test]
fn a_file_cut_anywhere_is_read_or_refused() {
    for end in 0..ANNOTATED.len() {
        match import(&ANNOTATED[..end], "cut.ll") {
            Ok(module) => verify(&module).unwrap(),
            Err(error) => assert!(error.line().is_some(), "{error}"),
        }
    }
}
