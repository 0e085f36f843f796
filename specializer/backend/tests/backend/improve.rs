//! Each file in `tests/improve` holds a module, a dividing line, and the module after the pass that the file's
//! name starts with. `MILLSIM_BLESS=1` rewrites what follows the line.

use std::fs;

use millsim_members::Member;
use millsim_module::{Module, genasm, verify};
use millsim_specializer::options::{Pass, Transformation};
use millsim_specializer::{Options, rewrite};

const DIVIDER: &str = "// ---- afterwards ----\n";

#[test]
fn files() {
    let member = Member::builtin("gold").unwrap();
    let mut count = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/improve")).unwrap() {
        let path = entry.unwrap().path();
        let pass = path.file_stem().unwrap().to_str().unwrap().split('_').next().unwrap();
        let text = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let (before, expected) = text.split_once(DIVIDER).unwrap_or((&text, ""));
        let module = genasm::parse(before, "case.gen").unwrap_or_else(|error| panic!("{pass}: {error}"));
        let off = Transformation::ALL.iter().copied().filter(|other| other.name() != pass).collect();
        let options = Options { off, dump_after: Pass::from_name(pass), ..Options::default() };
        let (rewritten, dump) = rewrite(&module, &member, &Module::default(), &options).unwrap();
        verify(&rewritten).unwrap();
        let found = dump.unwrap();
        if std::env::var_os("MILLSIM_BLESS").is_some() {
            fs::write(&path, [before, DIVIDER, &found].concat()).unwrap();
        } else {
            assert!(found == expected, "{} gives this; MILLSIM_BLESS=1 accepts it:\n{found}", path.display());
        }
        count += 1;
    }
    assert!(count > 0);
}
