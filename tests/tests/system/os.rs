//! The raw calls that these tests make on their own processes.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::{mem, ptr};

/// The handler has run when this returns.
pub fn raise(signal: c_int) {
    // SAFETY: touches no memory.
    assert_eq!(unsafe { libc::raise(signal) }, 0);
}

/// Any thread may run the handler.
pub fn signal_this_process(signal: c_int) {
    // SAFETY: touches no memory.
    assert_eq!(unsafe { libc::kill(std::process::id() as i32, signal) }, 0);
}

/// True of a zombie too. Sends nothing.
pub fn exists(pid: u32) -> bool {
    // SAFETY: touches no memory.
    unsafe { libc::kill(pid as i32, 0) == 0 }
}

pub fn session_of(pid: u32) -> u32 {
    // SAFETY: touches no memory.
    unsafe { libc::getsid(pid as i32) as u32 }
}

/// Waits for a child, or with -1 for any. `None` if there is no such child.
pub fn reap(pid: i32) -> Option<ExitStatus> {
    let mut status = 0;
    // SAFETY: only writes to `status`.
    (unsafe { libc::waitpid(pid, &mut status, 0) } > 0).then(|| ExitStatus::from_raw(status))
}

pub fn action_of(signal: c_int) -> libc::sighandler_t {
    // SAFETY: all zeros is a valid action, and the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        assert_eq!(libc::sigaction(signal, ptr::null(), &mut action), 0);
        action.sa_sigaction
    }
}

pub fn ignore(signal: c_int) {
    // SAFETY: installs no code.
    unsafe { libc::signal(signal, libc::SIG_IGN) };
}

/// Installs a handler without `SA_SIGINFO`, and returns its address.
pub fn handle(signal: c_int, handler: extern "C" fn(c_int)) -> libc::sighandler_t {
    // SAFETY: the tests' handlers only count.
    unsafe { libc::signal(signal, handler as libc::sighandler_t) };
    handler as libc::sighandler_t
}

pub fn block_on_this_thread(signal: c_int) {
    // SAFETY: all zeros is an empty set, and the calls touch nothing else.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, signal);
        assert_eq!(libc::pthread_sigmask(libc::SIG_BLOCK, &set, ptr::null_mut()), 0);
    }
}

/// Runs `body` in a forked child, and waits for that.
pub fn in_fork(body: impl FnOnce()) -> ExitStatus {
    // SAFETY: callers are alone in their process, but for threads that are parked.
    let pid = unsafe { libc::fork() };
    assert!(pid >= 0);
    if pid == 0 {
        let failed = catch_unwind(AssertUnwindSafe(body)).is_err();
        // SAFETY: ends the child without running what belongs to its parent.
        unsafe { libc::_exit(failed.into()) };
    }
    reap(pid).unwrap()
}

/// Has `pidfd_open` fail with `errno` on this thread and those that it starts, as a sandbox would.
#[cfg(target_os = "linux")]
pub fn refuse_pidfd_open(errno: c_int) {
    uvrt_tests::support::refuse_calls(&[libc::SYS_pidfd_open], errno);
}

/// Root may read anything, so it becomes somebody else.
pub fn lose_root() {
    // SAFETY: touches no memory.
    assert!(unsafe { libc::getuid() != 0 || libc::setuid(65534) == 0 });
}

pub fn restore_default(signal: c_int) {
    // SAFETY: installs no code.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}

/// Starts counting calls of `fork`, which `posix_spawn` does not make.
pub fn count_forks() -> impl Fn() -> usize {
    static FORKS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count() {
        FORKS.fetch_add(1, SeqCst);
    }
    // SAFETY: the hook only counts.
    assert_eq!(unsafe { libc::pthread_atfork(Some(count), None, None) }, 0);
    || FORKS.load(SeqCst)
}
