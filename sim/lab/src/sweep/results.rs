//! A sweep's rows as CSV, as JSON and as text for people.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use millsim::Region;
use millsim_members::Member;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::point::{Method, Program};
use super::{Finding, Setting, Sweep, axis};
use crate::results::{pretty_json, ratio, rounded};
use crate::table::{as_text, csv};
use crate::{Entry, MemberRecord, Report, Table};

/// The version of the JSON. It goes up when a field is removed or changes its meaning, not when one is added.
pub const FORMAT: u32 = 1;

/// The figures that come before the rest, which are in the order of their names.
const LEADING: [&str; 3] = ["cycles", "instructions", "ops"];

/// A column, and the two figures that it divides.
const RATIOS: [[&str; 3]; 2] =
    [["useful_ops_per_cycle", "useful_ops", "cycles"], ["instructions_over_bound", "instructions", "bound"]];

#[derive(Clone, Debug, Serialize)]
pub struct Results {
    pub format: u32,
    pub millsim: String,
    /// The compiler's. Empty if it did not run.
    pub flags: Vec<String>,
    pub specializer_flags: Vec<String>,
    pub max_cycles: Option<u64>,
    pub region: Option<Region>,
    /// What is set for every point.
    pub settings: BTreeMap<String, String>,
    pub varied: Vec<String>,
    /// The units that follow a varied count of slots.
    pub scaled: Vec<String>,
    /// Before any change.
    pub members: Vec<Member>,
    /// By program. One that did not build has none.
    pub module_hashes: BTreeMap<String, String>,
    #[serde(skip)]
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    pub program: String,
    pub member: String,
    /// The varied keys, and then the scaled ones.
    pub settings: Vec<Setting>,
    pub finding: Finding,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    String,
    Integer,
    Number,
    Boolean,
}

type Cell<'a> = Box<dyn Fn(&Row) -> Option<Value> + 'a>;

#[derive(Serialize)]
struct Column<'a> {
    name: &'a str,
    r#type: Type,
    /// Without it, pandas has no place for the gaps that failures leave among integers.
    #[serde(rename = "extDtype", skip_serializing_if = "Option::is_none")]
    pandas_type: Option<&'static str>,
    #[serde(skip)]
    cell: Cell<'a>,
}

impl<'a> Column<'a> {
    fn new(name: &'a str, r#type: Type, cell: impl Fn(&Row) -> Option<Value> + 'a) -> Self {
        Self { name, r#type, pandas_type: (r#type == Type::Integer).then_some("Int64"), cell: Box::new(cell) }
    }

    fn text(&self, row: &Row, show: fn(&str) -> String) -> String {
        match (self.cell)(row) {
            Some(Value::String(text)) => show(&text),
            value => value.map(|value| value.to_string()).unwrap_or_default(),
        }
    }
}

/// A row as an object whose fields are in the order of the columns.
struct Record<'a>(&'a Row, &'a [Column<'a>]);

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.1.iter().map(|column| (column.name, (column.cell)(self.0))))
    }
}

/// The names of some counts, and of the ratios that they give.
pub(super) fn with_ratios(counts: Vec<String>) -> Vec<String> {
    let ratios = RATIOS.into_iter().filter(|[.., below]| counts.iter().any(|name| name == below));
    ratios.map(|[name, ..]| name.to_owned()).chain(counts.iter().cloned()).collect()
}

impl Row {
    pub fn value(&self, key: &str) -> Option<&str> {
        self.settings.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    pub fn figure(&self, name: &str) -> Option<u64> {
        self.finding.figures()?.get(name).copied()
    }
}

impl Results {
    pub(super) fn heading(
        sweep: &Sweep,
        method: &Method,
        members: Vec<Member>,
        programs: &[(&str, Result<Arc<Program>, String>)],
    ) -> Self {
        let built = || programs.iter().filter_map(|(name, program)| Some((*name, program.as_ref().ok()?)));
        let flags = built().map(|(_, it)| it.flags.clone()).max_by_key(Vec::len).unwrap_or_default();
        Self {
            format: FORMAT,
            millsim: method.millsim.clone(),
            flags,
            specializer_flags: method.specializer_flags.clone(),
            max_cycles: method.max_cycles,
            region: method.region.clone(),
            settings: sweep.settings.iter().cloned().collect(),
            varied: sweep.axes.iter().map(|axis| axis.key.clone()).collect(),
            scaled: axis::followers(&sweep.axes, &sweep.settings).iter().map(|key| key.name.into()).collect(),
            members,
            module_hashes: built().map(|(name, it)| (name.into(), it.module_hash.clone())).collect(),
            rows: Vec::new(),
        }
    }

    /// Numbers or booleans if all the key's values are, and otherwise text.
    fn key_column<'a>(&self, key: &'a str) -> Column<'a> {
        let values = || self.rows.iter().filter_map(|row| row.value(key));
        if values().all(|value| value.parse::<u32>().is_ok()) {
            Column::new(key, Type::Integer, |row| Some(row.value(key)?.parse::<u32>().ok()?.into()))
        } else if values().all(|value| value.parse::<bool>().is_ok()) {
            Column::new(key, Type::Boolean, |row| Some(row.value(key)?.parse::<bool>().ok()?.into()))
        } else {
            Column::new(key, Type::String, |row| Some(row.value(key)?.into()))
        }
    }

    fn columns(&self) -> Vec<Column<'_>> {
        let figures = self.rows.iter().filter_map(|row| row.finding.figures());
        let names: BTreeSet<&str> = figures.flat_map(BTreeMap::keys).map(String::as_str).collect();
        let count = |name| Column::new(name, Type::Integer, move |row| Some(row.figure(name)?.into()));
        let mut columns = vec![
            Column::new("program", Type::String, |row| Some(row.program.as_str().into())),
            Column::new("member", Type::String, |row| Some(row.member.as_str().into())),
        ];
        columns.extend(self.varied.iter().chain(&self.scaled).map(|key| self.key_column(key)));
        columns.push(Column::new("status", Type::String, |row| Some(row.finding.status().into())));
        columns.extend(LEADING.map(count));
        for [name, above, below] in RATIOS.into_iter().filter(|[.., below]| names.contains(below)) {
            let cell = move |row: &Row| Some(rounded(ratio(row.figure(above)?, row.figure(below)?)).into());
            columns.push(Column::new(name, Type::Number, cell));
        }
        columns.extend(names.into_iter().filter(|name| !LEADING.contains(name)).map(count));
        columns.push(Column::new("failure", Type::String, |row| Some(row.finding.failure()?.into())));
        columns
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let columns = self.columns();
        let cells = |row| columns.iter().map(|column| column.text(row, as_text)).collect();
        let headings = columns.iter().map(|column| column.name.into()).collect();
        csv([headings].into_iter().chain(self.rows.iter().map(cells)))
    }

    /// `schema` and `data` are laid out as pandas lays out a table.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Schema<'a> {
            fields: &'a [Column<'a>],
        }
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            heading: &'a Results,
            schema: Schema<'a>,
            data: Vec<Record<'a>>,
        }
        let columns = self.columns();
        let data = self.rows.iter().map(|row| Record(row, &columns)).collect();
        let whole = Whole { heading: self, schema: Schema { fields: &columns }, data };
        pretty_json(&whole)
    }

    /// `command` is the words that made these results.
    pub fn report(&self, command: Vec<String>) -> Report {
        let mut columns = self.columns();
        let is_key = |name: &str| self.varied.iter().chain(&self.scaled).any(|key| key == name);
        columns.retain(|column| column.r#type != Type::String && !is_key(column.name));
        let entry = |row: &Row| {
            let figures = columns.iter().filter_map(|it| Some((it.name.into(), (it.cell)(row)?.as_f64()?)));
            Entry {
                program: row.program.clone(),
                member: row.member.clone(),
                values: self.varied.iter().map(|key| row.value(key).unwrap_or_default().into()).collect(),
                outcome: row.finding.failure().map_or_else(|| Ok(figures.collect()), |why| Err(why.into())),
            }
        };
        let record = |member: &Member| MemberRecord {
            name: member.name.clone(),
            flags: self.specializer_flags.clone(),
            means: None,
            definition: member.to_ron(),
        };
        Report {
            command,
            millsim: self.millsim.clone(),
            flags: self.flags.clone(),
            members: self.members.iter().map(record).collect(),
            keys: self.varied.clone(),
            columns: columns.iter().map(|column| column.name.into()).collect(),
            entries: self.rows.iter().map(entry).collect(),
        }
    }

    /// The main figures, without the causes of stalls that never happened.
    pub fn table(&self) -> Table {
        let columns = self.columns();
        let happens = |name: &str| self.rows.iter().any(|row| row.figure(name) > Some(0));
        let heading = |name| match name {
            "instructions" => Some("issued"),
            "useful_ops_per_cycle" => Some("useful/cycle"),
            "instructions_over_bound" => Some("/bound"),
            "upkeep_ops" => Some("upkeep"),
            "region_visits" => Some("visits"),
            "program" | "member" | "cycles" => Some(name),
            _ if self.varied.iter().any(|key| key == name) => Some(name),
            _ => name.strip_prefix("stalls_").filter(|_| happens(name)),
        };
        let shown: Vec<_> = columns.iter().filter_map(|it| Some((heading(it.name)?, it))).collect();
        let line = |row: &Row| {
            let cells = shown.iter().map(|(_, column)| match (column.r#type, (column.cell)(row)) {
                (_, None) if column.name == "cycles" => row.finding.status().into(),
                (Type::Number, Some(value)) => format!("{:.2}", value.as_f64().unwrap_or_default()),
                _ => column.text(row, str::to_owned),
            });
            cells.collect()
        };
        let headings = shown.iter().map(|&(heading, _)| heading.into()).collect();
        Table([headings].into_iter().chain(self.rows.iter().map(line)).collect())
    }
}
