//! Finds which of the guest's own addresses listens on a port, without ever waiting.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::sys::socket::{
    AddressFamily, SockFlag, SockType, SockaddrStorage, connect, setsockopt, socket, sockopt,
};

use crate::failure::Outcome;
use crate::memory::KIB;
use crate::network::{OWN_V4, OWN_V6};
use crate::protocol::Failure;
use crate::protocol::failure::Code;

const LOOPBACK_V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const LOOPBACK_V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);
pub const LOOPBACK: &[IpAddr] = &[LOOPBACK_V4, LOOPBACK_V6];
pub const LOOPBACK_AND_CARD: &[IpAddr] = &[LOOPBACK_V4, LOOPBACK_V6, OWN_V4, OWN_V6];
/// The kernel doubles it. Left alone, it would let each buffer grow to megabytes.
const SOCKET_BUFFER_BYTES: usize = 128 * KIB;

pub enum Progress {
    Connected,
    Waiting,
    Refused,
}

/// Starts a connection to the next address that can be tried.
pub fn next(untried: &mut &[IpAddr], port: u16) -> Outcome<TcpStream> {
    while let Some((&address, rest)) = untried.split_first() {
        *untried = rest;
        match start(SocketAddr::new(address, port)) {
            Ok(socket) => return Ok(socket),
            Err(
                Errno::ECONNREFUSED
                | Errno::EADDRNOTAVAIL
                | Errno::EAFNOSUPPORT
                | Errno::ENETUNREACH,
            ) => {}
            Err(error) => return Err(failure(port, error.into())),
        }
    }
    Err(Failure::new(Code::ConnectionRefused, format!("nothing listens on port {port}")))
}

pub fn progress(socket: &TcpStream, port: u16) -> Outcome<Progress> {
    if let Ok(peer) = socket.peer_addr() {
        // TCP connects a socket to itself if the kernel has lent it the very port that it asks for.
        let is_itself = socket.local_addr().is_ok_and(|local| local == peer);
        return Ok(if is_itself { Progress::Refused } else { Progress::Connected });
    }
    match socket.take_error() {
        Ok(None) => Ok(Progress::Waiting),
        Ok(Some(error)) if error.kind() == ErrorKind::ConnectionRefused => Ok(Progress::Refused),
        Ok(Some(error)) | Err(error) => Err(failure(port, error)),
    }
}

fn start(address: SocketAddr) -> nix::Result<TcpStream> {
    let family = if address.is_ipv4() { AddressFamily::Inet } else { AddressFamily::Inet6 };
    let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
    let socket = socket(family, SockType::Stream, flags, None)?;
    setsockopt(&socket, sockopt::RcvBuf, &SOCKET_BUFFER_BYTES)?;
    setsockopt(&socket, sockopt::SndBuf, &SOCKET_BUFFER_BYTES)?;
    setsockopt(&socket, sockopt::TcpNoDelay, &true)?;
    match connect(socket.as_raw_fd(), &SockaddrStorage::from(address)) {
        Ok(()) | Err(Errno::EINPROGRESS) => Ok(socket.into()),
        Err(error) => Err(error),
    }
}

fn failure(port: u16, error: io::Error) -> Failure {
    let mut failure = Failure::from_os(format_args!("connect to port {port}"), error);
    if failure.code() != Code::Exhausted {
        failure.set_code(Code::ConnectionRefused);
    }
    failure
}
