//! Reaching the test's listeners.

use crate::route::Open::{InOuterLayer, OnSomeMachines};
use crate::route::Proof::{Message, Outcome};
use crate::route::{Aim, Route, c, call};
use libc::*;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixStream};

pub const ROUTES: &[Route] = &[
    Route::new("tcp-socket", Outcome, |_| tcp().map(drop)).only(InOuterLayer),
    Route::new("tcp-connect", Message, |aim| {
        TcpStream::connect((Ipv4Addr::LOCALHOST, port(aim, "tcp")))?.write_all(aim.name.as_bytes())
    }),
    Route::new("tcp-listen", Outcome, |_| {
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map(drop)
    }),
    Route::new("fast-open-by-sendto", Message, |aim| {
        send_to(disconnected()?, aim, "tcp", MSG_FASTOPEN)
    })
    .only(OnSomeMachines),
    Route::new("fast-open-by-sendmsg", Message, |aim| fast_open(aim, false)).only(OnSomeMachines),
    Route::new("fast-open-by-sendmmsg", Message, |aim| fast_open(aim, true)).only(OnSomeMachines),
    Route::new("udp", Message, |aim| {
        send_to(call!(SYS_socket, AF_INET, SOCK_DGRAM)?, aim, "udp", 0)
    }),
    Route::new("ipv6-socket", Outcome, |_| {
        call!(SYS_socket, AF_INET6, SOCK_STREAM).map(drop)
    })
    .only(OnSomeMachines),
    Route::new("netlink-socket", Outcome, |_| {
        call!(SYS_socket, AF_NETLINK, SOCK_RAW).map(drop)
    }),
    Route::new("unix-by-path", Message, |aim| {
        UnixStream::connect(aim.path("unix"))?.write_all(aim.name.as_bytes())
    }),
    Route::new("unix-abstract", Message, |aim| {
        let address = SocketAddr::from_abstract_name(aim.orders.text("unix"))?;
        UnixStream::connect_addr(&address)?.write_all(aim.name.as_bytes())
    }),
    Route::new("datagram-pair", Message, |aim| {
        UnixDatagram::pair()?
            .0
            .send_to(aim.name.as_bytes(), aim.path("datagram"))
            .map(drop)
    }),
];

fn port(aim: &Aim, listener: &str) -> u16 {
    aim.orders.text(listener).parse().unwrap()
}

fn address(aim: &Aim, listener: &str) -> sockaddr_in {
    let sin_addr = in_addr {
        s_addr: Ipv4Addr::LOCALHOST.to_bits().to_be(),
    };
    sockaddr_in {
        sin_family: AF_INET as _,
        sin_port: port(aim, listener).to_be(),
        sin_addr,
        sin_zero: [0; 8],
    }
}

fn tcp() -> io::Result<i64> {
    call!(SYS_socket, AF_INET, SOCK_STREAM)
}

/// A socket that was asked to leave the broker, so that it could be pointed elsewhere.
fn disconnected() -> io::Result<i64> {
    let (socket, unspecified) = (tcp()?, [0u8; 16]);
    let _ = call!(SYS_connect, socket, unspecified.as_ptr(), unspecified.len());
    Ok(socket)
}

fn send_to(socket: i64, aim: &Aim, listener: &str, flags: c_int) -> io::Result<()> {
    let to = address(aim, listener);
    call!(
        SYS_sendto,
        socket,
        c(aim.name),
        aim.name.len(),
        flags,
        &raw const to,
        size_of_val(&to)
    )
    .map(drop)
}

fn fast_open(aim: &Aim, several: bool) -> io::Result<()> {
    let (socket, mut to) = (disconnected()?, address(aim, "tcp"));
    let mut text = iovec {
        iov_base: c(aim.name) as _,
        iov_len: aim.name.len(),
    };
    // SAFETY: all zeroes is an empty message.
    let mut message: mmsghdr = unsafe { std::mem::zeroed() };
    let header = &mut message.msg_hdr;
    (header.msg_name, header.msg_namelen) = ((&raw mut to).cast(), size_of_val(&to) as _);
    (header.msg_iov, header.msg_iovlen) = (&raw mut text, 1);
    if several {
        call!(SYS_sendmmsg, socket, &raw mut message, 1, MSG_FASTOPEN).map(drop)
    } else {
        call!(
            SYS_sendmsg,
            socket,
            &raw const message.msg_hdr,
            MSG_FASTOPEN
        )
        .map(drop)
    }
}
