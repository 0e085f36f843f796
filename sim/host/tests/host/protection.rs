use millsim_host::{Frame, Host, Portal, Reach};
use millsim_members::Service;
use millsim_members::bundle::{BaseRegister, Rights};
use millsim_members::space::{CODE, Segment, Turf};

use crate::{DATA, host, outcall, read, write};

const CLIENT: u32 = 0;
const SERVICE: u32 = 1;
const THIRD: u32 = 2;

/// Three turfs, and a frame in the first.
fn three_turfs() -> (Host, Frame) {
    let mut host = host();
    assert_eq!([(); 2].map(|()| outcall(&mut host, Service::Turf, &[])), [1, 2]);
    let frame = host.first_frame();
    (host, frame)
}

/// Runs `body` in a call through a portal.
fn visit<T>(host: &mut Host, caller: &Frame, turf: u32, body: impl FnOnce(&mut Host, &mut Frame) -> T) -> T {
    let mut frame = host.call_portal(caller, Portal { turf: Turf(turf), entry: CODE }).unwrap();
    let result = body(host, &mut frame);
    host.leave(&frame);
    result
}

fn can_read(host: &mut Host, caller: &Frame, turf: u32, address: u64) -> bool {
    visit(host, caller, turf, |host, _| read(host, address).is_some())
}

#[test]
fn a_turf_has_its_own_data_and_none_of_its_callers() {
    let (host, frame) = &mut three_turfs();
    write(host, DATA + 8, 100);
    let stack = host.stackf(frame, 16).unwrap().start;
    let heap = outcall(host, Service::Grow, &[16]) as u64;
    visit(host, frame, SERVICE, |host, frame| {
        let own = host.base(frame, BaseRegister::Dp);
        assert_eq!([read(host, own), read(host, own + 8)], [Some(own + 8), Some(7)]);
        assert_eq!([DATA + 8, stack, heap].map(|address| read(host, address)), [None; 3]);
    });
    assert_eq!(read(host, Turf(SERVICE).base(Segment::Data)), None);
    assert_eq!(read(host, DATA + 8), Some(100));
}

#[test]
fn a_pass_lasts_for_one_portal_call_even_if_it_is_granted_on() {
    let (host, frame) = &mut three_turfs();
    host.pass(frame, Rights::Read, DATA + 8, 8).unwrap();
    let ordinary = host.call(frame);
    assert!(!can_read(host, &ordinary, SERVICE, DATA + 8));
    host.leave(&ordinary);
    visit(host, frame, SERVICE, |host, frame| {
        assert!(matches!(host.reach(DATA + 8, 8, Rights::Read), Some(Reach::Granted(_))));
        assert!(!write(host, DATA + 8, 0) && read(host, DATA + 9).is_none());
        assert!(host.grant(Rights::ReadWrite, THIRD.into(), DATA + 8, 8).is_err());
        host.grant(Rights::Read, THIRD.into(), DATA + 8, 8).unwrap();
        assert!(can_read(host, frame, THIRD, DATA + 8));
    });
    assert!(!can_read(host, frame, SERVICE, DATA + 8) && !can_read(host, frame, THIRD, DATA + 8));
}

#[test]
fn revoking_cuts_a_range_out_and_cascades_through_a_cycle() {
    let (host, frame) = &mut three_turfs();
    host.grant(Rights::ReadWrite, SERVICE.into(), DATA + 8, 24).unwrap();
    visit(host, frame, SERVICE, |host, _| host.grant(Rights::Read, THIRD.into(), DATA + 8, 24).unwrap());
    visit(host, frame, THIRD, |host, _| host.grant(Rights::Read, SERVICE.into(), DATA + 8, 24).unwrap());
    host.revoke(SERVICE.into(), DATA + 16, 8).unwrap();
    for turf in [SERVICE, THIRD] {
        assert_eq!([8, 16, 24].map(|offset| can_read(host, frame, turf, DATA + offset)), [true, false, true]);
    }
}

#[test]
fn a_grant_of_stack_never_shows_a_later_frame() {
    let (host, outer) = &mut three_turfs();
    let mut frame = host.call(outer);
    let data = host.stackf(&mut frame, 16).unwrap().start;
    host.grant(Rights::Read, SERVICE.into(), data, 16).unwrap();
    assert!(can_read(host, &frame, SERVICE, data));
    host.leave(&frame);
    assert_eq!(host.stackf(outer, 16).unwrap().start, data);
    assert!(!can_read(host, outer, SERVICE, data));
}

#[test]
fn a_lent_window_is_the_callees_alone() {
    let (host, outer) = &mut three_turfs();
    let older = host.args(outer, 16).unwrap().start;
    let mut frame = host.call(outer);
    let data = host.stackf(&mut frame, 16).unwrap();
    let window = host.args(&mut frame, 4096).unwrap().start;
    host.grant(Rights::ReadWrite, THIRD.into(), window, 4096).unwrap();
    visit(host, &frame, SERVICE, |host, frame| {
        assert_eq!(host.base(frame, BaseRegister::Inp), window);
        assert!(write(host, window + 4088, 5) && read(host, older).is_none());
        assert!(!can_read(host, frame, THIRD, window));
        visit(host, frame, CLIENT, |host, callback| {
            assert!(!write(host, window, 6) && !write(host, window - 4, 6) && read(host, window).is_none());
            assert!(write(host, older, 6));
            assert_eq!(host.stackf(callback, 16).unwrap().start, data.end);
            let own = host.args(callback, 16).unwrap().start;
            assert!(own >= window + 4096 && write(host, own, 6));
        });
    });
    assert_eq!(read(host, window + 4088), Some(5));
    assert!(can_read(host, &frame, THIRD, window));
}

#[test]
fn only_a_turf_or_its_maker_opens_a_portal_into_it() {
    let (host, frame) = &mut three_turfs();
    let address = outcall(host, Service::Portal, &[SERVICE.into(), CODE]) as u64;
    assert_eq!(host.portal(address), Some(Portal { turf: Turf(SERVICE), entry: CODE }));
    assert_eq!(outcall(host, Service::Portal, &[9, CODE]), -22);
    assert_eq!(
        visit(host, frame, SERVICE, |host, _| outcall(host, Service::Portal, &[CLIENT.into(), CODE])),
        -1
    );
}
