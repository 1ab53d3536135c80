//! End-to-end tests through the binary. They are one program, since linking each file apart takes longer than most.

mod bare_clis;
mod conformance;
