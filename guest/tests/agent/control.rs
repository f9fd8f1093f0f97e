use crate::client::*;
use crate::protocol::control_process::Action;
use crate::protocol::failure::Code;
use crate::protocol::request::Kind;
use crate::protocol::*;

fn spawn(client: &mut Client, script: &str, terminal: Option<TerminalSize>) -> String {
    let process = shell(script);
    let id = process.process_id.clone();
    client
        .done(Kind::SpawnProcess(SpawnProcess {
            process: Some(process),
            terminal,
            is_service: false,
        }))
        .unwrap();
    id
}

fn control(process_id: &str, action: Action) -> Kind {
    let (control_id, process_id) = (fastrand::u128(..).to_string(), process_id.into());
    Kind::ControlProcess(ControlProcess { control_id, process_id, action: Some(action) })
}

fn size(columns: u32, rows: u32) -> TerminalSize {
    TerminalSize { columns, rows }
}

fn list(client: &mut Client, process_id: &str) -> Reply<Vec<ProcessState>> {
    match client.call(Kind::ListProcesses(ListProcesses { process_id: process_id.into() }))? {
        response::Kind::ProcessList(list) => Ok(list.processes),
        other => panic!("expected ProcessList, got {other:?}"),
    }
}

#[test]
fn repeated_input_arrives_once_and_none_after_the_close() {
    let (_agent, mut client) = Agent::start();
    let id = spawn(&mut client, "cat", None);
    let first = control(&id, Action::Input("one ".into()));
    for request in [first.clone(), first.clone(), control(&id, Action::Input("two".into()))] {
        client.done(request).unwrap();
    }
    let Kind::ControlProcess(mut other) = first.clone() else { unreachable!() };
    other.action = Some(Action::Input("other".into()));
    assert_refused(client.done(Kind::ControlProcess(other)), Code::Conflict, "another request");

    client.done(control(&id, Action::CloseInput(true))).unwrap();
    assert_eq!(client.wait(&id).stdout, "one two");
    client.done(first).unwrap();
    assert_refused(client.done(control(&id, Action::Input("x".into()))), Code::Conflict, "ended");
    assert_refused(client.done(control("none", Action::Signal(15))), Code::ProcessNotFound, "none");
}

#[test]
fn input_waits_for_a_process_that_does_not_read() {
    let (agent, mut client) = Agent::start();
    let id = spawn(&mut client, &format!("{}; wc -c", gate("read")), None);
    client.done(control(&id, Action::Input(vec![0; MIB]))).unwrap();
    let waiting = client.send(control(&id, Action::Input(vec![0; MIB])));
    // Its replies would not be the next ones if the input had been taken.
    client.run(shell("true"));
    agent.open_gate("read");
    client.reply_to(waiting).unwrap();
    client.done(control(&id, Action::CloseInput(true))).unwrap();
    assert_eq!(client.wait(&id).stdout, format!("{}\n", 2 * MIB));
}

#[test]
fn a_signal_reaches_the_process_and_does_nothing_after_its_end() {
    let (_agent, mut client) = Agent::start();
    let id = spawn(&mut client, "exec cat", None);
    assert_refused(client.done(control(&id, Action::Signal(0))), Code::Invalid, "1 to 64");
    assert_refused(
        client.done(control(&id, Action::Resize(size(1, 1)))),
        Code::Invalid,
        "terminal",
    );
    client.done(control(&id, Action::Signal(15))).unwrap();
    assert_eq!(client.wait(&id).exit.exit_code, 143);
    client.done(control(&id, Action::Signal(9))).unwrap();
}

#[test]
fn a_terminal_has_a_size_and_an_end_of_file_and_keeps_nobody_from_idling() {
    let (_agent, mut client) = Agent::start();
    let id =
        spawn(&mut client, "cat >/dev/null; stty size </dev/tty; echo $TERM", Some(size(80, 24)));
    client.done(Kind::AwaitIdle(AwaitIdle {})).unwrap();
    assert_refused(client.done(control(&id, Action::Resize(size(0, 1)))), Code::Invalid, "65535");
    client.done(control(&id, Action::Resize(size(132, 50)))).unwrap();
    client.done(control(&id, Action::CloseInput(true))).unwrap();
    assert_eq!(client.wait(&id).stdout, "50 132\r\nxterm-256color\r\n");
}

#[test]
fn all_that_a_terminal_printed_before_its_exit_is_logged() {
    let (_agent, mut client) = Agent::start();
    for _ in 0..20 {
        let id = spawn(&mut client, "exec head -c 50000 /dev/zero", Some(size(80, 24)));
        assert_eq!(client.wait(&id).stdout.len(), 50_000);
    }
}

#[test]
fn lists_the_running_in_order_and_finds_the_ended_by_id() {
    let (_agent, mut client) = Agent::start();
    let long = format!("cat # {}", "é".repeat(1000));
    let ids = [spawn(&mut client, &long, None), spawn(&mut client, "cat", Some(size(9, 9)))];
    let ended = spawn(&mut client, "echo hi; exit 4", None);
    client.wait(&ended);

    let listed = list(&mut client, "").unwrap();
    let seen: Vec<_> = listed.iter().map(|it| (&it.process_id, it.has_terminal)).collect();
    assert_eq!(seen, [(&ids[0], false), (&ids[1], true)]);
    assert!(
        long.starts_with(&listed[0].argv[2]) && (1000..1024).contains(&listed[0].argv[2].len())
    );
    let found = list(&mut client, &ended).unwrap().remove(0);
    assert_eq!((found.log_end, found.exit.unwrap().exit_code), (3, 4));
    assert_refused(list(&mut client, "none"), Code::ProcessNotFound, "none");
}
