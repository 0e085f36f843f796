//! Keeps the manual true: its tables come from the code, and its examples are run.
//! `MILLSIM_BLESS=1` rewrites the tables.

use std::path::PathBuf;

use millsim_members::encoding::{Encoding, Stream, link};
use millsim_members::ops::{Domain, SlotKind};
use millsim_members::{Member, Opcode, Width};

use crate::conasm::assembled;

fn page(name: &str) -> (PathBuf, String) {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name);
    let text = std::fs::read_to_string(&path).unwrap();
    (path, text)
}

fn examples(name: &str, language: &str) -> Vec<String> {
    let (_, text) = page(name);
    let blocks = text.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    blocks.map(str::to_owned).collect()
}

/// Compares each table with the one that follows its `<!-- generated: NAME -->` line.
fn check_tables(name: &str, tables: &[(&str, Vec<Vec<String>>)]) {
    let (path, text) = page(name);
    let mut expected = text.clone();
    for (table, rows) in tables {
        let (before, after) = expected.split_once(&format!("<!-- generated: {table} -->\n")).unwrap();
        let after: String = after.split_inclusive('\n').skip_while(|line| line.starts_with('|')).collect();
        let mut lines: Vec<String> = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        lines.insert(1, format!("{}|\n", "|---".repeat(rows[0].len())));
        expected = format!("{before}<!-- generated: {table} -->\n{}{after}", lines.concat());
    }
    if std::env::var_os("MILLSIM_BLESS").is_some() {
        std::fs::write(path, expected).unwrap();
    } else {
        assert!(text == expected, "docs/{name} is out of date; run this test with MILLSIM_BLESS=1");
    }
}

fn row<const N: usize>(cells: [&str; N]) -> Vec<String> {
    cells.map(str::to_owned).into()
}

fn by_member(title: &str, cell: impl Fn(&Member) -> String) -> Vec<String> {
    let members = Member::BUILTIN.into_iter().filter_map(Member::builtin);
    [title.to_owned()].into_iter().chain(members.map(|member| cell(&member))).collect()
}

#[test]
fn the_op_reference_is_the_op_table() {
    let silver = Member::builtin("silver").unwrap();
    let mut exu = vec![row(["Op", "Unit", "Cycles", "Operands", "Meaning"])];
    let mut others = vec![row(["Op", "Phase", "Unit", "Speculable", "Meaning"])];
    for opcode in Opcode::ALL {
        let (name, about) = (format!("`{opcode}`"), opcode.row());
        let Some(compute) = about.compute else {
            let speculable = if about.speculable { "yes" } else { "no" };
            others.push(row([&name, about.phase.name(), about.unit.name(), speculable, about.summary]));
            continue;
        };
        let widths = Width::ALL
            .iter()
            .filter(|&&width| width != Width::Q || !compute.signature.rule().contains("below q"));
        let mut cycles: Vec<String> =
            widths.filter_map(|&width| Some(silver.latency_of(compute.timing, width)?.to_string())).collect();
        cycles.dedup();
        let marks = [
            (compute.domain == Domain::Float, "; `w` or `d`"),
            (compute.signature.makes_shape(), "; S"),
            (opcode.takes_immediate(), "; I"),
            (opcode.takes_condition(), "; C"),
            (compute.signature.results() == 2, "; 2"),
        ];
        let marks: String = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
        exu.push(row([
            &name,
            about.unit.name(),
            &cycles.join(" / "),
            &format!("{}{marks}", compute.signature.rule()),
            about.summary,
        ]));
    }
    check_tables("ops.md", &[("computations", exu), ("other ops", others)]);
}

#[test]
fn the_member_page_has_every_field_and_figure() {
    let mut fields = vec![row(["Field", "Values", "Meaning"])];
    let mut figures = vec![by_member("Field", |member| member.name.clone())];
    for (index, key) in Member::keys().iter().enumerate() {
        let name = format!("`{}`", key.name);
        fields.push(row([&name, &key.limit.to_string(), key.summary]));
        if let Some(figure) = index.checked_sub(1) {
            figures.push(by_member(&name, |member| {
                let lines = Member::builtin_text(&member.name).unwrap().lines();
                let line = lines
                    .filter(|line| line.contains("// published") || line.contains("// assumed"))
                    .nth(figure)
                    .unwrap();
                assert!(line.contains(&format!(
                    "{}: {},",
                    key.name.rsplit('.').next().unwrap(),
                    key.value(member)
                )));
                if line.contains("// published") {
                    format!("**{}**", key.value(member))
                } else {
                    key.value(member)
                }
            }));
        }
    }
    check_tables("members.md", &[("fields", fields), ("figures", figures)]);
    let files = examples("members.md", "ron");
    assert!(!files.is_empty());
    files.iter().for_each(|file| drop(Member::from_ron(file, "wide.ron").unwrap()));
}

#[test]
fn the_encoding_page_has_each_members_sizes() {
    let mut sizes = vec![by_member("Bits", |member| member.name.clone())];
    for &stream in Stream::ALL {
        sizes.push(by_member(&format!("{stream} header"), |member| {
            Encoding::new(member).header_bits(stream).to_string()
        }));
    }
    for &kind in SlotKind::ALL {
        sizes.push(by_member(&format!("{kind} slots"), |member| {
            Encoding::new(member).slot_bits(kind).iter().map(u32::to_string).collect::<Vec<_>>().join(" ")
        }));
    }
    sizes.push(by_member("morsel", |member| member.morsel_bits().to_string()));
    check_tables("encoding.md", &[("sizes", sizes)]);
}

#[test]
fn the_conasm_examples_assemble() {
    let (silver, examples) = (Member::builtin("silver").unwrap(), examples("conasm.md", "conasm"));
    assert!(!examples.is_empty());
    examples.iter().for_each(|text| drop(link(&assembled(text, &silver), &silver).unwrap()));
}
