//! Bounds that are worked out by hand. Each program is its own start routine, so no library code runs.

use millsim::{Compiler, Member, Module, Run, Specializer};

/// The bound when `%n` is `count`, after checking that real code does not beat it.
#[track_caller]
fn bound(member: &str, count: usize, body: &str) -> u64 {
    let text = format!(
        "data @cells size 4096 align 8\n\
         func @square(%x: w) -> w noinline {{\n %y = mul %x, %x\n retn %y\n}}\n\
         func @__mill_start(%n: w, %p: p, %q: p) -> w {{\n{}\n}}",
        body.replace(';', "\n")
    );
    let module = Module::from_genasm(&text, "case.gen").unwrap_or_else(|error| panic!("{error}"));
    let module = Compiler::new().link_modules(&[("case", &module)]).unwrap();
    let (member, run) = (Member::builtin(member).unwrap(), Run::new("case").arguments(vec!["x"; count - 1]));
    let bound = run.lower_bound(&module, &member).unwrap();
    let outcome = run.simulate(&Specializer::new(member).image(&module).unwrap()).unwrap();
    assert!(outcome.statistics.instructions().unwrap() >= bound, "{bound}: {outcome:?}");
    bound
}

/// What ten more iterations add. `work` makes `%y` from `%x`, and `%at` steps through `@cells`.
#[track_caller]
fn ten_iterations(member: &str, work: &str) -> u64 {
    let body = format!(
        "br again(%n, %n, @cells); again(%i: w, %x: w, %at: p):; {work}; %next = lea [%at + 4]
         %j = sub %i, 1; %more = neq %j, 0; br %more, again(%j, %y, %next), done; done:; retn %y"
    );
    bound(member, 30, &body) - bound(member, 20, &body)
}

#[test]
fn straight_code_takes_its_critical_path_or_its_slots() {
    assert_eq!(bound("gold", 1, "retn %n"), 1);
    assert_eq!(bound("gold", 1, "%a = mul %n, %n; %b = add %a, %n; retn %b"), 3 + 1);
    let tree = "%a = xor %n, 1; %b = or %n, 2; %c = and %n, 3; %d = sub %n, 4
                %e = add %a, %b; %f = add %c, %d; %g = xor %e, %f; retn %g";
    assert_eq!(["tin", "copper", "gold"].map(|member| bound(member, 1, tree)), [7, 4, 3]);
}

#[test]
fn a_chain_through_the_phases_is_one_instruction() {
    let chain = "%a = add %n, 1000; %b = pick %n, %a, %n; store [@cells], %b; retn %b";
    assert_eq!(bound("gold", 1, chain), 1);
}

#[test]
fn a_callee_takes_its_own_instructions_and_none_of_its_callers() {
    assert_eq!(bound("gold", 1, "%a = call @square(%n); %b = call @square(%a); retn %b"), 1 + 2 * 3);
}

#[test]
fn only_what_the_path_needs_counts() {
    let body = "%slow = mul %n, %n; br %n, odd, even; odd:; retn %slow; even:; retn 0";
    assert_eq!([1, 2].map(|count| bound("gold", count, body)), [3, 1]);
}

#[test]
fn a_load_waits_only_for_a_store_that_it_may_overlap() {
    let after = |address| format!("%a = mul %n, %n; store [%p], %a; %b = load w [{address}]; retn %b");
    assert_eq!(bound("gold", 1, &after("%q")), 3 + 1);
    assert_eq!(bound("gold", 1, &after("%p + 4")), 3);
}

#[test]
fn an_iteration_costs_its_slots_or_its_recurrence() {
    assert_eq!(ten_iterations("gold", "%y = xor %x, %i"), 10);
    assert_eq!(ten_iterations("gold", "%y = mul %x, %i"), 30);
    assert_eq!(ten_iterations("gold", "%a = mul %i, %i; %y = xor %x, %a"), 10);
    assert_eq!(ten_iterations("tin", "%a = mul %i, %i; %y = xor %x, %a"), 40);
}

#[test]
fn a_recurrence_may_go_through_memory() {
    let copy = |from, to| format!("%a = load w [%at + {from}]; %y = mul %a, %a; store [%at + {to}], %y");
    assert_eq!(ten_iterations("gold", &copy(0, 4)), 10 * (1 + 3));
    assert_eq!(ten_iterations("gold", &copy(4, 0)), 10);
}

#[test]
fn each_iteration_is_charged_for_the_path_that_it_took() {
    let every_other = "br %i, slow, joined(%x); slow:; %a = mul %x, %x; br joined(%a); joined(%y: w):";
    assert_eq!(ten_iterations("gold", every_other), 5 * 3);
}
