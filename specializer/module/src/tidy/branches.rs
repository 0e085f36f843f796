//! Branches that can go only one way.

use millsim_members::bundle::Sense;

use super::rewriter::Rewriter;
use crate::graph::Test;
use crate::{Edge, Terminator};

pub(super) fn settle(rewriter: &Rewriter, terminator: &mut Terminator) -> bool {
    let Some(edge) = only_edge(rewriter, terminator) else { return false };
    *terminator = Terminator::Br(Edge { weight: None, ..edge.clone() });
    true
}

fn only_edge<'a>(rewriter: &Rewriter, terminator: &'a Terminator) -> Option<&'a Edge> {
    let alike = |a: &Edge, b: &Edge| a.target == b.target && a.arguments == b.arguments;
    match terminator {
        Terminator::Branch { predicate, edges: [first, second], .. }
            if alike(first, second) || rewriter.is_none(*predicate) =>
        {
            Some(second)
        }
        Terminator::Branch { test, predicate, edges: [first, second] } => {
            let sense = if let Test::Exactly(sense) = test { *sense } else { Sense::True };
            Some(if sense.holds(rewriter.constant(*predicate)?) { first } else { second })
        }
        Terminator::Switch { cases, default, .. } if cases.iter().all(|(_, edge)| alike(edge, default)) => {
            Some(default)
        }
        Terminator::Switch { value, cases, default } => {
            let bits = rewriter.constant(*value)?;
            Some(cases.iter().find(|(key, _)| *key == bits).map_or(default, |(_, edge)| edge))
        }
        _ => None,
    }
}
