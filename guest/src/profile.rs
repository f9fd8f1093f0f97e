//! A template's `ENV`, `WORKDIR` and `USER`. They are on the disk too, for a boot from that alone.

use std::fs;
use std::io;
use std::path::Path;

use prost::Message;

use crate::failure::Outcome;
use crate::files;
use crate::process::check_environment;
use crate::protocol::{Failure, Profile};

const FOLDER: &str = "/etc/ramet";
const FILE: &str = "/etc/ramet/profile.v1";

pub fn check(profile: &Profile) -> Outcome<()> {
    if !profile.workdir.starts_with('/') || profile.workdir.contains('\0') {
        return Err(Failure::invalid("the working directory must be an absolute path"));
    }
    check_environment(&profile.env)
}

/// A file that a workload has spoilt counts as none.
pub fn load() -> Option<Profile> {
    let bytes = files::read_small(Path::new(FILE)).ok()?;
    Profile::decode(bytes.as_slice()).ok().filter(|profile| check(profile).is_ok())
}

pub fn store(profile: &Profile) -> io::Result<()> {
    fs::create_dir_all(FOLDER)?;
    files::replace(Path::new(FILE), &profile.encode_to_vec())
}
