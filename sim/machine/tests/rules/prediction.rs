//! Exit prediction, run-ahead and `resume`.

use crate::harness::{cold, warm};

fn counted_loop(turns: u32) -> String {
    format!(
        "con(w, {turns}), br(loop); loop: sub(b0, 1), eql(b0, 1), brtr(b0, done), br(loop, b1); done: retn();"
    )
}

#[test]
fn a_predicted_loop_runs_once_a_cycle() {
    // The way in and the first way round are missing, and the way out is wrong.
    let counters = cold("gold", &counted_loop(100));
    let predictions = counters.predictions;
    assert_eq!((predictions.missing, predictions.right, predictions.wrong), (2, 98, 1));
    assert_eq!(counters.cycles, 300 + (1 + 100 + 1) + 3 * 5);
    // Confidence outlasts the one wrong exit, so the next time only the way out costs.
    assert_eq!(warm("gold", &counted_loop(100)).cycles, 102 + 5);
}

#[test]
fn an_entry_is_replaced_when_its_confidence_has_run_out() {
    // `test` goes one way for the counts 20 to 11, and the other for 10 to 1. Full confidence takes three
    // wrong exits to reach 0, and the fourth replaces the entry.
    let text = "con(w, 20), br(test);
                test: gtru(b0, 10), brtr(b0, high, b1), br(low, b1);
                high: sub(b0, 1), br(test);
                low: sub(b0, 1), eql(b0, 1), retntr(b0), br(test, b1);";
    // The return from `main` is no exit, as it has no caller.
    assert_eq!(cold("gold", text).predictions.wrong, 4);
}

#[test]
fn the_same_target_from_another_instruction_is_wrong() {
    // The counts 3 and 1 leave from the first instruction, and 2 from the second.
    let text = "con(w, 3), br(test);
                test: brtr(b0, join); br(join);
                join: sub(b0, 1), eql(b0, 1), retntr(b0), br(test, b1);";
    assert_eq!(cold("gold", text).predictions.wrong, 1);
}

#[test]
fn return_targets_come_from_the_spiller() {
    // Exits: the entry's call, the return, the first return point's call, and the same return to another place.
    let text = "call(@f); call(@f); retn(); --- routine @f { retn(); }";
    let predictions = cold("gold", text).predictions;
    assert_eq!((predictions.missing, predictions.right), (3, 1));
    assert_eq!(warm("gold", text).cycles, 5);
}

#[test]
fn each_call_of_an_instruction_has_a_return_point() {
    // Two calls, two returns and a branch, each with an entry of its own.
    let text =
        "call(@f), call(@g), br(next); next: retn(); --- routine @f { retn(); } routine @g { retn(); }";
    assert_eq!(cold("gold", text).predictions.missing, 5);
    assert_eq!(warm("gold", text).predictions.right, 5);
}

#[test]
fn a_return_costs_a_cycle_if_its_instruction_has_later_ops() {
    let with = |ops| {
        warm("gold", &format!("scratchf(4), rd(w, 1), call(@f), {ops}; retn(); --- routine @f {{ retn(); }}"))
    };
    assert_eq!(with("add(b0, b0)").stalls.resume, 0);
    assert_eq!(with("call(@f)").stalls.resume, 0);
    assert_eq!(with("pick(b0, b0)").stalls.resume, 1);
    assert_eq!(with("spill(b0, 0)").stalls.resume, 1);
    assert_eq!(with("retnfl(b0)").stalls.resume, 1);
}

#[test]
fn entries_that_share_a_row_evict_each_other() {
    let text = "br(a); a: br(b); b: retn();";
    assert_eq!(warm("gold prediction.exits=1", text).predictions.missing, 2);
    assert_eq!(warm("gold", text).predictions.missing, 0);
}

#[test]
fn history_tells_paths_apart() {
    // `test` alternates, and the arrival before it says which way it went last.
    let text = "con(w, 100), br(test);
                test: brtr(b0, odd), br(even);
                even: sub(b0, 1), br(test);
                odd: sub(b0, 1), eql(b0, 1), retntr(b0), br(test, b1);";
    // The first exit makes the entry, with confidence 1; each odd count lowers it, and each even one raises it.
    assert_eq!(cold("gold", text).predictions.wrong, 50);
    assert_eq!(cold("gold prediction.history=1", text).predictions.wrong, 0);
}

#[test]
fn run_ahead_fetches_the_predicted_chain_with_the_first_miss() {
    // `@flush` is twice the size of I$1, and runs last. So the second call misses on its first line, and finds
    // all in L2. The first EBB and its three successors each fill over a line.
    let filler = |count| "con(w, 0x12345678);".repeat(count);
    let (short, long) = (filler(6), filler(400));
    let text = format!(
        "{short} br(a); a: {short} br(b); b: {short} br(c); c: {short} br(flush); flush: {long} retn();"
    );
    let with = |entries| warm(&format!("tin i1.kib=1 prediction.run_ahead={entries}"), &text);
    let (without, ahead) = (with(0), with(4));
    // Each line that is prefetched is there when it is needed, and saves L2's 10 cycles.
    assert!(ahead.caches.prefetched >= 4 * 24 / 16);
    assert_eq!(without.caches.prefetched, 0);
    assert_eq!(without.caches.i1_flow.misses, ahead.caches.i1_flow.misses + ahead.caches.prefetched);
    assert_eq!(without.stalls.fetch - ahead.stalls.fetch, 10 * ahead.caches.prefetched);
}
