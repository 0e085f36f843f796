//! What the keys do.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::{Program, TO_LAST_STORE};

#[test]
fn each_move_key_runs_its_command_and_its_capital_the_reverse() {
    let program = Program::copy();
    let commands = ["phase", "stepi", "nexti", "step", "next", "finish", "continue"];
    for (key, command) in "piosnfc".chars().zip(commands) {
        for (key, command) in
            [(key, command.to_owned()), (key.to_ascii_uppercase(), format!("reverse-{command}"))]
        {
            let [mut pressed, mut typed] = [(); 2].map(|()| program.open(80, 24));
            let before = pressed.types(TO_LAST_STORE).screen.session.now();
            pressed.types(&key.to_string());
            typed.types(TO_LAST_STORE).types(&format!(":{command}\n"));
            assert_eq!(pressed.text(), typed.text(), "{key}");
            assert_eq!(pressed.screen.session.now() < before, key.is_uppercase(), "{key}");
        }
    }
}

#[test]
fn b_sets_and_deletes_a_breakpoint_at_either_cursor() {
    let program = Program::copy();
    let mut user = program.open(80, 24);
    user.types("↓↓↓b").sees("breakpoint 1, copy.c:20").sees("●20").types("c").sees("●20▶");
    user.types("b").sees("deleted breakpoint 1").misses("●");
    user.types("C\t↓↓↓↓b").sees("breakpoint 2, __mill_start+1").sees("●1").types("b").misses("●");
}

#[test]
fn the_chosen_operand_leads_to_its_maker_and_to_its_memory() {
    let program = Program::copy();
    let mut user = program.open(80, 24);
    user.types("ii").sees("copy, copy.c:9").types("\t\t↓x").sees("Memory 0x").sees("text").sees(".Belts,");
    user.types("m").sees("it is made by con(d, @text)").sees("19·    copy(buffer");
}

#[test]
fn all_panes_follow_the_chosen_frame() {
    let program = Program::copy();
    let mut user = program.open(160, 50);
    user.types(TO_LAST_STORE).misses("%answer").types("2↓").matches("caller");
    user.types("↑").sees("%kept").misses("%answer");
}

#[test]
fn the_command_line_edits_recalls_and_repeats() {
    let program = Program::copy();
    let mut user = program.open(80, 24);
    user.types(":pri\t1+3←←0→→⌫4").sees(":print 10+4").types("\n").sees("10+4 = 14");
    user.types(":stepi\n:dra↑").sees(":stepi").types("↑").sees(":print 10+4").types("↓↓").sees(":dra");
    user.press(KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL)).types("\n\n");
    assert_eq!(user.screen.session.now().instruction, 3);
    user.types(":brake\n").sees("error: there is no command `brake`").types(":quit⎋");
    assert!(!user.screen.has_quit());
    assert!(user.types(":quit\n").screen.has_quit());
}

#[test]
fn a_long_reply_covers_the_panes_and_list_turns_the_source() {
    let program = Program::copy();
    let mut user = program.open(80, 24);
    user.types(":help\n").sees("lines 1 to").misses("Belt").press(KeyCode::End).sees("quit, q").types("⎋");
    user.misses("char byte").types(":list copy\n").sees("char byte").types("⎋").misses("char byte");
}

#[test]
fn ctrl_c_is_no_error_when_nothing_runs() {
    let (program, key) = (Program::copy(), KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL));
    program.open(80, 24).press(key).sees("q quits").misses("error");
}

#[test]
fn in_conasm_the_line_is_that_of_the_next_instruction() {
    let program = Program::new(
        "routine @__mill_start {
            nop;
            con(w, 6) %six;
            mul(%six, %six) %square; nop;
            // nop;
            nop;

            nop; br(last, [%square]);
        last(%result): nop;
            retn(%result);
        }",
    );
    let mut user = program.open(80, 24);
    for (key, lines) in
        [("i", &[2, 3, 4, 4, 6, 8, 8, 9][..]), ("S", &[10, 9, 8, 6, 4, 3]), ("s", &[2, 3, 4, 6, 8, 9])]
    {
        for line in lines {
            user.sees(&format!("test.con:{line} ")).sees(&format!("{line}▶")).types(key);
        }
    }
    user.types(":break 3\nC").sees("breakpoint 1, test.con:3").sees("● 3▶");
}
