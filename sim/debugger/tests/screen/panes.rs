//! Each pane alone, as narrow as at 80x24 and with room to spare.

use millsim_debugger::screen::Pane;

use crate::{Program, TO_LAST_STORE, User, expect_screens};

/// The rows between the header and the tabs.
fn pane_alone(user: &mut User, width: u16) -> String {
    let text = user.resize(width, 20).text();
    let rows = text.lines().skip(1).take(15).collect::<Vec<_>>().join("\n");
    rows.trim_end().to_owned() + "\n\n"
}

#[test]
fn each_pane_is_as_expected() {
    let program = Program::copy();
    for &pane in Pane::ALL {
        let mut user = program.open(80, 24);
        user.types(TO_LAST_STORE).types(":x buffer\nz");
        user.screen.turn_to(pane);
        let name = pane.name().to_lowercase().replace(' ', "-");
        expect_screens(&format!("pane-{name}"), &[36, 80].map(|width| pane_alone(&mut user, width)).concat());
    }
}

#[test]
fn the_belt_marks_reads_drops_and_losses_and_sets_lanes_apart() {
    let program = Program::new(
        "constant @last { w(1, 2) }
         routine @__mill_start {
            con(d, @last) %last, load(w4, [%last + 4]) %edge, rd(w4, none) %nothing;
            rd(w, 0), rd(w, 0), rd(w, 0), rd(w, 0), rd(d, 0) %null, load(w, [%null]) %bad;
            rd(w, 1), rd(w, 1), rd(w, 1), rd(w, 1) %one;
            con(w, 1.5) %half, add(%one, %one) %two;
            retn(%two);
         }",
    );
    let mut user = program.open(80, 30);
    user.types("iiii\t\tz").matches("belt-signed").types("v").sees("0x3fc00000").types("v").sees("1.5");
    user.types("v").matches("belt-signed");
}

#[test]
fn results_in_flight_count_down() {
    let program = Program::new(
        "constant @cell { w(9) }
         routine @__mill_start {
            con(d, @cell) %cell, con(w, 6) %six, mul(%six, %six) %square,
              load(w, [%cell], 5) %late, load(w, [%cell], tag 1);
            nop; nop; nop; nop;
            pickup(tag 1) %picked;
            retn(%square);
         }",
    );
    let mut user = program.open(80, 12);
    user.types("1z");
    let screens = [(); 4].map(|()| user.types("i").text());
    expect_screens("countdowns", &screens.concat());
}

#[test]
fn a_deep_stack_shows_only_the_frames_near_the_chosen_one() {
    let program = Program::new(
        "routine @__mill_start { con(w, 20000) %n, call(@down, %n); retn(%n); }
         routine @down(%n: w) { sub.eqlz(%n, 1) %rest %done, brtr(%done, bottom); call(@down, %rest); retn();
           bottom: retn(); }",
    );
    let mut user = program.open(80, 24);
    user.types(":break down:bottom\nc2").sees("20,001 frames").sees("▶#0 down");
    user.types(":frame 15000\n↓").sees("▶#15001 down").misses("#0 ").sees("15001");
    user.press(crossterm::event::KeyCode::End).sees("▶#20000 __mill_start");
}
