//! The tour, taken as it says.

use millsim_debugger::screen::{Colours, Tour};

use crate::{User, expect_screens};

/// The key that the lesson asks for.
fn asked_key(screen: &str) -> String {
    let (_, rest) = screen.split_once(" Press  ").unwrap_or_else(|| panic!("no key is asked for:\n{screen}"));
    rest[..1].to_owned()
}

/// Such as `Tour 2 of 15`.
fn heading(screen: &str) -> &str {
    screen.lines().find(|line| line.contains(" Tour ")).unwrap().split_once(':').unwrap().0
}

#[test]
fn the_keys_that_it_asks_for_lead_through_every_lesson() {
    let tour = Tour::new();
    let mut user = User::new(tour.screen(Colours::Used).unwrap(), 80, 24);
    let mut lessons = vec![user.text()];
    for _ in 0..30 {
        user.types(&asked_key(&user.text()));
        if user.screen.has_quit() {
            break;
        } else if heading(&user.text()) != heading(lessons.last().unwrap()) {
            lessons.push(user.text());
        }
    }
    assert!(user.screen.has_quit());
    for (lesson, number) in lessons.iter().zip(1..) {
        assert!(heading(lesson).contains(&format!("Tour {number} of {}", lessons.len())), "{lesson}");
        assert!(!lesson.contains(" below "), "some of the belt is hidden:\n{lesson}");
    }
    expect_screens("tour", &lessons.join("\n"));
}

#[test]
fn the_lesson_follows_any_move() {
    let tour = Tour::new();
    let mut user = User::new(tour.screen(Colours::Used).unwrap(), 80, 24);
    user.types("ii").sees("Positions").types("I").sees(": Drops").types("c").sees(": A fault");
    user.types("w").sees("Back at the cause").types("C").sees(": The belt");
}

#[test]
fn the_cycles_and_the_lines_add_up() {
    let tour = Tour::new();
    let mut user = User::new(tour.screen(Colours::Used).unwrap(), 80, 24);
    user.types("i").sees("cycle 301 │").sees("stalled: 300 for fetch").types("I").misses("stalled:");
    user.types("iiiii").sees("comes in cycle 614").types("ii").sees("cycle 614 │");
    user.types("o").sees("16▶").types("p").sees("17▶").types("i").sees("17▶").types("ii").sees("18▶");
}

#[test]
fn a_lesson_only_borrows_the_tab() {
    let tour = Tour::new();
    let mut user = User::new(tour.screen(Colours::Used).unwrap(), 80, 24);
    user.types("5i").sees("─ Streams").types("iiii").sees("┬─ In flight").types("iiif").sees("─ Streams");
    user.types("I6f").sees("A return").sees("─ Scratchpad");
}
