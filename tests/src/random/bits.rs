//! Bit patterns at which ops tend to go wrong.

use fastrand::Rng;
use millsim_members::Width;

use super::one_of;

const FLOATS: [f64; 10] = [0.5, 1.0, 1.5, 2.5, 0.1, 3.0, 1e10, 2147483648.0, 1e19, f64::INFINITY];

/// Small numbers, the numbers around each width and around the ends of each range, and notable floats.
pub fn edge_bits(width: Width) -> Vec<u128> {
    let mut edges = vec![3, 5, 6, 10, 100, 641, 1_000_000_007];
    for power in [0, 3, 4, 5, 6, 7, 8, 15, 16, 31, 32, 63, 64, 127] {
        edges.extend([(1 << power) - 1, 1 << power, (1 << power) + 1]);
    }
    edges.extend(edges.clone().into_iter().map(u128::wrapping_neg));
    if matches!(width, Width::W | Width::D) {
        let bits = |float: f64| match width {
            Width::W => u128::from((float as f32).to_bits()),
            _ => u128::from(float.to_bits()),
        };
        edges.extend(FLOATS.into_iter().flat_map(|float| [bits(float), bits(-float)]));
        edges.extend([bits(f64::INFINITY) - 1, bits(f64::INFINITY) + 1]);
    }
    edges.iter_mut().for_each(|bits| *bits &= width.mask());
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// An edge, a small number, or random bits of a random length.
pub fn random_bits(rng: &mut Rng, width: Width) -> u128 {
    static EDGES: std::sync::LazyLock<Vec<Vec<u128>>> =
        std::sync::LazyLock::new(|| Width::ALL.iter().copied().map(edge_bits).collect());
    let shortened = rng.u128(..) & width.mask() >> rng.u32(..width.bits());
    let bits = match rng.u32(..8) {
        0..3 => one_of(rng, &EDGES[width as usize]),
        3 => rng.u128(..9),
        4 => rng.u128(..140),
        5 => shortened,
        6 => !shortened,
        _ => rng.u128(..),
    };
    bits & width.mask()
}
