//! Evaluates the compiled seccomp filters, for calls that must never be made and those that a kernel may lack.

use extrev::jail::syscalls;
use extrev_policy::jail_plan::Profile;
use libc::*;

const NATIVE: u32 = if cfg!(target_arch = "x86_64") {
    0xc000_003e
} else {
    0xc000_00b7
};
const I386: u32 = 0x4000_0003;
const ARM: u32 = 0x4000_0028;
const REFUSED: u32 = SECCOMP_RET_ERRNO | ENOSYS as u32;
const PROFILES: [Profile; 3] = [Profile::Reviewer, Profile::Command, Profile::Git];

/// What the kernel does with a call: the strictest action of all filters, and of two equal ones the later filter's.
fn verdict(profile: Profile, abi: u8, arch: u32, number: c_long, arguments: &[i64]) -> u32 {
    let mut data = vec![number as u32, arch, 0, 0];
    data.extend(
        arguments
            .iter()
            .flat_map(|&argument| [argument as u32, (argument >> 32) as u32]),
    );
    data.resize(16, 0);
    let listener = (profile != Profile::Git).then(|| syscalls::supervised(abi).unwrap());
    let filters = listener
        .into_iter()
        .chain(syscalls::filters(profile, abi).unwrap());
    let actions = filters.rev().map(|filter| {
        let (mut at, mut held) = (0, 0);
        loop {
            let step = &filter[at];
            let branch = |taken| usize::from(if taken { step.jt } else { step.jf });
            match u32::from(step.code) {
                code if code == BPF_LD | BPF_W | BPF_ABS => held = data[step.k as usize / 4],
                code if code == BPF_ALU | BPF_AND => held &= step.k,
                code if code == BPF_JMP | BPF_JA => at += step.k as usize,
                code if code == BPF_JMP | BPF_JEQ => at += branch(held == step.k),
                code if code == BPF_JMP | BPF_JGE => at += branch(held >= step.k),
                code if code == BPF_JMP | BPF_JGT => at += branch(held > step.k),
                BPF_RET => return step.k,
                code => panic!("instruction {code:#x} is new to this evaluator"),
            }
            at += 1;
        }
    });
    actions
        .min_by_key(|action| (action & SECCOMP_RET_ACTION_FULL) as i32)
        .unwrap()
}

fn jails() -> impl Iterator<Item = (Profile, u8)> {
    PROFILES
        .into_iter()
        .flat_map(|profile| (2..=6).map(move |abi| (profile, abi)))
}

#[test]
fn a_signal_to_every_process_is_refused_however_minus_one_is_spelled() {
    for (profile, abi) in jails() {
        let signal = |target| verdict(profile, abi, NATIVE, SYS_kill, &[target, SIGKILL.into()]);
        for everyone in [-1, 0xffff_ffff, 0x1234_ffff_ffff] {
            assert_eq!(signal(everyone), REFUSED, "{profile:?} {abi}");
        }
        let for_one_process = match (profile, abi) {
            (Profile::Git, _) => REFUSED,
            (_, 6) => SECCOMP_RET_ALLOW,
            _ => SECCOMP_RET_USER_NOTIF,
        };
        assert_eq!(signal(4321), for_one_process, "{profile:?} {abi}");
    }
}

#[test]
fn calls_of_another_architecture_are_fatal_and_x32_calls_are_refused() {
    for (profile, abi) in jails() {
        assert_eq!(
            verdict(profile, abi, NATIVE, SYS_getpid, &[]),
            SECCOMP_RET_ALLOW
        );
        for arch in [I386, ARM] {
            assert_eq!(
                verdict(profile, abi, arch, SYS_getpid, &[]),
                SECCOMP_RET_KILL_PROCESS
            );
        }
        for number in [SYS_getpid, SYS_socket, SYS_connect, SYS_kill, 512] {
            assert_eq!(
                verdict(profile, abi, NATIVE, 0x4000_0000 | number, &[]),
                REFUSED
            );
        }
    }
}

#[test]
fn calls_that_some_machines_lack_and_calls_yet_to_be_invented_are_refused() {
    #[rustfmt::skip]
    let calls = [
        SYS_io_uring_setup, SYS_io_uring_enter, SYS_add_key, SYS_keyctl, SYS_request_key, SYS_ptrace, SYS_pidfd_getfd,
        SYS_process_vm_readv, SYS_process_vm_writev, SYS_unshare, SYS_setns, SYS_clone3, SYS_mount, SYS_chroot, SYS_bpf,
        SYS_perf_event_open, SYS_userfaultfd, SYS_setxattr, SYS_fsetxattr, SYS_removexattr, SYS_msgget, SYS_semget,
        SYS_mq_open, SYS_open_by_handle_at, SYS_inotify_init1, SYS_sendmmsg, SYS_ioprio_set, 452, 999,
    ];
    let with_arguments: [(_, &[i64]); 7] = [
        (SYS_ioctl, &[0, TIOCSTI as i64]),
        (SYS_ioctl, &[0, TIOCSTI as i64 | 1 << 32]),
        (SYS_ioctl, &[0, FS_IOC_SETFLAGS as i64]),
        (SYS_clone, &[(CLONE_NEWUSER | CLONE_THREAD).into()]),
        (SYS_sendto, &[3, 0, 0, MSG_FASTOPEN.into()]),
        (SYS_sendmsg, &[3, 0, MSG_FASTOPEN.into()]),
        (SYS_setpriority, &[PRIO_USER as i64, 0]),
    ];
    for (profile, abi) in jails() {
        for (number, arguments) in calls
            .map(|number| (number, &[][..]))
            .into_iter()
            .chain(with_arguments)
        {
            assert_eq!(
                verdict(profile, abi, NATIVE, number, arguments),
                REFUSED,
                "{number} {profile:?} {abi}"
            );
        }
    }
}

#[test]
fn no_request_for_a_socket_reaches_the_kernel() {
    for (profile, abi) in jails() {
        let expected = if profile == Profile::Reviewer {
            SECCOMP_RET_USER_NOTIF
        } else {
            REFUSED
        };
        assert_eq!(
            verdict(
                profile,
                abi,
                NATIVE,
                SYS_socket,
                &[AF_INET.into(), SOCK_STREAM.into()]
            ),
            expected
        );
    }
}
