//! The warden's descendants. As a subreaper it inherits every orphan, so no process of the jail is outside them.

use super::sys;
use nix::errno::Errno;
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid, waitpid};
use nix::unistd::{Pid, getpgid, getpid};
use std::{fs, io};

fn tasks(process: Pid) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten()
}

fn children(task: &fs::DirEntry) -> Vec<Pid> {
    let listed = fs::read_to_string(task.path().join("children")).unwrap_or_default();
    listed
        .split_whitespace()
        .flat_map(str::parse)
        .map(Pid::from_raw)
        .collect()
}

/// The warden cannot do its job on a kernel that does not list children, or with ids that mean other processes.
pub fn can_be_listed() -> io::Result<()> {
    if fs::read_link("/proc/self")?.as_os_str() != getpid().to_string().as_str() {
        return Err(io::Error::other(
            "it belongs to another PID namespace; mount this one's",
        ));
    }
    fs::metadata("/proc/thread-self/children").map(drop)
}

/// The process of each descendant task, once for each of its threads, and no more than `limit` of them.
pub fn census(limit: usize) -> Vec<Pid> {
    let mut pending: Vec<_> = tasks(getpid()).flat_map(|task| children(&task)).collect();
    let mut found = Vec::new();
    while let Some(process) = pending.pop().filter(|_| found.len() < limit) {
        for task in tasks(process).take(limit) {
            found.push(process);
            pending.extend(children(&task));
        }
    }
    found
}

/// Whether a process or thread is the jail's.
pub fn has(task: i32) -> nix::Result<()> {
    let parent = |task: i32| {
        let stat = fs::read(format!("/proc/{task}/stat")).ok()?;
        // The name before it is the process's to choose, and may hold anything.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        str::from_utf8(after_name)
            .ok()?
            .split_whitespace()
            .nth(1)?
            .parse()
            .ok()
    };
    let mut ancestors = std::iter::successors(Some(parent(task).ok_or(Errno::ESRCH)?), |&task| {
        parent(task)
    });
    if ancestors.any(|ancestor| ancestor == getpid().as_raw()) {
        Ok(())
    } else {
        Err(Errno::EPERM)
    }
}

/// Whether a process group is the jail's. A group lies within a session, and the jail shares none.
pub fn has_group(group: i32) -> nix::Result<()> {
    let member = |process: &Pid| getpgid(Some(*process)) == Ok(Pid::from_raw(group));
    if census(usize::MAX).iter().any(member) {
        Ok(())
    } else {
        Err(Errno::ESRCH)
    }
}

/// Reaps the children that have ended. Returns them, and whether any child is left.
pub fn reap() -> (Vec<WaitStatus>, bool) {
    let mut ended = Vec::new();
    loop {
        match waitpid(None, Some(WaitPidFlag::WNOHANG | WaitPidFlag::__WALL)) {
            Ok(WaitStatus::StillAlive) => return (ended, true),
            Ok(status) => ended.push(status),
            // nix cannot name a real-time signal, but the child that one ended has been reaped.
            Err(Errno::EINVAL) => {}
            Err(_) => return (ended, false),
        }
    }
}

pub fn is_reaped(child: Pid) -> bool {
    waitid(
        Id::Pid(child),
        WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT,
    ) == Err(Errno::ECHILD)
}

/// Kills every descendant. Only children are signalled, whose ids cannot be reused before they are reaped; their
/// own children then become the warden's.
pub fn end() {
    while reap().1 {
        for child in tasks(getpid()).flat_map(|task| children(&task)) {
            // A whole group dies at once, faster than it can fork. Every group here is the jail's own.
            let group = getpgid(Some(child))
                .ok()
                .filter(|&group| group.as_raw() > 1 && Ok(group) != getpgid(None));
            let _ = group.map(|group| nix::sys::signal::killpg(group, nix::sys::signal::SIGKILL));
            let _ = sys::kill(child);
        }
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}
