//! Ends the TCP connections that a restored guest believes it has to the outside, by sock_diag(7).
//!
//! Their other ends belong to the parent, or are gone. A program that only reads would wait for ever.

use std::fs::File;
use std::io;
use std::net::IpAddr;
use std::os::unix::fs::FileExt;
use std::sync::{Mutex, PoisonError};

use nix::errno::Errno;
use nix::sys::socket::SockProtocol;

use super::netlink::{Message, Netlink};
use super::{CARD, OWN_V4, OWN_V6};

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const SOCK_DESTROY: u16 = 21;
/// A bit for each state in which a program can wait on the peer: ESTABLISHED, SYN_SENT, FIN_WAIT1,
/// FIN_WAIT2, CLOSE_WAIT, LAST_ACK and CLOSING.
const LIVE_STATES: u32 = 0b1011_0011_0110;

/// The kernel's `struct inet_diag_sockid`: two ports, two addresses, an interface and a cookie.
type SocketId = [u8; 48];

pub struct Connections {
    received_packets: File,
    last_reset: Mutex<LastReset>,
}

struct LastReset {
    packets: u64,
    /// Kept open to spare each fork the work, unless a failure may have left replies in it.
    kernel: Option<Netlink>,
}

impl Connections {
    pub fn watch() -> io::Result<Self> {
        let received_packets = File::open(format!("/sys/class/net/{CARD}/statistics/rx_packets"))?;
        let last_reset = Mutex::new(LastReset { packets: 0, kernel: Some(open()?) });
        Ok(Self { received_packets, last_reset })
    }

    pub fn reset_outside(&self) -> nix::Result<()> {
        // No connection comes about without a packet, and the search would slow every fork.
        let packets = self.count_packets();
        let mut last = self.last_reset.lock().unwrap_or_else(PoisonError::into_inner);
        if packets == Some(last.packets) {
            return Ok(());
        }
        let kernel = last.kernel.take().map_or_else(open, Ok)?;
        for family in [libc::AF_INET, libc::AF_INET6] {
            for id in find(&kernel, family, is_outside)? {
                match kernel.command(request(SOCK_DESTROY, family, &id)) {
                    // It has ended meanwhile.
                    Ok(()) | Err(Errno::ENOENT | Errno::ESTALE) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        *last = LastReset { packets: packets.unwrap_or(0), kernel: Some(kernel) };
        Ok(())
    }

    fn count_packets(&self) -> Option<u64> {
        let mut text = [0; 24];
        let length = self.received_packets.read_at(&mut text, 0).ok()?;
        std::str::from_utf8(&text[..length]).ok()?.trim_end().parse().ok()
    }
}

fn open() -> nix::Result<Netlink> {
    Netlink::open(SockProtocol::NetlinkSockDiag)
}

/// A connection to a container in the guest starts from another address, and stays.
fn is_outside(local: IpAddr, remote: IpAddr) -> bool {
    [OWN_V4, OWN_V6].contains(&local) && remote != local && !remote.is_loopback()
}

fn find(
    kernel: &Netlink,
    family: libc::c_int,
    is_wanted: impl Fn(IpAddr, IpAddr) -> bool,
) -> nix::Result<Vec<SocketId>> {
    let mut found = Vec::new();
    kernel.list(request(SOCK_DIAG_BY_FAMILY, family, &[0; 48]), |entry| {
        // struct inet_diag_msg has the family, the state and two bytes more before the id.
        let id: Option<&SocketId> = entry.get(4..).and_then(<[u8]>::first_chunk);
        found.extend(id.filter(|id| is_wanted(address(family, id, 4), address(family, id, 20))));
    })?;
    Ok(found)
}

fn request(kind: u16, family: libc::c_int, id: &SocketId) -> Message {
    // struct inet_diag_req_v2
    let start = [family as u8, libc::IPPROTO_TCP as u8, 0, 0];
    Message::new(kind, 0, &[&start, &LIVE_STATES.to_ne_bytes(), id])
}

fn address(family: libc::c_int, id: &SocketId, offset: usize) -> IpAddr {
    if family == libc::AF_INET {
        IpAddr::from(std::array::from_fn::<u8, 4, _>(|index| id[offset + index]))
    } else {
        // Java and Go reach IPv4 hosts through IPv6 sockets.
        IpAddr::from(std::array::from_fn::<u8, 16, _>(|index| id[offset + index])).to_canonical()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_connections_through_the_card_are_outside() {
        for (local, remote, expected) in [
            ("192.0.0.2", "203.0.113.7", true),
            ("192.0.0.2", "192.0.0.1", true),
            ("fdca:7a3e:7::2", "2001:db8::7", true),
            ("192.0.0.2", "192.0.0.2", false),
            ("192.0.0.2", "127.0.0.1", false),
            ("::1", "::1", false),
            ("198.51.100.1", "198.51.100.2", false),
        ] {
            let outside = is_outside(local.parse().unwrap(), remote.parse().unwrap());
            assert_eq!(outside, expected, "from {local} to {remote}");
        }
    }

    #[test]
    fn an_ipv4_address_in_an_ipv6_socket_reads_as_itself() {
        let mut id = [0; 48];
        id[14..20].copy_from_slice(&[0xff, 0xff, 192, 0, 0, 2]);
        assert_eq!(address(libc::AF_INET6, &id, 4), OWN_V4);
    }
}
