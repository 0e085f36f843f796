//! The JSON of the first release. Scripts read it, so fields may be added but none may go or change its type.
//! The files in `formats/` are never made again.

use serde_json::Value;

use crate::Folder;

/// Whether `now` has each field of `then`, with the same type. An element of a list needs some match.
fn covers(now: &Value, then: &Value, path: &str) -> Result<(), String> {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => then.iter().try_for_each(|(name, then)| {
            let path = format!("{path}.{name}");
            covers(now.get(name).ok_or(format!("{path} has gone"))?, then, &path)
        }),
        (Value::Array(now), Value::Array(then)) => then.iter().try_for_each(|then| {
            let tries: Result<Vec<_>, _> =
                now.iter().map(|now| covers(now, then, path).err().ok_or(())).collect();
            tries.map_or(Ok(()), |errors| Err(format!("no element of {path} matches: {:?}", errors.first())))
        }),
        _ if std::mem::discriminant(now) == std::mem::discriminant(then) => Ok(()),
        _ => Err(format!("{path} was {then}, and is {now}")),
    }
}

#[test]
fn json_keeps_the_fields_of_the_first_release() {
    let folder = Folder::with(&[("sample.c", include_str!("formats/sample.c"))]);
    folder.ok("cc -c sample.c");
    folder.ok("module link sample.o");
    folder.ok("specialize sample.o");
    let stats = folder.ok("run sample.c --max-cycles 99999 --env A=1 -O1 --measure split --stats -");
    let trace = format!("[{}]", folder.ok("run sample.o --trace -").trim_end().replace('\n', ","));
    for (now, then) in [
        (stats, include_str!("formats/stats-1.json")),
        (trace, concat!("[", include_str!("formats/trace-1.json"), "]")),
        (folder.ok("call sample.o --function split --json -- 77 out"), include_str!("formats/call-1.json")),
        (folder.ok("module info --json sample.o"), include_str!("formats/info-1.json")),
    ] {
        let [now, then] = [&*now, then].map(|text| serde_json::from_str::<Value>(text).unwrap());
        assert_eq!(covers(&now, &then, ""), Ok(()));
        assert!(covers(&serde_json::json!({}), &then, "").is_err());
    }
}
