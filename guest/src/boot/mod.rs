//! From the initramfs to a guest that is ready for the host.

mod mounts;
mod root_disk;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::kmod::{ModuleInitFlags, finit_module};

use crate::agent::Setup;
use crate::console;
use crate::failure::Context;
use crate::identity::Machine;
use crate::link::{Endpoint, Peers};
use crate::memory::{MIB, Ram};
use crate::network;
use crate::process::Cgroups;

pub const WORKSPACE: &str = "/workspace";
const MODULES: &str = "/modules";
const SERIAL_PORT_NAME: &str = "ramet";
const VSOCK_PORT: u32 = 1024;
const DEVICE_TIMEOUT: Duration = Duration::from_secs(30);
const DEVICE_RETRY: Duration = Duration::from_millis(5);
/// Kept from workloads, whose in-RAM files could otherwise leave the kernel nothing to free.
const RESERVED_BYTES: usize = 16 * MIB;

pub fn boot() -> io::Result<Setup> {
    // Checked first, so that PID 1 of a container stops before it changes anything.
    let modules = list_modules().context(format!("list {MODULES} of the initramfs"))?;
    mounts::mount_early()?;
    modules.iter().try_for_each(|module| load_module(module))?;
    fs::remove_dir_all(MODULES).context(format!("free {MODULES}"))?;
    root_disk::enter()?;

    let ram = Ram::now();
    let workload_bytes = ram.free_bytes.saturating_sub(RESERVED_BYTES + ram.total_bytes / 128);
    mounts::mount_late(workload_bytes)?;
    fs::create_dir_all(WORKSPACE).context(format!("create {WORKSPACE}"))?;
    network::configure()?;
    let setup = Setup {
        workspace: WORKSPACE.into(),
        machine: Some(Machine::claim()?),
        cgroups: Some(Cgroups::create(workload_bytes)?),
        endpoint: open_link()?,
    };
    console::never_block().context("make the console non-blocking")?;
    Ok(setup)
}

fn list_modules() -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(MODULES)?.map(|entry| entry.map(|entry| entry.path()));
    let mut modules = entries.collect::<io::Result<Vec<_>>>()?;
    modules.retain(|path| path.extension().is_some_and(|extension| extension == "ko"));
    modules.sort();
    Ok(modules)
}

fn load_module(path: &Path) -> io::Result<()> {
    let file = File::open(path).context(format!("open {}", path.display()))?;
    match finit_module(&file, c"", ModuleInitFlags::empty()) {
        // One initramfs serves every VMM and CPU.
        Err(Errno::ENODEV | Errno::EEXIST) => Ok(()),
        result => result.context(format!("load {}", path.display())),
    }
}

fn open_link() -> io::Result<Endpoint> {
    let command_line = fs::read_to_string("/proc/cmdline").context("read /proc/cmdline")?;
    let mut words = command_line.split_whitespace().rev();
    match words.find_map(|word| word.strip_prefix("ramet.link=")) {
        Some("serial") => {
            let description = format!("the virtio-serial port named {SERIAL_PORT_NAME}");
            let device = await_device(&description, find_serial_port)?;
            Endpoint::serial(&device).context(format!("open {}", device.display()))
        }
        Some("vsock") => Endpoint::vsock(VSOCK_PORT, Peers::HostOnly)
            .context(format!("listen on vsock port {VSOCK_PORT}")),
        _ => Err(io::Error::other(
            "the kernel command line needs ramet.link=serial or ramet.link=vsock",
        )),
    }
}

fn find_serial_port() -> Option<PathBuf> {
    let port = fs::read_dir("/sys/class/virtio-ports").ok()?.flatten().find(|port| {
        let name = fs::read_to_string(port.path().join("name"));
        name.is_ok_and(|name| name.trim_end() == SERIAL_PORT_NAME)
    })?;
    Some(Path::new("/dev").join(port.file_name()))
}

/// Drivers announce their devices some time after they are loaded.
fn await_device<T>(description: &str, find: impl Fn() -> Option<T>) -> io::Result<T> {
    let deadline = Instant::now() + DEVICE_TIMEOUT;
    loop {
        if let Some(device) = find() {
            return Ok(device);
        }
        if Instant::now() >= deadline {
            let message = format!("{description} did not appear within {DEVICE_TIMEOUT:?}");
            return Err(io::Error::other(message));
        }
        std::thread::sleep(DEVICE_RETRY);
    }
}
