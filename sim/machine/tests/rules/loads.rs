//! Addresses, retire stations and the `alias` rule.

use crate::harness::{assert_faults, cold, results, warm};

const TABLE: &str = "--- constant @table align 64 { b(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11) zero(500) }";

#[test]
fn an_address_is_base_plus_scaled_index_plus_offset() {
    // 2 x 4 - 1 is 7, and the two bytes there, which are not aligned, are 7 + 8 x 256.
    let text = format!("con(d, @table), con(b, 2), load(h, [b1 + b0 * 4 - 1]); nop; retn(b0); {TABLE}");
    assert_eq!(results("gold", &text), "h(2055)");
    // The index is zero-extended.
    assert_eq!(results("gold", "rd(d, 0), rd(b, -1), lea([b1 + b0 * 16]), retn(b0);"), "d(4080)");
}

#[test]
fn a_load_sees_the_stores_and_calls_before_the_instruction_of_its_retire() {
    let text = "stackf(16); load(w, [fp], 4) %x, lea([fp]) %p; con(w, 1) %one, store([fp], %one);
                call(@set, %p); con(w, 3) %three, store([fp], %three), retn(%x);
                --- routine @set { con(w, 2), store([b1], b0), retn(); }";
    assert_eq!(results("gold", text), "w(2)");
}

#[test]
fn stores_act_in_slot_order() {
    let text = "stackf(16), con(w, 1), con(w, 2), store([fp], b1) slot 5, store([fp], b0) slot 4;
                load(w, [fp]); nop; retn(b0);";
    assert_eq!(results("gold", text), "w(1)");
}

#[test]
fn permission_is_as_of_the_retire() {
    // The bytes at `sp` are in no frame at the issue, but are at the retire, where the load has to start
    // afresh: 3 - 1 cycles.
    let text = "rd(sp), load(w, [b0]); stackf(16); retn(b0);";
    assert_eq!((results("gold", text).as_str(), warm("gold", text).stalls.load), ("w(0)", 2));
    let text = "con(d, 16), alloca(b0); load(w, [b0]); dealloca(b0); retn(b0);";
    assert_eq!(results("gold", text), "w(NaR(bad address))");
}

#[test]
fn a_load_without_permission_touches_no_cache_and_such_a_store_faults() {
    let counters = warm("gold", "rd(d, 1), load(w, [b0]); nop; retn();");
    assert_eq!((counters.cycles, counters.caches.d1), (3, Default::default()));
    assert_faults("gold", &format!("con(d, @table), store([b0], b0), retn(); {TABLE}"), "read-only");
}

#[test]
fn late_data_stalls_the_retire_whether_it_is_wanted_or_not() {
    // DRAM takes 300 cycles from the issue, of which the delay covers 3, or 10.
    let with = |delay: usize| {
        format!("con(d, @table), load(w, [b0], {delay}); {} retn(); {TABLE}", "nop;".repeat(delay - 2))
    };
    assert_eq!(cold("gold", &with(3)).stalls.load, 297);
    assert_eq!(cold("gold", &with(10)).stalls.load, 290);
    assert_eq!(warm("gold", &with(3)).stalls.load, 0);
}

#[test]
fn a_load_that_never_retires_never_stalls() {
    assert_eq!(cold("gold", &format!("con(d, @table), load(w, [b0]); retn(); {TABLE}")).stalls.load, 0);
    let text = format!("con(d, @table), load(w, [b0], tag 1); nop; nop; refuse(tag 1); retn(); {TABLE}");
    assert_eq!(cold("gold", &text).stalls.load, 0);
}

#[test]
fn misses_overlap() {
    // The second load's line comes a cycle after the first's, and it retires a cycle later.
    let text = format!("con(d, @table), load(w, [b0]); load(w, [b0 + 64]); nop; retn(); {TABLE}");
    let counters = cold("gold", &text);
    assert_eq!((counters.stalls.load, counters.caches.d1.misses), (297, 2));
}

#[test]
fn a_line_on_its_way_is_not_ready_before_it_arrives() {
    // The first load starts the miss and never retires. The second issues a cycle later: 297 - 1.
    let text = format!("con(d, @table), load(w, [b0], 20); load(w, [b0 + 8]); nop; retn(); {TABLE}");
    let counters = cold("gold", &text);
    assert_eq!((counters.stalls.load, counters.caches.d1.misses, counters.caches.d1.hits), (296, 1, 1));
}

#[test]
fn a_load_that_spans_lines_waits_for_both() {
    let text =
        format!("con(d, @table) %p, load(w, [%p]); nop; nop; load(d, [%p + 60]); nop; retn(); {TABLE}");
    let counters = cold("gold", &text);
    assert_eq!((counters.stalls.load, counters.caches.d1.misses, counters.caches.d1.hits), (2 * 297, 2, 1));
}

#[test]
fn a_callees_time_hides_a_miss() {
    // Between issue and retire come 4 more instructions and two missing predictions of 5.
    let text = format!(
        "con(d, @table), load(w, [b0]), call(@f); nop; retn(); {TABLE} routine @f {{ nop; nop; nop; retn(); }}"
    );
    let counters = cold("gold", &text);
    assert_eq!(counters.stalls.load, 297 - 4 - 10);
}

#[test]
fn a_tagged_load_waits_for_its_pickup() {
    let text = "stackf(16); load(w, [fp], tag 2), br(next);
                next: con(w, 7), store([fp], b0); nop; nop; nop; pickup(tag 2), retn(b0);";
    assert_eq!(results("gold", text), "w(7)");
    // A pickup in the next instruction is a delay of 2, one short of a hit.
    assert_eq!(warm("gold", "stackf(16); load(w, [fp], tag 2); pickup(tag 2), retn();").stalls.load, 1);
}

#[test]
fn a_tag_names_one_load() {
    assert_faults("gold", "pickup(tag 0), retn();", "not waiting (tag 0)");
    assert_faults(
        "gold",
        "load(w, [dp], tag 0); refuse(tag 0); refuse(tag 0), retn();",
        "not waiting (tag 0)",
    );
    assert_faults("gold", "load(w, [dp], tag 0); load(w, [dp], tag 0), retn();", "in use (tag 0)");
    let text = format!(
        "con(d, @table) %p, load(b, [%p + 1], tag 0); load(b, [%p + 2], tag 0), pickup(tag 0);
         pickup(tag 0), retn(b1, b0); {TABLE}"
    );
    assert_eq!(results("gold", &text), "b(1) b(2)");
}

#[test]
fn a_load_holds_its_station_through_its_retire() {
    // The first holds it in instructions 0 to 2.
    let member = "gold retire_stations=1";
    assert_faults(member, "load(w, [dp]); nop; load(w, [dp]); retn();", "all 1 retire stations");
    assert_eq!(results(member, "load(w, [dp]); nop; nop; load(w, [dp]); retn();"), "");
}

#[test]
fn a_callee_or_a_loop_has_every_station() {
    // With one station the caller's load gives it up, and asks again at the return; it retires in the next
    // cycle, one short of a hit. With two it keeps its own.
    let text = "stackf(16); load(w, [fp]); call(@f); retn(); --- routine @f { load(w, [dp]); nop; retn(); }";
    assert_eq!(warm("gold retire_stations=1", text).stalls.load, 1);
    assert_eq!(warm("gold retire_stations=2", text).stalls.load, 0);
    assert_eq!(
        results("gold retire_stations=1", "load(w, [dp]), inner(loop); loop: load(w, [dp]), retn();"),
        ""
    );
}

#[test]
fn a_load_is_not_ready_sooner_than_a_hit_after_a_store() {
    // The load retires in instruction 3. After a store in 2 the data is usable in 5, not 4.
    let with = |first, second| {
        let text = format!("stackf(16), rd(w, 1); load(w, [fp + 4]), {first}; {second}; retn();");
        warm("gold", &text).stalls.alias
    };
    assert_eq!(with("nop", "store([fp + 4], b0)"), 1);
    assert_eq!(with("nop", "store([fp + 1], b0)"), 1);
    assert_eq!(with("nop", "store([fp], b0)"), 0);
    assert_eq!(with("store([fp + 4], b0)", "nop"), 0);
}
