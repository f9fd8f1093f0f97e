//! Mounts the disk, grows its file system to fill it, and makes it the root.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::os::fd::AsRawFd;

use nix::mount::{MsFlags, mount};
use nix::sys::statvfs::fstatvfs;

use super::{await_device, mounts};
use crate::failure::Context;

const DEVICE: &str = "/dev/vda";
const MOUNT_POINT: &str = "/disk";

nix::ioctl_write_ptr!(resize_ext4, b'f', 16, u64);

pub fn enter() -> io::Result<()> {
    let mut device = await_device(DEVICE, || File::open(DEVICE).ok())?;
    let device_bytes = device.seek(SeekFrom::End(0)).context(format!("measure {DEVICE}"))?;
    fs::create_dir_all(MOUNT_POINT).context(format!("create {MOUNT_POINT}"))?;
    mount_ext4(MsFlags::empty(), "no_prefetch_block_bitmaps")?;
    grow(device_bytes).context(format!("grow {DEVICE} to {device_bytes} bytes"))?;
    // This stops background zeroing, which would keep every fork busy. It must come after growing:
    // under this option the kernel zeroes each new inode table on the spot.
    mount_ext4(MsFlags::MS_REMOUNT, "noinit_itable")?;

    for (_, path, _) in mounts::EARLY {
        mounts::move_mount(path, &format!("{MOUNT_POINT}{path}"))?;
    }
    std::env::set_current_dir(MOUNT_POINT).context(format!("enter {MOUNT_POINT}"))?;
    mounts::move_mount(".", "/")?;
    std::os::unix::fs::chroot(".").context("switch to the new root")
}

fn mount_ext4(flags: MsFlags, options: &str) -> io::Result<()> {
    mount(Some(DEVICE), MOUNT_POINT, Some("ext4"), flags | MsFlags::MS_NOATIME, Some(options))
        .context(format!("mount {DEVICE} as ext4 with {options}"))
}

/// The kernel does nothing if the size is already right.
fn grow(device_bytes: u64) -> io::Result<()> {
    let root = File::open(MOUNT_POINT)?;
    let block_count = device_bytes / fstatvfs(&root)?.block_size();
    // SAFETY: the descriptor is open, and EXT4_IOC_RESIZE_FS reads one u64.
    unsafe { resize_ext4(root.as_raw_fd(), &raw const block_count) }?;
    Ok(())
}
