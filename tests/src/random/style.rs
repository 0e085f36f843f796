//! What one module has much of, and what it has none of. Leaving features out lets the others meet more
//! often than they would in an even mix.

use fastrand::Rng;
use millsim_members::{Shape, Width};
use millsim_module::Type;

use super::{chance, one_of};

/// The shares are percentages.
#[derive(Clone, Copy)]
pub struct Style {
    pub functions: usize,
    /// About how many statements each function has.
    pub statements: usize,
    /// The most values that are made in order to stay alive through a function, or to go round a loop.
    pub pressure: usize,
    /// The most arguments, and the most results.
    pub list_length: usize,
    pub quads: u32,
    pub vectors: u32,
    /// The share of computations that come from the whole op table, and not from the everyday ops.
    pub rare_ops: u32,
    pub nars: u32,
    pub memory: u32,
    pub control: u32,
    pub calls: u32,
    pub turfs: u32,
    /// The share of operands that are among the last few values.
    pub locality: u32,
    /// Whether the run may end in a fault or an exit.
    pub ends_early: bool,
}

impl Style {
    pub fn random(rng: &mut Rng) -> Self {
        Self {
            functions: one_of(rng, &[0, 0, 1, 2, 3]),
            statements: one_of(rng, &[2, 5, 10, 10, 20, 20, 40, 40, 80, 250]),
            pressure: one_of(rng, &[1, 2, 3, 4, 6, 6, 9, 9, 14, 24, 40, 200]),
            list_length: one_of(rng, &[1, 2, 3, 4, 6, 9, 16, 40]),
            quads: one_of(rng, &[0, 0, 10, 50]),
            vectors: one_of(rng, &[0, 0, 0, 10, 60]),
            rare_ops: one_of(rng, &[0, 20, 50, 100]),
            nars: one_of(rng, &[0, 3, 15]),
            memory: one_of(rng, &[0, 10, 25, 60]),
            control: one_of(rng, &[0, 8, 15, 35]),
            calls: one_of(rng, &[5, 15, 30]),
            turfs: one_of(rng, &[0, 0, 0, 30]),
            locality: one_of(rng, &[0, 50, 90]),
            ends_early: chance(rng, 8),
        }
    }

    pub fn width(&self, rng: &mut Rng) -> Width {
        use Width::*;
        if chance(rng, self.quads) { Q } else { one_of(rng, &[B, H, W, W, D, D, D]) }
    }

    pub fn ty(&self, rng: &mut Rng) -> Type {
        let width = self.width(rng);
        if chance(rng, self.vectors) { vector(rng, width) } else { width.into() }
    }
}

pub fn vector(rng: &mut Rng, width: Width) -> Type {
    if width < Width::Q && chance(rng, 30) {
        return Type::Native(width);
    }
    // The lesser of two, since the longest vectors make much code on small members.
    let most = (Shape::MAX_BYTES / width.bytes()).ilog2();
    let lanes = 1 << rng.u32(1..=most).min(rng.u32(1..=most));
    Shape::new(width, lanes).expect("it is no larger than the largest operand").into()
}
