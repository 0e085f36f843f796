//! A varied key with its values, and the members that some of those make.

use std::collections::HashSet;
use std::str::FromStr;

use millsim_members::member::{Key, Limit, Population};
use millsim_members::{Diagnostic, Member};

/// The table is held in memory, at about 6 KB a point, and again as text.
const MOST_POINTS: usize = 100_000;
/// One more, of only two values each, would make too many points.
const MOST_AXES: usize = 16;

/// A field of a member, and the values to give it, each as a member file would write it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis {
    pub key: String,
    pub values: Vec<String>,
}

/// A key and its value.
pub type Setting = (String, String);

fn too_many_points() -> Diagnostic {
    Diagnostic::new(format!("a sweep can have at most {MOST_POINTS} points"))
        .advice("give a range a step, as in 0..4096:256, or split the sweep")
}

/// Refuses a sweep that is too large, if each combination makes so many runs.
pub(super) fn check_size(axes: &[Axis], runs: usize) -> Result<(), Diagnostic> {
    if axes.len() > MOST_AXES {
        let many = Diagnostic::new(format!("a sweep can vary at most {MOST_AXES} fields"));
        return Err(many.advice("--set fixes a field at one value"));
    }
    let points = axes.iter().map(|axis| axis.values.len()).fold(runs, usize::saturating_mul);
    if points > MOST_POINTS { Err(too_many_points()) } else { Ok(()) }
}

impl FromStr for Axis {
    type Err = Diagnostic;

    /// Reads `KEY=A,B,C`. A value that the field cannot have is left for its rows to report.
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let shape = || Diagnostic::new("write KEY=A,B,C, such as belt=8,16,32 or exu.slots=2..8");
        let (name, list) = text.split_once('=').ok_or_else(shape)?;
        let name = name.trim();
        let key = Key::find(name)?;
        if key.limit == Limit::Text {
            return Err(Diagnostic::new(format!("`{name}` changes nothing")).advice("-m may be repeated"));
        }
        let mut values = Vec::new();
        for item in items(list)? {
            match item.split_once("..") {
                Some((first, rest)) => values.extend(range(key, first, rest)?.iter().map(u64::to_string)),
                // `010` and `10` are one value.
                None => values.push(item.parse::<u64>().map_or(item, |number| number.to_string())),
            }
            if values.len() > MOST_POINTS {
                return Err(too_many_points());
            }
        }
        let mut seen = HashSet::new();
        values.retain(|value| seen.insert(value.clone()));
        Ok(Self { key: name.into(), values })
    }
}

/// Cuts at the commas that are outside brackets, and drops spaces.
fn items(list: &str) -> Result<Vec<String>, Diagnostic> {
    let (mut items, mut item, mut is_in_list) = (Vec::new(), String::new(), false);
    for letter in list.chars().chain([',']) {
        is_in_list = letter == '[' || (is_in_list && letter != ']');
        match letter {
            ',' if !is_in_list => items.push(std::mem::take(&mut item).trim().to_owned()),
            ' ' if is_in_list => {}
            _ => item.push(letter),
        }
    }
    if is_in_list {
        return Err(Diagnostic::new("a `[` has no `]`").advice("quote lists: 'exu.float=[0],[0,2]'"));
    }
    if items.iter().any(String::is_empty) {
        return Err(Diagnostic::new("a value is missing").advice("separate values by commas alone"));
    }
    Ok(items)
}

/// `FIRST..LAST`, with `:STEP` or `:xFACTOR` or neither.
fn range(key: &Key, first: &str, rest: &str) -> Result<Vec<u64>, Diagnostic> {
    let malformed = || {
        Diagnostic::new(format!("`{first}..{rest}` is not a rising range"))
            .advice("write 1..8, 0..512:64 or 8..128:x2; both ends are included")
    };
    let number = |text: &str| text.trim().parse::<u32>().map(u64::from).map_err(|_| malformed());
    let usual = if matches!(key.limit, Limit::PowerOfTwo(..)) { "x2" } else { "1" };
    let (last, step) = rest.split_once(':').unwrap_or((rest, usual));
    let (factor, step) = match step.strip_prefix('x') {
        Some(factor) => (number(factor)?, 0),
        None => (1, number(step)?),
    };
    let (start, last) = (number(first)?, number(last)?);
    if start > last || start * factor + step <= start {
        return Err(malformed());
    }
    let values = std::iter::successors(Some(start), |value| value.checked_mul(factor)?.checked_add(step));
    // One too many is enough for the sweep to be refused.
    Ok(values.take_while(|&value| value <= last).take(MOST_POINTS + 1).collect())
}

/// Every combination of values. The last axis changes fastest.
pub(super) fn combinations(axes: &[Axis]) -> Vec<Vec<Setting>> {
    axes.iter().fold(vec![Vec::new()], |starts, Axis { key, values }| {
        let longer = |start: &[Setting], value: &String| [start, &[(key.clone(), value.clone())]].concat();
        starts.iter().flat_map(|start| values.iter().map(move |value| longer(start, value))).collect()
    })
}

/// The key that counts the slots in which a unit lies.
fn slots_key(unit: &Key) -> Option<&'static Key> {
    let (group, _) = unit.name.split_once('.').filter(|_| unit.limit == Limit::Slots)?;
    Key::find(&format!("{group}.slots")).ok()
}

/// The units that follow a varied count of slots: all that the user leaves alone. Without them a new slot
/// would be empty.
pub(super) fn followers(axes: &[Axis], fixed: &[Setting]) -> Vec<&'static Key> {
    let is_varied = |key: &Key| axes.iter().any(|axis| axis.key == key.name);
    let is_fixed = |key: &Key| fixed.iter().any(|(name, _)| name.trim() == key.name);
    let follows = |unit: &&Key| slots_key(unit).is_some_and(is_varied) && !is_varied(unit) && !is_fixed(unit);
    Member::keys().iter().filter(follows).collect()
}

/// What gives `unit` the share of the slots that it has in `base`. `None` if `varied` has no valid count of slots.
pub(super) fn scaled(unit: &Key, base: &Member, varied: &[Setting]) -> Option<Setting> {
    let slots = slots_key(unit)?;
    let before: u32 = slots.value(base).parse().ok()?;
    let after: u32 = varied.iter().find(|(name, _)| name == slots.name)?.1.parse::<u8>().ok()?.into();
    let value = match ron::from_str(&unit.value(base)).ok()? {
        Population::First(count) => (count.min(before) * after).div_ceil(before).to_string(),
        Population::Listed(listed) => {
            let repeated = (0..after).filter(|slot| listed.contains(&((slot % before) as u8)));
            format!("[{}]", repeated.map(|slot| slot.to_string()).collect::<Vec<_>>().join(","))
        }
    };
    Some((unit.name.into(), value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> String {
        text.parse::<Axis>().map_or_else(|error| error.to_string(), |axis| axis.values.join(" "))
    }

    #[test]
    fn values_are_words_lists_and_ranges() {
        assert_eq!(values("memory.backless=true, false"), "true false");
        assert_eq!(values("exu.float=0,[0, 2],[]"), "0 [0,2] []");
        assert_eq!(values("exu.slots=2..4,04,8"), "2 3 4 8");
        assert_eq!(values("belt=8..64"), "8 16 32 64");
        assert_eq!(values("scratchpad=0..130:64,256..4096:x4"), "0 64 128 256 1024 4096");
    }

    #[test]
    fn a_step_may_be_as_large_as_its_range() {
        assert_eq!(values("scratchpad=1..4000000000:x4000000000"), "1 4000000000");
    }

    #[test]
    fn too_many_axes_or_combinations_are_refused() {
        let check = |text: &str, axes, runs| check_size(&vec![text.parse().unwrap(); axes], runs);
        assert_eq!([check("belt=8,16", 16, 1), check("scratchpad=1..100", 2, 10)], [Ok(()), Ok(())]);
        assert!(check("belt=8", 17, 1).unwrap_err().message().contains("at most 16 fields"));
        assert_eq!(check("scratchpad=1..100", 2, 11), Err(too_many_points()));
        assert_eq!(check("scratchpad=1..1000", 16, 1), Err(too_many_points()));
    }

    #[test]
    fn slips_are_explained() {
        for (text, message) in [
            ("belt", "KEY=A,B,C"),
            ("blet=8", "did you mean `belt`"),
            ("belt=8,", "missing"),
            ("exu.alu=[0,1", "no `]`"),
            ("belt=0..8", "rising"),
            ("scratchpad=8..4", "rising"),
            ("scratchpad=1..4:0", "rising"),
            ("scratchpad=0..4000000000", "at most 100000 points"),
            (&format!("scratchpad={}0", "1..60000,".repeat(10_000)), "at most 100000 points"),
        ] {
            assert!(values(text).contains(message), "{text}: {}", values(text));
        }
    }

    #[test]
    fn units_keep_their_share_of_the_slots() {
        let base = Member::builtin("silver").unwrap().with_settings(&[("exu.float", "[0,2]")]).unwrap();
        let axes = ["exu.slots=7", "exu.count=1"].map(|text| text.parse().unwrap());
        let (units, varied) = (followers(&axes, &[("exu.shift".into(), "1".into())]), combinations(&axes));
        let settings = units.iter().filter_map(|unit| scaled(unit, &base, &varied[0]));
        assert_eq!(
            settings.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(" "),
            "exu.alu=7 exu.shuffle=4 exu.multiply=4 exu.divide=2 exu.float=[0,2,4,6]"
        );
    }
}
