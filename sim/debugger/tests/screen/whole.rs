//! Whole screens, at all sizes.

use millsim_debugger::screen::{Colours, Pane, Tour};
use ratatui::style::Color;

use crate::{Program, TO_LAST_STORE, User};

#[test]
fn a_larger_terminal_shows_more_panes() {
    let program = Program::copy();
    let mut user = program.open(80, 24);
    user.types(TO_LAST_STORE).matches("80x24");
    user.resize(120, 40).matches("120x40");
    user.resize(160, 50).matches("160x50");
    Pane::ALL.iter().for_each(|pane| _ = user.sees(&format!("─ {pane} ")));
}

#[test]
fn it_stays_open_after_the_end() {
    let program = Program::copy();
    let mut user = program.open(80, 24);
    user.types("c").matches("ended").types("c").sees("error: the program has ended");
    user.types("C").sees("cycle 0").misses("EXITED").sees("has written nothing");
}

#[test]
fn help_scrolls_and_names_every_command() {
    let program = Program::copy();
    let mut user = program.open(80, 24);
    user.types("?").matches("help");
    let pages = [(); 8].map(|()| user.types(" ").text()).concat();
    assert!(millsim_debugger::COMMANDS.iter().all(|command| pages.contains(command.names[0])), "{pages}");
    user.types("q").sees("Belt");
    assert!(!user.screen.has_quit());
}

#[test]
fn every_size_draws() {
    let (program, tour) = (Program::copy(), Tour::new());
    let mut users = [program.open(80, 24), User::new(tour.screen(Colours::Used).unwrap(), 80, 24)];
    users[0].types(TO_LAST_STORE);
    users[1].types("c");
    let widths = || (0..=14).chain([20, 39, 79, 117, 150, 300]);
    for user in &mut users {
        for keys in
            ["", "2", "3", "4", "5", "6", "7", "z\t", "\t", "\t", "⎋?", ":print 日本語 + a long line", "\n"]
        {
            user.resize(80, 24).types(keys);
            for (width, height) in widths().flat_map(|width| (0..=12).chain([36]).map(move |it| (width, it)))
            {
                user.resize(width, height);
            }
        }
        user.resize(80, 24).sees("Belt");
    }
}

#[test]
fn any_keys_at_any_size_leave_a_screen() {
    let program = Program::copy();
    let keys: Vec<_> = "pPiIoOsSnNfFcCbmwxvz1234567?: \n\t\t⎋⎋⌫↑↓↓←→".chars().collect();
    for seed in 0..8 {
        let (mut random, mut user) = (fastrand::Rng::with_seed(seed), program.open(80, 24));
        for _ in 0..400 {
            user.types(&keys[random.usize(..keys.len())].to_string());
            if random.u8(..16) == 0 {
                user.resize(random.u16(1..170), random.u16(1..55));
            }
        }
        user.resize(80, 24).types("⎋⎋").sees("conAsm");
    }
}

#[test]
fn without_colours_the_signs_say_it_all() {
    let program = Program::copy();
    let is_coloured =
        |user: &User| user.buffer().content.iter().any(|it| (it.fg, it.bg) != (Color::Reset, Color::Reset));
    let [coloured, plain] = [Colours::Used, Colours::Unused].map(|colours| {
        let mut user = User::new(program.screen(colours), 160, 50);
        user.types(TO_LAST_STORE);
        user
    });
    assert!(is_coloured(&coloured) && !is_coloured(&plain));
    assert_eq!(coloured.text(), plain.text());
}

#[test]
fn control_characters_are_shown_as_text() {
    let text = r#"constant @"da\x1bta" { "a\x1b[2J\x07\r\xff\xc2\x9b" }
        routine @__mill_start {
            source c "fun\x1bction" "fi\x07le.c";
        entry:
            rd(d, 1) %file, con(d, @"da\x1bta") %"na\x1bme", con(d, 10) %length,
              outcall(write, %file, %"na\x1bme", %length) %written; [c:1]
            retn(%written); [c:1]
        }"#;
    let program = Program { source: "sou\x1b[1mrce", ..Program::new(text) };
    let mut user = program.open(200, 50);
    user.types("i\t\t↓↓x").sees("fun^[ction, fi^Gle.c:1").sees("sou^[[1mrce").sees(r"a^[[2J^G^M\xff\u{9b}");
    user.sees("da^[ta").types(":\x1b").sees(":^[");
    assert!(!user.text().contains(|character: char| character.is_control() && character != '\n'));
}

#[test]
fn a_deep_fault_leaves_the_panes_in_sight() {
    let program = Program::new(
        "routine @__mill_start { call(@outer); retn(); }
         routine @outer { call(@middle); retn(); }
         routine @middle { call(@inner); retn(); }
         routine @inner { rd(d, 0) %null, load(w, [%null]) %bad; nop; nop; store([%null], %bad); retn(); }",
    );
    let mut user = program.open(80, 24);
    user.types("c").matches("fault").types("w").sees("the NaR is born in load").misses("FAULTED");
}

#[test]
fn a_program_with_no_input_is_said_to_have_met_its_end() {
    let program = Program::new(
        "writable @line { zero(8) }
         routine @__mill_start {
            rd(d, 0) %file, con(d, @line) %line, con(d, 8) %room, outcall(read, %file, %line, %room) %length;
            retn(%length);
         }",
    );
    let open = |input| User::new(program.screen_with_input(input, Colours::Used), 80, 24);
    open(None).misses("note:").types("c").sees("status 0").sees("met end-of-file").sees("< FILE");
    open(Some("abc")).types("c").sees("status 3").misses("note:").types("Cc").sees("status 3");
}

#[test]
fn an_exit_in_the_c_library_says_how_to_go_back() {
    let program = Program::new(
        r#"routine @main { con(w, 3) %status; retn(%status); }
           routine @__mill_start { source c "start" "libc/start.c"; call(@main) %status; [c:5] retn(%status); [c:6] }"#,
    );
    let mut user = program.open(80, 24);
    user.types("c")
        .sees("The program has ended. S goes")
        .misses("library")
        .types("S")
        .sees("1▶routine @main");
}

#[test]
fn a_source_shows_the_same_however_it_was_saved() {
    let clean = Program::copy();
    let saved = format!("\u{feff}{}", clean.source.trim_end().replace("    ", "\t").replace('\n', "\r\n"));
    let other = Program { source: saved.leak(), ..Program::copy() };
    assert_eq!(other.open(160, 50).types(":list 1\n").text(), clean.open(160, 50).types(":list 1\n").text());
}

#[test]
fn wide_characters_keep_tab_stops_and_the_rule_between_panes() {
    let source =
        format!("日\tx\nab\tx\n// {}\n// a{0}\n// e\u{301} שלום\n{}", "語".repeat(60), "\t".repeat(1 << 16));
    let program = Program { source: source.leak(), ..Program::new("routine @__mill_start { retn(); }") };
    let mut user = program.open(80, 24);
    user.sees("…");
    let column = |sign: &str, y: u16| (0..80).find(|&x| user.buffer()[(x, y)].symbol() == sign).unwrap();
    assert_eq!(column("x", 2), column("x", 3));
    assert!((2..8).all(|y| column("│", y) == column("┬", 1)), "{}", user.text());
}
