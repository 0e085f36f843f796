//! Random valid members, for tests. They favour the corners.

use fastrand::Rng;

use super::{Cache, Exu, Flow, Latency, Member, Memory, Plb, Population, Prediction, SharedCache, Spiller};

fn one_of(rng: &mut Rng, choices: &[u32]) -> u32 {
    choices[rng.usize(..choices.len())]
}

/// Slots for a unit, one of which is not the last, so that a gang can start there.
fn required(rng: &mut Rng, slots: u32) -> Population {
    if rng.bool() {
        return Population::First(rng.u32(1..=slots));
    }
    let certain = rng.u32(..slots - 1);
    Population::Listed(
        (0..slots).filter(|&slot| slot == certain || rng.u8(..3) == 0).map(|slot| slot as u8).collect(),
    )
}

fn optional(rng: &mut Rng, slots: u32) -> Population {
    match rng.u8(..6) {
        0 | 1 => Population::First(0),
        2 => Population::Listed(vec![(slots - 1) as u8]),
        _ => required(rng, slots),
    }
}

fn latencies(rng: &mut Rng) -> Latency {
    let is_slow = rng.u8(..4) == 0;
    let mut simple = || if is_slow { rng.u32(1..=3) } else { 1 };
    let (alu, shift, count, lea) = (simple(), simple(), simple(), simple());
    let d1 = one_of(rng, &[1, 2, 3, 3, 4, 6]);
    let l2 = d1 + rng.u32(..=12);
    let (dram, mispredict) = (l2 + one_of(rng, &[0, 30, 300]), rng.u32(1..=12));
    let mut up_to = |most| rng.u32(1..=most);
    Latency {
        alu,
        shift,
        count,
        lea,
        saturate: up_to(3),
        reshape: up_to(3),
        shuffle: up_to(3),
        multiply_w: up_to(4),
        multiply_d: up_to(6),
        multiply_q: up_to(8),
        divide_w: up_to(14),
        divide_d: up_to(24),
        float_compare: up_to(3),
        float_add: up_to(4),
        float_convert: up_to(4),
        float_multiply_w: up_to(5),
        float_multiply_d: up_to(6),
        fused_w: up_to(7),
        fused_d: up_to(8),
        float_divide_w: up_to(14),
        float_divide_d: up_to(20),
        d1,
        l2,
        dram,
        mispredict,
        spill: up_to(5),
    }
}

fn cache(rng: &mut Rng) -> Cache {
    Cache {
        kib: one_of(rng, &[1, 4, 16, 64]),
        ways: one_of(rng, &[1, 2, 4, 8]),
        line: one_of(rng, &[16, 32, 64]),
    }
}

impl Member {
    /// A valid member that depends on the seed alone.
    pub fn random(seed: u64) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let widest_operand = one_of(rng, &[8, 16, 32, 64]);
        let (exu, flow) = (one_of(rng, &[2, 2, 3, 4, 8, 12]), one_of(rng, &[2, 2, 3, 4, 8, 12]));
        let latency = latencies(rng);
        Self {
            name: format!("random-{seed}"),
            belt: one_of(rng, &[8, 8, 16, 32, 64]),
            widest_scalar: one_of(rng, &[8, 16]).min(widest_operand),
            widest_operand,
            scratchpad: one_of(rng, &[0, 8, 24, 128, 256, 1024]),
            retire_stations: one_of(rng, &[1, 1, 2, 4, 8, 16]),
            longest_deferral: latency.d1 + one_of(rng, &[0, 1, 8, 40]),
            reader_slots: one_of(rng, &[1, 1, 2, 6, 10]),
            pick_slots: one_of(rng, &[1, 1, 2, 6]),
            writer_slots: one_of(rng, &[1, 1, 2, 5, 10]),
            exu: Exu {
                slots: exu,
                alu: required(rng, exu),
                shift: required(rng, exu),
                count: optional(rng, exu),
                shuffle: optional(rng, exu),
                multiply: required(rng, exu),
                divide: optional(rng, exu),
                float: optional(rng, exu),
            },
            flow: Flow { slots: flow, control: required(rng, flow), load_store: required(rng, flow) },
            latency,
            i1: cache(rng),
            d1: cache(rng),
            l2: SharedCache { kib: one_of(rng, &[8, 64, 512]), ways: one_of(rng, &[1, 4, 16]) },
            memory: Memory { valid_bytes: rng.bool(), implicit_zero: rng.bool(), backless: rng.bool() },
            prediction: Prediction {
                exits: one_of(rng, &[1, 16, 512, 4096]),
                history: one_of(rng, &[0, 0, 1, 4]),
                run_ahead: one_of(rng, &[0, 1, 4]),
            },
            spiller: Spiller {
                buffer_belts: one_of(rng, &[1, 4, 16]),
                operands_per_cycle: one_of(rng, &[1, 2, 4]),
                stack_mib: 64,
            },
            plb: Plb { entries: one_of(rng, &[1, 4, 32]), miss: rng.u32(1..=30) },
        }
    }
}
