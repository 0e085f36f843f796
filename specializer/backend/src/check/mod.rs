//! The checker: a proof that one function's bundles do what its graph says, on every path.
//!
//! It shares no analysis with the scheduler. A [`Claim`](crate::code::Claim) only says what to prove, so a
//! false one is an error and never makes wrong code pass.
//!
//! # Why it is sound
//!
//! **The code follows the graph.** [`walk`] moves a cursor through the graph beside each EBB. The cursor
//! passes a write only when the code performs that write, leaves a block only when the block's writes are
//! done, and takes an edge only by a transfer with that edge's predicate, or by running on. It arrives where
//! the target EBB says that it starts. So, if every operand is right, the code takes the graph's path and
//! performs its writes in order. No two EBBs start at one place, so each place is at one point of the code.
//!
//! **Everything else is a function of roots.** The roots are block parameters, the results of writes, and
//! the [`versions`] of memory, `fp` and `outp`, which are in single assignment form like the rest. A pure
//! inst is a function of its operands, and a load one of its address and a version of memory. The *meaning*
//! of a value at any moment is that function of the latest instance of each root. Where the graph uses a
//! value, its meaning is what the graph computed: its roots dominate its definition, which dominates the
//! use, so no root has had a new instance in between. This is why an inst may run early, late or twice.
//!
//! **A fact says that a place holds the meaning of a value.** [`run`] takes each EBB through the phases with
//! a set of values in each belt position, result in flight and scratchpad cell. An op whose operands have
//! the right facts makes a fact about its results; a load only if memory has the right version as it retires.
//! Moving an operand moves its facts. An edge gives each parameter the places of its argument, and no others.
//! Where ways meet, only the facts that all of them bring are kept, until nothing changes.
//!
//! **No fact outlives its roots.** A new instance of a root would make the facts that depend on it stale. But
//! the root is defined at one point of the code, and some path comes there for the first time, with no such
//! fact. What is kept holds on every path, that one included, so there is none to go stale.
//!
//! **A load may pass a write that cannot disturb it.** The version of memory that a load depends on is the
//! last that a disturbing write made. [`aliases`] rules a write out by the footprints, which are the module's
//! promise, or by arithmetic on two addresses with the same roots. A promise covers only the loads that the
//! graph performs, but the graph uses the value of no other.
//!
//! **A kernel's facts carry a distance.** In a pipelined loop, [`kernels`] gives a value a meaning in each later
//! iteration. A load for one retires only if no write that the path has yet to perform before it disturbs it.
//! The header is the one place that is at two points of the code, so the argument from first arrival needs
//! help there. The prologue stays at the top of the header, and runs only insts of the path or from above
//! it. The branch back forgets this iteration's values of the path. Any other fact that has gone stale is one
//! that the prologue cannot bring, and is lost where the two meet.
//!
//! **A kernel can stand for its prologue.** The ways into such a kernel meet as they would at a prologue, and
//! [`ramp`] runs the kernel's first passes as one. An op of those passes that has no iteration must do nothing.
//!
//! Losing a fact can only make a proof fail. So an error on the way to the fixpoint is an error at it, and
//! [`lifetimes`] may drop whatever facts it likes. The one way into an EBB that is not a transfer, an unwind
//! to a handler, is the matter of [`handlers`].

mod aliases;
mod error;
mod facts;
mod flight;
mod handlers;
mod history;
mod kernels;
mod lifetimes;
mod ramp;
mod reads;
mod run;
mod scratch;
mod slots;
mod state;
#[cfg(test)]
mod tests;
mod versions;
mod walk;

use cranelift_entity::SecondaryMap;
pub use error::CheckError;
use millsim_members::Member;
use millsim_members::program::EbbId;
use millsim_module::Value;

use self::error::{Proof, require};
use self::facts::{Fact, Names};
use self::handlers::Handlers;
use self::kernels::{Kernel, Kernels};
use self::lifetimes::Lifetimes;
use self::state::State;
use self::versions::Versions;
use self::walk::{Routes, Way};
use crate::code::Code;
use crate::graph::Graph;
use crate::limits::MOST_FACTS;

/// What is being checked, and what is known of it before any path is followed.
struct Subject<'a> {
    graph: &'a Graph,
    code: &'a Code,
    member: &'a Member,
    names: Names,
    versions: Versions,
    kernels: Kernels,
}

impl Subject<'_> {
    /// The fact that a claim names. Nothing is ahead but in a prologue or a kernel.
    fn fact(&self, kernel: Option<&Kernel>, value: Value, ahead: u8) -> Fact {
        let value = self.names.of(value);
        kernel.map_or(value.into(), |kernel| kernel.fact(value, ahead))
    }
}

/// Proves that `code` does on `member` what `graph` says, or gives the first reason found why it may not.
pub fn check(graph: &Graph, code: &Code, member: &Member) -> Result<(), CheckError> {
    slots::check(graph, code, member)?;
    let cfg = graph.cfg();
    let names = Names::new(graph);
    let versions = Versions::new(graph, &cfg, &names);
    let kernels = Kernels::new(graph, &cfg, (&names, &versions), code)?;
    let subject = Subject { graph, code, member, names, versions, kernels };
    let routes = walk::all(&subject, &cfg)?;
    fixpoint(&subject, &routes)
}

/// Sweeps in reverse postorder, so that a loop with many ways back is run again once and not once for each.
fn fixpoint(subject: &Subject, routes: &Routes) -> Result<(), CheckError> {
    let lifetimes = Lifetimes::new(subject, routes);
    let handlers = Handlers::new(subject, routes);
    let mut entries: SecondaryMap<EbbId, Option<State>> = SecondaryMap::new();
    // For a kernel with no prologue, the state before its first passes.
    let mut ramps: SecondaryMap<EbbId, Option<State>> = SecondaryMap::new();
    let mut due: SecondaryMap<EbbId, bool> = SecondaryMap::new();
    entries[EbbId::ENTRY] = Some(State::on_call(subject));
    due[EbbId::ENTRY] = true;
    let (mut kept, mut is_past_limit) = (0, false);
    while due.values().any(|&due| due) {
        for &ebb in &lifetimes.order {
            if !std::mem::take(&mut due[ebb]) {
                continue;
            }
            if let Some(state) = ramps[ebb].clone() {
                let mut state = run::first_passes(subject, ebb, state)?;
                state.retain(|fact| lifetimes.reaches(fact.value, ebb));
                meet(&mut entries[ebb], state, ebb).map_err(|problem| CheckError::in_ebb(ebb, problem))?;
            }
            let entry = entries[ebb].clone().expect("an EBB is due only once a way into it is known");
            run::ebb(subject, &handlers, ebb, &routes[ebb], entry, |exit, mut state| {
                let (target, facts) = (exit.target, state.fact_count());
                kept += if entries[target].is_none() { facts } else { 0 };
                is_past_limit = kept.max(facts) > MOST_FACTS;
                require!(!is_past_limit, "the proof needs more than {MOST_FACTS} facts");
                due[target] |= if matches!(exit.way, Way::Enter(_)) {
                    meet(&mut ramps[target], state, target)?
                } else {
                    state.retain(|fact| lifetimes.reaches(fact.value, target));
                    meet(&mut entries[target], state, target)?
                };
                Ok(())
            })
            .map_err(|error| CheckError { is_past_limit, ..error })?;
        }
    }
    Ok(())
}

/// Says whether what is known has changed.
fn meet(known: &mut Option<State>, state: State, target: EbbId) -> Proof<bool> {
    match known {
        Some(known) => known
            .meet(&state)
            .map_err(|problem| format!("it disagrees with another way into {target}: {problem}")),
        None => Ok(known.replace(state).is_none()),
    }
}
