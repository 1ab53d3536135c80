//! Getting started: `demo`, `init` and `doctor`.

pub mod apart;
pub mod demo;
pub mod doctor;
mod drill;
pub mod init;
mod loopback;
mod sample;
pub mod scripted;
