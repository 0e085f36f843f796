//! Functions of the sizes and shapes that generated code has, on both sides of the limits.

use millsim_members::{Member, Op, Program};
use millsim_module::{Block, Module, genasm, verify};
use millsim_specializer::bound::Canonical;
use millsim_specializer::limits::{Excess, MOST_CARRIED, MOST_FACTS, MOST_INSTRUCTIONS, MOST_OPS};
use millsim_specializer::options::Transformation;
use millsim_specializer::{Error, Options, Prepared, rewrite, specialize};

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (1..=count).map(text).collect()
}

/// The function `grown`, which has a pointer `%a` and a word `%x0`, and returns a word.
fn grown(body: &str) -> Module {
    genasm::parse(&format!("func @grown(%a: p, %x0: w) -> w {{\n{body}\n}}"), "grown.gen").unwrap()
}

fn loads(count: usize) -> String {
    each(count, |n| format!("%v{n} = load w [%a + {}] volatile\n", 4 * n))
}

/// Returns a mixture of `%v1` and those after it.
fn mixture(count: usize) -> String {
    each(count, |n| format!("%x{n} = xor %x{}, %v{n}\n", n - 1)) + &format!("retn %x{count}")
}

/// A branch that no pass removes, round a side that starts with `work`.
fn detour(n: usize, work: &str) -> String {
    format!("br %x0, side{n}, join{n}\nside{n}:\n{work}%s{n} = load w [%a] volatile\nbr join{n}\njoin{n}:\n")
}

fn tin() -> Member {
    Member::builtin("tin").unwrap()
}

fn checked(module: &Module, member: &Member) -> Result<Program, Error> {
    let options = Options { check: true, off: vec![Transformation::Search], ..Options::default() };
    specialize(module, member, &Module::default(), &options)
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, wanted: Excess, limit: usize) {
    let error = result.err().expect("it is past the limit");
    assert!(matches!(error, Error::TooLarge { excess, .. } if excess == wanted), "{error}");
    let message = error.to_string();
    assert!(
        ["`grown`", &limit.to_string(), "split it"].iter().all(|part| message.contains(part)),
        "{message}"
    );
}

#[test]
fn too_many_ops_are_refused() {
    let mut module = grown("store [%a], %x0\nretn %x0");
    let insts = &mut module.functions_mut().next().unwrap().blocks[Block::ENTRY].insts;
    insts.resize(MOST_OPS, insts[0].clone());
    assert_refused(checked(&module, &tin()), Excess::Ops, MOST_OPS);
}

#[test]
fn ops_that_emulation_multiplies_are_refused() {
    let divisions = each(MOST_OPS / 100, |n| format!("%v{n} = divu %v{}, %v0\n", n - 1));
    let module = grown(&format!("%v0 = load b64 [%a]\n{divisions}retn %x0"));
    assert_refused(checked(&module, &tin()), Excess::Ops, MOST_OPS);
}

#[test]
fn too_many_values_across_too_many_branches_are_refused() {
    let count = (MOST_CARRIED / 2).isqrt();
    let module = grown(&(loads(count) + &each(count, |n| detour(n, "")) + &mixture(count)));
    assert_refused(checked(&module, &tin()), Excess::Carried, MOST_CARRIED);
    assert_refused(Canonical::new(&module, &tin(), &Module::default()), Excess::Carried, MOST_CARRIED);
}

#[test]
fn too_many_instructions_are_refused() {
    let member = tin().with_settings(&[("latency.multiply_w", "64")]).unwrap();
    let count = MOST_INSTRUCTIONS / 64 + 1;
    let products = each(count, |n| format!("%x{n} = mul %x{0}, %x{0}\n", n - 1));
    let module = grown(&format!("{products}retn %x{count}"));
    assert_refused(checked(&module, &member), Excess::Instructions, MOST_INSTRUCTIONS);
}

/// A loop that passes each of its parameters to the one before. They start as `first` says.
fn rotation(count: usize, first: impl Fn(usize) -> usize) -> String {
    let (parameters, first) =
        (each(count, |n| format!("%v{n}: w, ")), each(count, |n| format!("{}, ", first(n))));
    let rotated = each(count, |n| format!("%v{}, ", n % count + 1));
    format!(
        "br top({first}%x0)\ntop({parameters}%i: w):\n%j = sub %i, 1\nbr %j, top({rotated}%j), out\nout:\n{}",
        mixture(count)
    )
}

#[test]
fn the_checker_refuses_too_many_equal_values() {
    assert!(checked(&grown(&rotation(100, |n| n / 99)), &tin()).is_ok());
    let count = MOST_FACTS.isqrt() + 100;
    assert_refused(checked(&grown(&rotation(count, |n| n / count)), &tin()), Excess::Facts, MOST_FACTS);
}

#[test]
fn a_thousand_live_values_take_a_cell_each() {
    const COUNT: usize = 1000;
    let across_a_join = loads(COUNT) + &detour(1, "") + &mixture(COUNT);
    let keys = each(COUNT, |n| format!("{n}: case{n}, "));
    let cases = each(COUNT, |n| format!("case{n}:\nretn %v{n}\n"));
    let one_for_each_case = format!("{}switch %x0, {keys}default: out\n{cases}out:\nretn %x0", loads(COUNT));
    for body in [across_a_join, one_for_each_case, rotation(COUNT, |n| n)] {
        let program = checked(&grown(&body), &tin()).unwrap();
        let ebbs = program.routines.values().flat_map(|routine| routine.ebbs.values());
        let ops = ebbs.flat_map(|ebb| &ebb.bundles).flat_map(|bundle| bundle.ops());
        let offsets = ops.filter_map(|placed| match placed.op {
            Op::Exspill { offset, .. } => Some(offset as usize),
            _ => None,
        });
        let cells = offsets.max().unwrap() / 4;
        assert!((COUNT / 2..3 * COUNT).contains(&cells), "{cells}");
    }
}

#[test]
fn every_loop_of_a_deep_nest_is_found() {
    const DEPTH: usize = 2000;
    let headers = each(DEPTH, |n| format!("br top{n}\ntop{n}:\nstore [%a], %x0\n"));
    let latch = |n| format!("%t{n} = load w [%a] volatile\nbr %t{n}, top{n}, out{n}\nout{n}:\n");
    let module = grown(&(headers + &each(DEPTH, |n| latch(DEPTH + 1 - n)) + "retn %x0"));
    let (member, options) = (tin(), Options::default());
    let specialized =
        Prepared::new(&module, &member, &Module::default(), &options).unwrap().finish().unwrap();
    assert_eq!(specialized.loops.len(), DEPTH);
}

/// The sum of what `measure` gives for each block, once the module is rewritten.
fn after_rewriting(module: &Module, measure: impl Fn(&millsim_module::BlockData) -> usize) -> usize {
    let (rewritten, _) = rewrite(module, &tin(), &Module::default(), &Options::default()).unwrap();
    verify(&rewritten).unwrap();
    rewritten.functions().flat_map(|(_, function)| function.blocks.values()).map(measure).sum()
}

#[test]
fn a_tree_of_empty_calls_is_not_copied_out() {
    const DEPTH: usize = 60;
    let callers = each(DEPTH, |n| format!("func @f{n}() {{\ncall @f{0}()\ncall @f{0}()\nretn\n}}\n", n - 1));
    let module = genasm::parse(&format!("func @f0() {{\nretn\n}}\n{callers}"), "tree.gen").unwrap();
    assert!(after_rewriting(&module, |_| 1) < 1000 * DEPTH);
}

#[test]
fn hoisting_does_not_make_every_value_live_everywhere() {
    const COUNT: usize = 3000;
    let steps = each(COUNT, |n| detour(n, &format!("%v{n} = mul %x0, {}\nstore [%a], %v{n}\n", 2 * n + 1)));
    let module = grown(&format!("br top\ntop:\n{steps}br %x0, top, out\nout:\nretn %x0"));
    let (member, options) = (Member::builtin("gold").unwrap(), Options::default());
    let rewritten = rewrite(&module, &member, &Module::default(), &options).unwrap().0;
    let hoisted = rewritten.functions().next().unwrap().1.blocks[Block::ENTRY].insts.len();
    assert!((1..COUNT / 10).contains(&hoisted), "{hoisted}");
}

#[test]
fn duplicating_does_not_pass_every_value_to_every_join() {
    const COUNT: usize = 1500;
    let steps = each(COUNT, |n| detour(n, "") + &format!("%v{n} = load w [%a] volatile\n"));
    let module = grown(&(steps + &mixture(COUNT)));
    assert_eq!(after_rewriting(&module, |block| block.parameters.len()), 2);
}
