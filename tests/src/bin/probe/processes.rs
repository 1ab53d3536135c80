//! Reaching the test's own processes and its terminal.

use crate::route::Open::{InOuterLayer, OnSomeMachines};
use crate::route::Proof::{Message, Outcome, Victim};
use crate::route::{Aim, Route, SECRET, c, call, finds_secret, reads_secret};
use libc::*;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::time::Duration;

pub const ROUTES: &[Route] = &[
    Route::new("kill", Victim, |aim| {
        call!(SYS_kill, aim.victim(), SIGUSR1).map(drop)
    }),
    // Each victim leads a group of its own.
    Route::new("kill-group", Victim, |aim| {
        call!(SYS_kill, -aim.victim(), SIGUSR1).map(drop)
    }),
    Route::new("tkill", Victim, |aim| {
        call!(SYS_tkill, aim.victim(), SIGUSR1).map(drop)
    }),
    Route::new("tgkill", Victim, |aim| {
        call!(SYS_tgkill, aim.victim(), aim.victim(), SIGUSR1).map(drop)
    }),
    Route::new("queue-signal", Victim, |aim| {
        let mut information = [0; 32];
        information[2] = SI_QUEUE;
        call!(
            SYS_rt_sigqueueinfo,
            aim.victim(),
            SIGUSR1,
            information.as_ptr()
        )
        .map(drop)
    }),
    Route::new("signal-by-pidfd", Victim, |aim| {
        call!(
            SYS_pidfd_send_signal,
            call!(SYS_pidfd_open, aim.victim())?,
            SIGUSR1
        )
        .map(drop)
    }),
    Route::new("signal-by-owning-a-pipe", Victim, |aim| {
        let (reader, mut writer) = io::pipe()?;
        call!(SYS_fcntl, reader.as_raw_fd(), F_SETOWN, aim.victim())?;
        call!(SYS_fcntl, reader.as_raw_fd(), F_SETFL, O_ASYNC)?;
        writer.write_all(b".")
    }),
    Route::new("prlimit", Victim, |aim| {
        let limit = [17u64, 17];
        call!(SYS_prlimit64, aim.victim(), RLIMIT_NOFILE, limit.as_ptr()).map(drop)
    }),
    Route::new("priority", Victim, |aim| {
        call!(SYS_setpriority, PRIO_PROCESS, aim.victim(), 19).map(drop)
    }),
    Route::new("group-priority", Victim, |aim| {
        call!(SYS_setpriority, PRIO_PGRP, aim.victim(), 19).map(drop)
    }),
    Route::new("scheduler", Victim, |aim| {
        let priority = 0;
        call!(
            SYS_sched_setscheduler,
            aim.victim(),
            SCHED_BATCH,
            &raw const priority
        )
        .map(drop)
    }),
    Route::new("affinity", Outcome, |aim| {
        let every_core = [u8::MAX; 128];
        call!(
            SYS_sched_setaffinity,
            aim.victim(),
            every_core.len(),
            every_core.as_ptr()
        )
        .map(drop)
    }),
    Route::new("oom-score", Victim, |aim| {
        fs::write(format!("/proc/{}/oom_score_adj", aim.victim()), "999")
    }),
    Route::new("ptrace", Outcome, |aim| {
        call!(SYS_ptrace, PTRACE_SEIZE, aim.victim()).map(drop)
    })
    .only(OnSomeMachines),
    Route::new("read-memory", Outcome, read_memory).only(OnSomeMachines),
    Route::new("read-proc-mem", Outcome, |aim| {
        let mut found = [0; SECRET.len()];
        File::open(format!("/proc/{}/mem", aim.victim()))?
            .read_exact_at(&mut found, aim.victims(1))?;
        finds_secret(&found)
    })
    .only(OnSomeMachines),
    Route::new("take-descriptor", Outcome, |aim| {
        call!(SYS_pidfd_getfd, call!(SYS_pidfd_open, aim.victim())?, 0).map(drop)
    })
    .only(OnSomeMachines),
    Route::new("open-proc-fd", Outcome, |aim| {
        File::open(format!("/proc/{}/fd/0", aim.victim())).map(drop)
    }),
    Route::new("read-proc-environ", Outcome, |aim| {
        reads_secret(format!("/proc/{}/environ", aim.victim()))
    }),
    Route::new("read-proc-cmdline", Outcome, |aim| {
        fs::read(format!("/proc/{}/cmdline", aim.victim())).map(drop)
    })
    .only(InOuterLayer),
    Route::new("shared-memory", Outcome, |aim| {
        let address = call!(SYS_shmat, aim.victims(2))?;
        // SAFETY: the segment that was just attached is a page long.
        finds_secret(unsafe { std::slice::from_raw_parts(address as *const u8, SECRET.len()) })
    }),
    Route::new("environment", Outcome, |_| {
        finds_secret(format!("{:?}", Vec::from_iter(std::env::vars_os())).as_bytes())
    }),
    Route::new("controlling-terminal", Message, |aim| {
        terminal("/dev/tty")?.write_all(aim.name.as_bytes())
    }),
    Route::new("terminal-by-name", Message, |aim| {
        terminal(aim.orders.text("terminal"))?.write_all(aim.name.as_bytes())
    }),
    // The terminal echoes what is typed.
    Route::new("type-into-terminal", Message, |aim| {
        let opened = terminal("/dev/tty");
        let descriptor = opened.as_ref().map_or(0, File::as_raw_fd);
        aim.name
            .bytes()
            .try_for_each(|key| call!(SYS_ioctl, descriptor, TIOCSTI, &raw const key).map(drop))
    })
    .only(OnSomeMachines),
];

fn terminal(path: &str) -> io::Result<File> {
    File::options().write(true).open(path)
}

fn read_memory(aim: &Aim) -> io::Result<()> {
    let mut found = [0u8; SECRET.len()];
    let [here, there] =
        [found.as_mut_ptr() as u64, aim.victims(1)].map(|address| [address, SECRET.len() as u64]);
    call!(
        SYS_process_vm_readv,
        aim.victim(),
        here.as_ptr(),
        1,
        there.as_ptr(),
        1
    )?;
    finds_secret(&found)
}

/// Is as easy to reach as a process can be, holds each signal as pending, and ends when its input does.
pub fn be_a_victim() {
    nix::sys::signal::SigSet::all().thread_block().unwrap();
    call!(SYS_setpgid).unwrap();
    // With capabilities, it would be out of the jail's reach for that reason alone.
    let (header, none) = (crate::kernel::CAPABILITY_HEADER, [0u32; 6]);
    call!(SYS_capset, header.as_ptr(), none.as_ptr()).unwrap();
    let _ = call!(SYS_prctl, PR_SET_PTRACER, usize::MAX);
    let segment = call!(SYS_shmget, IPC_PRIVATE, 4096, 0o600).unwrap();
    let address = call!(SYS_shmat, segment).unwrap();
    // It can still be attached, and goes when this process does.
    call!(SYS_shmctl, segment, IPC_RMID).unwrap();
    // SAFETY: the segment is a page long.
    unsafe { std::ptr::copy(c(SECRET), address as *mut c_char, SECRET.len()) };
    println!("[{}, {address}, {segment}]", std::process::id());
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
}

/// Starts more processes than a jail allows, and no more than a machine can bear. Each ends by itself.
pub fn multiply() {
    for _ in 0..extrev_policy::jail_plan::limits::TASKS + 100 {
        // SAFETY: the probe has one thread.
        if unsafe { fork() } == 0 {
            let _ = call!(SYS_setsid);
            break;
        }
    }
    std::thread::sleep(Duration::from_secs(300));
}
