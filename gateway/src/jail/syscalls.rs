//! The seccomp filters. A call that is not named here fails with ENOSYS, which programs know how to do without.
//!
//! That covers io_uring, ptrace, keyrings, SysV IPC, namespaces, mounts, `bind` and `listen`; `clone3` and `openat2`,
//! whose flags are behind a pointer; `truncate`, which Landlock before ABI 3 does not see; inotify and `setxattr`,
//! which no Landlock sees; and every x32 call, whose numbers match nothing. Another architecture's call is fatal.

use extrev_policy::jail_plan::Profile;
use libc::*;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};
use std::collections::BTreeMap;

struct Group {
    #[expect(dead_code, reason = "it is for the reader")]
    why: &'static str,
    calls: &'static [c_long],
}

#[rustfmt::skip]
const ALWAYS: &[Group] = &[
    Group { why: "use open descriptors", calls: &[
        SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev,
        SYS_pwritev2, SYS_lseek, SYS_close, SYS_close_range, SYS_dup, SYS_dup3, SYS_pipe2, SYS_flock, SYS_ftruncate,
        SYS_getdents64, SYS_copy_file_range, SYS_sendfile, SYS_splice,
    ] },
    Group { why: "look at paths; whether one exists is no secret", calls: &[
        SYS_fstat, SYS_newfstatat, SYS_statx, SYS_statfs, SYS_fstatfs, SYS_faccessat, SYS_faccessat2, SYS_readlinkat,
        SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_umask,
    ] },
    Group { why: "change folders and run programs, where Landlock allows it", calls: &[
        SYS_mkdirat, SYS_unlinkat, SYS_renameat2, SYS_linkat, SYS_symlinkat, SYS_execve, SYS_execveat,
    ] },
    Group { why: "manage memory; V8 uses protection keys", calls: &[
        SYS_brk, SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_msync, SYS_mincore, SYS_membarrier,
        SYS_memfd_create, SYS_pkey_alloc, SYS_pkey_free, SYS_pkey_mprotect,
    ] },
    Group { why: "run threads", calls: &[
        SYS_futex, SYS_set_robust_list, SYS_set_tid_address, SYS_rseq, SYS_sched_yield, SYS_sched_getaffinity,
        SYS_sched_getparam, SYS_sched_getscheduler, SYS_sched_get_priority_max, SYS_sched_get_priority_min, SYS_getcpu,
        SYS_exit, SYS_exit_group,
    ] },
    Group { why: "receive signals", calls: &[
        SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
        SYS_rt_sigpending, SYS_sigaltstack, SYS_signalfd4, SYS_restart_syscall,
    ] },
    Group { why: "wait for events and time", calls: &[
        SYS_ppoll, SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_eventfd2,
        SYS_timerfd_create, SYS_timerfd_settime, SYS_timer_create, SYS_timer_settime, SYS_timer_delete, SYS_setitimer,
        SYS_nanosleep, SYS_clock_nanosleep, SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday,
    ] },
    Group { why: "ask about the process and the machine", calls: &[
        SYS_getpid, SYS_getppid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getresuid,
        SYS_getresgid, SYS_getgroups, SYS_getpgid, SYS_getsid, SYS_getpriority, SYS_getrusage, SYS_times, SYS_capget,
        SYS_uname, SYS_sysinfo, SYS_getrandom,
    ] },
    Group { why: "confine itself further, as codex does for each command", calls: &[
        SYS_prctl, SYS_capset, SYS_landlock_create_ruleset, SYS_landlock_add_rule, SYS_landlock_restrict_self,
    ] },
    #[cfg(target_arch = "x86_64")]
    Group { why: "the older forms of calls above", calls: &[
        SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_dup2, SYS_pipe, SYS_poll, SYS_select, SYS_epoll_create,
        SYS_epoll_wait, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_rename, SYS_renameat, SYS_link, SYS_symlink, SYS_creat,
        SYS_arch_prctl, SYS_getpgrp, SYS_getrlimit, SYS_setrlimit, SYS_alarm, SYS_pause, SYS_time,
    ] },
    #[cfg(target_arch = "aarch64")]
    Group { why: "renameat, getrlimit and setrlimit, which libc names here only for musl", calls: &[38, 163, 164] },
];

#[rustfmt::skip]
const WITH_CHILDREN: &[Group] = &[
    Group { why: "reviewers run rg and sh", calls: &[
        SYS_wait4, SYS_waitid, SYS_pidfd_open, SYS_setsid, SYS_setpgid,
        #[cfg(target_arch = "x86_64")] SYS_fork,
        #[cfg(target_arch = "x86_64")] SYS_vfork,
    ] },
    Group { why: "make resets its ids for each child, and with no capability they can only stay as they are", calls: &[
        SYS_setuid, SYS_setgid, SYS_setresuid, SYS_setresgid,
    ] },
    Group { why: "Landlock keeps signals inside the jail or, before ABI 6, the listener does", calls: SIGNALS },
    Group { why: "use sockets that are already connected", calls: &[
        SYS_recvfrom, SYS_recvmsg, SYS_shutdown, SYS_getsockname, SYS_getpeername, SYS_getsockopt,
    ] },
];

const SIGNALS: &[c_long] = &[SYS_kill, SYS_tkill, SYS_tgkill];

/// These report success and do nothing.
#[rustfmt::skip]
const IGNORED: &[Group] = &[
    Group { why: "Landlock does not cover metadata, and Gemini CLI hangs on an error", calls: &[
        SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat,
        #[cfg(target_arch = "x86_64")] SYS_chmod,
        #[cfg(target_arch = "x86_64")] SYS_chown,
        #[cfg(target_arch = "x86_64")] SYS_lchown,
        #[cfg(target_arch = "x86_64")] SYS_utimes,
    ] },
    Group { why: "Landlock does not hide extended attributes, and `ls -l` complains of an error", calls: &[
        SYS_getxattr, SYS_lgetxattr, SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr,
    ] },
    Group { why: "all that a jail writes is thrown away, so waiting for the disk gains nothing", calls: &[
        SYS_fsync, SYS_fdatasync,
    ] },
    Group { why: "a socket arrives connected to the broker, and cannot be pointed elsewhere", calls: &[SYS_connect] },
];

/// Argument number, comparison and value.
type Test = (u8, SeccompCmpOp, u64);
type Rules = BTreeMap<c_long, Vec<SeccompRule>>;

fn is(argument: u8, value: impl Into<i64>) -> Test {
    (argument, Eq, value.into() as u64)
}

fn masked(argument: u8, mask: c_int, value: c_int) -> Test {
    (argument, MaskedEq(mask as u32 as u64), value as u64)
}

/// Calls that are allowed when one of their rows holds.
fn conditional(profile: Profile) -> Vec<(c_long, Vec<Vec<Test>>)> {
    let one_of = |argument, values: &[i64]| {
        Vec::from_iter(values.iter().map(|&value| vec![is(argument, value)]))
    };
    // Before ABI 3, O_TRUNC empties a file that is only readable. Access mode 3 gets past Landlock altogether.
    let opens = |flags| {
        // musl counts O_PATH as part of O_ACCMODE.
        let modes = [
            (O_ACCMODE | O_TRUNC, O_RDONLY),
            (O_ACCMODE, O_WRONLY),
            (O_ACCMODE, O_RDWR),
        ];
        Vec::from(modes.map(|(mask, mode)| vec![masked(flags, mask & !O_PATH, mode)]))
    };
    // No TIOCSTI, no FS_IOC_SETFLAGS (`chattr` works through a read-only descriptor), and nothing for devices.
    let ioctls =
        [TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX].map(|request| request as i64);
    // No F_SETOWN, which sends signals, and no leases or notices, which reach other processes.
    let fcntls = [
        F_GETFD,
        F_SETFD,
        F_GETFL,
        F_SETFL,
        F_DUPFD,
        F_DUPFD_CLOEXEC,
        F_GETLK,
        F_SETLK,
        F_SETLKW,
        F_OFD_SETLK,
    ];
    let namespaces = CLONE_NEWNS
        | CLONE_NEWCGROUP
        | CLONE_NEWUTS
        | CLONE_NEWIPC
        | CLONE_NEWUSER
        | CLONE_NEWPID
        | CLONE_NEWNET;
    let thread = if profile == Profile::Git {
        CLONE_THREAD
    } else {
        0
    };
    let mut rows = vec![
        (SYS_openat, opens(2)),
        #[cfg(target_arch = "x86_64")]
        (SYS_open, opens(1)),
        (SYS_ioctl, one_of(1, &ioctls)),
        (SYS_fcntl, one_of(1, &fcntls.map(i64::from))),
        (
            SYS_clone,
            vec![vec![masked(0, namespaces | thread, thread)]],
        ),
        // With another id, these reach the user's other processes.
        (SYS_prlimit64, vec![vec![is(0, 0)]]),
        (SYS_sched_setaffinity, vec![vec![is(0, 0)]]),
        (SYS_setpriority, vec![vec![is(0, PRIO_PROCESS), is(1, 0)]]),
        // If the warden died, a listener of the jail's own could wave its sockets through.
        (
            SYS_seccomp,
            vec![vec![masked(
                1,
                SECCOMP_FILTER_FLAG_NEW_LISTENER as c_int,
                0,
            )]],
        ),
    ];
    if profile != Profile::Git {
        // A datagram pair could send to any socket by name, and MSG_FASTOPEN is a `connect` of its own.
        let pairs =
            [SOCK_STREAM, SOCK_SEQPACKET].map(|kind| vec![is(0, AF_UNIX), masked(1, 0xf, kind)]);
        let tcp = [
            TCP_NODELAY,
            TCP_KEEPIDLE,
            TCP_KEEPINTVL,
            TCP_KEEPCNT,
            TCP_USER_TIMEOUT,
        ]
        .map(|name| (IPPROTO_TCP, name));
        let general = [
            SO_KEEPALIVE,
            SO_SNDBUF,
            SO_RCVBUF,
            SO_LINGER,
            SO_RCVTIMEO,
            SO_SNDTIMEO,
        ]
        .map(|name| (SOL_SOCKET, name));
        let options = tcp
            .into_iter()
            .chain(general)
            .map(|(level, name)| vec![is(1, level), is(2, name)]);
        rows.extend([
            (SYS_socketpair, pairs.into()),
            (SYS_sendto, vec![vec![masked(3, MSG_FASTOPEN, 0)]]),
            (SYS_sendmsg, vec![vec![masked(2, MSG_FASTOPEN, 0)]]),
            (SYS_setsockopt, options.collect()),
            // -1 is every process that the caller may signal.
            (SYS_kill, vec![vec![(0, Ne, u64::from(u32::MAX))]]),
        ]);
    }
    rows
}

fn unconditional<'a>(calls: impl IntoIterator<Item = &'a c_long>) -> Rules {
    calls.into_iter().map(|&call| (call, Vec::new())).collect()
}

fn compile(
    rules: Rules,
    matched: SeccompAction,
    otherwise: SeccompAction,
) -> Result<BpfProgram, BackendError> {
    let (plain, tested): (Rules, Rules) =
        rules.into_iter().partition(|(_, tests)| tests.is_empty());
    let arch = std::env::consts::ARCH.try_into()?;
    let mut filter: BpfProgram =
        SeccompFilter::new(tested, otherwise, matched.clone(), arch)?.try_into()?;
    // seccompiler spends five instructions on each call, and the kernel a millisecond on compiling them at every
    // start. So calls with no test are matched by ranges of numbers, after its check of the architecture.
    const ARCHITECTURE_CHECK: usize = 3;
    let step = |code: u32, k: u32, jt, jf| sock_filter {
        code: code as u16,
        jt,
        jf,
        k,
    };
    let numbers: Vec<_> = plain.into_keys().map(|call| call as u32).collect();
    let ranges = numbers.chunk_by(|a, b| a + 1 == *b).flat_map(|range| {
        [
            step(BPF_JMP | BPF_JGE | BPF_K, range[0], 0, 2),
            step(BPF_JMP | BPF_JGT | BPF_K, range[range.len() - 1], 1, 0),
            step(BPF_RET | BPF_K, matched.clone().into(), 0, 0),
        ]
    });
    let load_number = step(
        BPF_LD | BPF_W | BPF_ABS,
        std::mem::offset_of!(seccomp_data, nr) as u32,
        0,
        0,
    );
    filter.splice(
        ARCHITECTURE_CHECK..ARCHITECTURE_CHECK,
        [load_number].into_iter().chain(ranges),
    );
    Ok(filter)
}

/// The filters to install, in order. Of two errors the later filter's counts, so an ignored call returns 0; were that
/// filter missing, the call would be refused.
pub fn filters(profile: Profile, abi: u8) -> Result<Vec<BpfProgram>, BackendError> {
    let groups = ALWAYS.iter().chain(if profile == Profile::Git {
        &[]
    } else {
        WITH_CHILDREN
    });
    let mut allowed = unconditional(groups.flat_map(|group| group.calls));
    if profile == Profile::Reviewer {
        // It never reaches the kernel: the listener's filter outranks this one.
        allowed.insert(SYS_socket, Vec::new());
    }
    if profile != Profile::Git && abi >= 6 {
        // Its target is a descriptor, which the listener could not check without a race.
        allowed.insert(SYS_pidfd_send_signal, Vec::new());
    }
    for (call, rows) in conditional(profile) {
        // Every tested argument is a C int, whose upper half the kernel ignores.
        let test = |(argument, op, value): Test| {
            SeccompCondition::new(argument, SeccompCmpArgLen::Dword, op, value)
        };
        let rule =
            |row: Vec<Test>| SeccompRule::new(row.into_iter().map(test).collect::<Result<_, _>>()?);
        allowed.insert(call, rows.into_iter().map(rule).collect::<Result<_, _>>()?);
    }
    let mut filters = vec![compile(
        allowed,
        SeccompAction::Allow,
        SeccompAction::Errno(ENOSYS as u32),
    )?];
    if profile != Profile::Git {
        let ignored = unconditional(IGNORED.iter().flat_map(|group| group.calls));
        filters.push(compile(
            ignored,
            SeccompAction::Errno(0),
            SeccompAction::Allow,
        )?);
    }
    Ok(filters)
}

/// The filter that sends calls to the warden's listener.
pub fn supervised(abi: u8) -> Result<BpfProgram, BackendError> {
    let calls = unconditional(
        [&SYS_socket]
            .into_iter()
            .chain(if abi < 6 { SIGNALS } else { &[] }),
    );
    // seccompiler has no action for a listener, so another is compiled and then replaced.
    let mut filter = compile(calls, SeccompAction::Trace(0), SeccompAction::Allow)?;
    let returns = filter
        .iter_mut()
        .filter(|step| u32::from(step.code) == BPF_RET | BPF_K);
    returns
        .filter(|step| step.k == SECCOMP_RET_TRACE)
        .for_each(|step| step.k = SECCOMP_RET_USER_NOTIF);
    Ok(filter)
}
