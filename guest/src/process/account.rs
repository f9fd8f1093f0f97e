//! Users and groups, straight from /etc: a static binary cannot load NSS modules.

use std::io::ErrorKind;
use std::path::Path;

use crate::failure::{Outcome, excerpt};
use crate::files;
use crate::protocol::Failure;

/// For an image that has no tables.
const ROOT: &str = "root:x:0:0::/root:";

#[derive(Debug, PartialEq)]
pub struct Account {
    pub name: String,
    pub home: String,
    pub uid: u32,
    pub gid: u32,
    pub groups: Vec<u32>,
}

pub fn look_up(user: &str) -> Outcome<Account> {
    let missing = if user.contains(':') { "user or group" } else { "user in /etc/passwd" };
    find(user, &read_table("/etc/passwd")?, &read_table("/etc/group")?).ok_or_else(|| {
        Failure::invalid(format!("cannot run as {}: no such {missing}", excerpt(user)))
    })
}

fn read_table(path: &str) -> Outcome<String> {
    match files::read_small(Path::new(path)) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        Err(error) => Err(Failure::from_os(format_args!("read {path}"), error)),
    }
}

/// A name wins over a number. A number needs no entry, and then is its own group.
fn find(user: &str, passwd: &str, group: &str) -> Option<Account> {
    let accounts = || passwd.lines().chain([ROOT]).filter_map(parse_account);
    if let Some(user) = user.strip_suffix(':') {
        let account = find(user, passwd, group)?;
        let is_listed = accounts().any(|each| each.uid == account.uid);
        return Some(if is_listed {
            account
        } else {
            Account { gid: 0, groups: vec![0], ..account }
        });
    }
    if let Some((user, name)) = user.split_once(':') {
        let mut groups = group.lines().chain([ROOT]);
        let named = groups.find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        let gid = parse_id(named.map_or(Some(name), |fields| fields.split(':').nth(1))?)?;
        return Some(Account { gid, groups: vec![gid], ..find(user, passwd, "")? });
    }
    let mut account = accounts().find(|account| account.name == user).or_else(|| {
        let uid = parse_id(user)?;
        accounts().find(|account| account.uid == uid).or_else(|| {
            Some(Account { name: user.into(), home: "/".into(), uid, gid: uid, groups: vec![uid] })
        })
    })?;
    account.groups.extend(group.lines().filter_map(|line| membership(line, &account.name)));
    account.groups.sort_unstable();
    account.groups.dedup();
    Some(account)
}

fn parse_account(line: &str) -> Option<Account> {
    let [name, _, uid, gid, _, home, ..] = line.split(':').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (uid, gid) = (parse_id(uid)?, parse_id(gid)?);
    let home = if home.is_empty() { "/" } else { home };
    Some(Account { name: name.into(), home: home.into(), uid, gid, groups: vec![gid] })
}

fn membership(line: &str, name: &str) -> Option<u32> {
    let [_, _, gid, members] = line.split(':').collect::<Vec<_>>()[..] else { return None };
    parse_id(gid).filter(|_| members.split(',').any(|member| member == name))
}

/// The kernel takes the largest id to mean "stay as you are", which here would be root.
fn parse_id(text: &str) -> Option<u32> {
    text.parse().ok().filter(|&id| id != u32::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PASSWD: &str = "broken\nann:x:1000:100:Ann:/home/ann:/bin/sh\n7:x:2000:2000:::\n";
    const GROUP: &str = "users:x:100:ann\nsudo:x:27:bob,ann\nstaff:x:50:anne\nbad:x:z:ann\n";

    #[test]
    fn finds_a_user_by_name_or_number_with_its_groups() {
        let (name, home) = ("ann".into(), "/home/ann".into());
        let ann = Some(Account { name, home, uid: 1000, gid: 100, groups: vec![27, 100] });
        assert_eq!(find("ann", PASSWD, GROUP), ann);
        assert_eq!(find("1000", PASSWD, GROUP), ann);
        assert_eq!(find("7", PASSWD, GROUP).unwrap().uid, 2000);
    }

    #[test]
    fn a_group_replaces_the_users_own() {
        for (given, gid) in [("ann:sudo", 27), ("1000:77", 77), ("ann:root", 0)] {
            let account = find(given, PASSWD, GROUP).unwrap();
            assert_eq!((account.uid, account.gid, account.groups), (1000, gid, vec![gid]));
        }
    }

    #[test]
    fn a_number_needs_no_entry() {
        let account = find("4242", PASSWD, GROUP).unwrap();
        assert_eq!((account.uid, account.gid, account.home.as_str()), (4242, 4242, "/"));
        assert_eq!(find("4242:", PASSWD, GROUP).unwrap().gid, 0);
        assert_eq!(find("1000:", PASSWD, GROUP), find("ann", PASSWD, GROUP));
    }

    #[test]
    fn refuses_what_names_nobody() {
        for user in ["bob", "ann:sud", "ann:bad", "broken", "-1", "4294967295", "4294967296"] {
            assert_eq!(find(user, PASSWD, GROUP), None, "{user}");
        }
    }
}
