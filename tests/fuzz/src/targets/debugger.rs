//! Debugger commands, one a line, carried out on small programs that end.

use std::io;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use millsim::{Compiler, Example, Member, Specializer, internal};
use millsim_debugger::{COMMANDS, Session, Sources, Subject, run_script};
use millsim_host::Options;
use millsim_machine::Engine;
use millsim_members::{Image, conasm, encoding};

use crate::{Form, Target, Verdict, verdict};

pub const TARGET: Target = Target { name: "debugger", form: Form::Text, seeds, check };

const MOST_LINES: usize = 60;
/// A move may rightly take minutes, as a million steps backwards do. After so many reports of progress in one
/// script, each move is interrupted at its next, as a user would do.
const MOST_REPORTS: u32 = 100;

/// Loops, calls and spills, and then stores a NaR.
const FAULT: &str = "writable @total { zero(8) }
writable @table { zero(64) }
routine @main {
entry:
    con(w, 40) %n, scratchf(16);
    br(loop, [%n]);
loop(%i: w):
    con(d, @total) %at, sub(%i, 1) %next, store([%at], %i), spill(%i, 0);
    rd(b8, none) %lanes, neq(%next, 0) %more;
    brtr(%more, loop, [%next]);
    rd(d, 0) %null, load(w, [%null]) %bad; nop; nop;
    store([%null], %bad);
    retn(%bad);
}
routine @__mill_start { call(@main) %status; retn(%status); }";

const WILD_JUMP: &str = "routine @__mill_start { con(d, 0x80000003) %to; call(%to); retn(); }";

struct Program {
    name: &'static str,
    image: Image,
    member: millsim_members::Member,
    engine: Engine,
    source: &'static str,
}

static PROGRAMS: LazyLock<[Program; 4]> = LazyLock::new(|| {
    let built_in = |name, member, engine| {
        let specializer = Specializer::new(Member::builtin(member).expect("it is built in"));
        let image = Compiler::new().image(&[name], &specializer).expect("it is built in");
        let ((image, member), example) =
            (internal::image(&image), Example::named(name).expect("it is built in"));
        Program { name, image: image.clone(), member: member.clone(), engine, source: example.source() }
    };
    let assembled = |name, source, engine| {
        let member = millsim_members::Member::builtin("silver").expect("it is built in");
        let program = conasm::assemble(source, "test.con", &member).unwrap_or_else(|error| panic!("{error}"));
        Program {
            name,
            image: encoding::link(&program, &member).expect("it is whole"),
            member,
            engine,
            source,
        }
    };
    [
        built_in("queens", "tin", Engine::Step),
        built_in("phases", "gold", Engine::Step),
        assembled("fault", FAULT, Engine::Eager),
        assembled("wild", WILD_JUMP, Engine::Step),
    ]
});

const SCRIPTS: &[&str] = &[
    "# queens\nbreak main\nrun\nstep 9\nnext 3\nbt 5\nup\ninfo locals\ndown\nlist queens.c:20\nrs 4\nrn\nfinish\nrf\nlist",
    "# queens\ngoto end\nbt\nframe 1\ninfo scratchpad\nmade b1\nrsi 30\ngoto -50\ninfo output\ndisassemble main\nrc",
    "# queens\ntbreak queens.c:15 if $cycle > 900\ncatch mispredict\nignore 2 3\nc 2\nrc\ndisable 2\nenable\ndelete 2\ni b",
    "# queens\nwatch *(long *)($sp + 8)\nc 3\nrc\nx/4xg $fp\nx/2s *(char **)$dp\nprint (char *)b1\nprint/x $inp - $outp",
    "# fault\nc\nborn\ninfo flight\nc\nmade %null\ngoto end\ninfo timeline\nrp 2\ninfo counters\ninfo registers",
    "# fault\nwatch total if total < 9\ncatch nar\nbreak main:loop+1\ncondition 3 i == 7\nc\nprint b1[7]\nc 99\nrc 2",
    "# fault\nwatch table\nwatch *(char *)0xfffffffffffffff0\nbreak *main\nrun\nrun\nformat hex\nx/3dh table\np &total",
    "# fault\np -(1 << 127) / -1 % ~0 >> 2 | 'a' ^ '\\n' & !0b11\np (float)1.5e-3 * 2.f\np ((int *)table)[3] <= 010 || 1",
    "# wild\nc\nbt\nlist\ndisassemble\ninfo belt\nrp\nstep\nrs",
];

fn seeds() -> Vec<Vec<u8>> {
    let commands = COMMANDS.iter().map(|command| {
        format!("# phases\nstepi 3\n{}\n{}\ninfo belt\n", command.names[0], command.examples.join("\n"))
    });
    commands.chain(SCRIPTS.iter().map(|script| format!("{script}\nhelp x"))).map(String::into_bytes).collect()
}

fn session(program: &Program) -> Session<'_> {
    let &Program { name, ref image, ref member, engine, source } = program;
    let sources = Sources::new(move |file| (!file.starts_with("libc")).then(|| source.into()));
    let options = Options { arguments: vec![name.into(), "4".into()], ..Options::default() };
    let mut session = Session::new(Subject { image, member, options, engine, sources }).expect("it starts");
    let mut reports = 0..MOST_REPORTS;
    session
        .on_progress(move |_| reports.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(())));
    session
}

/// The first line chooses the program. A script counts as accepted if its last command is.
fn check(input: &[u8]) -> Verdict {
    let text = String::from_utf8_lossy(input);
    let lines: Vec<_> = text.lines().take(MOST_LINES).collect();
    let named = PROGRAMS.iter().find(|program| lines.first().is_some_and(|line| line.contains(program.name)));
    let program = named.unwrap_or(&PROGRAMS[input.len() % PROGRAMS.len()]);
    // A script ends at its first refusal, and at the screen a user goes on.
    _ = run_script(&mut session(program), &lines.join("\n"), io::sink());
    let (mut session, mut last) = (session(program), Verdict::Refused);
    for line in lines {
        let reply = session.execute(line);
        let said =
            reply.as_ref().map_or_else(|trouble| vec![trouble.to_string()], |reply| reply.lines.clone());
        assert!(
            !said.iter().chain(&session.whereabouts()).any(|line| line.contains(char::is_control)),
            "{line}"
        );
        last = verdict(reply);
    }
    last
}
