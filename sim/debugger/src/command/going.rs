//! The commands that move, in time or among the frames.

use super::{Reply, count, moved};
use crate::expression::Scope;
use crate::moves::Move;
use crate::search::{Arrival, Direction, Quest, Verdict};
use crate::session::Focus;
use crate::stops::{Stop, Stops, Trigger};
use crate::travel::Origin;
use crate::{Done, Moment, Session, refuse};

fn no_arguments(text: &str) -> Done {
    if text.is_empty() {
        Ok(())
    } else {
        refuse("the program's arguments go on millsim's command line, after `--`")
    }
}

impl Session<'_> {
    pub(super) fn repeat(&mut self, kind: Move, direction: Direction, text: &str) -> Done<Reply> {
        self.go(kind, direction, count(text)?.unwrap_or(1)).map(moved)
    }

    pub(super) fn goto(&mut self, text: &str) -> Done<Reply> {
        let number = |text| count::<u64>(text).ok().flatten();
        let cycle = match text.split_at_checked(1) {
            _ if text == "end" => Some(u64::MAX),
            Some(("+", more)) => number(more).map(|more| self.cycle().saturating_add(more)),
            Some(("-", fewer)) => number(fewer).map(|fewer| self.cycle().saturating_sub(fewer)),
            _ => number(text),
        };
        let Some(cycle) = cycle else { return refuse("`goto` takes a cycle, `+N`, `-N` or `end`") };
        let direction = if cycle > self.cycle() { Direction::Forward } else { Direction::Backward };
        self.travel(direction, |session| session.traveller.seek_cycle(cycle))?;
        self.focus = Focus::default();
        Ok(moved(self.arrive(Arrival::Goal, direction)))
    }

    pub(super) fn start(&mut self, text: &str) -> Done<Reply> {
        no_arguments(text)?;
        let mut stops = Stops::default();
        let sites = self.function_sites("main").ok();
        let has_main = sites.map(|sites| stops.add(Stop::new(Trigger::Code(sites), String::new()))).is_some();
        self.traveller.machine.set_marks(stops.marks());
        let outcome = self.travel(Direction::Backward, |Session { traveller, .. }| {
            traveller.seek(Moment::default())?;
            let quest = Quest { goal: &|_| Verdict::NotDeeperThan(0), stops: &stops };
            // A `main` that was inlined may have no op left, or none on the way that the run takes.
            if has_main && traveller.find_next(&quest)?.is_none() {
                traveller.seek(Moment::default())?;
            }
            Ok(())
        });
        self.change_stops(|_| ());
        outcome?;
        self.focus = Focus::default();
        let inlined = self.activations().position(|it| it.level == 0 && &*it.location.function == "main");
        self.focus.hidden = inlined.unwrap_or(0);
        Ok(moved(Vec::new()))
    }

    pub(super) fn run(&mut self, text: &str) -> Done<Reply> {
        no_arguments(text)?;
        self.goto("0")?;
        self.repeat(Move::Continue, Direction::Forward, "")
    }

    pub(super) fn origin(&mut self, text: &str, origin: Origin) -> Done<Reply> {
        let tag = match (text, origin) {
            ("", Origin::OfNar) => {
                self.suspect().map_or_else(|| refuse("there is no NaR on this belt"), Ok)?
            }
            _ => {
                let name = if text.is_empty() { "b0" } else { text };
                let missing =
                    || refuse(format!("this frame holds no operand `{name}`; `info belt` lists them"));
                self.in_scope(|scope| scope.tag(name).cloned().map_or_else(missing, Ok))?
            }
        };
        if origin == Origin::OfNar && tag.operand.nar().is_none() {
            return refuse(format!("`{text}` has no NaR; `made {text}` goes to where it was made"));
        }
        self.go_to_origin(&tag, origin).map(moved)
    }

    /// `choose` is given the number of the present activation, and the command's.
    pub(super) fn choose_frame(
        &mut self,
        text: &str,
        choose: fn(usize, Option<usize>) -> Option<usize>,
    ) -> Done<Reply> {
        let chosen = choose(self.focus.selected, count(text)?);
        let Some((number, activation)) =
            chosen.and_then(|number| Some((number, self.activations().nth(number)?)))
        else {
            return refuse("there is no such frame; `bt` lists them");
        };
        self.travel(Direction::Backward, |session| session.traveller.learn_frame(activation.level))?;
        self.focus.selected = number;
        Ok(moved(Vec::new()))
    }

    /// Looks something up in the chosen frame. If that fails, it learns more of the frame's past, and tries again.
    pub(super) fn in_scope<T>(&mut self, look: impl Fn(&Scope) -> Done<T>) -> Done<T> {
        let level = self.selected().1.level;
        let attempt = |it: &Self| look(&Scope { traveller: &it.traveller, level, frame: &it.lineage(level) });
        attempt(self).or_else(|_| {
            self.travel(Direction::Backward, |session| session.traveller.learn_frame(level))?;
            attempt(self)
        })
    }
}
