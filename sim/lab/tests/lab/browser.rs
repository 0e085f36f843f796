//! A report in headless Chromium. `probe.js` is added to the page, uses it, and leaves what it saw as the title.

use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::{env, fs};

use millsim_lab::{MemberRecord, Scale};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixture;
use crate::report::{cycles, sweep};

const HOSTILE: &str =
    r#""'></title></text></svg></pre></script><img src=x onerror="ran=1"><script>ran=1</script>&lt;"#;

/// These keep Chromium off the network.
const FLAGS: &[&str] = &[
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
];

fn probed(page: &str) -> Value {
    let folder = TempDir::new().unwrap();
    let (file, probe) = (folder.path().join("report.html"), fs::read_to_string(fixture("probe.js")).unwrap());
    fs::write(&file, format!("{page}<script>{probe}</script>")).unwrap();
    // Chromium does not start as root with its sandbox.
    let is_root = file.metadata().unwrap().uid() == 0;
    let ran = Command::new(env::var_os("CHROMIUM").unwrap_or("chromium".into()))
        .args(FLAGS)
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .args(["--dump-dom", &format!("file://{}", file.display())])
        .output()
        .expect("this test needs `chromium` on PATH, or its path in CHROMIUM");
    let document = String::from_utf8_lossy(&ran.stdout);
    let title = document.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    let (title, _) = title.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&ran.stderr)));
    serde_json::from_str(title).unwrap_or_else(|_| panic!("the probe did not finish: {title}"))
}

#[test]
fn a_page_of_a_thousand_rows_sorts_and_keeps_names_as_text() {
    let belts: Vec<String> = (1..=250).map(|belt| belt.to_string()).collect();
    let belts: Vec<&str> = belts.iter().map(String::as_str).collect();
    let mut report =
        sweep(&[HOSTILE, "plain\u{1}"], [&belts, &[HOSTILE, "y"]], |_, belt, other| match belt {
            "7" if other == "y" => Err(HOSTILE.into()),
            _ => Ok((belt.parse::<u32>().unwrap() * 37 % 251 * 50).into()),
        });
    let hostile = || HOSTILE.to_owned();
    report.entries.iter_mut().for_each(|entry| entry.member = hostile());
    report.members.push(MemberRecord {
        name: hostile(),
        flags: vec![hostile()],
        means: None,
        definition: hostile(),
    });
    (report.keys[1], report.millsim, report.flags) = (hostile(), hostile(), vec![hostile()]);
    report.command.push(hostile());
    assert!(report.charts(&cycles(Scale::Auto)).unwrap().iter().all(|it| !it.file_name.contains(['/', '<'])));

    let seen = probed(&report.to_html(&cycles(Scale::Auto)).unwrap());
    let expected = json!({
        "rows": 1000,
        "name": HOSTILE.bytes().collect::<Vec<_>>(),
        "intruders": 0,
        "malformed_charts": 0,
        "bars": 998,
        "ascending": ["50", "12,500", "failed", true],
        "descending": ["12,500", "50", "failed", true],
        "last_belt": "250",
        "filtered": 2,
    });
    assert_eq!(seen, expected);
}
