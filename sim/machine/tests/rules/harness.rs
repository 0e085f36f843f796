//! Runs conAsm, on the stepper and translated.
//! A member is a built-in one's name, followed by any `key=value` settings.

use millsim_host::Ending;
use millsim_machine::{Counters, Engine, Machine};
use millsim_members::{Image, Member, Operand, conasm, encoding};
use serde_json::Value;

use crate::lockstep::Lockstep;

pub type Outcome = Result<Vec<Operand>, Ending>;

pub fn member(description: &str) -> Member {
    let mut words = description.split_whitespace();
    let base = Member::builtin(words.next().unwrap()).unwrap();
    let settings: Vec<_> = words.map(|word| word.split_once('=').unwrap()).collect();
    base.with_settings(&settings).unwrap_or_else(|error| panic!("{error}"))
}

/// `text` is the body of `@main`. After a line of `---`, routines and data may follow.
pub fn try_image(member: &Member, text: &str) -> Result<Image, String> {
    let (body, rest) = text.split_once("---").unwrap_or((text, ""));
    let program = conasm::assemble(&format!("routine @main {{ {body} }} {rest}"), "test.con", member);
    encoding::link(&program.map_err(|error| error.to_string())?, member).map_err(|error| error.to_string())
}

pub fn image(member: &Member, text: &str) -> Image {
    try_image(member, text).unwrap_or_else(|error| panic!("{error}"))
}

/// Calls `@main`, and gives what that call alone added to the counters.
pub fn call(machine: &mut Machine) -> (Outcome, Counters) {
    fn minus(after: &Value, before: &Value) -> Value {
        match after.as_object() {
            Some(fields) => {
                fields.iter().map(|(key, value)| (key.clone(), minus(value, &before[key]))).collect()
            }
            None => (after.as_u64().unwrap() - before.as_u64().unwrap()).into(),
        }
    }
    let before = serde_json::to_value(machine.counters()).unwrap();
    let outcome = machine.call("main", &[]);
    let added = minus(&serde_json::to_value(machine.counters()).unwrap(), &before);
    let added: Counters = serde_json::from_value(added).unwrap();
    assert_eq!(added.cycles, added.instructions + added.stalls.total(), "every cycle has one cause");
    (outcome, added)
}

/// So many calls of `@main` on one machine. The engines must agree on them, and on one more: an edge is translated
/// only once control has been at its target.
pub fn calls(member: &Member, image: &Image, count: usize) -> Vec<(Outcome, Counters)> {
    let mut machines = Lockstep::new(image, member, &[Engine::Eager]);
    machines.set_max_cycles(10_000_000);
    let mut calls: Vec<_> = (0..=count).map(|_| machines.each(call)).collect();
    calls.truncate(count);
    calls
}

fn last_call(description: &str, text: &str, count: usize) -> (Outcome, Counters) {
    let member = member(description);
    calls(&member, &image(&member, text), count).pop().unwrap()
}

pub fn show(outcome: &Outcome) -> String {
    match outcome {
        Ok(results) => results.iter().map(Operand::to_string).collect::<Vec<_>>().join(" "),
        Err(Ending::Fault(fault) | Ending::Abort(fault)) => format!("fault: {fault}"),
        Err(ending) => format!("{ending:?}"),
    }
}

/// What `@main` returns, first result first.
pub fn results(member: &str, text: &str) -> String {
    show(&last_call(member, text, 1).0)
}

#[track_caller]
pub fn assert_faults(member: &str, text: &str, what: &str) {
    let story = results(member, text);
    assert!(story.starts_with("fault: ") && story.contains(what), "expected `{what}`, but got {story}");
}

#[track_caller]
fn finished((outcome, counters): (Outcome, Counters)) -> Counters {
    assert!(outcome.is_ok(), "{}", show(&outcome));
    counters
}

/// The counters of a call on a new machine.
#[track_caller]
pub fn cold(member: &str, text: &str) -> Counters {
    finished(last_call(member, text, 1))
}

/// The counters of a second call, which finds its code in the caches and its exits in the table.
#[track_caller]
pub fn warm(member: &str, text: &str) -> Counters {
    finished(last_call(member, text, 2))
}
