//! `Module::clone_function`.

use millsim::{Cloning, Machine, Module, Run, Type, Value};

use crate::{assert_has, compile, output, program, refusal, specializer, warnings};

fn value(text: &str) -> Value {
    text.parse().unwrap()
}

fn body(module: &Module, name: &str) -> String {
    let text = module.to_genasm();
    let rest = text.split_once(&format!("func @{name}(")).unwrap().1;
    rest.split_once("\n}").unwrap().0.to_owned()
}

/// The first result, on Tin and on Gold.
#[track_caller]
fn call(module: &Module, name: &str, arguments: &str) -> String {
    let [tin, gold] = ["tin", "gold"].map(|member| {
        let mut machine = Machine::new(module, &specializer(member).check(true), &Run::new("test")).unwrap();
        machine.call(name, &Value::parse_list(arguments).unwrap()).unwrap().results[0].to_string()
    });
    assert_eq!(tin, gold);
    tin
}

#[test]
fn bound_constants_fold_and_only_calls_that_pass_them_are_redirected() {
    let source = r#"int twice(int x) { return 2 * x; } int negate(int x) { return -x; }
        double f(int mode, int x, double scale, int (*op)(int), const char *label) {
            if (mode == 1) return puts("slow");
            printf("%s ", label);
            return op(x) * scale;
        }
        int main(int n, char **v) {
            printf("%g ", f(-2, 5, 1.5, twice, "a"));
            printf("%g ", f(-2, 6, 1.5, negate, "a"));
            printf("%g ", f(-2, 7, 1.5, twice, "b"));
            printf("%g", f(n + 1, 8, 1.5, twice, "a"));
        }"#;
    let mut module = program(source, &["f"]);
    let cloning =
        Cloning::new("f", "g").bind("mode", -2).bind(2, 1.5).bind("op", value("@twice")).bind("label", "a");
    let edit = module.clone_function(&cloning.redirect_callers()).unwrap();
    assert_eq!((edit.redirected_calls, edit.other_calls, warnings(&edit)), (1, 3, String::new()));
    assert_eq!(module.signature("g").unwrap().to_string(), "double g(int32_t x)");
    let clone = body(&module, "g");
    assert!(!clone.contains("@puts") && clone.contains("call @twice"), "{clone}");
    assert_eq!(output(&module), "a 15 a -9 b 21 a 24");
}

#[test]
fn recursion_stays_in_the_clone_only_with_the_same_constant() {
    let source = "long walk(int n, int step) {
            if (n <= 0) return step;
            return 3 * walk(n - 1, step) - walk(n - 2, step + 1) * walk(n - 3, 2);
        }";
    let mut module = compile("walk.c", source, &["walk"]);
    let cloning = Cloning::new("walk", "walk2").bind("step", 2).parameter(Some(0), "extra", Type::U8, None);
    module.clone_function(&cloning).unwrap();
    let clone = body(&module, "walk2");
    assert_eq!(
        (clone.matches("@walk2(%extra, ").count(), clone.matches("@walk(").count()),
        (2, 1),
        "{clone}"
    );
    assert_eq!(call(&module, "walk2", "9, 5"), call(&module, "walk", "5, 2"));
}

#[test]
fn an_added_parameter_takes_a_constant_or_the_place_of_a_symbol() {
    let source = r#"struct { int sum, calls; } state;
        int f(int x) { state.calls++; return state.sum += x; }
        int main(void) { f(2); int sum = f(3); printf("%d %d", sum, state.calls); }"#;
    let mut module = program(source, &["f"]);
    let cloning = Cloning::new("f", "g")
        .parameter(None, "at", Type::I32.pointer(), Some(value("@state")))
        .parameter(Some(0), "bias", Type::F64, Some(value("0.5")));
    assert_eq!(module.clone_function(&cloning.redirect_callers()).unwrap().redirected_calls, 2);
    assert_eq!(module.signature("g").unwrap().to_string(), "int32_t g(double bias, int32_t x, int32_t *at)");
    assert_eq!(output(&module), "5 2");
    assert_eq!(call(&module, "g", "0, 1, &[40, 0]"), "41");

    let new = "int g(double bias, int x, int *at) { return *at += x + 20 * bias; }";
    module.replace("g", &compile("new.c", new, &[])).unwrap();
    assert_eq!(output(&module), "25 0");
}

const STRUCTS: &str = r#"
    struct small { short a; const char *text; float b; };
    struct big { long cells[20]; const char *text; char last; };
    struct big f(struct big x, struct small s, struct big y) {
        x.cells[0] += y.cells[19] * 10 + s.a * 100 + s.text[1] + (int)s.b;
        x.last += y.last;
        return x;
    }
    long g(struct big x, int k) { return x.cells[1] + k; }
    int h(struct small s) { return s.a + s.b; }
    int plain(int k) { return k; }
    int sum(int count, struct big b, ...) { return count; }
    int main(void) {
        struct big x = {{1, 2}, 0, 3}, y = {{[19] = 4}, 0, 5};
        struct big r = f(x, (struct small){6, "\0\1", 1000}, y);
        printf("%ld %d %ld %d %d", r.cells[0], r.last, g(x, 1), h((struct small){1, 0, 2}), plain(sum(7, x, 1)));
    }"#;

#[test]
fn structs_are_bound_and_added_on_the_belt_and_in_the_window() {
    let mut module = program(STRUCTS, &["f", "g", "h", "plain", "sum"]);
    let big = || Type::Struct("big".into());
    let mut redirected = |cloning: Cloning| {
        let edit = module.clone_function(&cloning.redirect_callers()).unwrap();
        (edit.redirected_calls, edit.other_calls)
    };
    let bound = Cloning::new("f", "f1")
        .bind("x", value(r#"{[7, 8], "text", 9}"#))
        .bind("s", value(r#"{2, "ab", 3}"#));
    assert_eq!(redirected(bound), (0, 1));
    assert_eq!(redirected(Cloning::new("f", "f2").parameter(Some(0), "first", big(), None)), (0, 1));
    assert_eq!(redirected(Cloning::new("h", "h1").bind(0, value("{1, null, 2}"))), (1, 0));
    let last = || Some(value(r#"{[0, 30], "xy", 1}"#));
    assert_eq!(redirected(Cloning::new("g", "g1").parameter(None, "more", big(), last())), (1, 0));
    assert_eq!(redirected(Cloning::new("plain", "plain1").parameter(None, "more", big(), last())), (1, 0));
    assert_eq!(redirected(Cloning::new("sum", "sum1").bind("count", 7)), (1, 0));
    assert_eq!(output(&module), "1642 8 3 3 7");

    let y = format!("{{[{}5], null, 1}}", "0, ".repeat(19));
    assert_has(&call(&module, "f1", &y), &["{cells = [358, 8, 0, ", "last = 10}"]);
    assert_has(
        &call(&module, "f2", &format!(r#"{{}}, {{[1], null, 1}}, {{0, "a", 0}}, {y}"#)),
        &["[51, 0, ", "last = 2}"],
    );

    let new = "struct big { long cells[20]; const char *text; char last; };
        long g1(struct big x, int k, struct big more) { return x.cells[1] + more.cells[1] + more.last; }
        int plain1(int k, struct big more) { return more.text[1]; }";
    module.define(&compile("new.c", new, &[])).unwrap();
    assert_eq!(output(&module), "1642 8 33 3 121");
    assert_has(
        &refusal(&module, |it| it.clone_function(&Cloning::new("sum", "s").bind("b", value("{}")))),
        &["variable arguments"],
    );
}

#[test]
fn a_computed_goto_stays_in_the_clone() {
    let source = r#"int f(int i, int k) {
            static void *const to[] = {&&a, &&b};
            goto *to[i];
            a: putchar('a'); return k;
            b: putchar('b'); return -k;
        }
        int main(void) { int x = f(0, 3), y = f(1, 3), z = f(1, 4); printf("%d %d %d", x, y, z); }"#;
    let mut module = program(source, &["f"]);
    module.clone_function(&Cloning::new("f", "g").bind("k", 3).redirect_callers()).unwrap();
    assert_eq!(output(&module), "abb3 -3 -4");
}

#[test]
fn genasm_with_no_signature_is_cloned_by_its_shapes() {
    let source = "func @f(%x: d, %k: d, %v: w4) -> (d, w4) {\n %y = mulf %x, %k\n retn %y, %v\n}
        func @second(%v: w4) -> w {\n %y = extract %v, 1\n retn %y\n}";
    let mut module = Module::from_genasm(source, "f.gen").unwrap();
    module.clone_function(&Cloning::new("f", "g").bind("k", 2.0).bind("x", 1.0)).unwrap();
    assert_eq!(call(&module, "g", "[0, 0, 0, 0]"), 2f64.to_bits().to_string());
    module.clone_function(&Cloning::new("second", "seven").bind("v", [1, 7, 1, 9])).unwrap();
    assert_eq!(call(&module, "seven", ""), "7");
}

#[test]
fn no_call_is_changed_so_that_it_ends_a_window_in_use() {
    let source = "func @fill() noinline {\n %w = window\n store [%w], 5:d\n retn\n}
        func @f(%x: d) -> d noinline {\n retn %x\n}
        func @g() -> d {
            %w = args 16
            %cell = lea [%w + 0]
            %a = call @f(10)
            call @fill() window %w
            %b = call @f(%a)
            %c = load d [%cell]
            %d = call @f(%b)
            %sum = add %c, %d
            retn %sum
        }";
    let mut module = Module::from_genasm(source, "f.gen").unwrap();
    let long =
        (0..40).fold(Cloning::new("f", "long"), |it, n| it.parameter(None, format!("p{n}"), Type::I64, None));
    let edit = module.clone_function(&long.redirect_callers()).unwrap();
    assert_eq!((edit.redirected_calls, edit.other_calls), (1, 2));
    assert_eq!(call(&module, "g", ""), "15");
    let through = Cloning::new("g", "h").parameter(None, "op", Type::Function.pointer(), Some(value("@f")));
    assert_has(&refusal(&module, |module| module.clone_function(&through)), &["would end the window"]);
}

#[test]
fn a_wrong_request_says_what_is_wrong() {
    let module = compile(
        "f.c",
        "int data; int f(unsigned char c, int *p) { return c + *p; } int g(int *p) { return f(1, p); }",
        &[],
    );
    let new = || Cloning::new("f", "new");
    let cases = [
        (Cloning::new("f", "g"), "has a `g` already"),
        (Cloning::new("f", ""), "needs a name"),
        (Cloning::new("data", "new"), "is not a function"),
        (Cloning::new("absent", "new"), "no function `absent`"),
        (new().bind("q", 1), "no parameter `q`"),
        (new().bind(2, 1), "no parameter 2"),
        (new().bind("c", 1).bind(0, 1), "bound twice"),
        (new().bind("c", 256), "does not fit"),
        (new().bind("p", value("@absent")), "no `absent`"),
        (new().bind("p", value("out")), "cannot be copied out"),
        (new().parameter(Some(3), "x", Type::I32, None), "0 to 2, not 3"),
        (new().parameter(None, "p", Type::I32, None), "`p` already"),
        (new().parameter(None, "x", Type::Struct("absent".into()), None), "no size"),
        (new().parameter(None, "x", Type::I32.array(2), None), "cannot be passed by value"),
    ];
    for (cloning, expected) in cases {
        assert_has(&refusal(&module, |module| module.clone_function(&cloning)), &[expected]);
    }
    let edit = module.clone().clone_function(&new().bind("c", 1).redirect_callers()).unwrap();
    assert_has(&warnings(&edit), &["folded `f` into `g`"]);
}
