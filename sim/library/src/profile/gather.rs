//! From what a machine charged its ops to source functions. Code that was inlined counts as if it had been called.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use millsim_machine::{Charge, Cost};
use millsim_members::image::RoutineInfo;
use millsim_members::program::{RoutineId, Scope};

use super::{Calls, FunctionProfile, Profile, Source};
use crate::region::own_scope;

/// A function, and a line of it.
type Line = (Source, u32);

impl Source {
    fn of(scope: &Scope) -> Self {
        Self { name: scope.function.clone(), file: Some(scope.file.clone()).filter(|file| !file.is_empty()) }
    }

    fn of_routine(routine: &RoutineInfo) -> Self {
        let unknown = || Self { name: routine.name.as_str().into(), file: None };
        own_scope(&routine.name, &routine.scopes).map_or_else(unknown, Self::of)
    }
}

/// The routine's own function, each call that the op was inlined at, and last the op's line.
fn nest(routine: &RoutineInfo, charge: &Charge) -> Vec<Line> {
    let lines = charge.place.into_iter().flat_map(|place| place.with_calls(&routine.scopes));
    let mut nest: Vec<Line> = lines.map(|(scope, line)| (Source::of(scope), line)).collect();
    let own = Source::of_routine(routine);
    if nest.last().is_none_or(|(outermost, _)| *outermost != own) {
        nest.push((own, 0));
    }
    nest.reverse();
    nest
}

#[derive(Default)]
struct Functions(BTreeMap<Source, FunctionProfile>);

impl Functions {
    fn get(&mut self, source: &Source) -> &mut FunctionProfile {
        self.0.entry(source.clone()).or_insert_with(|| FunctionProfile {
            source: source.clone(),
            own: Cost::default(),
            called: None,
            lines: BTreeMap::new(),
            calls: BTreeMap::new(),
        })
    }

    /// A call from the last of `callers`. If one of them is the callee, the cost is in the call of that one.
    fn add_call(&mut self, callers: &[Line], callee: &Source, Calls { count, cost }: Calls) {
        let Some((caller, line)) = callers.last() else { return };
        let cost = if callers.iter().any(|(outer, _)| outer == callee) { Cost::default() } else { cost };
        let calls = self.get(caller).calls.entry((*line, callee.clone())).or_default();
        calls.count += count;
        calls.cost += cost;
        *self.get(callee).called.get_or_insert_default() += cost;
    }
}

/// One inlined copy of a function.
#[derive(Default)]
struct InlinedCopy {
    cost: Cost,
    /// Its first line that ran, and how often the rarest op of that line did. No op says when a copy is entered.
    first: Option<(u32, u64)>,
}

impl Profile {
    pub(crate) fn new(
        routines: &[RoutineInfo],
        charges: &[Charge],
        command: String,
        description: String,
    ) -> Self {
        let info = |id: RoutineId| &routines[id.as_u32() as usize];
        let mut functions = Functions::default();
        let mut copies: BTreeMap<(RoutineId, Vec<Line>, Source), InlinedCopy> = BTreeMap::new();
        for charge @ &Charge { routine, callee, cost, .. } in charges {
            let nest = nest(info(routine), charge);
            if let Some((callee, count)) = callee {
                functions.add_call(&nest, &Source::of_routine(info(callee)), Calls { count, cost });
            } else if let Some((source, line)) = nest.last() {
                let function = functions.get(source);
                function.own += cost;
                *function.lines.entry(*line).or_default() += cost;
            }
            for (depth, (source, line)) in nest.iter().enumerate().skip(1) {
                let copy = copies.entry((routine, nest[..depth].to_vec(), source.clone())).or_default();
                copy.cost += cost;
                let runs = callee.map_or(cost.ops, |(_, count)| count);
                copy.first =
                    copy.first.into_iter().chain((*line != 0 && runs > 0).then_some((*line, runs))).min();
            }
        }
        for ((_, callers, callee), InlinedCopy { cost, first }) in copies {
            functions.add_call(&callers, &callee, Calls { count: first.map_or(1, |(_, runs)| runs), cost });
        }
        let mut functions: Vec<_> = functions.0.into_values().collect();
        functions.sort_by_key(|function| Reverse(function.cycles()));
        Self { functions, command, description }
    }
}
