use std::cell::RefCell;

use millsim_module::file::FileError;
use millsim_module::file::source::{Heading, Source};
use millsim_module::genasm::print;
use millsim_module::interface::{Interface, Records};
use millsim_module::link::{self, Input, Library, LinkError, Linked, Roots, Undefined, archive};
use millsim_module::symbols::Hook;
use millsim_module::{Definition, Module, Symbol, verify};

use crate::{EVERYTHING, assert_has, parse};

fn modules(texts: &[&str]) -> Vec<Module> {
    texts.iter().map(|text| parse(text)).collect()
}

fn inputs(modules: &[Module]) -> Vec<Input<'_>> {
    modules.iter().zip(["a.c", "b.c", "c.c", "d.c"]).map(|(module, name)| Input::new(name, module)).collect()
}

fn from_main() -> Roots {
    Roots { names: vec!["main".into()], ..Roots::default() }
}

/// Also checks that the program verifies, and that a second link leaves it alone.
fn link_with(texts: &[&str], libraries: &[Library], roots: &Roots) -> Result<Linked, LinkError> {
    let linked = link::program(&inputs(&modules(texts)), libraries, roots)?;
    verify::linked(&linked.module).unwrap();
    let again = link::program(&[Input::new("a.mill", &linked.module)], libraries, roots).unwrap();
    assert_eq!(again.module, linked.module);
    Ok(linked)
}

fn link(texts: &[&str]) -> Result<Linked, LinkError> {
    link_with(texts, &[], &from_main())
}

fn names(module: &Module) -> String {
    module.symbols.values().map(|entry| &*entry.name).collect::<Vec<_>>().join(" ")
}

/// A function that calls each of `callees`.
fn calling(name: &str, callees: &[&str]) -> String {
    let calls: String = callees.iter().map(|callee| format!("call @{callee}()\n")).collect();
    format!("func @{name}() {{\n{calls}retn\n}}\n")
}

#[test]
fn merging_follows_linkage() {
    let first =
        "private data @x { b 1 }\nweak data @w { b 1 }\ncommon data @c size 4 align 8\nweak declare @u
        weak data @v { b 1 }\ndata @p { p @x }\nweak declare @t";
    let second = "data @x { b 2 }\ndata @w { b 2 }\ncommon data @c size 9 align 2\ndeclare @u
        weak data @v { b 2 }\nweak declare @t";
    let merged = link::merge(&inputs(&modules(&[first, second]))).unwrap();
    let expected =
        "private data @x.1 { b 1 }\ncommon data @c size 9 align 8\ndeclare @u\nweak data @v { b 1 }
        data @p { p @x.1 }\nweak declare @t\ndata @x { b 2 }\ndata @w { b 2 }";
    assert_eq!(merged, parse(expected));
}

#[test]
fn merging_one_module_changes_nothing() {
    let module = parse(EVERYTHING);
    assert_eq!(link::merge(&[Input::new("all", &module)]).unwrap(), module);
}

#[test]
fn errors_name_the_inputs() {
    let main = calling("main", &["f"]);
    assert_has(link(&[&main, "", &main]).unwrap_err(), "`main` is defined twice, in a.c and in c.c");
    assert_has(link(&[&main]).unwrap_err(), "`f` is not defined, but `main` in a.c uses it");
    assert_has(
        link(&[&main, &format!("private {}", calling("f", &[]))]).unwrap_err(),
        "the one in b.c is private",
    );
    assert_has(link(&[""]).unwrap_err(), "`main` is not defined");
    assert_has(link(&["alias @main = @f", "alias @f = @main"]).unwrap_err(), "leads in a circle");
    assert_has(link(&[&main, "alias @f = @main + 1"]).unwrap_err(), "not the start of a function");
}

#[test]
fn only_what_is_reached_stays() {
    let unused = calling("unused", &["nowhere"]);
    let main =
        "func @main() {\nstore [@d], @maybe\nretn\nnever:\ncall @nowhere()\nretn\n}\nweak declare @maybe";
    let texts = [main, &unused, "data @d { p @e }\nprivate data @e size 1\ndata @spare size 1"];
    let linked = link(&texts).unwrap();
    assert_eq!(names(&linked.module), "main maybe d e");
    assert_has(print(&linked.module), "weak declare @maybe");
    let all = Roots { all_public: true, undefined: Undefined::Fault, ..from_main() };
    assert_eq!(names(&link_with(&texts, &[], &all).unwrap().module), "main maybe unused nowhere d e spare");
}

#[test]
fn aliases_become_offsets() {
    let main = "func @main() -> p {\n%p = addr @b + 1\nstore [@t], %p\nretn %p\n}\ndata @t { d @b - @a }";
    let linked = link(&[main, "alias @b = @a + 8\nalias @a = @d + 16\ndata @d size 32"]).unwrap();
    assert_has(print(&linked.module), "addr @d + 25");
    assert_has(print(&linked.module), "d @d - @d + 8");
}

#[test]
fn a_table_of_labels_outlives_its_function() {
    let weak = "weak func @main() {\nbr a\na:\nretn\n}\nconstant @t { p @main:a }";
    let linked = link(&[weak, "func @main() {\nstore [@t], 0:b\nretn\n}"]).unwrap();
    assert_has(print(&linked.module), "{ p @main }");
}

/// Notes each definition that is asked for.
struct Watched(Module, RefCell<Vec<String>>);

impl Source for Watched {
    fn symbol_count(&self) -> usize {
        self.0.symbol_count()
    }

    fn heading(&self, symbol: Symbol) -> Heading<'_> {
        self.0.heading(symbol)
    }

    fn definition(&self, symbol: Symbol) -> Result<Definition, FileError> {
        self.1.borrow_mut().push(self.heading(symbol).name.into());
        self.0.definition(symbol)
    }

    fn interface(&self, symbol: Symbol) -> Result<Option<Interface>, FileError> {
        self.0.interface(symbol)
    }

    fn records(&self) -> Result<&Records, FileError> {
        self.0.records()
    }

    fn constructors(&self) -> &[Hook] {
        &[]
    }

    fn destructors(&self) -> &[Hook] {
        &[]
    }
}

#[test]
fn a_library_gives_single_symbols_and_yields_to_the_program() {
    let text = [calling("strdup", &["malloc"]), calling("malloc", &["sbrk"]), calling("sbrk", &[])].concat();
    let library = Watched(parse(&text), RefCell::default());
    let program = modules(&[&calling("main", &["strdup"]), &calling("malloc", &[])]);
    let libraries = [Library::Symbols(Input::new("libc", &library))];
    let linked = link::program(&inputs(&program), &libraries, &from_main()).unwrap();
    assert_eq!(names(&linked.module), "main malloc strdup");
    assert_eq!(library.1.take(), ["strdup"]);
}

#[test]
fn linking_more_shares_the_state_of_a_library() {
    let uses_heap = |name| format!("func @{name}() {{\nstore [@heap], 0:b\nretn\n}}\n");
    let library =
        parse(&[uses_heap("malloc"), uses_heap("free"), "private data @heap size 1".into()].concat());
    let libraries = [Library::Symbols(Input::new("libc", &library))];
    let main = calling("main", &["malloc", "more"]) + "weak declare @more";
    let first = print(&link_with(&[&main], &libraries, &from_main()).unwrap().module);
    let second = link_with(&[&first, &calling("more", &["free"])], &libraries, &from_main()).unwrap();
    assert_eq!(names(&second.module), "main malloc libc.heap more free");
}

#[test]
fn archive_members_come_whole_and_only_when_wanted() {
    let members = modules(&[
        &(calling("helper", &[]) + &calling("setup", &[]) + "constructor @setup"),
        &(calling("main", &["helper", "optional"]) + "weak declare @optional"),
        &(calling("optional", &[]) + &calling("main", &[])),
    ]);
    let start = parse(&calling(link::START, &["main"]));
    let libraries = [Library::Archive(&inputs(&members)), Library::Symbols(Input::new("libc", &start))];
    let linked = link_with(&[], &libraries, &Roots::default()).unwrap();
    assert_eq!(names(&linked.module), "helper setup main optional __mill_start");
    assert_has(print(&linked.module), "weak declare @optional");
}

#[test]
fn hooks_run_by_priority_and_are_gathered_again() {
    let hooks = |name: &str, priority| {
        format!(
            "{}constructor @{name} priority {priority}\ndestructor @{name} priority {priority}\n",
            calling(name, &[])
        )
    };
    let main = calling("main", &["__mill_constructors", "__mill_destructors"]);
    let first = print(&link(&[&main, &hooks("a", 9), &hooks("b", 1)]).unwrap().module);
    let counts = "func @d(%argc: w) {\nretn\n}\nconstructor @d";
    let text = print(&link(&[&first, &hooks("c", 9), counts]).unwrap().module).replace("\n    ", " ");
    assert_has(&text, "(%0: w, %1: p, %2: p) { call @b() call @a() call @c() call @d(%0) retn");
    assert_has(&text, "@__mill_destructors() { call @c() call @a() call @b() retn");
}

#[test]
fn calls_are_made_to_match() {
    let main = "func @main(%x: w, %y: d, %v: w4) {
        %a: d, %b: w = call @f(%x, %y, %v)
        %c: w, %d: h = call @f(%y, 1:b, 2:w, 3:p, 4:w) unless %x
        retn
    }";
    let callee = "func @f(%a: d, %b: b, %c: w, %d: p) -> w {\nretn %c\n}";
    let expected = "func @main(%x: w, %y: d, %v: w4) {
        %0 = widens d %x
        %1 = narrow b %y
        %2: w = call @f(%0, %1, 0:w, 0:p)
        %a = widens d %2
        %b = con w 0
        _ = con w 4
        %c: w = call @f(%y, 1:b, 2:w, 3:p) unless %x
        %d = pick %x, none:h, 0:h
        retn
    }\n";
    assert_eq!(print(&link(&[main, callee]).unwrap().module), print(&parse(&(expected.to_owned() + callee))));
}

#[test]
fn a_longer_list_does_not_end_another_calls_window() {
    let main = "func @main() {\n%w = args 8\ncall @wide()\ncall @main() window %w\nretn\n}";
    let linked = link(&[main, "func @wide(%v: b64) {\nretn\n}"]).unwrap();
    assert_eq!(names(&linked.module), "main wide wide.call");
}

#[test]
fn what_would_fault_is_warned_of() {
    let main = "func @main() {
        source \"main.c\"
        unsupported \"inline assembly\" line 7
        %r: w = call @absent(1:w)
        call @absent()
        call @table() line 9
        retn
    }";
    let unreached = "func @other() {\nunsupported \"more\"\nretn\n}\ndata @table size 4";
    let roots = Roots { undefined: Undefined::Fault, ..from_main() };
    let linked = link_with(&[main, unreached], &[], &roots).unwrap();
    let warnings: Vec<String> = linked.warnings.iter().map(ToString::to_string).collect();
    assert_eq!(warnings.len(), 3);
    assert_has(&warnings[0], "`main`, main.c:7, has inline assembly");
    assert_has(&warnings[1], "`absent` is not defined, but `main` in a.c uses it");
    assert_has(&warnings[2], "main.c:9, has a call of `table`, which is data");
    assert_has(print(&linked.module), "weak func @absent(%0: w) -> w {\n    unsupported");
}

fn archive_of(records: &[(&str, &str)]) -> Vec<u8> {
    let record = |(name, content): &(&str, &str)| {
        let padding = "\n".repeat(content.len() % 2);
        format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n{content}{padding}", 0, 0, 0, 644, content.len())
    };
    format!("!<arch>\n{}", records.iter().map(record).collect::<String>()).into()
}

#[test]
fn archives_have_gnu_or_bsd_names() {
    let gnu =
        [("/", "\0\0\0\0"), ("//", "unused/\na_rather_long_name.o/\n"), ("a.o/", "odd"), ("/8", "even")];
    let bsd = [("#1/12", "__.SYMDEF\0\0\0..."), ("a.o", "odd"), ("#1/20", "a_rather_long_name.oeven")];
    for bytes in [archive_of(&gnu), archive_of(&bsd)] {
        let entries = archive::entries(&bytes).unwrap();
        let found: Vec<_> = entries.iter().map(|entry| (&*entry.name, entry.bytes)).collect();
        assert_eq!(found, [("a.o", &b"odd"[..]), ("a_rather_long_name.o", b"even")]);
        for length in 0..bytes.len() {
            assert!(archive::entries(&bytes[..length]).map_or(true, |entries| entries.len() < 2));
        }
    }
    assert_has(archive::entries(b"!<thin>\n").unwrap_err(), "thin archive");
}
