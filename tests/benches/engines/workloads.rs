//! The programs that are timed, and their sizes.

use millsim_tests::programs::{Sources, in_repository, lua, sqlite};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Application,
    Float,
}

pub struct Workload {
    pub name: &'static str,
    pub kind: Kind,
    /// It takes qemu a little over half a second on the machine that the manual names.
    pub size: u32,
    /// The default size, between sizes with about a tenth of its work and ten times as much.
    pub short_sizes: [u32; 3],
}

const fn workload(name: &'static str, kind: Kind, size: u32, short_sizes: [u32; 3]) -> Workload {
    Workload { name, kind, size, short_sizes }
}

pub const WORKLOADS: &[Workload] = &[
    workload("crc", Kind::Integer, 36_000, [3, 32, 320]),
    workload("graph", Kind::Integer, 560_000, [400, 4000, 40_000]),
    workload("hashmap", Kind::Integer, 700_000, [800, 8000, 80_000]),
    workload("json", Kind::Integer, 72_000, [15, 150, 1500]),
    workload("lz", Kind::Integer, 8200, [2, 24, 240]),
    workload("queens", Kind::Integer, 13, [7, 9, 10]),
    workload("recursion", Kind::Integer, 720, [1, 4, 40]),
    workload("regex", Kind::Integer, 23_000, [15, 150, 1500]),
    workload("sha512", Kind::Integer, 66_000, [6, 64, 640]),
    workload("sieve", Kind::Integer, 120_000_000, [30_000, 300_000, 3_000_000]),
    workload("sort", Kind::Integer, 850_000, [500, 5000, 50_000]),
    workload("tree", Kind::Integer, 750_000, [800, 8000, 80_000]),
    workload("vm", Kind::Integer, 23_000, [20, 200, 2000]),
    workload("lua", Kind::Application, 300, [1, 10, 100]),
    workload("sqlite", Kind::Application, 20_000, [20, 200, 2000]),
    workload("fft", Kind::Float, 1450, [1, 4, 40]),
    workload("matmul", Kind::Float, 260, [22, 48, 104]),
    workload("nbody", Kind::Float, 130_000, [30, 300, 3000]),
];

impl Workload {
    pub fn sources(&self) -> Sources {
        match self.name {
            "lua" => lua(),
            "sqlite" => sqlite(),
            name => Sources::file(in_repository(&format!("programs/c/{name}.c"))),
        }
    }

    /// The standard input. The size is also the program's argument.
    pub fn input(&self, size: u32) -> String {
        match self.name {
            "lua" => include_str!("../../lua/workload.lua").to_owned(),
            "sqlite" => {
                format!(
                    "CREATE TABLE size AS SELECT {size} AS rows;\n{}",
                    include_str!("../../sql/workload.sql")
                )
            }
            _ => String::new(),
        }
    }
}
