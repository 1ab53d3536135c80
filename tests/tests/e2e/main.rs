//! End-to-end tests through the binary. They are one program, since linking each file apart takes longer than most.

mod accounting;
mod agents;
mod bare_clis;
mod browsing;
mod confinement;
mod conformance;
mod conversations;
mod documents;
mod execution;
mod integrity;
mod named_secrets;
mod problems;
mod reviewing;
mod secrets;
mod setup;
