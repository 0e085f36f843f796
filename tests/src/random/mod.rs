//! Random modules that stress a specializer, and what it takes to compare two runs of one.
//!
//! A module is valid, ends after a few thousand steps, and relies on nothing that is unspecified. So every
//! correct way to run it, at one vector size, has the same [`Outcome`].

mod bits;
mod body;
mod calls;
mod computations;
mod control;
mod loops;
mod memory;
mod outcome;
mod restyle;
mod style;
mod turfs;
mod values;

pub use bits::{edge_bits, random_bits};
use body::{Body, Callable, Shared};
use fastrand::Rng;
pub use loops::loop_module;
use millsim_members::{Operand, Width};
use millsim_module::{Module, Signature, Type};
pub use outcome::{Outcome, for_each_seed, observe};
pub use restyle::restyle;
use style::Style;

/// The function to call, with [`arguments`].
pub const ENTRY: &str = "run";

const ENTRY_PARAMETERS: [Width; 3] = [Width::D, Width::W, Width::B];

pub fn module(seed: u64) -> Module {
    let mut rng = Rng::with_seed(seed);
    let style = Style::random(&mut rng);
    let mut shared = Shared::new(style, &mut rng);
    for _ in 0..style.functions {
        let plan = Callable::plan(&shared, &mut rng);
        // A second function of one signature gives indirect calls a choice.
        for _ in 0..rng.usize(1..=2) {
            let name = format!("f{}", shared.callables.len());
            let callable = Body::build(&mut shared, &mut rng, &name, plan.clone());
            shared.callables.push(callable);
        }
    }
    let signature = Signature {
        parameters: ENTRY_PARAMETERS.map(Type::from).to_vec(),
        results: vec![Type::D, Type::D, Type::W, Type::H, Type::B],
    };
    Body::build(&mut shared, &mut rng, ENTRY, Callable::entry(signature));
    shared.module
}

pub fn arguments(seed: u64) -> Vec<Operand> {
    let mut rng = Rng::with_seed(!seed);
    ENTRY_PARAMETERS.map(|width| Operand::scalar(width, random_bits(&mut rng, width))).to_vec()
}

/// True `percent` times in a hundred.
fn chance(rng: &mut Rng, percent: u32) -> bool {
    rng.u32(..100) < percent
}

fn one_of<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
