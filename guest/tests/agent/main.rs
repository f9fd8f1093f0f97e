//! Drives the real binary through a unix socket, as hostd would.

mod client;
mod control;
mod file_tasks;
mod files;
mod output;
mod processes;
mod sessions;
mod streams;

mod protocol {
    include!(concat!(env!("OUT_DIR"), "/ramet.guest.v1.rs"));
}
