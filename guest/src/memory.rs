//! How much of the guest's memory the agent may take. The kernel cannot kill PID 1 to get memory
//! back, and panics when nothing else is left to kill.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::failure::Outcome;
use crate::protocol::Failure;

pub const KIB: usize = 1024;
pub const MIB: usize = 1024 * KIB;

/// The kernel's and the agent's own needs.
const SYSTEM_BYTES: usize = 24 * MIB;
/// Requests this small are bounded by their number, and work while large ones are refused.
const SMALL_REQUEST_BYTES: usize = 8 * KIB;

pub struct Ram {
    pub total_bytes: usize,
    pub free_bytes: usize,
    /// In-RAM files, which no kill frees.
    pub shared_bytes: usize,
}

impl Ram {
    pub fn now() -> Self {
        // SAFETY: zeros are a valid `sysinfo`, which holds only integers, and the kernel writes
        // within it. A bad pointer is the call's only way to fail.
        let info = unsafe {
            let mut info: libc::sysinfo = std::mem::zeroed();
            libc::sysinfo(&raw mut info);
            info
        };
        let bytes = |units: u64| units as usize * info.mem_unit as usize;
        Self {
            total_bytes: bytes(info.totalram),
            free_bytes: bytes(info.freeram),
            shared_bytes: bytes(info.sharedram),
        }
    }

    fn spare_bytes(&self) -> usize {
        self.total_bytes.saturating_sub(self.shared_bytes + SYSTEM_BYTES)
    }
}

/// All logs together may always take this much.
pub const MIN_LOG_BYTES: usize = 2 * MIB;

/// What all logs together may take at this moment.
pub fn log_limit_bytes() -> usize {
    (Ram::now().spare_bytes() / 3).max(MIN_LOG_BYTES)
}

/// What the data of unanswered requests may take at this moment, in each direction.
pub fn transfer_limit_bytes() -> usize {
    (Ram::now().spare_bytes() / 4).clamp(4 * MIB, 256 * MIB)
}

/// Hands freed memory back to the guest; the allocator would keep it.
pub fn release_freed() {
    // SAFETY: the call takes no pointer and touches only the allocator's free chunks.
    unsafe { libc::malloc_trim(0) };
}

/// Counts the request data that waits for a disk or for a process to read it.
#[derive(Default)]
pub struct Budget {
    held_bytes: Arc<AtomicUsize>,
}

impl Budget {
    pub fn reserve(&self, bytes: usize) -> Outcome<Reservation> {
        let held_bytes = self.held_bytes.load(Ordering::Relaxed);
        if bytes > SMALL_REQUEST_BYTES && held_bytes + bytes > transfer_limit_bytes() {
            return Err(Failure::exhausted(format!(
                "the guest has no memory for this request: {} MiB of input and uploads are waiting",
                held_bytes / MIB
            )));
        }
        self.held_bytes.fetch_add(bytes, Ordering::Relaxed);
        Ok(Reservation { bytes, held_bytes: Arc::clone(&self.held_bytes) })
    }

    /// For what only gains speed. It leaves half of the budget to what would fail without it.
    pub fn reserve_if_plenty(&self, bytes: usize) -> Option<Reservation> {
        let is_plenty =
            self.held_bytes.load(Ordering::Relaxed) + bytes <= transfer_limit_bytes() / 2;
        is_plenty.then(|| self.reserve(bytes).ok()).flatten()
    }
}

/// Travels with the data, and returns its share of the budget when dropped.
pub struct Reservation {
    bytes: usize,
    held_bytes: Arc<AtomicUsize>,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.held_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_budget_refuses_large_requests_until_data_is_dropped() {
        let budget = Budget::default();
        let held: Vec<_> = (0..300).map_while(|_| budget.reserve(MIB).ok()).collect();
        assert!((4..=256).contains(&held.len()));
        assert!(budget.reserve(SMALL_REQUEST_BYTES).is_ok());
        drop(held);
        assert!(budget.reserve(MIB).is_ok());
    }

    #[test]
    fn speed_never_takes_the_whole_budget() {
        let budget = Budget::default();
        let held: Vec<_> = (0..300).map_while(|_| budget.reserve_if_plenty(MIB)).collect();
        assert!((2..=128).contains(&held.len()));
        assert!(budget.reserve(MIB).is_ok());
    }
}
