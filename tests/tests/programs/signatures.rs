//! The source-level signatures that the importer reads from each clang's debug metadata.

use millsim::Compiler;

const SOURCE: &str = "
    struct sum { unsigned value, carry, overflow; };
    typedef struct { char tag; union { int i; float f; }; unsigned a : 3, : 2, b : 9; } Mixed;
    struct big { long x[4][5]; };
    struct one { float f; };
    struct empty {};
    struct __attribute__((packed)) tight { char c; int i; };
    union unpassed { char c[7]; int i; } global;
    enum colour { RED };
    struct sum add(unsigned a, unsigned b) { return (struct sum){a + b, a + b < a, 0}; }
    struct big all(Mixed m, struct big b, struct one o, struct empty e, struct tight t, ...) { return b; }
    _Complex float scalars(_Bool t, enum colour c, const char *s, void (*f)(void), long double q) { return q; }
    int old(c, f) char c; float f; { return c + f; }";

#[test]
fn every_clang_gives_the_same() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("types.c");
    std::fs::write(&path, SOURCE).unwrap();
    for (clang, level) in [("clang-14", "-O2"), ("clang-19", "-O0"), ("clang-22", "-O2")] {
        let text = Compiler::new().clang(clang).flags([level, "-w"]).compile(&[&path]).unwrap().to_genasm();
        for line in [
            "struct sum size 12 align 4 passed (w at 0, w at 4, w at 8) {",
            "    b: u32 at 8 bit 5 width 9",
            "    \"\": struct Mixed.1 at 4",
            "struct big size 160 align 8 passed window {",
            "    x: array(array(i64, 5), 4) at 0",
            "struct one size 4 align 4 passed (w at 0) {",
            "struct empty size 0 align 1 passed () {",
            "struct tight size 5 align 1 passed (b at 0, w at 1) {",
            "union unpassed size 8 align 4 passed (w at 0, b at 4, b at 5, b at 6, b at 7) {",
            "signature @add(a: u32, b: u32) -> struct sum",
            "signature @all(m: struct Mixed, b: struct big, o: struct one, e: struct empty, t: struct tight, ...) -> struct big",
            "signature @scalars(t: bool, c: u32, s: *const char, f: *fn, q: f128) -> struct complex.f32",
            "signature @old(c: i32, f: f64) -> i32",
        ] {
            assert!(text.lines().any(|own| own == line), "{clang} {level} lacks `{line}` in\n{text}");
        }
    }
}
