//! Where the link's bytes come from. Every descriptor is non-blocking.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixListener;
use std::path::Path;

use nix::sys::socket::{self, AddressFamily, Backlog, SockFlag, SockType, VsockAddr};

const SOCKET_FLAGS: SockFlag = SockFlag::SOCK_CLOEXEC.union(SockFlag::SOCK_NONBLOCK);

pub enum Endpoint {
    /// A virtio-serial port, which outlives the host's connections.
    Serial(File),
    Listener(Listener),
}

#[derive(Clone, Copy)]
pub enum Peers {
    Any,
    /// Processes in the guest can dial a vsock port too, and must not take the link over.
    HostOnly,
}

pub struct Listener {
    pub socket: OwnedFd,
    peers: Peers,
}

impl Endpoint {
    pub fn serial(device: &Path) -> io::Result<Self> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).custom_flags(libc::O_NONBLOCK);
        options.open(device).map(Self::Serial)
    }

    pub fn unix(path: &Path) -> io::Result<Self> {
        let listener = UnixListener::bind(path)?;
        listener.set_nonblocking(true)?;
        Ok(Self::Listener(Listener { socket: listener.into(), peers: Peers::Any }))
    }

    pub fn vsock(port: u32, peers: Peers) -> io::Result<Self> {
        let socket = socket::socket(AddressFamily::Vsock, SockType::Stream, SOCKET_FLAGS, None)?;
        socket::bind(socket.as_raw_fd(), &VsockAddr::new(libc::VMADDR_CID_ANY, port))?;
        socket::listen(&socket, Backlog::MAXCONN)?;
        Ok(Self::Listener(Listener { socket, peers }))
    }
}

impl Listener {
    /// Gives `None` for a caller that was turned away.
    pub fn accept(&self) -> nix::Result<Option<File>> {
        let descriptor = socket::accept4(self.socket.as_raw_fd(), SOCKET_FLAGS)?;
        // SAFETY: `accept4` has just made this descriptor, so nothing else owns it.
        let connection = unsafe { File::from_raw_fd(descriptor) };
        let welcome = match self.peers {
            Peers::Any => true,
            Peers::HostOnly => socket::getpeername::<VsockAddr>(descriptor)
                .is_ok_and(|peer| peer.cid() == libc::VMADDR_CID_HOST),
        };
        Ok(welcome.then_some(connection))
    }
}
