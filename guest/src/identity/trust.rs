//! Makes the authority of the host's secrets proxy known to programs, through files in memory.

use std::fs;
use std::io;
use std::path::Path;

use crate::failure::Outcome;
use crate::files;
use crate::protocol::Failure;

const FOLDER: &str = "/run/ramet";
/// Debian's and Alpine's, Fedora's, and SUSE's.
const SYSTEM_BUNDLES: [&str; 3] = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
];

/// Without a certificate the files stay as they are, since running programs may name them.
pub fn install(certificate_pem: &str) -> Outcome<()> {
    if certificate_pem.is_empty() {
        return Ok(());
    }
    let system_bundle = SYSTEM_BUNDLES.iter().map(Path::new).find(|path| path.exists());
    write(Path::new(FOLDER), system_bundle, certificate_pem.as_bytes())
        .map_err(|error| Failure::from_os(format_args!("write the authority to {FOLDER}"), error))
}

/// For when the system's bundle was replaced by one that looks older, as an image's does.
pub fn refresh() -> Outcome<()> {
    let folder = Path::new(FOLDER);
    let certificate = files::read_small(&folder.join("ca.pem")).unwrap_or_default();
    let _ = fs::remove_file(folder.join("ca.pem"));
    install(&String::from_utf8_lossy(&certificate))
}

fn write(folder: &Path, system_bundle: Option<&Path>, certificate: &[u8]) -> io::Result<()> {
    let (alone, bundle) = (folder.join("ca.pem"), folder.join("ca-bundle.pem"));
    let modified = |path: &Path| fs::metadata(path).and_then(|it| it.modified()).ok();
    // A fork has its parent's files, and would otherwise get a private copy of the same bytes.
    let is_current = files::read_small(&alone).is_ok_and(|old| old == certificate)
        && modified(&bundle) > system_bundle.and_then(modified);
    if is_current {
        return Ok(());
    }
    // A sandbox that has spoilt its own bundle can still be forked.
    let system = system_bundle.and_then(|path| files::read_small(path).ok()).unwrap_or_default();
    files::replace(&bundle, &[certificate, b"\n", &system].concat())?;
    // Last, because it vouches for the bundle.
    files::replace(&alone, certificate)
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::os::unix::fs::MetadataExt;
    use std::time::{Duration, SystemTime};

    use super::*;

    #[test]
    fn the_bundle_is_rewritten_only_when_one_of_its_parts_has_changed() {
        let folder = tempfile::tempdir().unwrap();
        let (system, bundle) = (folder.path().join("system"), folder.path().join("ca-bundle.pem"));
        let set_system = |text: &str, modified| {
            fs::write(&system, text).unwrap();
            File::open(&system).unwrap().set_modified(modified).unwrap();
        };
        let install = |certificate: &str| {
            write(folder.path(), Some(&system), certificate.as_bytes()).unwrap();
            (fs::read_to_string(&bundle).unwrap(), fs::metadata(&bundle).unwrap().ino())
        };

        set_system("roots", SystemTime::UNIX_EPOCH);
        let first = install("one");
        assert_eq!(first.0, "one\nroots");
        assert_eq!(install("one"), first);
        assert_eq!(install("two").0, "two\nroots");
        assert_eq!(fs::read_to_string(folder.path().join("ca.pem")).unwrap(), "two");
        set_system("more roots", SystemTime::now() + Duration::from_secs(60));
        assert_eq!(install("two").0, "two\nmore roots");
    }
}
