use std::fs;
use std::os::unix::fs::symlink;

use prost::Message;

use crate::client::*;
use crate::protocol::failure::Code;
use crate::protocol::file_task::Kind as Task;
use crate::protocol::request::Kind;
use crate::protocol::*;

fn start(client: &mut Client, path: &str, task: Task) -> String {
    let process_id = fastrand::u128(..).to_string();
    let task = Some(FileTask { path: path.into(), kind: Some(task), ..Default::default() });
    client
        .done(Kind::StartFileTask(StartFileTask { process_id: process_id.clone(), task }))
        .unwrap();
    process_id
}

fn finish(client: &mut Client, id: &str) -> Reply<FileTaskResult> {
    let output = client.output(poll(id, 0, true)).unwrap();
    assert_eq!(output.exit.unwrap().exit_code, 0);
    let bytes: Vec<u8> = output.chunks.into_iter().flat_map(|chunk| chunk.data).collect();
    let result = FileTaskResult::decode(bytes.as_slice()).unwrap();
    result.failure.clone().map_or(Ok(result), Err)
}

fn run(client: &mut Client, path: &str, task: Task) -> Reply<FileTaskResult> {
    let id = start(client, path, task);
    finish(client, &id)
}

fn unpack(client: &mut Client, data: &[u8]) -> Reply<FileTaskResult> {
    let stream_id = start(client, "target", Task::Unpack(true));
    let piece =
        WriteStream { stream_id: stream_id.clone(), offset: 0, data: data.into(), end: true };
    client.done(Kind::WriteStream(piece)).unwrap();
    finish(client, &stream_id)
}

fn archive(name: &str, content: &[u8]) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_mode(0o644);
    header.set_size(content.len() as u64);
    header.set_cksum();
    let mut builder = tar::Builder::new(Vec::new());
    builder.append(&header, content).unwrap();
    builder.into_inner().unwrap()
}

#[test]
fn an_archive_that_is_cut_short_fails_and_leaves_no_part_of_a_file() {
    let (agent, mut client) = Agent::start();
    let whole = archive("file", &[7; 1024]);
    assert_refused(unpack(&mut client, &whole[..1000]), Code::Invalid, "cut short");
    assert!(!agent.path("target/file").exists());
    assert_refused(unpack(&mut client, &whole[..1536]), Code::Invalid, "cut short");
    unpack(&mut client, &whole).unwrap();
    assert_eq!(fs::read(agent.path("target/file")).unwrap(), [7; 1024]);
}

#[test]
fn an_entry_cannot_name_a_place_outside_the_target() {
    let (agent, mut client) = Agent::start();
    let outside = agent.path("outside");
    for name in ["../outside", outside.to_str().unwrap()] {
        assert_refused(unpack(&mut client, &archive(name, b"x")), Code::Invalid, "leads out");
    }
    assert!(!outside.exists());
}

#[test]
fn a_packed_tree_is_whole_however_its_pieces_are_ordered_and_repeated() {
    let (agent, mut client) = Agent::start();
    fs::create_dir(agent.path("tree")).unwrap();
    let sizes = [0, 1, 512, 256 * 1024 - 1, 256 * 1024, 8 * 1024 * 1024 + 1];
    for size in sizes {
        let content: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..)).take(size).collect();
        fs::write(agent.path(&format!("tree/{size}")), content).unwrap();
    }
    let id = start(&mut client, "tree", Task::Pack(true));
    let mut read = |piece| {
        let read =
            ReadStream { stream_id: id.clone(), offset: 0, wait_millis: FOR_EVER_MILLIS, piece };
        match client.call(Kind::ReadStream(read)) {
            Ok(response::Kind::StreamData(piece)) => Some(piece),
            _ => None,
        }
    };
    let mut packed = Vec::new();
    assert_eq!(read(4), None);
    for number in 1.. {
        let ahead = read(number + fastrand::u64(..3)).unwrap();
        let piece = read(number).unwrap();
        assert!(piece.data.len() <= 1024 * 1024 && read(number).as_ref() == Some(&piece));
        if piece.end {
            assert!(ahead.end);
            break;
        }
        packed.extend(piece.data);
    }
    assert_eq!(read(1), None);
    finish(&mut client, &id).unwrap();

    tar::Archive::new(packed.as_slice()).unpack(agent.path("copy")).unwrap();
    for size in sizes {
        let content = |folder| fs::read(agent.path(&format!("{folder}/{size}"))).unwrap();
        assert!(content("copy") == content("tree"), "the file of {size} bytes differs");
    }
}

#[test]
fn pages_of_a_list_fit_one_response_and_miss_nothing() {
    let (agent, mut client) = Agent::start();
    let names: Vec<_> = (0..300).map(|number| format!("{number:03}").into_bytes()).collect();
    for name in &names {
        symlink("t".repeat(4000), agent.path(std::str::from_utf8(name).unwrap())).unwrap();
    }
    for limit in [7, 1000] {
        let (mut after, mut seen, mut has_more) = (Vec::new(), Vec::new(), true);
        while has_more {
            let page = run(&mut client, ".", Task::List(ListFolder { after, limit })).unwrap();
            assert!(page.entries.len() <= limit as usize);
            seen.extend(page.entries.into_iter().map(|entry| entry.name));
            (after, has_more) = (page.last_name, page.has_more);
        }
        assert_eq!(seen, names);
    }
}

#[test]
fn removing_a_symlink_or_a_nameless_path_spares_the_folder() {
    let (agent, mut client) = Agent::start();
    fs::create_dir_all(agent.path("folder/inner")).unwrap();
    symlink("folder", agent.path("link")).unwrap();
    let mut remove =
        |path, recursive| run(&mut client, path, Task::Remove(RemovePath { recursive }));
    remove("link/", true).unwrap();
    assert_refused(remove("link", true), Code::FileNotFound, "link");
    for nameless in ["folder/inner/..", ".", "folder/./"] {
        assert_refused(remove(nameless, true), Code::Invalid, "end in a name");
    }
    assert_refused(remove("folder", false), Code::Invalid, "recursive");
    assert!(agent.path("folder/inner").is_dir());
}

#[test]
fn a_watch_ends_with_its_stream() {
    let (_agent, mut client) = Agent::start();
    let stream_id = start(&mut client, ".", Task::Watch(WatchPath { recursive: true }));
    let read = ReadStream {
        stream_id: stream_id.clone(),
        offset: 0,
        wait_millis: FOR_EVER_MILLIS,
        piece: 0,
    };
    let response::Kind::StreamData(first) = client.call(Kind::ReadStream(read)).unwrap() else {
        panic!("expected StreamData")
    };
    let event = FileEvent::decode_length_delimited(first.data).unwrap();
    assert_eq!(event.r#type(), file_event::Type::Ready);
    client.done(Kind::AwaitIdle(AwaitIdle {})).unwrap();
    client.done(Kind::CloseStream(CloseStream { stream_id: stream_id.clone() })).unwrap();
    finish(&mut client, &stream_id).unwrap();
}
