//! Inputs as people save, name and damage them.

use std::fs;

use crate::{Folder, SEVEN, finish};

const CONASM: &str = "routine @main() {\n    con(w, 7) %status, retn(%status);\n}\n";
const LLVM: &str = "target datalayout = \"e-m:e-i64:64-S128\"\ndefine i32 @main() {\n  ret i32 7\n}\n";
const MEMBER: &str = "(\n    base: \"tin\",\n    belt: 16,\n)\n";
const SUITE: &str = "(programs: [\n    (sources: [\"seven.gen\"], status: 7),\n])\n";

/// A text as Windows and old editors save it.
fn saved(text: &str, comment: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{comment} 注释\n{text}").replace('\n', "\r\n").replace("    ", "\t");
    let latin = [comment.as_bytes(), b" caf\xe9\n", text.as_bytes()].concat();
    [windows.trim_end().into(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), latin]
}

#[test]
fn every_text_is_read_however_it_was_saved() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.write("clean.ron", SUITE);
    folder.ok("bench -m tin clean.ron --json results");
    for (name, text, comment, line) in [
        ("X.GEN", SEVEN, "//", "run X.GEN"),
        ("X.CON", CONASM, "//", "run X.CON"),
        ("X.LL", LLVM, ";", "run --engine abstract X.LL"),
        ("X.RON", MEMBER, "//", "members X.RON"),
        ("SUITE.RON", SUITE, "//", "bench -m Tin SUITE.RON"),
        ("script", "step\nstart\n", "#", "debug --script script seven.gen"),
    ] {
        folder.write(name, text);
        let clean = folder.millsim(line);
        assert!(matches!(clean.status, 0 | 7), "{line}: {clean:?}");
        for bytes in saved(text, comment) {
            folder.write(name, bytes);
            let ran = folder.millsim(line);
            assert_eq!(
                (ran.status, &ran.output, &ran.error),
                (clean.status, &clean.output, &clean.error),
                "{line}"
            );
        }
    }
    let wide: Vec<u8> =
        format!("\u{feff}{}", folder.text("results")).encode_utf16().flat_map(u16::to_be_bytes).collect();
    folder.write("results", wide);
    folder.ok("bench -m tin clean.ron --baseline results");
    let ran = finish(&mut folder.command("repl seven.gen"), "\u{feff}seven()\r\n");
    assert!(ran.output.starts_with("$1 = 7\n"), "{ran:?}");
}

#[test]
fn what_is_no_text_file_is_named() {
    let folder = Folder::with(&[("folder/x", ""), ("dir.gen/x", ""), ("hello/x", ""), ("nul.ron", "(\0)\0")]);
    for line in
        ["cc folder", "cc dir.gen", "members folder", "debug --script folder gcd", "bench --baseline folder"]
    {
        folder.fails(line, 1, "it is a folder");
    }
    folder.ok("module info hello");
    folder.fails("members nul.ron", 1, "save it as UTF-8");
    // It is sparse, and takes no room.
    fs::File::create(folder.path("huge.ll")).unwrap().set_len((1 << 30) + 1).unwrap();
    folder.fails("run huge.ll", 125, "more than 1 GiB");
}

#[cfg(unix)]
#[test]
fn an_endless_stream_is_refused() {
    let folder = Folder::with(&[]);
    let ran = folder.shell("ulimit -v 2000000; yes step | $MILLSIM debug --script - gcd");
    assert!(ran.status == 1 && ran.error.contains("more than 250 MB"), "{ran:?}");
    let ran = folder.shell("yes | tr -d '\\n' | $MILLSIM repl");
    assert!(ran.status == 1 && ran.error.contains("more than 256 KiB"), "{ran:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn any_name_serves_for_inputs_and_outputs() {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;

    let folder = Folder::with(&[]);
    // `@` stands for the stem.
    for stem in [&b"-l x"[..], b"\xc3\xa9 \xff"] {
        let named = |word: &str| {
            OsString::from_vec(word.split('@').map(str::as_bytes).collect::<Vec<_>>().join(stem))
        };
        for (name, text) in [("@.GEN", SEVEN), ("@.RON", MEMBER), ("@.txt", "step\n")] {
            fs::write(folder.path("").join(named(name)), text).unwrap();
        }
        for (line, status) in [
            ("cc @.GEN -o @.MILL", 0),
            ("specialize @.MILL -m @.RON", 0),
            ("run @.MILL -m @.RON --stats @.json --profile @.out", 7),
            ("call @.GEN --function seven", 0),
            ("debug --script @.txt @.MILL", 0),
            ("module clone @.GEN seven eight -o @.O", 0),
            ("members @.RON", 0),
            ("examples hello -o @.C", 0),
            ("cc -S @.C -o @.2.gen", 0),
            ("cc hello -o @.mill", 0),
            ("bench @.mill -m @.RON --json @.json --html @.html", 0),
            ("sweep @.mill -m @.RON --vary belt=8 --csv @.csv --results @.d", 0),
        ] {
            let (command, rest) = line.split_once(' ').unwrap();
            let ran = finish(folder.command(command).args(rest.split(' ').map(named)), "");
            assert_eq!(ran.status, status, "{line}: {ran:?}");
        }
        for output in ["@.O", "@.out", "@.html", "@.csv"] {
            assert!(folder.path("").join(named(output)).is_file(), "{output}");
        }
    }
    folder.fails("run hello --stats -q", 2, "a value is required");
}

#[test]
fn names_may_be_in_any_case_and_slips_get_suggestions() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.fails("run seven.gen -mGold -m GOLD", 7, "gold: ");
    folder.fails("call seven.gen -m GOLD --function seven", 0, "on gold");
    assert!(finish(&mut folder.command("repl -m Tin"), ":member GOLD\n").output.starts_with("gold: "));
    folder.fails("sweep -m Glod hello", 1, "did you mean `gold`?");
    folder.fails("cc Hello", 1, "did you mean `hello`?");
    folder.fails("call seven.gen --function Sevn", 125, "did you mean `seven`?");
    folder.fails("run hello --memory lots", 2, "512M");
    folder.fails("run hello --memory 1", 134, "--memory");
}

#[test]
fn a_damaged_module_is_named_by_every_command() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.ok("cc -c seven.gen");
    let whole = fs::read(folder.path("seven.o")).unwrap();
    let mut flipped = whole.clone();
    *flipped.last_mut().unwrap() ^= 1;
    // The header has the checksum of all that follows it at 16, and then the version.
    let mut newer = whole.clone();
    newer[20] = 99;
    let checksum = crc32fast::hash(&newer[20..]);
    newer[16..20].copy_from_slice(&checksum.to_le_bytes());
    let damages = [
        (&whole[..0], "an empty file"),
        (&whole[..3], "truncated"),
        (&whole[..whole.len() - 1], "truncated"),
        (&flipped[..], "corrupted"),
        (&newer[..], "newer millsim"),
    ];
    for (bytes, message) in damages {
        folder.write("a.out", bytes);
        for (line, status) in [
            ("run a.out", 125),
            ("call a.out --function seven", 125),
            ("repl a.out", 1),
            ("debug --script seven.gen a.out", 1),
            ("cc a.out -o b.mill", 1),
            ("specialize a.out", 1),
            ("module info a.out", 1),
            ("module link a.out", 1),
            ("module replace seven.o seven a.out", 1),
            ("module clone a.out seven eight", 1),
            ("bench a.out", 1),
            ("sweep a.out", 1),
        ] {
            folder.fails(line, status, message);
        }
        for name in ["bare", "x.gen", "x.c", "x.con"].into_iter().filter(|_| !bytes.is_empty()) {
            folder.write(name, bytes);
            folder.fails(&format!("run {name}"), 125, message);
        }
    }
}

#[test]
fn a_damaged_image_is_made_afresh() {
    let folder = Folder::with(&[("seven.gen", SEVEN)]);
    folder.ok("specialize seven.gen -o whole.mill");
    let size = millsim::Module::open(folder.path("whole.mill")).unwrap().stored_images()[0].size;
    let (whole, expected) = (fs::read(folder.path("whole.mill")).unwrap(), folder.millsim("run whole.mill"));
    // The image is at the file's end.
    for (start, filling) in [(0, 0), (0, 0xff), (size / 2, 0xff), (size / 4, 0x7f)] {
        let mut bytes = whole.clone();
        bytes[whole.len() - size + start..].fill(filling);
        let checksum = crc32fast::hash(&bytes[20..]);
        bytes[16..20].copy_from_slice(&checksum.to_le_bytes());
        folder.write("x.mill", bytes);
        let ran = folder.millsim("run x.mill");
        assert_eq!((ran.status, &ran.error), (7, &expected.error), "{start} {filling}");
    }
}
