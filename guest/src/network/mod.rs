//! The guest's side of its network. Every sandbox has the same addresses, so a fork changes none.

mod connections;
mod netlink;

use std::fs;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::Path;

use nix::net::if_::if_nametoindex;
use nix::sys::socket::SockProtocol;

use crate::failure::Context;
use crate::{console, files};
pub use connections::Connections;
use netlink::{Message, Netlink};

pub const OWN_V4: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 0, 2));
pub const OWN_V6: IpAddr = IpAddr::V6(Ipv6Addr::new(0xfdca, 0x7a3e, 7, 0, 0, 0, 0, 2));
const GATEWAY_V4: IpAddr = IpAddr::V4(Ipv4Addr::new(192, 0, 0, 1));
const GATEWAY_V6: IpAddr = IpAddr::V6(Ipv6Addr::new(0xfdca, 0x7a3e, 7, 0, 0, 0, 0, 1));
const GATEWAY_MAC: [u8; 6] = [0x06, 0x00, 0xc0, 0x00, 0x00, 0x01];
const CARD: &str = "eth0";
const RESOLV_CONF: &str = "/etc/resolv.conf";
const CREATE: libc::c_int = libc::NLM_F_CREATE | libc::NLM_F_REPLACE;

/// Left alone, IPv6 would wake an idle guest, and so every fork of it, to talk to nobody.
const QUIET_IPV6: [(&str, &str); 5] = [
    ("accept_ra", "0"),
    ("router_solicitations", "0"),
    ("accept_dad", "0"),
    // No link-local address.
    ("addr_gen_mode", "1"),
    // In milliseconds. The few reports that are due then go out before a template's capture.
    ("mldv2_unsolicited_report_interval", "10"),
];

pub fn configure() -> io::Result<()> {
    let kernel = Netlink::open(SockProtocol::NetlinkRoute).context("open a netlink socket")?;
    let loopback = if_nametoindex("lo").context("find the loopback interface")?;
    kernel.command(raise(loopback)).context("bring the loopback interface up")?;

    let card = if_nametoindex(CARD).context(format!("find {CARD}"))?;
    for (name, value) in QUIET_IPV6 {
        let path = format!("/proc/sys/net/ipv6/conf/{CARD}/{name}");
        fs::write(&path, value).context(format!("write {path}"))?;
    }
    kernel.command(raise(card)).context(format!("bring {CARD} up"))?;
    for (own, prefix_bits, gateway) in [(OWN_V4, 29, GATEWAY_V4), (OWN_V6, 64, GATEWAY_V6)] {
        kernel.command(address(card, own, prefix_bits)).context(format!("give {CARD} {own}"))?;
        kernel.command(neighbour(card, gateway)).context(format!("note the MAC of {gateway}"))?;
        kernel.command(default_route(card, gateway)).context(format!("route by {gateway}"))?;
    }
    // A disk that is full, or whose owner has locked the file, must still boot.
    if let Err(error) = name_resolver() {
        console::report(format_args!("cannot write {RESOLV_CONF}: {error}"));
    }
    Ok(())
}

/// A file that names the resolver already may hold its owner's options too, so it stays.
fn name_resolver() -> io::Result<()> {
    let line = format!("nameserver {GATEWAY_V4}\n");
    let old = files::read_small(Path::new(RESOLV_CONF)).unwrap_or_default();
    if old.split_inclusive(|&byte| byte == b'\n').any(|each| each == line.as_bytes()) {
        return Ok(());
    }
    fs::create_dir_all("/etc")?;
    // It may be a link to a resolver's folder in /run, which is empty now.
    match fs::remove_file(RESOLV_CONF) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        _ => fs::write(RESOLV_CONF, line),
    }
}

fn raise(interface: u32) -> Message {
    let up = (libc::IFF_UP as u32).to_ne_bytes();
    // struct ifinfomsg: family, padding and type; index; flags; the flags to change
    Message::new(libc::RTM_NEWLINK, 0, &[&[0; 4], &interface.to_ne_bytes(), &up, &up])
}

fn address(interface: u32, own: IpAddr, prefix_bits: u8) -> Message {
    // struct ifaddrmsg
    let start = [family(own), prefix_bits, libc::IFA_F_NODAD as u8, libc::RT_SCOPE_UNIVERSE];
    Message::new(libc::RTM_NEWADDR, CREATE, &[&start, &interface.to_ne_bytes()])
        .with(libc::IFA_LOCAL, &octets(own))
}

fn neighbour(interface: u32, gateway: IpAddr) -> Message {
    // struct ndmsg: family and padding; index; state; flags and type
    let (start, state) = ([family(gateway), 0, 0, 0], libc::NUD_PERMANENT.to_ne_bytes());
    Message::new(libc::RTM_NEWNEIGH, CREATE, &[&start, &interface.to_ne_bytes(), &state, &[0; 2]])
        .with(libc::NDA_DST, &octets(gateway))
        .with(libc::NDA_LLADDR, &GATEWAY_MAC)
}

fn default_route(interface: u32, gateway: IpAddr) -> Message {
    // struct rtmsg: family, two prefix lengths and the type of service; these four; flags
    let kind = [libc::RT_TABLE_MAIN, libc::RTPROT_BOOT, libc::RT_SCOPE_UNIVERSE, libc::RTN_UNICAST];
    Message::new(libc::RTM_NEWROUTE, CREATE, &[&[family(gateway), 0, 0, 0], &kind, &[0; 4]])
        .with(libc::RTA_GATEWAY, &octets(gateway))
        .with(libc::RTA_OIF, &interface.to_ne_bytes())
}

fn family(address: IpAddr) -> u8 {
    (if address.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 }) as u8
}

fn octets(address: IpAddr) -> Vec<u8> {
    match address {
        IpAddr::V4(address) => address.octets().into(),
        IpAddr::V6(address) => address.octets().into(),
    }
}
