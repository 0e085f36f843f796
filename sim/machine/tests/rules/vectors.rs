//! Vectors on the belt and in memory.

use crate::harness::{results, warm};

#[test]
fn ops_and_picks_work_lane_by_lane() {
    let text = "con(d, @v) %p, load(b4, [%p]) %v; nop; nop;
                add(%v, %v) %twice, gtru(%v, 2) %big, pick(%big, %twice) %picked, retn(%twice, %picked);
                --- constant @v { b(1, 2, 3, 200) }";
    assert_eq!(results("gold", text), "b4(2, 4, 6, 144) b4(None, None, 6, 144)");
}

#[test]
fn a_vector_widen_drops_its_low_half_first() {
    let text =
        "con(d, @v); load(b4, [b0]); nop; nop; widenuv(b0); retn(b1, b0); --- constant @v { b(1, 2, 3, 4) }";
    assert_eq!(results("tin", text), "h2(1, 2) h2(3, 4)");
}

#[test]
fn a_load_is_refused_lane_by_lane() {
    let text = "stackf(16); load(w4, [fp + 8]); nop; retn(b0);";
    assert_eq!(results("gold", text), "w4(0, 0, NaR(bad address), NaR(bad address))");
}

#[test]
fn a_store_skips_none_lanes_and_they_alias_nothing() {
    let text = |offset| {
        format!(
            "stackf(16), rd(w2, 1) %ones, rd(w, none) %none, inject(%ones, 0, %none) %v;
             load(w, [fp + {offset}]) %x; store([fp], %v); retn(%x);"
        )
    };
    assert_eq!((results("gold", &text(0)).as_str(), warm("gold", &text(0)).stalls.alias), ("w(0)", 0));
    assert_eq!((results("gold", &text(4)).as_str(), warm("gold", &text(4)).stalls.alias), ("w(1)", 1));
}

#[test]
fn strcpy_needs_no_scalar_tail() {
    // The string ends at the last readable byte, so the second load has NaRs after the terminator.
    let text = r#"stackf(16), rd(b16, -1) %ones, store([fp], %ones); con(d, @text) %from, lea([fp]) %to, br(loop, %from, %to);
        loop(%from, %to): load(b8, [%from]) %v; nop; nop;
            eql(%v, 0) %zero;
            smearx(%zero) %past %done, rd(b8, none) %none, lea([%from + 8]) %f, lea([%to + 8]) %t,
            pick(%past, %none, %v) %kept, store([%to], %kept), brfl(%done, loop, %f, %t), br(end);
        end: load(b16, [fp]); nop; retn(b0);
        --- constant @text { b(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0) }"#;
    assert_eq!(results("gold", text), "b16(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0, 255, 255, 255, 255, 255)");
}
