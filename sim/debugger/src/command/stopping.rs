//! The commands that set and change stops.

use super::{Reply, count, say};
use crate::expression::{Expression, Type, Value};
use crate::sites::Site;
use crate::stops::{Stop, StopId, Trigger};
use crate::{Done, Session, misspelt, refuse};

/// Every store near watched bytes compares them all.
const MOST_WATCHED_BYTES: u64 = 1 << 16;
/// Every step that is watched tests them all.
const MOST_STOPS: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Term {
    Lasting,
    Once,
}

type Condition = Option<(Expression, String)>;

fn condition(text: &str) -> Done<Condition> {
    (!text.is_empty()).then(|| Ok((Expression::parse(text)?, text.to_owned()))).transpose()
}

/// What comes before `if`, and the condition after it.
fn split_condition(text: &str) -> Done<(&str, Condition)> {
    let is_word = |&(at, _): &(usize, &str)| {
        (at == 0 || text[..at].ends_with(' '))
            && (text[at + 2..].starts_with([' ', '(']) || at + 2 == text.len())
    };
    match text.match_indices("if").find(is_word) {
        Some((at, _)) if at + 2 == text.len() => refuse("expected a condition after `if`"),
        Some((at, _)) => Ok((text[..at].trim(), condition(text[at + 2..].trim())?)),
        None => Ok((text, None)),
    }
}

impl Session<'_> {
    /// The sites of a place, and what to call it.
    pub(super) fn place(&mut self, text: &str) -> Done<(Vec<Site>, String)> {
        let (_, here) = self.selected();
        let at_line = |session: &Self, file: &str, line| {
            session.listing().line_sites(file, line).map(|(sites, line)| (sites, format!("{file}:{line}")))
        };
        if let Some(address) = text.strip_prefix('*') {
            let address = Expression::parse(address)?;
            let address = self.in_scope(|scope| scope.integer(address.evaluate(scope)?))? as u64;
            let Some(at) = self.listing().point_at(address) else {
                return refuse(format!("no code lies at {address:#x}"));
            };
            return Ok((vec![Site { at, op: None }], self.listing().label(at)));
        }
        let (text, instruction) =
            match text.rsplit_once('+').and_then(|(label, number)| Some((label, number.parse().ok()?))) {
                Some((label, number)) => (label, Some(number)),
                None => (text, None),
            };
        let name = text.trim_start_matches('@');
        let site = match (name.rsplit_once(':').filter(|(left, _)| !left.ends_with(':')), here.location.line)
        {
            (Some((file, line)), _) if let Ok(line) = line.parse() => return at_line(self, file, line),
            (None, Some((file, _))) if let Ok(line) = name.parse() => return at_line(self, &file, line),
            (None, None) if name.parse::<u32>().is_ok() => {
                return refuse(format!("this code has no source file; write FILE:{name}"));
            }
            (None, Some((file, line))) if name.is_empty() => return at_line(self, &file, line),
            (None, None) if name.is_empty() => Site { at: here.at, op: None },
            (None, _) if instruction.is_none() => {
                return Ok((self.function_sites(name)?, name.to_owned()));
            }
            (None, _) => self.listing().label_site(name, None, instruction.unwrap_or(0))?,
            (Some((routine, label)), _) => {
                self.listing().label_site(routine, Some(label), instruction.unwrap_or(0))?
            }
        };
        Ok((vec![site], self.listing().label(site.at)))
    }

    pub(super) fn set_break(&mut self, text: &str, term: Term) -> Done<Reply> {
        let (place, condition) = split_condition(text)?;
        let (sites, subject) = self.place(place)?;
        self.add_stop(Stop {
            condition,
            is_temporary: term == Term::Once,
            ..Stop::new(Trigger::Code(sites), subject)
        })
    }

    pub(super) fn set_watch(&mut self, text: &str) -> Done<Reply> {
        let (subject, condition) = split_condition(text)?;
        let object = Expression::parse(subject)?;
        let trigger = match self.in_scope(|scope| object.evaluate(scope))? {
            Value::Object(bytes, ..) if bytes.end - bytes.start > MOST_WATCHED_BYTES => {
                return refuse(format!(
                    "a watchpoint can have {MOST_WATCHED_BYTES} bytes; watch one element, as in `((int *){subject})[3]`"
                ));
            }
            Value::Object(bytes, ty, stars) if !bytes.is_empty() => {
                Trigger::Bytes(bytes, if stars > 0 { Some(Type::POINTER) } else { ty })
            }
            _ => {
                return refuse(format!(
                    "`{subject}` is not in memory, and an operand never changes; to watch where it points, write `*({subject})`"
                ));
            }
        };
        self.add_stop(Stop { condition, ..Stop::new(trigger, subject.to_owned()) })
    }

    pub(super) fn set_catch(&mut self, text: &str) -> Done<Reply> {
        const ADVICE: &str = "`catch` takes `mispredict` or `nar`";
        let (event, condition) = split_condition(text)?;
        let (trigger, subject) = match &*event.to_lowercase() {
            "mispredict" => (Trigger::Mispredict, "a mispredict"),
            "nar" => (Trigger::Nar, "the birth of a NaR"),
            "fault" => return say(["a fault always stops the run".into()]),
            "" => return refuse(ADVICE),
            _ => {
                return misspelt(
                    format!("there is no event `{event}`"),
                    event,
                    ["mispredict", "nar", "fault"],
                    ADVICE,
                );
            }
        };
        self.add_stop(Stop { condition, ..Stop::new(trigger, subject.into()) })
    }

    fn add_stop(&mut self, stop: Stop) -> Done<Reply> {
        if self.stops.all().len() >= MOST_STOPS {
            return refuse(format!("there can be {MOST_STOPS} stops; `delete` removes some"));
        }
        let id = self.stops.add(stop);
        self.change_stops(|_| ());
        say([self.describe_stop(id)])
    }

    pub(super) fn describe_stop(&self, id: StopId) -> String {
        let stop = &self.stops.all()[&id];
        let mut parts = vec![format!("{} {}, {}", stop.kind(), id.0, stop.subject)];
        match &stop.trigger {
            Trigger::Code(sites) if sites.len() > 1 => parts.push(format!("in {} places", sites.len())),
            Trigger::Bytes(bytes, _) => {
                parts.push(format!("{} bytes at {:#x}", bytes.end - bytes.start, bytes.start))
            }
            _ => {}
        }
        if let Trigger::Bytes(bytes, _) = &stop.trigger
            && self.host().peek(bytes.start, bytes.end - bytes.start).is_none()
        {
            parts.push("where nothing lies now".into());
        }
        parts.extend(stop.condition.as_ref().map(|(_, text)| format!("if {text}")));
        parts.extend((stop.ignored > 0).then(|| format!("hits to ignore: {}", stop.ignored)));
        parts
            .extend((stop.hits > 0).then(|| {
                if stop.hits == 1 { "hit once".into() } else { format!("hit {} times", stop.hits) }
            }));
        parts.extend(stop.is_temporary.then(|| "temporary".into()));
        parts.extend((!stop.is_enabled).then(|| "disabled".into()));
        parts.join(", ")
    }

    fn stop_id(&self, text: &str) -> Done<StopId> {
        let id = text.parse().ok().map(StopId).filter(|id| self.stops.all().contains_key(id));
        id.map_or_else(
            || refuse(format!("there is no stop `{text}`; `info breakpoints` lists their numbers")),
            Ok,
        )
    }

    fn edit_stop(&mut self, number: &str, edit: impl FnOnce(&mut Stop)) -> Done<Reply> {
        let id = self.stop_id(number)?;
        self.change_stops(|all| all.get_mut(&id).map(edit));
        say([self.describe_stop(id)])
    }

    pub(super) fn set_condition(&mut self, text: &str) -> Done<Reply> {
        let (number, text) = text.split_once(' ').unwrap_or((text, ""));
        let condition = condition(text.trim())?;
        self.edit_stop(number, |stop| stop.condition = condition)
    }

    pub(super) fn set_ignored(&mut self, text: &str) -> Done<Reply> {
        let (number, times) = text.split_once(' ').unwrap_or((text, ""));
        let Some(times) = count(times.trim())? else {
            return refuse("`ignore` takes a stop's number and a count");
        };
        self.edit_stop(number, |stop| stop.ignored = times)
    }

    /// Replaces or removes the stops whose numbers are listed, or all.
    pub(super) fn each_stop(&mut self, text: &str, change: fn(Stop) -> Option<Stop>) -> Done<Reply> {
        let mut ids = text.split_whitespace().map(|number| self.stop_id(number)).collect::<Done<Vec<_>>>()?;
        if ids.is_empty() {
            ids.extend(self.stops.all().keys());
        }
        self.change_stops(|all| {
            for id in ids {
                let changed = all.remove(&id).and_then(change);
                all.extend(changed.map(|stop| (id, stop)));
            }
        });
        say([])
    }
}
