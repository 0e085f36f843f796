use millsim_host::{Options, PAGE_BYTES, Reach, STACK_LIMIT};
use millsim_members::bundle::BaseRegister;
use millsim_members::space::{CODE, CONSTANTS};
use millsim_members::{Nar, NarKind, Operand, Origin, Service, Shape};

use crate::{DATA, host, host_with, outcall, read, write};

fn words(lanes: [Result<u128, NarKind>; 4]) -> Operand {
    let shape = Shape::from_name("w4").unwrap();
    Operand::from_lanes(shape, |index| lanes[index as usize].map_err(|kind| Nar::new(kind, Origin(0))))
}

#[test]
fn rights_are_exact_to_the_byte() {
    let host = &mut host();
    assert_eq!(read(host, DATA + 56), Some(0));
    for address in [0, CONSTANTS - 1, CONSTANTS + 1, CODE, DATA - 1, DATA + 57, u64::MAX - 3] {
        assert_eq!(read(host, address), None, "{address:#x}");
    }
    assert!(read(host, CONSTANTS).is_some() && !write(host, CONSTANTS, 0));
    assert!(!write(host, DATA + 7, 0) && write(host, DATA + 8, 0));
}

#[test]
fn a_load_is_denied_lane_by_lane() {
    let (operand, reach) = host().load(Shape::from_name("w4").unwrap(), DATA + 54, Origin(1));
    assert_eq!(operand.to_string(), "w4(0, 0, NaR(bad address), NaR(bad address))");
    assert_eq!(reach, Reach::WellKnown);
}

#[test]
fn a_store_skips_none_lanes_and_writes_nothing_if_it_faults() {
    let host = &mut host();
    host.store(DATA + 56, &words([Ok(1), Ok(2), Err(NarKind::None), Err(NarKind::None)])).unwrap();
    host.store(DATA + 56, &words([Ok(5), Ok(5), Ok(5), Err(NarKind::None)])).unwrap_err();
    host.store(DATA + 48, &words([Ok(5), Ok(5), Ok(5), Err(NarKind::Overflow)])).unwrap_err();
    assert_eq!([read(host, DATA + 48), read(host, DATA + 56)], [Some(0), Some(2 << 32 | 1)]);
    assert_eq!(host.store(0, &words([Err(NarKind::None); 4])), Ok(Reach::Nothing));
}

#[test]
fn a_frame_is_zero_and_ends_at_its_return() {
    let host = &mut host();
    let caller = host.first_frame();
    for _ in 0..2 {
        let mut frame = host.call(&caller);
        let data = host.stackf(&mut frame, 20).unwrap();
        let window = host.args(&mut frame, 8).unwrap();
        assert_eq!(data.end - data.start, 32);
        for address in [data.end - 8, window.start] {
            assert_eq!(read(host, address), Some(0));
            assert!(write(host, address, 9));
        }
        assert_eq!(read(host, data.end), None);
        let callee = host.call(&frame);
        assert_eq!(host.base(&callee, BaseRegister::Inp), window.start);
        host.leave(&callee);
        assert_eq!(host.leave(&frame), data);
        assert_eq!([read(host, data.start), read(host, window.start)], [None, None]);
    }
}

#[test]
fn the_stack_has_a_limit_and_dealloca_a_floor() {
    let host = &mut host();
    let mut frame = host.first_frame();
    let fixed = host.stackf(&mut frame, 32).unwrap();
    assert!(host.alloca(u64::MAX).is_err() && host.alloca(STACK_LIMIT - 31).is_err());
    let more = host.alloca(STACK_LIMIT - 32).unwrap();
    assert!(host.dealloca(&frame, fixed.start).is_err());
    assert_eq!(host.dealloca(&frame, fixed.end), Ok(more));
}

#[test]
fn the_heap_keeps_its_content_as_it_grows_to_its_limit() {
    let host = &mut host_with(Options { memory_limit: 1 << 20, ..Options::default() });
    let start = outcall(host, Service::Grow, &[8192]) as u64;
    host.take_dirty_pages();
    assert!(write(host, start + 4092, u64::MAX));
    assert_eq!(outcall(host, Service::Grow, &[1 << 19]) as u64, start + 8192);
    assert_eq!(outcall(host, Service::Grow, &[1 << 19]), -12);
    assert_eq!(read(host, start + 4092), Some(u64::MAX));
    assert_eq!(host.take_dirty_pages(), [start, start + PAGE_BYTES as u64]);
    assert_eq!(host.take_dirty_pages(), []);
}

#[test]
fn arguments_and_environment_are_laid_out_as_c_expects() {
    let (arguments, environment) = (vec![b"prog".to_vec(), b"x".to_vec()], vec![b"A=1".to_vec()]);
    let host = &mut host_with(Options { arguments, environment, ..Options::default() });
    let [argc, argv, envp] = host.place_arguments().map(|operand| operand.bits() as u64);
    assert_eq!((argc, read(host, argv + 16), read(host, envp + 8)), (2, Some(0), Some(0)));
    let [second, variable] = [argv + 8, envp].map(|address| read(host, address).unwrap());
    assert_eq!([host.peek(second, 2).unwrap(), host.peek(variable, 4).unwrap()], [&b"x\0"[..], b"A=1\0"]);
}
