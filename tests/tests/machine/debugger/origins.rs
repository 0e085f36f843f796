//! `made` and `born` go to the op that gave the operand, however long ago that was.

use millsim_machine::Engine;

use super::{Case, run};

#[test]
fn the_op_that_made_an_operand_drops_its_value() {
    for line in ["tin mixed.c 12", "gold mixed.c 12", "silver loops.con"] {
        let (case, mut followed) = (Case::new(line), 0);
        let (mut session, _) = case.session(Engine::Eager);
        run(&mut session, "goto end");
        let end = session.cycle();
        for cycle in (1..25).map(|part| end * part / 25) {
            for (frame, position) in [(0, 0), (0, 3), (0, 6), (2, 1)] {
                run(&mut session, &format!("goto {cycle}"));
                if session.execute(&format!("frame {frame}")).is_err() {
                    continue;
                }
                let Some(wanted) = session.frame(session.selected().1.level).belt.get(position).cloned()
                else {
                    continue;
                };
                let story = format!("{line}, b{position} of frame {frame} at cycle {cycle}");
                if let Err(trouble) = session.execute(&format!("made b{position}")) {
                    assert!(
                        ["started", "unwind"].iter().any(|word| trouble.to_string().contains(word)),
                        "{story}: {trouble}"
                    );
                    continue;
                }
                let (op, depth, began) = (session.shown_op(0), session.depth(), session.now());
                let is_dropped = (0..100_000).any(|_| {
                    run(&mut session, "phase");
                    let frame = session.lineage(0);
                    let mut tags = frame.belt().chain(frame.pushed_off(began));
                    session.depth() == depth
                        && tags.any(|tag| {
                            tag.dropper == op && tag.dropped >= Some(began) && tag.operand == wanted
                        })
                });
                assert!(is_dropped, "{story}");
                followed += 1;
            }
        }
        assert!(followed > 30, "{line}: {followed}");
    }
}

#[test]
fn a_fault_leads_to_the_birth_of_its_nar_through_a_long_loop_and_a_call() {
    let case = Case::new("silver loops.con fault");
    let (mut session, _) = case.session(Engine::Compiled);
    assert!(run(&mut session, "continue").contains("stored a NaR (bad address 0x10)"));
    assert!(session.cycle() > 20_000);
    assert_eq!(run(&mut session, "born"), "the NaR is born in load(d, [b0 %wild], 3) %bad");
    assert!(session.now().instruction < 200);
}
