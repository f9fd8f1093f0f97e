//! Makes the hostname resolve, by keeping one line of /etc/hosts up to date.
//!
//! The file is a symlink into memory, so a fork writes nothing to its disk. Unlike a bind mount,
//! that lets `sed -i` and editors replace it; the line is then kept up in their file.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::files;

const HOSTS: &str = "/etc/hosts";
const IN_MEMORY: &str = "/run/ramet/hosts";
/// The disk's own file, from which each boot starts.
const ON_DISK: &str = "/etc/hosts.base";
const MARKER: &str = " # kept by ramet\n";
const LOCALHOST: &str = "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n";

pub fn move_into_memory() -> io::Result<()> {
    fs::create_dir_all("/etc")?;
    if fs::read_link(HOSTS).ok().as_deref() != Some(Path::new(IN_MEMORY)) {
        match fs::rename(HOSTS, ON_DISK) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => symlink(IN_MEMORY, HOSTS)?,
        }
    }
    // Container images come with an empty file, or none.
    let base = files::read_small(Path::new(ON_DISK)).ok().filter(|base| !base.is_empty());
    fs::write(IN_MEMORY, base.unwrap_or_else(|| LOCALHOST.into()))
}

pub fn register(hostname: &str) -> io::Result<()> {
    let old = match files::read_small(Path::new(HOSTS)) {
        Err(error) if error.kind() == ErrorKind::NotFound => LOCALHOST.into(),
        old => old?,
    };
    files::replace(Path::new(HOSTS), &with_hostname(&old, hostname))
}

fn with_hostname(old: &[u8], hostname: &str) -> Vec<u8> {
    let mut new = Vec::new();
    for line in old.split_inclusive(|&byte| byte == b'\n') {
        if !line.ends_with(MARKER.as_bytes()) {
            new.extend_from_slice(line);
        }
    }
    if new.last().is_some_and(|&byte| byte != b'\n') {
        new.push(b'\n');
    }
    new.extend_from_slice(["127.0.1.1 ", hostname, MARKER].concat().as_bytes());
    new
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaces_its_own_line_and_keeps_the_rest() {
        let mut hosts = with_hostname(b"127.0.0.1 localhost\n", "parent");
        hosts.extend_from_slice(b"127.0.0.9 database");
        assert_eq!(
            String::from_utf8(with_hostname(&hosts, "child")).unwrap(),
            "127.0.0.1 localhost\n127.0.0.9 database\n127.0.1.1 child # kept by ramet\n"
        );
    }
}
