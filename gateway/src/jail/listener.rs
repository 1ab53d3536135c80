//! Answers the calls that seccomp sends to the warden. Only registers are read, so the jail cannot race a check.

use super::{family, sys};
use nix::errno::Errno;
use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

/// Far more than a review opens, and too few to use up the machine's ports.
const MAX_SOCKETS: u32 = 4096;

pub struct Listener {
    pub descriptor: OwnedFd,
    sockets: u32,
}

impl Listener {
    pub fn new(descriptor: OwnedFd) -> Self {
        Self {
            descriptor,
            sockets: 0,
        }
    }

    /// Answers one call. The far end of a new socket goes to `gateway`. A caller that has died needs no answer.
    pub fn serve(&mut self, gateway: &UnixStream) {
        let Ok(call) = sys::next_call(&self.descriptor) else {
            return;
        };
        let [first, second, third, ..] = call.data.args.map(|argument| argument as i32);
        let verdict = match libc::c_long::from(call.data.nr) {
            libc::SYS_socket => match self.socket(call.id, [first, second, third], gateway) {
                Ok(()) => return,
                Err(errno) => Err(errno),
            },
            // The caller's own group lies in the jail's session.
            libc::SYS_kill if first == 0 => Ok(()),
            libc::SYS_kill if first < 0 => family::has_group(first.wrapping_neg()),
            libc::SYS_kill | libc::SYS_tkill | libc::SYS_tgkill => family::has(first),
            _ => Err(Errno::ENOSYS),
        };
        let _ = sys::answer(&self.descriptor, call.id, verdict);
    }

    fn socket(
        &mut self,
        id: u64,
        [domain, kind, protocol]: [i32; 3],
        gateway: &UnixStream,
    ) -> nix::Result<()> {
        if domain != libc::AF_INET
            || kind & 0xf != libc::SOCK_STREAM
            || !matches!(protocol, 0 | libc::IPPROTO_TCP)
        {
            return Err(Errno::EACCES);
        }
        if self.sockets == MAX_SOCKETS {
            return Err(Errno::EMFILE);
        }
        self.sockets += 1;
        let (inside, outside) =
            tcp_pair(kind & libc::SOCK_NONBLOCK != 0).map_err(|_| Errno::ENETDOWN)?;
        sys::send(gateway, outside.as_fd())?;
        sys::answer_with(
            &self.descriptor,
            id,
            inside.as_fd(),
            kind & libc::SOCK_CLOEXEC != 0,
        )
    }
}

/// The port listens only for this moment, and only our own connection is kept: the far end lends a credential.
pub fn tcp_pair(nonblocking: bool) -> io::Result<(TcpStream, TcpStream)> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let inside = TcpStream::connect(port.local_addr()?)?;
    inside.set_nonblocking(nonblocking)?;
    loop {
        let (outside, peer) = port.accept()?;
        if peer == inside.local_addr()? {
            return Ok((inside, outside));
        }
    }
}
