//! `UVRT_DUMP_SIGNAL` where there are no signals.

pub(super) fn apply() -> std::io::Result<()> {
    super::environment::read("UVRT_DUMP_SIGNAL", || "no value on this system", |_| None::<()>)
        .map(drop)
}
