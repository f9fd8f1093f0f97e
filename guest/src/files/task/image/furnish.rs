//! Gives an image what every template has: the account `user`, and a few folders.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;

use crate::failure::Outcome;
use crate::files::task::unless_gone;
use crate::files::{read_small, replace};
use crate::process::account;
use crate::profile;
use crate::protocol::{Failure, Profile};

const PASSWD: &str = "/etc/passwd";
const GROUP: &str = "/etc/group";
const FIRST_ID: u32 = 1000;

pub fn furnish(profile: &Profile) -> Outcome<()> {
    profile::check(profile)?;
    let fail = |error| Failure::from_os("prepare the template's accounts and folders", error);
    add_accounts().map_err(fail)?;
    let owner = account::look_up(if profile.user.is_empty() { "user" } else { &profile.user })?;
    add_folder("/tmp", 0o1777, (0, 0)).map_err(fail)?;
    add_folder("/var/tmp", 0o1777, (0, 0)).map_err(fail)?;
    add_folder("/root", 0o700, (0, 0)).map_err(fail)?;
    add_folder(&profile.workdir, 0o755, (owner.uid, owner.gid)).map_err(fail)?;
    profile::store(profile).map_err(fail)
}

fn add_accounts() -> io::Result<()> {
    let (passwd, group) = (read(PASSWD)?, read(GROUP)?);
    let is_taken = |id: &u32| [&passwd, &group].iter().any(|it| has(it, 2, &id.to_string()));
    let id = (FIRST_ID..).find(|id| !is_taken(id)).unwrap_or(FIRST_ID);
    add_line(PASSWD, "root", "x:0:0:root:/root:/bin/sh")?;
    add_line(GROUP, "root", "x:0:")?;
    if has(&passwd, 0, "user") {
        return Ok(());
    }
    let shell = if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" };
    add_line(PASSWD, "user", &format!("x:{id}:{id}::/home/user:{shell}"))?;
    add_line(GROUP, "user", &format!("x:{id}:"))?;
    add_folder("/home/user", 0o755, (id, id))
}

fn read(table: &str) -> io::Result<Vec<u8>> {
    unless_gone(read_small(Path::new(table))).map(Option::unwrap_or_default)
}

fn has(table: &[u8], column: usize, value: &str) -> bool {
    String::from_utf8_lossy(table).lines().any(|line| line.split(':').nth(column) == Some(value))
}

fn add_line(table: &str, name: &str, fields: &str) -> io::Result<()> {
    let mut lines = read(table)?;
    if has(&lines, 0, name) {
        return Ok(());
    }
    if lines.last().is_some_and(|&byte| byte != b'\n') {
        lines.push(b'\n');
    }
    lines.extend(format!("{name}:{fields}\n").bytes());
    replace(Path::new(table), &lines)
}

fn add_folder(path: &str, mode: u32, (uid, gid): (u32, u32)) -> io::Result<()> {
    if Path::new(path).exists() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    chown(path, Some(uid), Some(gid))?;
    fs::set_permissions(path, Permissions::from_mode(mode))
}
