//! What must be set for the whole process before it has a second thread.

#![expect(unsafe_code, reason = "the environment and the C library's resolver have no safe setters")]

fn main() -> std::process::ExitCode {
    for (name, value) in gke_operator::proxy_variables() {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::set_var(name, value) };
    }
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_name_services();
    gke_operator::main()
}

/// A static glibc crashes in the shared modules that a host's `nsswitch.conf` names, such as systemd's. These are built in.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever, and no other thread exists yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
