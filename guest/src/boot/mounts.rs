//! The file systems that programs expect.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;

use nix::mount::MsFlags;

use crate::failure::Context;
use crate::memory::MIB;

const NO_DEVICES: MsFlags = MsFlags::MS_NOSUID.union(MsFlags::MS_NODEV);
const DATA_ONLY: MsFlags = NO_DEVICES.union(MsFlags::MS_NOEXEC);
/// Left to processes when /dev/shm is full, so that one can still be started to empty it.
const BEYOND_SHM_BYTES: usize = 16 * MIB;

/// Mounted before the root disk, and then moved onto it.
pub const EARLY: [(&str, &str, MsFlags); 3] = [
    ("proc", "/proc", DATA_ONLY),
    ("sysfs", "/sys", DATA_ONLY),
    ("devtmpfs", "/dev", MsFlags::MS_NOSUID),
];

pub fn mount_early() -> io::Result<()> {
    EARLY.into_iter().try_for_each(|(kind, target, flags)| mount(kind, target, flags, ""))
}

pub fn mount_late(workload_bytes: usize) -> io::Result<()> {
    let shm_bytes = workload_bytes.saturating_sub(BEYOND_SHM_BYTES).max(workload_bytes / 2);
    let terminals = MsFlags::MS_NOSUID | MsFlags::MS_NOEXEC;
    mount("devpts", "/dev/pts", terminals, "gid=5,mode=620,ptmxmode=666")?;
    mount("tmpfs", "/dev/shm", NO_DEVICES, &format!("mode=1777,size={shm_bytes}"))?;
    mount("tmpfs", "/run", NO_DEVICES, "mode=755,size=20%")?;
    // Apart from /run, so that filling that up cannot fail a fork.
    mount("tmpfs", "/run/ramet", DATA_ONLY, "mode=755,size=16m")?;
    // /var/lock points here.
    mount("tmpfs", "/run/lock", DATA_ONLY, "mode=1777,size=4m")?;
    mount("cgroup2", "/sys/fs/cgroup", DATA_ONLY, "")?;
    for (name, target) in [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")] {
        symlink(format!("/proc/self/fd{target}"), format!("/dev/{name}"))
            .context(format!("link /dev/{name}"))?;
    }
    Ok(())
}

pub fn move_mount(source: &str, target: &str) -> io::Result<()> {
    fs::create_dir_all(target).context(format!("create {target}"))?;
    nix::mount::mount(Some(source), target, None::<&str>, MsFlags::MS_MOVE, None::<&str>)
        .context(format!("move the mount {source} to {target}"))
}

fn mount(kind: &str, target: &str, flags: MsFlags, options: &str) -> io::Result<()> {
    fs::create_dir_all(target).context(format!("create {target}"))?;
    nix::mount::mount(Some(kind), target, Some(kind), flags, Some(options))
        .context(format!("mount {kind} on {target}"))
}
