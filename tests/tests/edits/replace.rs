//! `Module::replace`, `Module::define` and `Compiler::replaceable`.

use std::process::Command;

use millsim::{Compiler, Linkage, Module, Run, SymbolKind};

use crate::{assert_has, compile, compile_with, link, output, program, refusal, specializer, warnings};

fn donor(source: &str) -> Module {
    compile("donor.c", source, &[])
}

#[test]
fn calls_pointers_and_aliases_get_the_new_body_and_only_what_it_needs_comes() {
    let source = r#"int printf(const char *, ...);
        static const int table[] = {1, 2, 3, 5};
        static const int old_only[] = {9, 7, 8, 1};
        int shared = 100;
        int f(int i) { return old_only[i]; }
        int other_name(int) __attribute__((alias("f")));
        int (*volatile pointer)(int) = f;
        int main(int n, char **v) { shared++; printf("%d %d %d %d", f(1), pointer(2), other_name(3), table[n]); }"#;
    let mut object = compile("main.c", source, &["f"]);
    let donor = donor(
        "static const int table[] = {10, 30, 20, 50}; int shared = 7; void missing(void);
         int g(int i) { return i ? table[i] + shared : g(1); }
         void unused(void) { missing(); }",
    );
    let mut linked = link(&[&object]);
    for (module, name) in [(&mut object, "other_name"), (&mut linked, "f")] {
        let edit = module.replace_with(name, &donor, "g").unwrap();
        assert_eq!(
            edit.to_string(),
            "replaced `f`\nadded `table.1`\nrenamed `table` to `table.1`\nremoved `old_only`"
        );
        assert_eq!(warnings(&edit), "");
    }
    assert_eq!(output(&linked), "131 121 151 2");
    assert_eq!(output(&link(&[&object])), "131 121 151 2");
}

#[test]
fn copies_that_the_specializer_inlined_go_with_the_stored_images() {
    let tin = specializer("tin");
    let source = r#"int f(int x) { return x + 1; } int main(int n, char **v) { return f(n); }"#;
    let mut module = tin.store(&program(source, &["f"])).unwrap();
    assert!(!tin.conasm(&module).unwrap().contains("routine @f "), "`f` should be inlined");
    assert!(tin.clone().without("inline").unwrap().conasm(&module).unwrap().contains("routine @f "));
    let status =
        |module: &Module| Run::new("test").simulate(&tin.image(module).unwrap()).unwrap().ending.status();
    assert!(tin.is_stored(&module) && module.stored_images()[0].is_current);
    assert_eq!(status(&module), 2);
    let edit = module.replace("f", &donor("int f(int x) { return x + 40; }")).unwrap();
    assert_eq!((edit.dropped_images, module.stored_images()), (vec!["tin".to_owned()], Vec::new()));
    assert_eq!(status(&module), 41);
}

#[test]
fn new_code_shares_the_heap_and_the_streams_whether_the_donor_is_linked_or_not() {
    let source = r#"char *f(char *p) { return p; }
        int main(void) {
            char *volatile p = malloc(4000), *volatile guard = malloc(8);
            printf("%c", 'a');
            printf("%d", f(p) == p);
        }"#;
    let new = r#"#include <stdio.h>
        #include <stdlib.h>
        #include <math.h>
        char *f(char *p) { printf("b%.1f", cbrt(p ? 27 : 8)); free(p); return malloc(4000); }
        int main(void) { return !f(0); }"#;
    let object = compile("donor.c", new, &["f"]);
    for donor in [link(&[&object]), object] {
        let mut module = program(source, &["f"]);
        module.replace("f", &donor).unwrap();
        assert_eq!(output(&module), "ab3.01");
    }
}

#[test]
fn a_static_variable_of_both_versions_is_one_unless_it_differs() {
    let version = |first: i32, step: i32| {
        format!(
            r#"int printf(const char *, ...);
            static int total = {first};
            static _Bool seen;
            int f(void) {{ static int calls; seen = 1; total += {step}; return ++calls; }}
            int main(void) {{ f(); int calls = f(); printf("%d %d %d", calls, total, seen); }}"#
        )
    };
    let original = link(&[&compile("one.c", &version(5, 1), &["f"])]);
    let mut module = original.clone();
    let mut edit = module.replace("f", &compile("two.c", &version(5, 10), &["f"])).unwrap();
    edit.shared.sort();
    assert_eq!((edit.shared.join(" "), edit.added.len()), ("f.calls seen total".into(), 0));
    assert_eq!(output(&module), "2 25 1");

    let mut module = original.clone();
    let edit = module.replace("f", &compile("two.c", &version(6, 10), &["f"])).unwrap();
    assert_has(&warnings(&edit), &["its own `total`"]);
    assert_eq!(output(&module), "2 5 1");
}

#[test]
fn a_static_variable_of_another_file_is_left_alone() {
    let counter = compile("counter.c", "static int count; int next(void) { return ++count; }", &[]);
    let main = r#"int printf(const char *, ...), next(void); int f(void) { return 0; }
        int main(void) { f(); f(); int own = f(); printf("%d %d", own, next()); }"#;
    let mut module = link(&[&counter, &compile("main.c", main, &["f"])]);
    module.replace("f", &donor("static int count; int f(void) { return ++count; }")).unwrap();
    assert_eq!(output(&module), "3 1");
}

#[test]
fn a_private_symbol_keeps_its_name_when_the_library_has_the_same() {
    let source = r#"int printf(const char *, ...); static volatile int atoi = 4; int f(void) { return 0; }
        int main(void) { printf("%d %d", f(), atoi); }"#;
    let mut module = link(&[&compile("main.c", source, &["f"])]);
    module
        .replace(
            "f",
            &donor(r#"int atoi(const char *); char text[] = "12"; int f(void) { return atoi(text); }"#),
        )
        .unwrap();
    assert_eq!(output(&module), "12 4");
    assert_eq!(module.symbols().iter().find(|it| it.name == "atoi").unwrap().kind, SymbolKind::Variable);
}

#[test]
fn types_match_by_structure() {
    let source = "struct node { struct node *next; struct { int a, b; } pair; }; int data;
        int helper(int x) { return x; }
        int f(struct node *n) { return n->pair.a; }";
    let module = compile("main.c", source, &[]);
    let with = |text: &str| refusal(&module, |module| module.replace("f", &donor(text)));
    let alike = "struct list { struct list *rest; struct in { int x, y; } p; }; int f(const struct list *l) { return l->p.y; }";
    module.clone().replace("f", &donor(alike)).unwrap();
    assert_has(&with("long f(int x) { return x; }"), &["int32_t f(struct node *n)", "int64_t f(int32_t x)"]);
    assert_has(&with(&source.replace("int a, b;", "int a; float b;")), &["int32_t b;", "float b;"]);
    let helper = "struct node; long helper(long); int f(struct node *n) { return helper(1); }";
    assert_has(&with(helper), &["the signatures of `helper` differ"]);
    assert_has(&with("int g(void) { return 0; }"), &["the donor has no function `f`"]);
    assert_has(
        &refusal(&module, |it| it.replace("data", &donor("int data(void) { return 0; }"))),
        &["is not a function"],
    );
    let shapes = Module::from_genasm("func @f(%n: w) -> w {\n retn %n\n}", "f.gen").unwrap();
    assert_has(&refusal(&module, |module| module.replace("f", &shapes)), &["(w) -> (w)"]);
}

#[test]
fn a_missing_name_is_an_error_in_a_program_and_waits_in_an_object() {
    let source =
        r#"int printf(const char *, ...); int f(void) { return 1; } int main(void) { printf("%d", f()); }"#;
    let (mut object, donor) =
        (compile("main.c", source, &["f"]), donor("int g(void); int f(void) { return g(); }"));
    assert_has(
        &refusal(&link(&[&object]), |module| module.replace("f", &donor)),
        &["`g` is not defined, but `f`"],
    );
    object.replace("f", &donor).unwrap();
    assert_eq!(output(&link(&[&object, &compile("g.c", "int g(void) { return 9; }", &[])])), "9");
}

#[test]
fn what_clang_may_have_done_with_the_old_body_is_told() {
    let source = "static int gone(int x) { return x * x; }
        int copied(int x) { return x * 3; }
        int answer(void) { return 42; }
        __attribute__((noinline)) static int hidden(int x) { return x ^ 5; }
        int caller(int x) { return gone(x) ^ copied(x) ^ answer() ^ hidden(x); }";
    let module = compile("main.c", source, &[]);
    let new = donor("int one(int x) { return 1; } int none(void) { return 1; }");
    let told = |name, from| warnings(&module.clone().replace_with(name, &new, from).unwrap());
    assert_has(&told("copied", "one"), &["folded `copied` into `caller`", "--replaceable copied"]);
    assert_has(&told("answer", "none"), &["may rely on its old body", "--replaceable answer"]);
    assert_has(&told("hidden", "one"), &["such as `caller`", "--replaceable hidden"]);
    let gone = refusal(&module, |module| module.replace_with("gone", &new, "one"));
    assert_has(&gone, &["folded it into `caller`", "--replaceable gone"]);
    let mut alone = compile("alone.c", "int answer(void) { return 42; }", &[]);
    assert_eq!(warnings(&alone.replace_with("answer", &new, "none").unwrap()), "");
}

#[test]
fn no_caller_knows_anything_of_a_replaceable_function() {
    let source = r#"int printf(const char *, ...); int touched;
        static inline __attribute__((always_inline)) int constant(int used, int unused) { return 7; }
        int abs(int x) { return 0; }
        static int unused(void) { return 0; }
        __attribute__((flatten)) int main(int n, char **v) {
            touched = 1;
            int a = constant(2, 3), b = abs(-4);
            printf("%d %d %d", a, b, touched);
        }"#;
    let new = "extern int touched; int constant(int a, int b) { touched = 2; return a * b; } int g(int x) { return x; }";
    let is_there = |clang: &&str| Command::new(clang).arg("--version").output().is_ok();
    let others =
        ["clang-14", "clang-22"].into_iter().filter(is_there).map(|clang| Compiler::new().clang(clang));
    for compiler in [Compiler::new(), Compiler::new().flags(["-O0"])].into_iter().chain(others) {
        let object = compile_with(compiler.replaceable(["constant", "abs", "unused"]), "main.c", source);
        let object = Module::from_genasm(&object.to_genasm(), "main.gen").unwrap();
        let kept =
            object.symbols().into_iter().filter(|it| it.is_replaceable && it.linkage == Linkage::Public);
        assert_eq!(kept.count(), 3);
        let mut module = link(&[&object]);
        assert_eq!(warnings(&module.replace("constant", &donor(new)).unwrap()), "");
        module.replace_with("abs", &donor(new), "g").unwrap();
        assert_eq!(output(&module), "6 -4 2");
    }
}

#[test]
fn tables_of_labels_belong_to_one_body() {
    let version = |a: i32, b: i32| {
        format!(
            "int f(int i) {{ static void *to[] = {{&&a, &&b}}; goto *to[i]; a: putchar('{a}'); return 0; b: putchar('{b}'); return f(0); }}"
        )
    };
    let mut module = program(&(version(1, 2) + "int main(void) { return f(1); }"), &["f"]);
    module.replace("f", &donor(&format!("int putchar(int); {}", version(3, 4)))).unwrap();
    assert_eq!(output(&module), "43");
}

#[test]
fn define_adds_and_replaces_and_changes_signatures_that_nothing_relies_on() {
    let mut module = program(r#"int f(void) { return 1; } int main(void) { printf("%d", f()); }"#, &["f"]);
    let edit =
        module.define(&donor("int later(int); int limit = 3; int f(void) { return later(limit); }")).unwrap();
    assert_eq!((&edit.replaced[..], edit.added.len()), (&["f".to_owned()][..], 2));
    assert_has(&warnings(&edit), &["`later` is not defined"]);
    module.define(&donor("int later(int x) { return x * 2; } int spare(void) { return 0; }")).unwrap();
    assert_eq!(output(&module), "6");

    module.define(&donor("int limit = 4; double spare(double x) { return x; }")).unwrap();
    assert_eq!(module.signature("spare").unwrap().to_string(), "double spare(double x)");
    let wider = "long later(long x) { return x * 5; }";
    assert_has(&refusal(&module, |module| module.define(&donor(wider))), &["int64_t later", "used by `f`"]);
    let both = format!("extern int limit; {wider} int f(void) {{ return later(limit); }}");
    module.define(&compile("both.c", &both, &["later"])).unwrap();
    assert_eq!(output(&module), "20");
}

#[test]
fn a_call_keeps_its_arguments_until_its_callee_is_defined() {
    let mut module = program(r#"int f(void) { return 1; } int main(void) { printf("%d", f()); }"#, &["f"]);
    for source in [
        "int later(int); int (*pointer)(int) = later;",
        "int later(int); int f(void) { return later(21); }",
        "int later(int x) { return 2 * x; }",
    ] {
        module.define(&donor(source)).unwrap();
    }
    assert_eq!(output(&module), "42");
}
