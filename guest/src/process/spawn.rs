//! Creates a process the way `vfork` does, directly inside its cgroup.
//!
//! The standard library would copy the agent's page tables as soon as a user or a session is
//! asked for, and moving a process into a cgroup afterwards waits for an RCU grace period.

use std::arch::asm;
use std::cell::Cell;
use std::convert::Infallible;
use std::ffi::{CStr, CString, c_char};
use std::os::fd::RawFd;
use std::sync::atomic::AtomicI32;

use nix::errno::Errno;

use super::account::Account;
use super::terminal;
use crate::inheritance;

/// The libc crate's constant is cut to 32 bits.
const CLONE_INTO_CGROUP: u64 = 1 << 33;

pub struct Plan<'a> {
    /// Paths to try, in order.
    pub programs: &'a [CString],
    pub argv: &'a [CString],
    pub environment: &'a [CString],
    pub directory: &'a CStr,
    pub account: Option<&'a Account>,
    /// Become descriptors 0, 1 and 2, and must all be above those.
    pub stdio: [RawFd; 3],
    pub has_terminal: bool,
    pub cgroup: Option<RawFd>,
}

/// The step that failed. After all but the first, a child exists and has exited.
#[derive(Clone, Copy)]
pub enum Step {
    Create,
    Detach,
    BecomeUser,
    EnterDirectory,
    Execute,
}

type Setback = (Step, Errno);

struct Shared<'a> {
    plan: &'a Plan<'a>,
    argv: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    setback: Cell<Option<Setback>>,
}

/// Returns once the child runs its program. The kernel stores `pid` before the child starts, so
/// whoever reaps it can tell whose it was, even while this call is still under way.
pub fn spawn(plan: &Plan, pid: &AtomicI32) -> Result<(), Setback> {
    let shared = Shared {
        plan,
        argv: null_terminated(plan.argv),
        environment: null_terminated(plan.environment),
        setback: Cell::new(None),
    };
    let flags = (libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PARENT_SETTID) as u64;
    let (pid, signal) = (pid.as_ptr() as u64, libc::SIGCHLD as u64);
    // `struct clone_args`: flags, pidfd, child_tid, parent_tid, exit_signal, five unused, cgroup.
    let clone_args = plan
        .cgroup
        .map(|cgroup| [flags | CLONE_INTO_CGROUP, 0, 0, pid, signal, 0, 0, 0, 0, 0, cgroup as u64]);
    let (number, arguments) = match &clone_args {
        Some(fields) => (libc::SYS_clone3, [fields.as_ptr() as u64, size_of_val(fields) as u64, 0]),
        // Container sandboxes commonly refuse `clone3`.
        None => (libc::SYS_clone, [flags | signal, 0, pid]),
    };
    let result: i64;
    // SAFETY: CLONE_VFORK suspends this thread until the child has exec'd or exited, so the child
    // has this thread's stack and thread-locals to itself, and `shared` outlives its use. The child
    // never leaves this block: it calls `run_child`, whose frames lie below the stack pointer, which
    // is aligned for a call and guards no red zone because `nostack` is not given. The kernel writes
    // only to `pid`, an atomic, and the child only to a `Cell` and to errno.
    unsafe {
        asm!(
            "syscall",
            "test rax, rax",
            "jnz 2f",
            "mov rdi, r12",
            "call {run_child}",
            "2:",
            run_child = sym run_child,
            inout("rax") number => result,
            in("rdi") arguments[0],
            in("rsi") arguments[1],
            in("rdx") arguments[2],
            in("r12") &raw const shared,
            out("rcx") _,
            out("r11") _,
        );
    }
    if result < 0 {
        return Err((Step::Create, Errno::from_raw(-result as i32)));
    }
    shared.setback.get().map_or(Ok(()), Err)
}

fn null_terminated(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

/// Runs in the agent's memory beside its other threads: it must not allocate, lock or panic.
extern "C" fn run_child(shared: &Shared) -> ! {
    let Err(setback) = become_program(shared);
    shared.setback.set(Some(setback));
    // SAFETY: `_exit` ends this process alone and runs none of the agent's exit handlers.
    unsafe { libc::_exit(if setback.1 == Errno::ENOENT { 127 } else { 126 }) }
}

fn become_program(shared: &Shared) -> Result<Infallible, Setback> {
    let plan = shared.plan;
    detach(plan.stdio).map_err(|errno| (Step::Detach, errno))?;
    if plan.has_terminal {
        terminal::take_control().map_err(|errno| (Step::Detach, errno))?;
    }
    plan.account.map_or(Ok(()), become_user).map_err(|errno| (Step::BecomeUser, errno))?;
    nix::unistd::chdir(plan.directory).map_err(|errno| (Step::EnterDirectory, errno))?;
    let mut reason = Errno::ENOENT;
    for program in plan.programs {
        // SAFETY: all three are terminated, and the suspended parent keeps them alive.
        unsafe {
            libc::execve(program.as_ptr(), shared.argv.as_ptr(), shared.environment.as_ptr())
        };
        match Errno::last() {
            Errno::ENOENT | Errno::ENOTDIR => {}
            // As in a shell, a later folder of PATH may still have it.
            Errno::EACCES => reason = Errno::EACCES,
            errno => return Err((Step::Execute, errno)),
        }
    }
    Err((Step::Execute, reason))
}

fn detach(stdio: [RawFd; 3]) -> nix::Result<()> {
    nix::unistd::setsid()?;
    for (target, source) in (0..).zip(stdio) {
        // SAFETY: the child has a descriptor table of its own, in which no Rust value owns anything.
        Errno::result(unsafe { libc::dup2(source, target) })?;
    }
    // Exec would close these, but a child stuck on a slow mount must not hold others' pipes open.
    // SAFETY: as above.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    inheritance::unblock_signals()
}

fn become_user(account: &Account) -> nix::Result<()> {
    let groups = &account.groups;
    // SAFETY: the only pointer is to `groups`, with its length. The calls are raw because glibc's
    // would change every thread of the agent too.
    unsafe {
        Errno::result(libc::syscall(libc::SYS_setgroups, groups.len(), groups.as_ptr()))?;
        Errno::result(libc::syscall(libc::SYS_setgid, account.gid))?;
        Errno::result(libc::syscall(libc::SYS_setuid, account.uid)).map(drop)
    }
}
