//! Stand-ins for two functions of the C library, which the linker prefers to the real ones.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

pub static LOOKUPS_STARTED: AtomicUsize = AtomicUsize::new(0);
pub static LOOKUPS_STALL: AtomicBool = AtomicBool::new(true);
pub static THREADS_REFUSED: AtomicBool = AtomicBool::new(false);

/// Stalls for as long as it is told to, and then finds nothing.
#[unsafe(no_mangle)]
extern "C" fn getaddrinfo(
    _: *const c_char,
    _: *const c_char,
    _: *const c_void,
    _: *mut c_void,
) -> c_int {
    LOOKUPS_STARTED.fetch_add(1, SeqCst);
    while LOOKUPS_STALL.load(SeqCst) {
        std::thread::sleep(Duration::from_millis(1));
    }
    libc::EAI_NONAME
}

type Pointer = *mut c_void;
type Create = unsafe extern "C" fn(Pointer, Pointer, Pointer, Pointer) -> c_int;

// A sanitizer must hear of every thread. Stable Rust has no other way to name a symbol that may be
// absent.
std::arch::global_asm!(
    ".weak __interceptor_pthread_create",
    ".pushsection .data",
    ".balign 8",
    ".globl SANITIZERS_CREATE",
    "SANITIZERS_CREATE: .dc.a __interceptor_pthread_create",
    ".popsection",
);

unsafe extern "C" {
    safe static SANITIZERS_CREATE: Option<Create>;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: Pointer,
    attributes: Pointer,
    start: Pointer,
    argument: Pointer,
) -> c_int {
    if THREADS_REFUSED.load(SeqCst) {
        return libc::EAGAIN;
    }
    // SAFETY: the next definition of this name is the C library's, which takes four pointers.
    let real = unsafe {
        std::mem::transmute::<Pointer, Create>(libc::dlsym(
            libc::RTLD_NEXT,
            c"pthread_create".as_ptr(),
        ))
    };
    // SAFETY: the arguments are the caller's, unchanged.
    unsafe { SANITIZERS_CREATE.unwrap_or(real)(thread, attributes, start, argument) }
}
