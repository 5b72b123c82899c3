//! The emulator's rules, each checked through its API.

mod constraints;
mod faults;
mod http;
mod operations;
mod recordings;
mod settings;
mod support;
mod versions;
