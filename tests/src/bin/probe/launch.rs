//! Runs a command as on another kind of machine, or under another kind of parent.

use crate::route::call;
use libc::*;
use nix::sys::resource::{UsageWho, getrusage};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

const NAMESPACES: c_int = CLONE_NEWNS
    | CLONE_NEWCGROUP
    | CLONE_NEWUTS
    | CLONE_NEWIPC
    | CLONE_NEWUSER
    | CLONE_NEWPID
    | CLONE_NEWNET;

pub fn with(condition: &str, command: &[&str]) {
    let prepared = match condition {
        "no-landlock" => refuse(SYS_landlock_create_ruleset, None, ENOSYS),
        // As Docker does.
        "no-namespaces" => refuse(SYS_unshare, None, EPERM)
            .and_then(|_| refuse(SYS_setns, None, EPERM))
            .and_then(|_| refuse(SYS_clone, Some(NAMESPACES), EPERM))
            .and_then(|_| refuse(SYS_clone3, None, ENOSYS)),
        // The listener counts for as long as it is open, so the command inherits it.
        "a-listener" => listener().and_then(|listener| call!(SYS_fcntl, listener, F_SETFD, 0)),
        // SAFETY: ignoring a signal runs no code.
        "children-ignored" => Ok(unsafe { signal(SIGCHLD, SIG_IGN) } as i64),
        // Its standard input becomes the controlling terminal.
        "a-terminal" => call!(SYS_setsid).and_then(|_| call!(SYS_ioctl, 0, TIOCSCTTY)),
        _ => panic!(
            "the conditions are no-landlock, no-namespaces, a-listener, children-ignored and a-terminal"
        ),
    };
    prepared.unwrap();
    panic!(
        "{command:?}: {}",
        Command::new(command[0]).args(&command[1..]).exec()
    );
}

/// Ends the command's error output with the peak memory, in KiB, of its largest process.
pub fn measure(command: &[&str]) {
    let status = Command::new(command[0])
        .args(&command[1..])
        .status()
        .unwrap();
    eprintln!(
        "\n{}",
        getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss()
    );
    std::process::exit(status.code().unwrap());
}

pub fn listener() -> io::Result<i64> {
    install(
        &[step(BPF_RET, 0, SECCOMP_RET_ALLOW)],
        SECCOMP_FILTER_FLAG_NEW_LISTENER,
    )
}

/// Fails a call or, given `flags`, those uses of it with one of them in the first argument.
fn refuse(number: c_long, flags: Option<c_int>, errno: c_int) -> io::Result<i64> {
    let (load, first_argument) = (BPF_LD | BPF_W | BPF_ABS, 16);
    let applies = match flags {
        Some(flags) => step(BPF_JMP | BPF_JSET, 1, flags as u32),
        None => step(BPF_JMP | BPF_JA, 0, 0),
    };
    let filter = [
        step(load, 0, 0),
        step(BPF_JMP | BPF_JEQ, 3, number as u32),
        step(load, 0, first_argument),
        applies,
        step(BPF_RET, 0, SECCOMP_RET_ERRNO | errno as u32),
        step(BPF_RET, 0, SECCOMP_RET_ALLOW),
    ];
    install(&filter, 0)
}

fn step(code: u32, skip_if_false: u8, k: u32) -> sock_filter {
    sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_false,
        k,
    }
}

fn install(filter: &[sock_filter], flags: c_ulong) -> io::Result<i64> {
    let program = sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut(),
    };
    // Root needs no such promise, and the command under test is left to make it.
    call!(
        SYS_seccomp,
        SECCOMP_SET_MODE_FILTER,
        flags,
        &raw const program
    )
    .or_else(|_| {
        call!(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1)?;
        call!(
            SYS_seccomp,
            SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const program
        )
    })
}
