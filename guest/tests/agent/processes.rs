use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::client::*;
use crate::protocol::failure::Code;
use crate::protocol::request::Kind;
use crate::protocol::{AwaitIdle, SetEnvironment, StartProcess};

fn install(path: &Path, text: &str, mode: u32) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// A zombie counts as there.
fn await_reaped(pid: &str) {
    eventually("the process is reaped", || !Path::new("/proc").join(pid.trim()).exists());
}

#[test]
fn reports_both_streams_and_the_exit_code() {
    let (_agent, mut client) = Agent::start();
    let ended = client.run(shell("echo out; echo err >&2; exit 3"));
    assert_eq!((&*ended.stdout, &*ended.stderr, ended.exit.exit_code), ("out\n", "err\n", 3));
    assert!(!ended.exit.timed_out && !ended.exit.out_of_memory && ended.exit.duration_micros > 0);
}

#[test]
fn idleness_waits_for_the_last_command_but_not_for_what_it_left_running() {
    let (agent, mut client) = Agent::start();
    client.run(shell(&format!("({}) >/dev/null 2>&1 &", gate("never"))));
    client.done(Kind::AwaitIdle(AwaitIdle {})).unwrap();

    client.start(shell(&gate("unread"))).unwrap();
    let waiting = client.send(Kind::AwaitIdle(AwaitIdle {}));
    // Its replies would not be the next ones if the wait had been answered.
    client.run(shell("true"));
    client.run(shell("true"));
    agent.open_gate("unread");
    client.reply_to(waiting).unwrap();
}

#[test]
fn a_signal_adds_128() {
    let (_agent, mut client) = Agent::start();
    for signal in [1, 9, 13, 40] {
        assert_eq!(client.run(shell(&format!("kill -{signal} $$"))).exit.exit_code, 128 + signal);
    }
}

#[test]
fn a_process_starts_clean_in_its_own_session() {
    let (_agent, mut client) = Agent::start();
    let signals = client.run(command(&["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]));
    assert_eq!(signals.stdout, "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    assert_eq!(client.run(command(&["ls", "/proc/self/fd"])).stdout, "0\n1\n2\n3\n");
    let stat = client.run(command(&["cat", "/proc/self/stat"])).stdout;
    let fields: Vec<_> = stat.split(' ').collect();
    assert_eq!([fields[4], fields[5]], [fields[0]; 2]);
}

#[test]
fn the_environment_is_the_defaults_under_the_request() {
    let (_agent, mut client) = Agent::start();
    let env = [("HOME".into(), "/elsewhere".into()), ("A".into(), "é = $b".into())].into();
    assert_eq!(
        client.run(StartProcess { env, ..command(&["env"]) }).stdout,
        "A=é = $b\nHOME=/elsewhere\nLANG=C.UTF-8\n\
         PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\nUSER=root\n"
    );
}

#[test]
fn programs_are_found_by_the_final_path_from_the_working_directory() {
    let (agent, mut client) = Agent::start();
    install(&agent.path("app/first/tool"), "not executable", 0o644);
    install(&agent.path("app/second/tool"), "#!/bin/sh\npwd", 0o755);
    let env = [("PATH".into(), "absent:first:second".into())].into();
    let ended = client.run(StartProcess { env, cwd: "app".into(), ..command(&["tool"]) });
    assert_eq!(Path::new(ended.stdout.trim()), agent.path("app"));
}

#[test]
fn a_program_that_cannot_run_says_why() {
    let (agent, mut client) = Agent::start();
    install(&agent.path("plain"), "text", 0o644);
    install(&agent.path("garbage"), "text", 0o755);
    for (argv, exit_code, cause) in [
        (&["no-such-program"][..], 127, "\"no-such-program\": command not found"),
        (&["./absent"], 127, "No such file"),
        (&["./plain"], 126, "Permission denied"),
        (&["./garbage"], 126, "Exec format error"),
        (&["true", &"x".repeat(MIB)], 126, "Argument list too long"),
        (&[&"x".repeat(MIB)], 126, "too long"),
    ] {
        let ended = client.run(command(argv));
        assert!(ended.exit.exit_code == exit_code && ended.stderr.contains(cause), "{ended:?}");
    }
}

#[test]
fn bad_requests_are_refused_and_leave_their_id_free() {
    let (_agent, mut client) = Agent::start();
    let good = command(&["true"]);
    for (cause, bad) in [
        ("process_id", StartProcess { process_id: String::new(), ..good.clone() }),
        ("process_id", StartProcess { process_id: "x".repeat(256), ..good.clone() }),
        ("empty", StartProcess { argv: vec![], ..good.clone() }),
        ("NUL", StartProcess { argv: vec!["a\0b".into()], ..good.clone() }),
        ("A=B", StartProcess { env: [("A=B".into(), "c".into())].into(), ..good.clone() }),
        ("absent\": No such file", StartProcess { cwd: "absent".into(), ..good.clone() }),
        ("no such user", StartProcess { user: "no-such-user".into(), ..good.clone() }),
        ("stdin", StartProcess { stdin: vec![0; MIB + 1], ..good.clone() }),
    ] {
        assert_refused(client.start(bad), Code::Invalid, cause);
    }
    assert_eq!(client.run(good).exit.exit_code, 0);
}

#[test]
fn runs_as_another_user_if_the_agent_may() {
    let (_agent, mut client) = Agent::start();
    let script = shell("echo $(id -u) $(id -G) $USER >/dev/stdout");
    let request = StartProcess { user: "54321".into(), cwd: "/".into(), ..script };
    if nix::unistd::geteuid().is_root() {
        assert_eq!(client.run(request).stdout, "54321 54321 54321\n");
        assert_eq!(client.run(command(&["id", "-u"])).stdout, "0\n");
    } else {
        assert_refused(client.start(request), Code::Invalid, "cannot run as \"54321\"");
    }
}

#[test]
fn stdin_is_fed_and_closed_and_need_not_be_read() {
    let (_agent, mut client) = Agent::start();
    let text = "0123456789abcdef".repeat(MIB / 16);
    let with_input = |request| StartProcess { stdin: text.clone().into(), ..request };
    client.start(with_input(shell(&gate("never")))).unwrap();
    assert_eq!(client.run(with_input(command(&["true"]))).exit.exit_code, 0);
    assert!(client.run(with_input(command(&["cat"]))).stdout == text);
    assert_eq!(client.run(command(&["wc", "-c"])).stdout, "0\n");
}

#[test]
fn a_repeat_starts_nothing_and_a_different_one_conflicts() {
    let (agent, mut client) = Agent::start();
    let request = shell(&format!("echo run >>runs; {}", gate("go")));
    let different = StartProcess { timeout_millis: 1, ..request.clone() };
    for _ in 0..10 {
        client.send(Kind::StartProcess(request.clone()));
    }
    assert!((0..10).all(|_| client.receive().1.is_ok()));
    assert_refused(client.start(different.clone()), Code::Conflict, &request.process_id);
    agent.open_gate("go");
    let first = client.run(request.clone());
    assert_eq!(client.run(request).exit, first.exit);
    assert_refused(client.start(different), Code::Conflict, "other arguments");
    assert_eq!(fs::read_to_string(agent.path("runs")).unwrap(), "run\n");
}

#[test]
fn a_timeout_kills_the_group_and_keeps_the_output() {
    let (_agent, mut client) = Agent::start();
    let script = shell("trap '' TERM; sleep 600 & echo $!; wait");
    // On a busy machine a short timeout can come before the first output.
    let ended = (7..16)
        .map(|power| {
            let (process_id, timeout_millis) = (power.to_string(), 1 << power);
            client.run(StartProcess { process_id, timeout_millis, ..script.clone() })
        })
        .find(|ended| !ended.stdout.is_empty())
        .unwrap();
    assert!(ended.exit.timed_out && ended.exit.exit_code == 124);
    await_reaped(&ended.stdout);
}

#[test]
fn the_shortest_timeout_fires_and_the_longest_does_not() {
    let (_agent, mut client) = Agent::start();
    for _ in 0..50 {
        let ended = client.run(StartProcess { timeout_millis: 1, ..command(&["sleep", "600"]) });
        assert_eq!(ended.exit.exit_code, 124);
    }
    let ended = client.run(StartProcess { timeout_millis: u64::MAX, ..command(&["true"]) });
    assert_eq!(ended.exit.exit_code, 0);
}

#[test]
fn a_background_child_outlives_the_exit_writes_freely_and_is_reaped() {
    let (agent, mut client) = Agent::start();
    let child = format!("{}; head -c 9000000 /dev/zero && touch survived", gate("go"));
    let request = shell(&format!("({child}) & echo $!"));
    let ended = client.run(request.clone());
    let stat = fs::read_to_string(format!("/proc/{}/stat", ended.stdout.trim())).unwrap();
    assert_eq!(stat.split(' ').nth(3), Some(&*agent.pid().to_string()));
    agent.open_gate("go");
    await_reaped(&ended.stdout);
    assert!(agent.path("survived").exists());
    assert_eq!(client.wait(&request.process_id).log_end, ended.log_end);
}

#[test]
fn a_burst_of_quick_processes_keeps_results_apart_and_leaks_nothing() {
    let (agent, mut client) = Agent::start();
    let descriptors = || fs::read_dir(format!("/proc/{}/fd", agent.pid())).unwrap().count();
    let before = descriptors();
    for number in 0..250 {
        let script = shell(&format!("echo {number}; exit {number}"));
        client.send(Kind::StartProcess(StartProcess { process_id: number.to_string(), ..script }));
    }
    assert!((0..250).all(|_| client.receive().1.is_ok()));
    for number in 0..250 {
        let ended = client.wait(&number.to_string());
        assert_eq!((ended.stdout, ended.exit.exit_code), (format!("{number}\n"), number));
    }
    eventually("all pipes are closed", || descriptors() == before);
}

#[test]
fn a_new_environment_replaces_the_last_unless_it_is_refused() {
    let (_agent, mut client) = Agent::start();
    let set = |name: &str, certificate: &str| {
        Kind::SetEnvironment(SetEnvironment {
            env: [(name.into(), "set".into())].into(),
            trusted_certificate_pem: certificate.into(),
        })
    };
    client.done(set("FIRST", "")).unwrap();
    client.done(set("SECOND", "")).unwrap();
    assert_refused(client.done(set("A=B", "")), Code::Invalid, "A=B");
    assert_refused(client.done(set("THIRD", "pem")), Code::Unsupported, "--listen");
    assert_eq!(client.run(shell("echo $FIRST,$SECOND,$THIRD")).stdout, ",set,\n");
}
