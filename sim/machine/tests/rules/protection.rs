//! Turfs, portals and the PLB.

use crate::harness::{assert_faults, cold, results, warm};

/// `client` runs with 7 in the first word of its data frame at `%p`, a new `%turf`, and a `%portal` to `service`.
fn with_service(client: &str, service: &str) -> String {
    format!(
        "stackf(16), con(w, 7) %seven, store([fp], %seven), outcall(turf) %turf;
         con(d, @service) %entry, con(d, 4) %four, lea([fp]) %p, outcall(portal, %turf, %entry) %portal;
         {client} --- routine @service {{ {service} }} writable @global {{ w(5) }}"
    )
}

const READ: &str = "load(w, [b0]); nop; retn(b0);";
const DENIED: &str = "w(NaR(bad address))";

#[test]
fn a_portal_call_switches_turf_until_it_returns() {
    let text = with_service("call(%portal) %in; rd(turf) %out, retn(%in, %out);", "rd(turf), retn(b0);");
    assert_eq!(results("gold", &text), "d(1) d(0)");
}

#[test]
fn a_turf_has_its_own_data() {
    let client = "store([dp], %seven); call(%portal) %x; retn(%x);";
    assert_eq!(results("gold", &with_service(client, "load(w, [dp]); nop; retn(b0);")), "w(5)");
}

#[test]
fn a_service_cannot_touch_its_clients_stack() {
    let client = "call(%portal, %p) %x; retn(%x);";
    assert_eq!(results("gold", &with_service(client, READ)), DENIED);
    assert_faults("gold", &with_service(client, "store([b0], b0), retn(b0);"), "stack of turf 0");
}

#[test]
fn a_pass_lasts_for_one_call() {
    let client =
        "pass(r, %p, %four), call(%portal, %p) %first; call(%portal, %p) %second; retn(%first, %second);";
    assert_eq!(results("gold", &with_service(client, READ)), format!("w(7) {DENIED}"));
}

#[test]
fn a_grant_lasts_until_it_is_revoked_and_is_exact_to_the_byte() {
    let client = "grant(r, %turf, %p, %four), lea([%p + 1]) %off; call(%portal, %p) %a; call(%portal, %p) %b;
                  call(%portal, %off) %c; revoke(%turf, %p, %four), call(%portal, %p) %d; retn(%a, %b, %c, %d);";
    assert_eq!(results("gold", &with_service(client, READ)), format!("w(7) w(7) {DENIED} {DENIED}"));
}

#[test]
fn the_window_is_lent_to_the_callee() {
    let client = "args(16), store([outp], %seven); call(%portal) %x; retn(%x);";
    let text = with_service(client, "load(w, [inp]); nop; retn(b0);");
    assert_eq!(results("gold", &text), "w(7)");
    // It is well known, so the only miss is the portal's.
    assert_eq!(cold("gold", &text).stalls.protection, 20);
}

#[test]
fn a_portal_call_and_its_return_are_never_predicted() {
    // Each call of `main` makes a new turf and portal, but the code is the same.
    let text = with_service("call(%portal); retn();", "retn();");
    assert_eq!(warm("gold", &text).stalls.mispredict, 2 * 5);
}

#[test]
fn the_plb_holds_portals_and_granted_regions() {
    // Three calls use the portal and the region in turn. One entry cannot hold both.
    let client = format!("grant(r, %turf, %p, %four); {} retn();", "call(%portal, %p) _;".repeat(3));
    let text = with_service(&client, READ);
    assert_eq!(cold("gold", &text).stalls.protection, 2 * 20);
    assert_eq!(cold("gold plb.entries=1", &text).stalls.protection, 6 * 20);
}

#[test]
fn only_a_refusal_outside_the_turfs_own_memory_misses_the_plb() {
    let loading =
        |address| warm("gold", &format!("{address}, load(w, [b0]); nop; retn();")).stalls.protection;
    assert_eq!(loading("rd(d, 0)"), 0);
    assert_eq!(loading("rd(sp)"), 0);
    assert_eq!(loading("rd(d, -1)"), 20);
}

#[test]
fn unwind_does_not_cross_a_portal() {
    let client =
        "rd(frame) %frame, con(d, caught) %target, call(%portal, %frame, %target), retn(); caught: retn();";
    assert_faults("gold", &with_service(client, "unwind(b0, b1, b0);"), "across a portal");
}
