use std::fs;

use millsim::Module;

use crate::Folder;

#[test]
fn a_stored_image_serves_only_the_member_that_it_was_made_for() {
    let folder = Folder::with(&[]);
    folder.ok("cc hello -o hello.mill");
    let statistics = |options: &str| {
        assert_eq!(folder.ok(&format!("run {options} --stats s.json hello.mill")), "Hello, Mill!\n");
        folder.text("s.json")
    };
    let members = ["-m gold", "-m gold --set belt=16"];
    let before = members.map(statistics);
    for member in ["gold", "tin", "gold"] {
        folder.ok(&format!("specialize --check -m {member} hello.mill"));
    }
    assert_eq!(Module::open(folder.path("hello.mill")).unwrap().stored_images(), ["tin", "gold"]);
    let file = fs::read(folder.path("hello.mill")).unwrap();
    assert_eq!(members.map(statistics), before);
    assert_eq!(fs::read(folder.path("hello.mill")).unwrap(), file);
}

#[test]
fn printed_conasm_runs_in_the_same_cycles() {
    let folder = Folder::with(&[]);
    folder.ok("specialize -S -m copper hello -o hello.con");
    let [module, assembled] =
        ["hello", "hello.con"].map(|input| folder.millsim(&format!("run -m copper {input}")));
    assert_eq!((assembled.output, assembled.error), (module.output, module.error));
    folder.fails("run --engine abstract hello.con", 125, "conAsm");
}

#[test]
fn functions_with_no_main_can_be_printed_but_an_object_takes_no_image() {
    let folder = Folder::with(&[("f.c", "int other(int); int triple(int n) { return 3 * other(n); }")]);
    assert!(folder.ok("specialize -S f.c").contains("triple"));
    folder.fails("specialize f.c", 2, "`-o`");
    folder.ok("cc -c f.c");
    folder.fails("specialize f.o", 1, "not linked");
}

#[test]
fn a_truncated_module_is_named_as_such() {
    let folder = Folder::with(&[]);
    folder.ok("cc hello");
    fs::write(folder.path("cut.mill"), &fs::read(folder.path("a.out")).unwrap()[..100]).unwrap();
    folder.fails("specialize cut.mill", 1, "cut.mill: the load module is truncated");
}
