//! The data caches, and the three ways to save memory traffic.

use crate::harness::{cold, warm};

/// 16 sets of one 64-byte line, so addresses 1,024 apart collide.
const DIRECT: &str = "gold d1.kib=1 d1.ways=1";
const DATA: &str = "--- writable @data align 64 { zero(8191) b(1) }";
/// Leaves the address of a new heap in `%p`.
const HEAP: &str = "con(d, 8192) %size, outcall(grow, %size) %p;";

/// Loads of `%p` plus each offset, one after another.
fn loads(offsets: &[u32]) -> String {
    offsets.iter().map(|offset| format!("load(w, [%p + {offset}]); nop; nop;")).collect()
}

fn stores(offsets: &[u32]) -> String {
    offsets.iter().map(|offset| format!("store([%p + {offset}], %p);")).collect()
}

#[test]
fn a_line_that_d1_lost_comes_from_l2() {
    let text = format!("lea([dp]) %p; {} retn(); {DATA}", loads(&[0, 1024, 0]));
    let counters = cold(DIRECT, &text);
    assert_eq!(counters.stalls.load, 297 + 297 + 7);
    assert_eq!(counters.caches.d1.misses, 3);
}

#[test]
fn the_least_recently_used_line_leaves() {
    // Two ways: A and B miss, A hits, C evicts B, A hits, and B comes back from L2.
    let text = format!("lea([dp]) %p; {} retn(); {DATA}", loads(&[0, 512, 0, 1024, 0, 512]));
    let counters = cold("gold d1.kib=1 d1.ways=2", &text);
    assert_eq!((counters.caches.d1.hits, counters.stalls.load), (2, 3 * 297 + 7));
}

#[test]
fn only_dirty_lines_are_written_back() {
    // With L2 as small as D$1, the third store pushes the second line into L2, and that the first into DRAM.
    let member = format!("{DIRECT} l2.kib=1 l2.ways=1");
    let written =
        |ops: String| cold(&member, &format!("lea([dp + 512]) %p; {ops} retn(); {DATA}")).dram.written_bytes;
    assert_eq!(written(stores(&[0, 1024])), 0);
    assert_eq!(written(stores(&[0, 1024, 2048])), 64);
    assert_eq!(written(loads(&[0, 1024, 2048])), 0);
}

#[test]
fn with_valid_bytes_a_store_fetches_nothing() {
    let text = |offset| format!("lea([dp]) %p; {} {} retn(); {DATA}", stores(&[0]), loads(&[offset]));
    let empty = cold("gold", "retn();").dram.read_bytes;
    let stored = cold("gold", &text(4));
    assert_eq!((stored.stalls.load, stored.dram.read_bytes), (0, empty));
    // Two of these four bytes were not stored.
    let beyond = cold("gold", &text(6));
    assert_eq!((beyond.stalls.load, beyond.dram.read_bytes), (297, empty + 64));
}

#[test]
fn valid_bytes_go_to_l2_with_their_line() {
    let text = |offset| format!("lea([dp]) %p; {} {} retn(); {DATA}", stores(&[0, 1024]), loads(&[offset]));
    assert_eq!(cold(DIRECT, &text(4)).stalls.load, 7);
    assert_eq!(cold(DIRECT, &text(8)).stalls.load, 297);
}

#[test]
fn without_valid_bytes_a_store_fetches_and_only_loads_wait() {
    let member = "gold memory.valid_bytes=false";
    assert_eq!(cold(member, &format!("lea([dp]) %p; {} retn(); {DATA}", stores(&[0]))).stalls.load, 0);
    // The fetch began a cycle before the load's issue.
    let text = format!("lea([dp]) %p; {} {} retn(); {DATA}", stores(&[0]), loads(&[0]));
    assert_eq!(cold(member, &text).stalls.load, 296);
}

#[test]
fn a_new_frame_reads_as_zero_without_a_fetch() {
    let text = format!("stackf(256); lea([fp]) %p; {} {} retn();", stores(&[0]), loads(&[32, 128]));
    let counters = cold("gold", &text);
    // The store made its whole line valid; the other line is in no cache.
    assert_eq!((counters.stalls.load, counters.caches.d1.hits, counters.caches.implicit_zero), (0, 2, 1));
}

#[test]
fn a_frames_lines_are_dropped_unwritten() {
    // The callee dirties one line in the middle of its frame. Two stores to the same set would then push it
    // to L2 and on to DRAM.
    let text = format!(
        "call(@f); lea([dp + 512]) %p; {} retn(); {DATA}
         routine @f {{ stackf(576); rd(w, 1), store([fp + 512], b0), retn(); }}",
        stores(&[0, 1024])
    );
    let member = format!("{DIRECT} l2.kib=1 l2.ways=1");
    assert_eq!(cold(&member, &text).dram.written_bytes, 0);
    assert_eq!(cold(&format!("{member} memory.implicit_zero=false"), &text).dram.written_bytes, 64);
}

#[test]
fn without_implicit_zero_a_frame_is_zeroed_a_line_each_cycle() {
    // The tenth line is written in cycle 1 + 9 and is usable in 13. The load would be in 2 + 3.
    let text = "stackf(640); load(w, [fp]); nop; retn();";
    assert_eq!(warm("gold memory.implicit_zero=false", text).stalls.alias, 8);
    assert_eq!(warm("gold", text).stalls.total(), 0);
}

#[test]
fn untouched_memory_is_backless() {
    let text = format!("{HEAP} {} retn();", loads(&[0]));
    let counters = cold("gold", &text);
    assert_eq!((counters.stalls.load, counters.caches.backless), (7, 1));
    assert_eq!(cold("gold memory.backless=false", &text).stalls.load, 297);
    // Data that starts as zeros was not loaded with the program either.
    let text = format!("lea([dp]) %p; {} retn(); --- writable @zeros {{ zero(64) }}", loads(&[0]));
    assert_eq!(cold("gold", &text).stalls.load, 7);
}

#[test]
fn memory_that_left_the_caches_is_backed() {
    let text = format!("{HEAP} {} {} retn();", stores(&[512, 1536, 2560]), loads(&[512]));
    assert_eq!(cold(&format!("{DIRECT} l2.kib=1 l2.ways=1"), &text).stalls.load, 297);
}

#[test]
fn what_an_outcall_writes_comes_from_dram() {
    let text = format!("{HEAP} rd(d, 1) %output, outcall(fstat, %output, %p); {} retn();", loads(&[0]));
    assert_eq!(cold("gold", &text).stalls.load, 297);
}
