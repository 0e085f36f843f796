//! The moves, each in both directions, as searches of the run.

use millsim_members::program::Place;

use crate::lineage::{Tag, bad_nar};
use crate::listing::OpAt;
use crate::search::{Arrival, Direction, Quest, Verdict, search};
use crate::session::{Focus, Session};
use crate::stops::Stops;
use crate::travel::{Origin, Traveller, WINDOW};
use crate::{Done, Moment, Sources, Trouble, refuse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Calls {
    Into,
    Over,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Phase,
    Instruction(Calls),
    Line(Calls),
    Finish,
    Continue,
}

/// A source line in one frame, with the inlined calls that lead to it.
#[derive(PartialEq)]
struct Line {
    serial: u64,
    nest: Vec<Place>,
}

/// Tells which source line a moment is at, for a move that began at `nest` in a frame at `depth`.
struct LineReader<'r> {
    /// `None` if code whose source is missing counts too.
    sources: Option<&'r Sources>,
    calls: Calls,
    depth: usize,
    start: Line,
}

impl LineReader<'_> {
    /// The line, and how many inlined calls below it are passed over.
    fn read(&self, traveller: &Traveller) -> Result<(Line, usize), Verdict> {
        let Traveller { machine, listing, .. } = traveller;
        let (cursor, depth, serial) = (machine.cursor(0), machine.depth(), machine.serial(0));
        let scopes = &listing.info(listing.routine_of(cursor.at)).scopes;
        let has_source = |file: &str| self.sources.is_none_or(|sources| sources.has(file));
        if self.calls == Calls::Over && depth > self.depth {
            return Err(Verdict::NotDeeperThan(self.depth));
        }
        let mut nest = listing.nest_at(cursor.at, listing.line_op(cursor));
        let all = nest.len();
        while nest.pop_if(|place| !has_source(&scopes[place.scope.as_u32() as usize].file)).is_some() {}
        if nest.is_empty() {
            let is_foreign = !scopes.iter().any(|scope| has_source(&scope.file));
            return Err(if is_foreign { Verdict::NotDeeperThan(depth - 1) } else { Verdict::NotHere });
        }
        if self.calls == Calls::Over && serial == self.start.serial {
            let shared =
                nest.iter().zip(&self.start.nest).take_while(|(new, old)| new.scope == old.scope).count();
            nest.truncate(shared.max(1));
        }
        let hidden = all - nest.len();
        Ok((Line { serial, nest }, hidden))
    }

    fn judge(&self, traveller: &Traveller, wants: impl Fn(&Line) -> bool) -> Verdict {
        self.read(traveller).map_or_else(
            |verdict| verdict,
            |(line, _)| if wants(&line) { Verdict::Here } else { Verdict::NotHere },
        )
    }
}

fn within_depth(depth: usize, holds: impl Fn(&Traveller) -> bool) -> impl Fn(&Traveller) -> Verdict {
    move |traveller| match traveller.machine.depth() > depth {
        true => Verdict::NotDeeperThan(depth),
        false if holds(traveller) => Verdict::Here,
        false => Verdict::NotHere,
    }
}

impl Session<'_> {
    /// Does something that moves. If it fails or is interrupted, a run forward stays where it has got to, and
    /// anything else goes back to where it began.
    pub(crate) fn travel<T>(
        &mut self,
        direction: Direction,
        go: impl FnOnce(&mut Self) -> Done<T>,
    ) -> Done<T> {
        let (start, focus) = (self.traveller.now, self.focus);
        self.traveller.set_home();
        let outcome = go(self);
        let outcome = self.traveller.check_record().and(outcome);
        let destination = match outcome {
            Ok(_) => self.traveller.now,
            Err(Trouble::Interrupted) if direction == Direction::Forward => {
                self.focus = Focus::default();
                self.traveller.now.max(start)
            }
            Err(_) => {
                self.focus = focus;
                start
            }
        };
        self.traveller.hop(destination);
        if self.traveller.record.tape.diverged() {
            return refuse("the replay went another way than the run did, which is a bug in millsim");
        }
        outcome
    }

    /// Makes a move so many times, or until something stops it, and gives what there is to say about that.
    pub(crate) fn go(&mut self, kind: Move, direction: Direction, count: u64) -> Done<Vec<String>> {
        match direction {
            Direction::Forward if self.ending().is_some() => {
                return refuse("the program has ended; go backwards, or `start` again");
            }
            Direction::Backward if self.now() == Moment::default() => {
                return refuse("this is the start of the program");
            }
            _ => {}
        }
        self.travel(direction, |session| {
            let mut arrival = Arrival::Goal;
            for _ in 0..count {
                arrival = session.go_once(kind, direction)?;
                if matches!(arrival, Arrival::Edge)
                    || (matches!(arrival, Arrival::Hit(_)) && kind != Move::Continue)
                {
                    break;
                }
                session.traveller.report()?;
            }
            session.traveller.settle()?;
            let results = (kind == Move::Finish && matches!(arrival, Arrival::Goal))
                .then(|| session.results(direction));
            Ok(session.arrive(arrival, direction).into_iter().chain(results.flatten()).collect())
        })
    }

    fn go_once(&mut self, kind: Move, direction: Direction) -> Done<Arrival> {
        let ((_, selected), nest) =
            (self.selected(), self.listing().nest_at(self.cursor(0).at, self.shown_op(0)));
        let hidden = std::mem::take(&mut self.focus).hidden;
        let depth = self.depth();
        let Self { traveller, stops, .. } = self;
        match kind {
            Move::Phase => search(traveller, stops, direction, &|_| Verdict::Here),
            Move::Instruction(calls) => {
                let depth = if calls == Calls::Over { depth } else { usize::MAX };
                search(traveller, stops, direction, &within_depth(depth, |traveller| traveller.now.step == 0))
            }
            Move::Continue => search(traveller, stops, direction, &|_| Verdict::NotDeeperThan(0)),
            Move::Line(calls) => self.go_by_line(calls, direction, &nest, hidden),
            Move::Finish if selected.inlined > 0 => {
                let op = if selected.level == 0 {
                    None
                } else {
                    traveller.listing.nearest_op(traveller.machine.cursor(selected.level))
                };
                let scope = op.map_or(nest, |op| traveller.listing.nest(op))[selected.inlined].scope;
                let (depth, serial) = (depth - selected.level, traveller.machine.serial(selected.level));
                let is_out = |Traveller { machine, listing, .. }: &Traveller| {
                    let is_outside = |op| listing.nest(op).iter().all(|place| place.scope != scope);
                    machine.serial(0) != serial || listing.line_op(machine.cursor(0)).is_some_and(is_outside)
                };
                search(traveller, stops, direction, &within_depth(depth, is_out))
            }
            Move::Finish => match depth - selected.level - 1 {
                0 => refuse("the outermost frame has no caller"),
                depth => {
                    if direction == Direction::Backward && stops.all().is_empty() {
                        traveller.seek_call(traveller.machine.serial(selected.level), WINDOW)?;
                    }
                    search(traveller, stops, direction, &within_depth(depth, |_| true))
                }
            },
        }
    }

    fn go_by_line(
        &mut self,
        calls: Calls,
        direction: Direction,
        nest: &[Place],
        hidden: usize,
    ) -> Done<Arrival> {
        let Self { traveller, stops, sources, focus, .. } = self;
        let scopes =
            &traveller.listing.info(traveller.listing.routine_of(traveller.machine.cursor(0).at)).scopes;
        let has_source = |place: &Place| sources.has(&scopes[place.scope.as_u32() as usize].file);
        let (shown, below) = nest.split_at(nest.len().saturating_sub(hidden));
        if (calls, direction) == (Calls::Into, Direction::Forward) && below.first().is_some_and(has_source) {
            *focus = Focus { hidden: hidden - 1, ..Focus::default() };
            return Ok(Arrival::Goal);
        }
        let start = Line { serial: traveller.machine.serial(0), nest: shown.into() };
        let mut all_scopes = traveller.listing.image.routines.iter().flat_map(|info| &info.scopes);
        let wants_source = shown.iter().any(has_source) || all_scopes.any(|scope| sources.has(&scope.file));
        // At the end of the program, every frame is of interest.
        let calls = if traveller.ending.is_some() && !shown.last().is_some_and(has_source) {
            Calls::Into
        } else {
            calls
        };
        let reader = LineReader {
            sources: wants_source.then_some(&**sources),
            calls,
            depth: traveller.machine.depth(),
            start,
        };
        let mut arrival = match direction {
            Direction::Forward => {
                search(traveller, stops, direction, &|it| reader.judge(it, |line| *line != reader.start))?
            }
            Direction::Backward => search(traveller, stops, direction, &|it| reader.judge(it, |_| true))?,
        };
        // That was the last moment of the line. Its first follows the last moment of another.
        if let (Direction::Backward, Arrival::Goal, Ok((line, _))) =
            (direction, &arrival, reader.read(traveller))
        {
            let reader = LineReader {
                depth: traveller.machine.depth(),
                start: Line { nest: line.nest.clone(), ..line },
                ..reader
            };
            arrival = search(traveller, stops, direction, &|it| reader.judge(it, |other| *other != line))?;
            if !matches!(arrival, Arrival::Hit(_)) {
                let is_ours = |it: &Traveller| match reader.judge(it, |other| *other == line) {
                    Verdict::NotDeeperThan(depth) => Verdict::NotDeeperThan(depth.max(reader.depth)),
                    verdict => verdict,
                };
                if is_ours(traveller) != Verdict::Here {
                    traveller.find_next(&Quest { goal: &is_ours, stops: &Stops::default() })?;
                }
                focus.hidden = reader.read(traveller).map_or(0, |(_, hidden)| hidden);
                return Ok(Arrival::Goal);
            }
        } else if let Arrival::Goal = arrival {
            focus.hidden = reader.read(traveller).map_or(0, |(_, hidden)| hidden);
        }
        Ok(arrival)
    }

    /// Goes to where an operand, or its NaR, was made.
    pub(crate) fn go_to_origin(&mut self, tag: &Tag, origin: Origin) -> Done<Vec<String>> {
        let op = self.travel(Direction::Backward, |session| session.traveller.seek_origin(tag, origin))?;
        self.focus = Focus { op: Some(op), ..Focus::default() };
        let what = if origin == Origin::OfNar { "the NaR is born in" } else { "it is made by" };
        Ok(vec![format!("{what} {}", self.listing().op(op).text)])
    }

    /// The operand whose NaR the program has faulted on, or else the newest that has a NaR.
    pub(crate) fn suspect(&self) -> Option<Tag> {
        let frame = self.lineage(self.selected().1.level);
        let reads = self
            .ending()
            .and(self.traveller.machine.last_op())
            .map(|(at, op)| &self.listing().op(OpAt { at, op }).reads);
        let read: Vec<_> = reads
            .into_iter()
            .flatten()
            .filter_map(|(position, _)| frame.belt().nth(position.0.into()))
            .collect();
        let has_nar = |tag: &&Tag| bad_nar(&tag.operand).is_some();
        let has_none = || read.iter().copied().find(|tag| tag.operand.nar().is_some());
        read.iter().copied().find(has_nar).or_else(has_none).or_else(|| frame.belt().find(has_nar)).cloned()
    }
}
