//! End-to-end tests through the binary. They are one program, since linking each file apart takes longer than most.

mod agents;
mod bare_clis;
mod browsing;
mod confinement;
mod conformance;
mod conversations;
mod documents;
mod integrity;
mod reviewing;
mod secrets;
mod setup;
