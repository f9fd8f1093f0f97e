//! Makes new files another user's, without giving up root's access.

use std::marker::PhantomData;

use nix::unistd::{Gid, Uid, setfsgid, setfsuid};

use crate::process::account;

/// While it lives, what this thread creates belongs to the user.
pub struct CreatingAs(PhantomData<*const ()>);

impl CreatingAs {
    /// `None` for no user, and for one whose account has gone: that must not stop a write.
    pub fn user(user: &str) -> Option<Self> {
        let account = (!user.is_empty()).then(|| account::look_up(user).ok()).flatten()?;
        // The bit must not stay: a command that this thread starts would keep root's powers.
        set_secure_bits(libc::SECBIT_NO_SETUID_FIXUP).then(|| {
            set_ids(account.uid, account.gid);
            set_secure_bits(0);
            Self(PhantomData)
        })
    }
}

impl Drop for CreatingAs {
    fn drop(&mut self) {
        set_ids(Uid::effective().as_raw(), Gid::effective().as_raw());
    }
}

fn set_ids(uid: u32, gid: u32) {
    setfsuid(uid.into());
    setfsgid(gid.into());
}

fn set_secure_bits(bits: libc::c_int) -> bool {
    // SAFETY: the call takes numbers only, and changes this thread alone.
    unsafe { libc::prctl(libc::PR_SET_SECUREBITS, bits as libc::c_ulong, 0, 0, 0) == 0 }
}
