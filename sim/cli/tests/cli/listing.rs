use millsim::{Example, Member};

use crate::Folder;

fn first_words(text: &str) -> Vec<&str> {
    text.lines().map(|line| line.split(' ').next().unwrap()).collect()
}

#[test]
fn members_are_listed_and_printed_as_files_that_read_back() {
    let folder = Folder::with(&[]);
    assert_eq!(first_words(&folder.ok("members")), ["tin", "copper", "silver", "gold"]);
    assert!(first_words(&folder.ok("members --keys")).contains(&"latency.dram"));
    assert!(folder.ok("members Tin").contains("published"));
    let changed = Member::from_ron(&folder.ok("members tin --set belt=32"), "x.ron").unwrap();
    assert_eq!(changed, Member::builtin("tin").unwrap().with_settings(&[("belt", "32")]).unwrap());
    folder.fails("members lead", 1, "there is no member `lead`");
}

#[test]
fn an_example_s_source_is_the_built_in_program() {
    let folder = Folder::with(&[]);
    assert_eq!(first_words(&folder.ok("examples")), Example::all().map(Example::name).collect::<Vec<_>>());
    folder.ok("examples hello -o copy.c");
    assert_eq!(folder.ok("examples hello"), folder.text("copy.c"));
    assert_eq!(folder.ok("run copy.c"), folder.ok("run hello"));
    folder.fails("examples srot", 1, "did you mean `sort`?");
}

#[test]
fn an_example_does_not_replace_an_edited_file() {
    let folder = Folder::with(&[("edited.c", "mine")]);
    folder.fails("examples hello -o edited.c", 2, "exists and differs");
    assert_eq!(folder.text("edited.c"), "mine");
    folder.ok("examples hello -o copy.c");
    folder.ok("examples hello -o copy.c");
}
