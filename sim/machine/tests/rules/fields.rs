//! Every field of a member changes some result.

use millsim_members::Member;

use crate::harness::{self, calls, show, try_image};

/// What two calls return and count, or only that the program does not fit the member.
fn observe(member: &Member, text: &str) -> Option<Vec<String>> {
    let image = try_image(member, text).ok()?;
    let describe = |(outcome, counters)| format!("{} {counters:?}", show(&outcome));
    Some(calls(member, &image, 2).into_iter().map(describe).collect())
}

/// Drops a marker in each instruction after `op`, so that the belt shows when its result came.
fn timed(op: &str) -> String {
    let markers: String = (0..24).map(|count| format!("con(b, {count});")).collect();
    let belt: Vec<String> = (0..26).map(|position| format!("b{position}")).collect();
    format!("{op}; {markers} retn({});", belt.join(", "))
}

/// So many of an op in one instruction.
fn side_by_side(op: &str, count: usize) -> String {
    format!("scratchf(8), rd(w, 1); {}; retn();", vec![op; count].join(", "))
}

/// Loads from so many lines, `step` bytes apart.
fn striding(lines: u32, step: u32) -> String {
    format!(
        "con(d, {lines}) %n, lea([dp]) %p, br(loop, %n, %p);
         loop(%n: d, %p): load(w, [%p]), sub(%n, 1) %m, lea([%p + {step}]) %q, eql(%n, 1) %end; nop; retntr(%end), br(loop, %m, %q);
         --- writable @data {{ zero({}) }}",
        lines * step
    )
}

/// Another value for a field of Gold, with any other settings that it needs on both sides, and a program that shows it.
fn probe(key: &str) -> (&'static str, &'static str, String) {
    let straight = |count| format!("br(a); a: {} br(b); b: retn();", "con(w, 0x12345678);".repeat(count));
    let recursion = "stackf(16), rd(w8, 1), rd(w8, 1), call(@main), retn();".to_owned();
    let portal = "outcall(turf) %t, con(d, @f) %f, con(d, @g) %g; outcall(portal, %t, %f) %p, outcall(portal, %t, %g) %q;
                  call(%p), call(%q), call(%p), retn(); --- routine @f { retn(); } routine @g { retn(); }".to_owned();
    let latency = |op| ("9", "", timed(op));
    match key {
        "belt" => ("16", "", "retn(b20);".into()),
        "widest_scalar" => ("8", "", "rd(d, 1), adduw(b0, b0), retn(b0);".into()),
        "widest_operand" => ("16", "", "rd(w8, 1), retn();".into()),
        "scratchpad" => ("64", "", "scratchf(128), retn();".into()),
        "retire_stations" => ("1", "", side_by_side("load(w, [dp])", 2)),
        "longest_deferral" => ("5", "", "load(w, [dp], 6), retn();".into()),
        "reader_slots" => ("1", "", side_by_side("rd(w, 0)", 2)),
        "pick_slots" => ("1", "", side_by_side("pick(b0, b0)", 2)),
        "writer_slots" => ("1", "", side_by_side("spill(b0, 0)", 2)),
        "exu.slots" | "exu.alu" => ("2", "", side_by_side("add(b0, b0)", 3)),
        "exu.shift" => ("1", "", side_by_side("shiftl(b0, b0)", 2)),
        "exu.count" => ("1", "", side_by_side("popcount(b0)", 2)),
        "exu.shuffle" => ("1", "", side_by_side("shuffle(b0, b0)", 2)),
        "exu.multiply" => ("1", "", side_by_side("mul(b0, b0)", 2)),
        "exu.divide" => ("0", "", side_by_side("divu(b0, b0)", 1)),
        "exu.float" => ("1", "", side_by_side("addf(b0, b0)", 2)),
        "flow.slots" | "flow.load_store" => ("2", "", side_by_side("load(w, [dp])", 3)),
        "flow.control" => ("1", "", side_by_side("retnfl(b0)", 2)),
        "latency.alu" => latency("rd(w, 1), add(b0, b0)"),
        "latency.shift" => latency("rd(w, 1), shiftl(b0, b0)"),
        "latency.count" => latency("rd(w, 1), popcount(b0)"),
        "latency.lea" => latency("lea([dp])"),
        "latency.saturate" => latency("rd(w, 1), addss(b0, b0)"),
        "latency.reshape" => latency("rd(w2, 1), narrowv(b0, b0)"),
        "latency.shuffle" => latency("rd(w2, 1), shuffle(b0, b0)"),
        "latency.multiply_w" => latency("rd(w, 1), mul(b0, b0)"),
        "latency.multiply_d" => latency("rd(d, 1), mul(b0, b0)"),
        "latency.multiply_q" => latency("rd(q, 1), mul(b0, b0)"),
        "latency.divide_w" => latency("rd(w, 1), divu(b0, b0)"),
        "latency.divide_d" => latency("rd(d, 1), divu(b0, b0)"),
        "latency.float_compare" => latency("rd(w, 1), eqlf(b0, b0)"),
        "latency.float_add" => latency("rd(w, 1), addf(b0, b0)"),
        "latency.float_convert" => latency("rd(w, 1), floats(w, b0)"),
        "latency.float_multiply_w" => latency("rd(w, 1), mulf(b0, b0)"),
        "latency.float_multiply_d" => latency("rd(d, 1), mulf(b0, b0)"),
        "latency.fused_w" => latency("rd(w, 1), fmaf(b0, b0, b0)"),
        "latency.fused_d" => latency("rd(d, 1), fmaf(b0, b0, b0)"),
        "latency.float_divide_w" => latency("rd(w, 1), divf(b0, b0)"),
        "latency.float_divide_d" => latency("rd(d, 1), divf(b0, b0)"),
        "latency.d1" => latency("load(w, [dp])"),
        "latency.l2" => ("20", "", striding(4, 64)),
        "latency.dram" => ("100", "", "retn();".into()),
        "latency.mispredict" => ("9", "", straight(0)),
        "latency.spill" => ("1", "", "scratchf(4), rd(w, 1), spill(b0, 0); fill(w, 0), retn(b0);".into()),
        "i1.kib" => ("1", "", straight(400)),
        "i1.ways" => ("1", "i1.kib=1 prediction.run_ahead=0", straight(170)),
        "i1.line" => ("16", "", straight(40)),
        "d1.kib" => ("1", "", striding(64, 64)),
        "d1.ways" => ("1", "", striding(2, 65536)),
        "d1.line" => ("32", "", striding(8, 32)),
        "l2.kib" => ("1", "d1.kib=1", striding(64, 64)),
        "l2.ways" => ("1", "d1.ways=1", striding(2, 1 << 20)),
        "memory.valid_bytes" => {
            ("false", "", "rd(w, 1), store([dp], b0), retn(); --- writable @x { w(1) }".into())
        }
        "memory.implicit_zero" => ("false", "", "stackf(640); load(w, [fp]); nop; retn();".into()),
        "memory.backless" => ("false", "", striding(1, 64)),
        "prediction.exits" => ("1", "", straight(0)),
        "prediction.history" => ("1", "", striding(5, 4)),
        "prediction.run_ahead" => ("0", "i1.kib=1", straight(400)),
        "spiller.buffer_belts" | "spiller.operands_per_cycle" => ("2", "spiller.stack_mib=1", recursion),
        "spiller.stack_mib" => ("2", "spiller.stack_mib=1", recursion),
        "plb.entries" => ("1", "", portal),
        "plb.miss" => ("5", "", portal),
        _ => panic!("no program here shows what `{key}` does"),
    }
}

#[test]
fn every_field_changes_a_result() {
    for key in Member::keys().iter().map(|key| key.name).filter(|&key| key != "name") {
        let (value, settings, text) = probe(key);
        let before = harness::member(&format!("gold {settings}"));
        let after = before.with_settings(&[(key, value)]).unwrap();
        harness::image(&before, &text);
        assert_ne!(observe(&before, &text), observe(&after, &text), "`{key}` changes nothing");
    }
}
