use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use nix::sys::stat::Mode;

use crate::client::*;
use crate::protocol::failure::Code;
use crate::protocol::request::Kind;
use crate::protocol::{FileData, ReadFile, WriteFile, response};

/// The upload is named after the path.
fn piece(path: &str, offset: usize, data: impl AsRef<[u8]>, last: bool) -> WriteFile {
    WriteFile {
        upload_id: format!("upload of {path:.100}"),
        path: path.into(),
        offset: offset as u64,
        data: data.as_ref().into(),
        last,
        digest: if last { b"digest".into() } else { vec![] },
    }
}

impl Client {
    fn put(&mut self, piece: WriteFile) -> Reply<()> {
        self.done(Kind::WriteFile(piece))
    }

    fn get(&mut self, path: &str, offset: usize, file_id: u64) -> Reply<FileData> {
        let request = ReadFile { path: path.into(), offset: offset as u64, file_id };
        match self.call(Kind::ReadFile(request))? {
            response::Kind::FileData(data) => Ok(data),
            other => panic!("expected FileData, got {other:?}"),
        }
    }

    fn download(&mut self, path: &str) -> Vec<u8> {
        let (mut content, mut file_id) = (Vec::new(), 0);
        loop {
            let piece = self.get(path, content.len(), file_id).unwrap();
            assert!(piece.data.len() <= MIB / 2 && (piece.end || !piece.data.is_empty()));
            content.extend(piece.data);
            if piece.end {
                return content;
            }
            file_id = piece.file_id;
        }
    }
}

fn names(agent: &Agent) -> Vec<String> {
    let entries = fs::read_dir(agent.path("")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn files_of_any_size_go_in_and_out_with_pieces_sent_ahead() {
    let (agent, mut client) = Agent::start();
    for size in [0, 1, MIB / 2, MIB / 2 + 1, 5 * MIB + 3] {
        let mut content = vec![0; size];
        fastrand::Rng::with_seed(size as u64).fill(&mut content);
        let path = format!("new folder/é\n{size}");
        let offsets = (0..=size).step_by(MIB);
        for offset in offsets.clone() {
            let data = &content[offset..size.min(offset + MIB)];
            client.send(Kind::WriteFile(piece(&path, offset, data, offset + MIB > size)));
        }
        offsets.for_each(|_| drop(client.receive().1.unwrap()));
        assert!(fs::read(agent.path(&path)).unwrap() == content, "size {size}");
        assert!(client.download(agent.path(&path).to_str().unwrap()) == content, "size {size}");
        assert_eq!(fs::metadata(agent.path(&path)).unwrap().mode() & 0o7777, 0o644);
    }
}

#[test]
fn a_file_changes_only_with_the_last_piece_even_across_sessions() {
    let (agent, mut client) = Agent::start();
    fs::write(agent.path("file"), "old").unwrap();
    client.put(piece("file", 0, "new ", false)).unwrap();
    assert_eq!(client.download("file"), b"old");
    client.greet();
    client.put(piece("file", 4, "text", true)).unwrap();
    assert_eq!(client.download("file"), b"new text");
    assert_eq!(names(&agent), ["file"]);
}

#[test]
fn repeats_of_any_piece_are_harmless() {
    let (agent, mut client) = Agent::start();
    let pieces = [(0, "a"), (1, "b"), (2, "c")].map(|(at, data)| piece("file", at, data, at == 2));
    for index in [0, 0, 1, 1, 0, 2, 2] {
        client.put(pieces[index].clone()).unwrap();
    }
    assert_eq!(client.download("file"), b"abc");
    fs::write(agent.path("file"), "edited").unwrap();
    pieces.into_iter().for_each(|piece| client.put(piece).unwrap());
    assert_eq!(client.download("file"), b"edited");
}

#[test]
fn an_upload_can_start_over_with_less() {
    let (_agent, mut client) = Agent::start();
    client.put(piece("file", 0, "a long first try", false)).unwrap();
    client.put(piece("file", 0, "sho", false)).unwrap();
    client.put(piece("file", 3, "rt", true)).unwrap();
    assert_eq!(client.download("file"), b"short");
}

#[test]
fn a_gap_or_a_reused_id_conflicts() {
    let (_agent, mut client) = Agent::start();
    assert_refused(client.put(piece("file", 1, "b", true)), Code::Conflict, "has 0 bytes");
    client.put(piece("file", 0, "a", false)).unwrap();
    assert_refused(client.put(piece("file", usize::MAX, "c", true)), Code::Conflict, "has 1 bytes");
    let last = piece("file", 1, "b", true);
    let elsewhere = WriteFile { path: "other".into(), ..last.clone() };
    assert_refused(client.put(elsewhere), Code::Conflict, "another path");
    client.put(last.clone()).unwrap();
    let different = WriteFile { digest: b"another".into(), ..last };
    assert_refused(client.put(different), Code::Conflict, "other content");
    assert_eq!(client.download("file"), b"ab");
}

#[test]
fn the_stalest_unfinished_upload_makes_room() {
    let (_agent, mut client) = Agent::start();
    for number in 0..=256 {
        client.put(piece(&number.to_string(), 0, "a", false)).unwrap();
    }
    client.put(piece("1", 1, "b", true)).unwrap();
    assert_refused(client.put(piece("0", 1, "b", true)), Code::Conflict, "upload it again");
}

#[test]
fn a_replaced_file_keeps_its_mode_and_owner() {
    let (agent, mut client) = Agent::start();
    let path = agent.path("script");
    fs::write(&path, "old").unwrap();
    if nix::unistd::geteuid().is_root() {
        chown(&path, Some(54321), Some(54322)).unwrap();
    }
    fs::set_permissions(&path, fs::Permissions::from_mode(0o4751)).unwrap();
    let facts = || fs::metadata(&path).map(|it| (it.mode(), it.uid(), it.gid())).unwrap();
    let before = facts();
    client.put(piece("script", 0, "#!/bin/sh\necho new", true)).unwrap();
    assert_eq!(facts(), before);
    assert_eq!(client.run(command(&["./script"])).stdout, "new\n");
}

#[test]
fn a_write_follows_symlinks_even_to_a_missing_target() {
    let (agent, mut client) = Agent::start();
    symlink("second", agent.path("first")).unwrap();
    symlink("folder/target", agent.path("second")).unwrap();
    client.put(piece("first", 0, "text", true)).unwrap();
    assert_eq!(fs::read(agent.path("folder/target")).unwrap(), b"text");
    assert!(agent.path("first").is_symlink() && agent.path("second").is_symlink());
}

#[test]
fn only_regular_files_are_read_or_written() {
    let (agent, mut client) = Agent::start();
    fs::create_dir(agent.path("folder")).unwrap();
    nix::unistd::mkfifo(&agent.path("fifo"), Mode::S_IRWXU).unwrap();
    symlink("loop", agent.path("loop")).unwrap();
    for (path, cause) in [
        ("folder", "directory"),
        ("fifo", "FIFO"),
        ("loop", "symbolic links"),
        ("", "1 to 4095 bytes"),
        ("a\0b", "NUL"),
        (&"x".repeat(300), "too long"),
    ] {
        assert_refused(client.get(path, 0, 0), Code::Invalid, cause);
        assert_refused(client.put(piece(path, 0, "x", true)), Code::Invalid, cause);
    }
    for path in ["new/", "new/.", "new/..", "fifo/below"] {
        assert_refused(client.put(piece(path, 0, "x", true)), Code::Invalid, "directory");
    }
    assert_refused(client.put(piece("new", 0, vec![0; MIB + 1], true)), Code::Invalid, "1 MiB");
    assert_eq!(names(&agent).len(), 3);
}

#[test]
fn a_missing_file_is_named() {
    let (agent, mut client) = Agent::start();
    fs::write(agent.path("file"), "").unwrap();
    for path in ["absent", "file/below"] {
        assert_refused(client.get(path, 0, 0), Code::FileNotFound, path);
    }
}

#[test]
fn a_file_replaced_during_a_read_conflicts() {
    let (_agent, mut client) = Agent::start();
    client.put(piece("file", 0, "first", true)).unwrap();
    let file_id = client.get("file", 0, 0).unwrap().file_id;
    assert_eq!(client.get("file", 99, file_id), Ok(FileData { data: vec![], end: true, file_id }));
    // The second replacement tends to get the first file's inode number.
    for upload_id in ["second", "third"] {
        let again = WriteFile { upload_id: upload_id.into(), ..piece("file", 0, "other", true) };
        client.put(again).unwrap();
        assert_refused(client.get("file", 1, file_id), Code::Conflict, "replaced");
    }
}

#[test]
fn files_that_claim_to_be_empty_are_read_in_full() {
    let (agent, mut client) = Agent::start();
    let path = format!("/proc/{}/limits", agent.pid());
    let expected = fs::read(&path).unwrap();
    assert_eq!(client.download(&path), expected);
    assert_eq!(client.get(&path, 10, 0).unwrap().data, expected[10..]);
}
