//! The Nones that the way into a kernel lists in place of values that it does not have.

use millsim_members::bundle::Popular;
use millsim_members::{Op, Shape};
use millsim_module::Value;

use crate::graph::{Graph, ValueInfo};

/// Adds a None of each shape.
pub fn provide_nones(graph: &mut Graph) {
    let mut shapes = vec![Shape::POINTER];
    for info in graph.values.values() {
        if !shapes.contains(&info.shape) {
            shapes.push(info.shape);
        }
    }
    for shape in shapes {
        graph.values.push(ValueInfo { shape, constant: Some(Op::Popular(Popular::None, shape)) });
    }
}

pub fn of(graph: &Graph, shape: Shape) -> Value {
    let none = Some(Op::Popular(Popular::None, shape));
    graph.values.iter().rfind(|(_, info)| info.constant == none).expect("the Nones were provided").0
}
