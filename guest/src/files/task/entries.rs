//! Describes files and lists folders.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use prost::Message;

use super::{failed, unless_gone};
use crate::failure::Outcome;
use crate::memory::KIB;
use crate::protocol::file_entry::Type;
use crate::protocol::{FileEntry, FileTaskResult, ListFolder};

const MAX_PAGE: u32 = 1000;
/// A result must fit one response, however long its names and link targets.
const FULL_PAGE_BYTES: usize = 400 * KIB;

pub fn stat(path: &Path) -> Outcome<FileTaskResult> {
    let entry = describe(path).map_err(failed("look at", path))?;
    Ok(FileTaskResult { entries: vec![entry], ..FileTaskResult::default() })
}

pub fn list(folder: &Path, page: &ListFolder) -> Outcome<FileTaskResult> {
    let fail = failed("list", folder);
    let mut result = FileTaskResult::default();
    let mut names = BTreeSet::new();
    for entry in fs::read_dir(folder).map_err(&fail)? {
        let name = entry.map_err(&fail)?.file_name().into_vec();
        if name > page.after
            && names.insert(name)
            && names.len() > page.limit.min(MAX_PAGE) as usize
        {
            names.pop_last();
            result.has_more = true;
        }
    }
    let mut page_bytes = 0;
    for name in names {
        if page_bytes >= FULL_PAGE_BYTES {
            result.has_more = true;
            break;
        }
        let path = folder.join(OsStr::from_bytes(&name));
        let entry = unless_gone(describe(&path)).map_err(failed("look at", &path))?;
        page_bytes += entry.as_ref().map_or(0, Message::encoded_len);
        result.entries.extend(entry);
        result.last_name = name;
    }
    Ok(result)
}

fn describe(path: &Path) -> io::Result<FileEntry> {
    let metadata = fs::symlink_metadata(path)?;
    let kind = match metadata.file_type() {
        kind if kind.is_file() => Type::File,
        kind if kind.is_dir() => Type::Directory,
        kind if kind.is_symlink() => Type::Symlink,
        _ => Type::Other,
    };
    let target = metadata.is_symlink().then(|| fs::read_link(path).ok()).flatten();
    let micros = metadata.mtime().saturating_mul(1_000_000);
    Ok(FileEntry {
        name: path.file_name().unwrap_or(path.as_os_str()).as_bytes().into(),
        r#type: kind.into(),
        size: metadata.len(),
        mode: metadata.mode() & 0o7777,
        uid: metadata.uid(),
        gid: metadata.gid(),
        modified_unix_micros: micros.saturating_add(metadata.mtime_nsec() / 1000),
        link_target: target.unwrap_or_default().into_os_string().into_vec(),
    })
}
