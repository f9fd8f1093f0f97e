//! Just enough of netlink(7): one request at a time, answered by an acknowledgement or a listing.

use std::os::fd::{AsRawFd, OwnedFd};

use nix::errno::Errno;
use nix::sys::socket::{
    AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket,
};

use crate::memory::KIB;

const HEADER_BYTES: usize = size_of::<libc::nlmsghdr>();
const ALIGNMENT: usize = 4;
/// The kernel fills no more than its reader has offered, or than 8 KiB if that is more.
const REPLY_BYTES: usize = 8 * KIB;

pub struct Message {
    kind: u16,
    flags: libc::c_int,
    body: Vec<u8>,
}

impl Message {
    /// `fields` make up the structure that this kind of message starts with.
    pub fn new(kind: u16, flags: libc::c_int, fields: &[&[u8]]) -> Self {
        Self { kind, flags, body: fields.concat() }
    }

    pub fn with(mut self, attribute: u16, value: &[u8]) -> Self {
        let length = (size_of::<libc::nlattr>() + value.len()) as u16;
        self.body.extend([&length.to_ne_bytes(), &attribute.to_ne_bytes(), value].concat());
        self.body.resize(self.body.len().next_multiple_of(ALIGNMENT), 0);
        self
    }

    fn encode(&self, more_flags: libc::c_int) -> Vec<u8> {
        let length = ((HEADER_BYTES + self.body.len()) as u32).to_ne_bytes();
        let flags = ((libc::NLM_F_REQUEST | self.flags | more_flags) as u16).to_ne_bytes();
        let sequence_and_sender = [0; 8];
        [&length[..], &self.kind.to_ne_bytes(), &flags, &sequence_and_sender, &self.body].concat()
    }
}

pub struct Netlink(OwnedFd);

impl Netlink {
    pub fn open(protocol: SockProtocol) -> nix::Result<Self> {
        socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, protocol).map(Self)
    }

    pub fn command(&self, message: Message) -> nix::Result<()> {
        self.exchange(&message.encode(libc::NLM_F_ACK), |_| {})
    }

    /// Shows `visit` the body of each entry.
    pub fn list(&self, message: Message, visit: impl FnMut(&[u8])) -> nix::Result<()> {
        self.exchange(&message.encode(libc::NLM_F_DUMP), visit)
    }

    fn exchange(&self, request: &[u8], mut visit: impl FnMut(&[u8])) -> nix::Result<()> {
        send(self.0.as_raw_fd(), request, MsgFlags::empty())?;
        let mut buffer = [0; REPLY_BYTES];
        loop {
            let count = recv(self.0.as_raw_fd(), &mut buffer, MsgFlags::empty())?;
            let mut replies = &buffer[..count];
            while !replies.is_empty() {
                let (kind, body) = take_reply(&mut replies).ok_or(Errno::EBADMSG)?;
                if [libc::NLMSG_ERROR, libc::NLMSG_DONE].contains(&kind.into()) {
                    return match i32::from_ne_bytes(*body.first_chunk().ok_or(Errno::EBADMSG)?) {
                        0 => Ok(()),
                        negated => Err(Errno::from_raw(-negated)),
                    };
                }
                visit(body);
            }
        }
    }
}

fn take_reply<'a>(replies: &mut &'a [u8]) -> Option<(u16, &'a [u8])> {
    let (length, rest) = replies.split_first_chunk()?;
    let length = u32::from_ne_bytes(*length) as usize;
    let reply = (u16::from_ne_bytes(*rest.first_chunk()?), replies.get(HEADER_BYTES..length)?);
    *replies = replies.get(length.next_multiple_of(ALIGNMENT)..).unwrap_or_default();
    Some(reply)
}
