//! Each operation and terminator, tried in genAsm.

use millsim_host::{Capture, Ending, Host, Options, Streams};
use millsim_interpreter::Interpreter;
use millsim_members::{Operand, Width};
use millsim_module::genasm;

/// Calls `@main`, and gives its results or its story. The first line of `text` is line 1.
fn run_with(text: &str, vector_bytes: u32) -> String {
    let module = genasm::parse_as_source(text, "t.gen").unwrap_or_else(|error| panic!("{error}"));
    let mut interpreter = Interpreter::new(&module, Host::default(), vector_bytes).unwrap();
    interpreter.set_step_limit(10_000_000);
    match interpreter.call("main", &[]) {
        Ok(results) => format!("{results:?}"),
        Err(Ending::Fault(fault)) => fault.to_string(),
        Err(ending) => format!("{ending:?}"),
    }
}

fn run(text: &str) -> String {
    run_with(text, 16)
}

#[track_caller]
fn faults(body: &str, what: &str) {
    let story = run(&format!("func @main() {{\n{body}\n}}\nfunc @f(%x: w) -> w {{\nretn %x\n}}"));
    assert!(story.starts_with(what), "{story}");
}

#[test]
fn an_edge_moves_all_its_arguments_at_once() {
    let text = "func @main() -> (w, w) {
        br loop(0, 1, 2)
    loop(%i: w, %a: w, %b: w):
        %next = add %i, 1
        %more = lssu %i, 3
        br %more, loop(%next, %b, %a), done
    done:
        retn %a, %b
    }";
    assert_eq!(run(text), "[w(2), w(1)]");
}

#[test]
fn calls_have_their_own_values_locals_and_windows() {
    let text = "func @main() -> (w, w) {
        %window = args 4
        store [%window], 5:w
        %sum = call @sum() window %window
        %back = load w [%window]
        retn %sum, %back
    }
    func @sum() -> w {
        local $n size 4 align 4
        %in = window
        %n = load w [%in]
        store [$n], %n
        store [%in], 99:w
        %zero = eql %n, 0
        %out = args 4
        %less = sub %n, 1
        store [%out], %less
        %rest = call @sum() window %out unless %zero
        %own = load w [$n]
        %sum = add %own, %rest
        %result = pick %zero, 0, %sum
        retn %result
    }";
    assert_eq!(run(text), "[w(15), w(99)]");
}

#[test]
fn native_vectors_have_the_given_size_and_none_lanes_are_not_stored() {
    let text = "data @bytes size 64 align 16
    func @main() -> (d, d, d) {
        %size = vectorbytes
        %count = sub %size, 1
        %mask = remaining bv %count
        %ones = con bv 1
        %some = pick %mask, %ones
        store [@bytes], %some
        %first = load d [@bytes]
        %second = load d [@bytes + 8]
        retn %size, %first, %second
    }";
    let (seven, eight) = (0x0001_0101_0101_0101_u64, 0x0101_0101_0101_0101_u64);
    assert_eq!(run_with(text, 8), format!("[d(8), d({seven}), d(0)]"));
    assert_eq!(run_with(text, 16), format!("[d(16), d({eight}), d({seven})]"));
}

#[test]
fn switches_jumps_and_conditions_choose_their_edges() {
    let text = "constant @table { p @main:second }
    func @main() -> w {
        %sum, %carry = add.carry 0xffffffff:w, 3
        switch %sum, 1: done(1), 2: computed, default: done(2)
    computed:
        %target = load p [@table]
        jump %target, first, second
    first:
        br done(3)
    second:
        %none = con w none
        brfl %none, done(4), done(%carry)
    done(%result: w):
        retn %result
    }";
    assert_eq!(run(text), "[w(1)]");
    assert_eq!(run(&text.replace("done(%carry)", "done(7)")), "[w(7)]");
}

#[test]
fn unwinding_discards_frames_and_their_data() {
    let text = "func @main() -> (w, d) {
        %before = rd sp
        %frame = rd frame
        %resume = label handler
        catch go, handler
    go:
        call @throw(%frame, %resume)
        trap
    handler(%value: w):
        %after = rd sp
        %grown = sub %after, %before
        retn %value, %grown
    }
    func @throw(%frame: d, %resume: p) {
        %room = alloca 100
        unwind %frame, %resume, 42
    }";
    assert_eq!(run(text), "[w(42), d(0)]");
    let through_portal = "%turf = outcall turf()\n%portal = outcall portal(%turf, @throw)\ncall %portal(";
    assert!(run(&text.replace("call @throw(", through_portal)).starts_with("unwound across a portal"));
    assert!(run(&text.replace("rd frame", "con d 77")).starts_with("unwound to a frame that is dead"));
    assert!(run(&text.replace("label handler", "addr @main")).contains("not a handler"));
}

#[test]
fn a_service_has_its_own_data_and_sees_only_what_it_is_given() {
    let text = "data @count { w 10 }
    func @main() -> (w, w, w, w, w) {
        store [@count], 20:w
        %turf = outcall turf()
        %portal = outcall portal(%turf, @service)
        pass r @count, 4
        %own: w, %passed: w = call %portal(@count)
        _: w, %after: w = call %portal(@count)
        grant r %turf, @count, 4
        _: w, %granted: w = call %portal(@count)
        revoke %turf, @count, 4
        _: w, %revoked: w = call %portal(@count)
        retn %own, %passed, %after, %granted, %revoked
    }
    func @service(%theirs: p) -> (w, w) {
        %own = load w [@count]
        %seen = load w [%theirs]
        retn %own, %seen
    }";
    assert_eq!(run(text), "[w(10), w(20), w(NaR(bad address)), w(20), w(NaR(bad address))]");
}

#[test]
fn a_fault_tells_its_story() {
    let text = "func @main() {
        call @append()
        retn
    }
    func @append() {
        local $slot size 8
        %last = call @last(16)
        store [$slot], %last
        retn
    }
    func @last(%list: p) -> p {
        %next = load p [%list]
        retn %next
    }";
    assert_eq!(
        run(text),
        "stored a NaR (bad address 0x10) in `append`, t.gen:8
  the NaR was made by a load in `last`, t.gen:12
  called from `main`, t.gen:2"
    );
}

#[test]
fn what_cannot_be_done_is_a_fault() {
    faults("%p = con w none\nbr %p, a, a\na:\nretn", "branched on a None");
    faults("%p = con w none\nswitch %p, default: a\na:\nretn", "switched on a None");
    faults("%p = divu 1:w, 0\nbrtr %p, a, a\na:\nretn", "branched on a NaR (divide by zero)");
    faults("%f = addr @f\n_: w = call %f(1:d)\nretn", "passed (d) to `f`, which takes (w)");
    faults("%f = addr @f\ncall %f(1:w)\nretn", "expected () from `f`, which returns (w)");
    faults("%f = con d 0\ncall %f()\nretn", "called 0x0");
    faults("%to = con d 8\njump %to, a\na:\nretn", "jumped to 0x8");
    faults("%to = con d 0\nstore [%to], 1:w\nretn", "stored to a bad address (0x0");
    faults("%room = alloca 16\ndealloca %room\nstore [%room], 1:b\nretn", "stored to a bad address");
    faults("unsupported \"inline assembly\"\nretn", "reached unsupported code (inline assembly)");
    faults("trap", "reached a trap");
    faults("call @main()\nretn", "overflowed the stack of calls");
    faults("local $big size 1000000\ncall @main()\nretn", "overflowed the 64 MiB of stack");
}

#[test]
fn an_endless_loop_reaches_the_limit() {
    assert_eq!(run("func @main() {\nbr again\nagain:\nbr again\n}"), "Limit");
}

#[test]
fn a_program_gets_its_arguments_and_ends_by_an_outcall() {
    let text = "func @__mill_start(%argc: w, %argv: p, %envp: p) {
        %second = load p [%argv + 8]
        outcall write(1, %second, 2)
        %status = widenu d %argc
        outcall exit(%status)
        trap
    }";
    let module = genasm::parse(text, "t.gen").unwrap();
    let capture = Capture::default();
    let arguments = vec![b"program".to_vec(), b"hi".to_vec()];
    let options = Options { arguments, streams: Streams::Captured(capture.clone()), ..Options::default() };
    assert_eq!(Interpreter::new(&module, Host::new(options).unwrap(), 16).unwrap().start(), Ending::Exit(2));
    assert_eq!(capture.output(), b"hi");
}

#[test]
fn a_fault_leaves_the_interpreter_usable() {
    let text = "func @divide(%by: w) -> (w, d) {
        local $slot size 4
        %quotient = divu 12, %by
        store [$slot], %quotient
        %top = rd sp
        retn %quotient, %top
    }";
    let module = genasm::parse(text, "t.gen").unwrap();
    let mut interpreter = Interpreter::new(&module, Host::default(), 16).unwrap();
    let mut divide = |by| interpreter.call("divide", &[Operand::scalar(Width::W, by)]);
    let before = divide(4).unwrap();
    assert!(matches!(divide(0), Err(Ending::Fault(_))));
    assert_eq!(divide(4).unwrap(), before);
}
