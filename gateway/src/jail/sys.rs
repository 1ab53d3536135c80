//! The raw system calls that no crate wraps. All of extrev's `unsafe` is here.

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use nix::unistd::{ForkResult, Pid};
use seccompiler::sock_filter;
use std::io::{IoSlice, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::ptr;

/// The byte that a passed descriptor travels with.
pub const WITH_DESCRIPTOR: u8 = 0;

pub fn landlock_abi() -> nix::Result<u8> {
    const VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the kernel reads no memory and makes no descriptor.
    let abi = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            ptr::null::<u8>(),
            0usize,
            VERSION,
        )
    };
    Errno::result(abi).map(|abi| abi.min(255) as u8)
}

/// The child's id in the parent, and `None` in the child. Only for the warden.
pub fn fork() -> nix::Result<Option<Pid>> {
    // SAFETY: the warden is freshly executed and starts no thread, so the child inherits no held lock.
    Ok(match unsafe { nix::unistd::fork() }? {
        ForkResult::Parent { child } => Some(child),
        ForkResult::Child => None,
    })
}

/// Undoes an ignored SIGCHLD, which is inherited, and under which the kernel discards how a child ended.
pub fn keep_exit_statuses() {
    if is_ignored(libc::SIGCHLD) {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    }
}

pub fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Lets no descriptor but the standard three survive exec, whoever opened it.
pub fn close_others_on_exec() -> nix::Result<()> {
    // SAFETY: it only sets a flag, so every descriptor that Rust owns stays valid.
    Errno::result(unsafe {
        libc::syscall(
            libc::SYS_close_range,
            3u32,
            u32::MAX,
            libc::CLOSE_RANGE_CLOEXEC,
        )
    })
    .map(drop)
}

fn own(descriptor: libc::c_long) -> nix::Result<OwnedFd> {
    // SAFETY: every caller passes the result of a call that has just made this descriptor.
    Errno::result(descriptor).map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) })
}

/// Kills one child through a pidfd, which cannot mean a group or every process as an argument of `kill` can.
pub fn kill(child: Pid) -> nix::Result<()> {
    // SAFETY: neither call takes a pointer, but for the null that asks for the default signal information.
    unsafe {
        let pidfd = own(libc::syscall(libc::SYS_pidfd_open, child.as_raw(), 0u32))?;
        let no_info = ptr::null::<u8>();
        Errno::result(libc::syscall(
            libc::SYS_pidfd_send_signal,
            pidfd.as_raw_fd(),
            libc::SIGKILL,
            no_info,
            0u32,
        ))
        .map(drop)
    }
}

/// Installs a seccomp filter and returns its listener.
pub fn listen(filter: &[sock_filter]) -> nix::Result<OwnedFd> {
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_ptr().cast_mut().cast(),
    };
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    // SAFETY: seccompiler's instructions have the kernel's layout, and the kernel copies them during the call.
    own(unsafe {
        libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const program,
        )
    })
}

pub fn next_call(listener: &OwnedFd) -> nix::Result<libc::seccomp_notif> {
    // A listener whose jail has ended also wakes `poll`, and older kernels would then wait here for ever.
    let mut polled = [PollFd::new(listener.as_fd(), PollFlags::POLLIN)];
    poll(&mut polled, PollTimeout::ZERO)?;
    if !polled[0]
        .revents()
        .is_some_and(|events| events.contains(PollFlags::POLLIN))
    {
        return Err(Errno::ENOENT);
    }
    // SAFETY: the structure holds only integers, the kernel wants it zeroed, and the request names its size.
    unsafe {
        let mut call: libc::seccomp_notif = std::mem::zeroed();
        Errno::result(libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_RECV,
            &raw mut call,
        ))
        .map(|_| call)
    }
}

/// Lets a call go on to the kernel, or fails it.
pub fn answer(listener: &OwnedFd, id: u64, verdict: nix::Result<()>) -> nix::Result<()> {
    let (error, flags) = match verdict {
        Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Err(errno) => (-(errno as i32), 0),
    };
    let reply = libc::seccomp_notif_resp {
        id,
        val: 0,
        error,
        flags,
    };
    // SAFETY: the request names the size of the structure, which outlives the call.
    Errno::result(unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_SEND,
            &raw const reply,
        )
    })
    .map(drop)
}

/// Makes a call return a copy of `descriptor`.
pub fn answer_with(
    listener: &OwnedFd,
    id: u64,
    descriptor: BorrowedFd,
    close_on_exec: bool,
) -> nix::Result<()> {
    let reply = libc::seccomp_notif_addfd {
        id,
        flags: libc::SECCOMP_ADDFD_FLAG_SEND as u32,
        srcfd: descriptor.as_raw_fd() as u32,
        newfd: 0,
        newfd_flags: if close_on_exec {
            libc::O_CLOEXEC as u32
        } else {
            0
        },
    };
    // SAFETY: the request names the size of the structure, which outlives the call.
    Errno::result(unsafe {
        libc::ioctl(
            listener.as_raw_fd(),
            libc::SECCOMP_IOCTL_NOTIF_ADDFD,
            &raw const reply,
        )
    })
    .map(drop)
}

pub fn send(socket: &UnixStream, descriptor: BorrowedFd) -> nix::Result<()> {
    let rights = [descriptor.as_raw_fd()];
    let (byte, rights) = (
        [IoSlice::new(&[WITH_DESCRIPTOR])],
        [ControlMessage::ScmRights(&rights)],
    );
    sendmsg::<()>(
        socket.as_raw_fd(),
        &byte,
        &rights,
        MsgFlags::MSG_NOSIGNAL,
        None,
    )
    .map(drop)
}

/// Reads bytes, and the descriptor that came with them if one did.
pub fn receive(socket: &UnixStream, buffer: &mut [u8]) -> nix::Result<(usize, Option<OwnedFd>)> {
    let (mut space, mut slices) = (nix::cmsg_space!(RawFd), [IoSliceMut::new(buffer)]);
    let message = recvmsg::<()>(
        socket.as_raw_fd(),
        &mut slices,
        Some(&mut space),
        MsgFlags::MSG_CMSG_CLOEXEC,
    )?;
    let descriptor = message.cmsgs()?.find_map(|control| match control {
        ControlMessageOwned::ScmRights(descriptors) => own((*descriptors.first()?).into()).ok(),
        _ => None,
    });
    Ok((message.bytes, descriptor))
}

/// Has the allocator reuse large buffers. An answer is copied by several steps, and the kernel would otherwise spend
/// longer on fresh pages for each than the steps take.
pub fn keep_freed_memory() {
    #[cfg(target_env = "gnu")]
    for (setting, megabytes) in [
        (libc::M_MMAP_THRESHOLD, 16),
        (libc::M_TRIM_THRESHOLD, 32),
        (libc::M_TOP_PAD, 4),
    ] {
        // SAFETY: it takes no pointer, and changes only when the allocator asks the kernel for memory.
        unsafe { libc::mallopt(setting, megabytes << 20) };
    }
}
