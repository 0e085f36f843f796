//! What the guided tour says, for each stretch of its program's run.

use millsim_host::with_commas;
use ratatui::text::Line;

use super::canvas::{Spans, span, wrap};
use super::look;
use super::panes::Pane;
use crate::Moment;

/// Every lesson has at least so many, so that the panes keep their size.
const TEXT_ROWS: usize = 3;
const LONGEST_LINE: usize = 110;

pub struct Lesson {
    /// The program has no branch, so a moment names a place in it.
    from: Moment,
    pub title: &'static str,
    /// The tab that it talks about.
    pub tab: Option<Pane>,
    text: &'static str,
    /// A key, and what comes after it in the sentence.
    press: (char, &'static str),
}

const fn at(instruction: u64, step: u32) -> Moment {
    Moment { instruction, step }
}

const LESSONS: &[Lesson] = &[
    Lesson {
        from: at(0, 0),
        title: "The belt",
        tab: None,
        text: "A Mill has no general registers. Each result drops onto the front of a belt, which so far holds the \
               program's argc, argv and envp. Above it are some C and its machine code, conAsm. ▶ marks what runs next.",
        press: ('i', "to run one instruction."),
    },
    Lesson {
        from: at(1, 0),
        title: "Drops",
        tab: None,
        text: "The 6 has dropped at position b0, and + marks it as new. An operand never changes: it only moves along \
               as others drop. The cycle count has jumped because the caches start empty, so the machine stalled to \
               fetch its code.",
        press: ('i', "and watch the 6 move to b1."),
    },
    Lesson {
        from: at(2, 0),
        title: "Positions",
        tab: None,
        text: "The add names its operands by position, b1 and b0: %six and %seven are there only for you. It names no \
               place for its result, since every result goes to the front. Capital keys run backwards: try I, and then \
               i to return.",
        press: ('i', "to run the add."),
    },
    Lesson {
        from: at(3, 0),
        title: "Phases",
        tab: None,
        text: "* marks the two operands that the add read. The next instruction has three ops, each in a slot of its \
               own, and each needs the one before. They still issue in one cycle, because they run in phases.",
        press: ('p', "to run just the reader phase."),
    },
    Lesson {
        from: at(3, 1),
        title: "The reader phase",
        tab: None,
        text: "Constants drop first, in the reader phase. The op phase comes next, and can already use the 20. In the \
               conAsm, ✓ marks an op that has run, · one that is still to run, and » the one whose line of C is marked.",
        press: ('p', "to compare 13 with 20."),
    },
    Lesson {
        from: at(3, 2),
        title: "The op phase",
        tab: None,
        text: "13 is less than 20, so a 1 has dropped. The phases are reader, op, call, pick, writer and transfer. A \
               pick chooses between two operands, so a small `if` needs no branch.",
        press: ('p', "to pick the smaller."),
    },
    Lesson {
        from: at(4, 0),
        title: "A deferred load",
        tab: None,
        text: "+ now marks all three drops of that instruction. The belt, cut to eight here, was full, so - marks what \
               was pushed off its end. Next is a load. Memory is slow, so a load says when it is to drop: here, after 3 \
               instructions.",
        press: ('i', "to issue the load."),
    },
    Lesson {
        from: at(5, 0),
        title: "In flight",
        tab: Some(Pane::Flights),
        text: "%five is not on the belt yet. It is in flight, on the right, where it holds a retire station and counts \
               down. It will see memory as of its retire, so even a store in the meantime would be safe.",
        press: ('i', "to run other work, and again to see it retire."),
    },
    Lesson {
        from: at(7, 0),
        title: "A stall",
        tab: Some(Pane::Timeline),
        text: "The load has retired, and its 5 has dropped. The timeline shows the slots that each cycle used. It \
               also shows that this load missed the caches, so the whole machine stalled until the data came.",
        press: ('i', "to call @square."),
    },
    Lesson {
        from: at(8, 0),
        title: "A call",
        tab: Some(Pane::Stack),
        text: "The callee has a belt of its own, which holds only its argument. The caller's belt waits, untouched: type \
               `:up` and Enter to see it. No code saves or restores anything, because the spiller does that.",
        press: ('f', "to finish the call, or i to go through it."),
    },
    Lesson {
        from: at(11, 0),
        title: "A return",
        tab: None,
        text: "The result has dropped on the caller's belt, just as an add's would. Next comes a mistake: a load through \
               a null pointer. Most machines would fault at once.",
        press: ('i', "three times, until that load retires."),
    },
    Lesson {
        from: at(14, 0),
        title: "A NaR",
        tab: None,
        text: "There was no fault. The load has dropped a NaR, Not a Result. So a compiler may load before it knows \
               that a pointer is good: if nothing needs the NaR, it falls off the belt and does no harm.",
        press: ('i', "to add 25 to the NaR."),
    },
    Lesson {
        from: at(15, 0),
        title: "NaRs spread",
        tab: None,
        text: "An op that is given a NaR passes it on, so the sum is one too. Only an op with a lasting effect, such as \
               a store, makes it a fault.",
        press: ('c', "to continue into the store."),
    },
    Lesson {
        from: at(15, 3),
        title: "A fault",
        tab: None,
        text: "The store has faulted, but the mistake was earlier. The debugger can go back.",
        press: ('w', "to go to where the NaR was born."),
    },
];

/// It is at a moment that an earlier lesson has too, so it goes by how the user got there.
const LAST: Lesson = Lesson {
    from: Moment::NEVER,
    title: "Back at the cause",
    tab: None,
    text: "This is the load that made the NaR, with its null pointer at b0. For any operand, choose it with ↑ and ↓, \
           and m goes to where it was made. ? lists all the keys. Next, try `millsim debug sort`, or your own C file.",
    press: ('q', "to end the tour."),
};

impl Lesson {
    pub fn at(now: Moment, last_move: Option<&str>) -> &'static Self {
        if last_move.is_some_and(|command| command.starts_with("born")) {
            return &LAST;
        }
        LESSONS.iter().rfind(|lesson| lesson.from <= now).unwrap_or(&LESSONS[0])
    }

    /// `stalls` are those of the move that led here, and account for a jump in the cycle.
    pub fn heading(&self, stalls: &[(&str, u64)]) -> Spans {
        let number = LESSONS.iter().take_while(|lesson| lesson.from <= self.from).count();
        let number = number + usize::from(self.from == LAST.from);
        let mut spans = vec![span(
            format!(" Tour {number} of {}: {} ", LESSONS.len() + 1, self.title),
            look::NEXT.patch(look::CURSOR),
        )];
        let stalls: Vec<_> =
            stalls.iter().map(|&(cause, cycles)| format!("{} for {cause}", with_commas(cycles))).collect();
        if !stalls.is_empty() {
            spans.push(span(format!(" cycles stalled: {} ", stalls.join(", ")), look::STALL));
        }
        spans
    }

    pub fn lines(&self, room: usize) -> Vec<Line<'static>> {
        let text = wrap(self.text, room.saturating_sub(2).min(LONGEST_LINE));
        let mut lines: Vec<_> = text.into_iter().map(|piece| Line::from(format!(" {piece}"))).collect();
        let (key, rest) = self.press;
        let key = span(format!(" {key} "), look::FOCUSED);
        lines.push(vec![span(" Press ", look::STRONG), key, span(format!(" {rest}"), look::STRONG)].into());
        // A fault's own story needs the rows.
        if lines.len() > 2 {
            lines.resize(lines.len().max(TEXT_ROWS + 1), Line::default());
        }
        lines
    }
}
