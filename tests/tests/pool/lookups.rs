//! Slow lookups hold up neither other jobs nor the exit.

use std::sync::atomic::Ordering::SeqCst;

use uvrt::net::lookup_host;
use uvrt::task::{self, JoinSet};

use crate::fake_libc::{LOOKUPS_STALL, LOOKUPS_STARTED};
use crate::{pool_of, run_together, until};

async fn stall_lookups(count: usize, cap: usize) -> JoinSet<String> {
    let look_up = async |_| lookup_host("host.invalid:1").await.err().unwrap().to_string();
    let lookups = (0..count).map(look_up).collect();
    until(|| LOOKUPS_STARTED.load(SeqCst) >= cap).await;
    lookups
}

#[test]
fn lookups_take_at_most_half_of_the_threads() {
    for (size, cap) in [(2, 1), (4, 2), (5, 3)] {
        pool_of(size).run(|| {
            uvrt::block_on(async {
                let lookups = stall_lookups(10, cap).await;
                run_together(size - cap).await;
                assert_eq!(LOOKUPS_STARTED.load(SeqCst), cap);
                LOOKUPS_STALL.store(false, SeqCst);
                assert!(
                    lookups.join_all().await.iter().all(|error| error.contains("host.invalid"))
                );
                assert_eq!(LOOKUPS_STARTED.load(SeqCst), 10);
            })
        });
    }
}

#[test]
fn dropping_a_queued_lookup_cancels_it() {
    pool_of(1).run(|| {
        uvrt::block_on(async {
            stall_lookups(5, 1).await.shutdown().await;
            LOOKUPS_STALL.store(false, SeqCst);
            task::spawn_blocking(|| ()).await.unwrap();
            assert_eq!(LOOKUPS_STARTED.load(SeqCst), 1);
        })
    });
}

#[test]
fn the_exit_waits_for_jobs_but_not_for_a_stalled_lookup() {
    let outcome = pool_of(4).output(|| {
        uvrt::block_on(async {
            stall_lookups(5, 2).await.detach_all();
            task::spawn_blocking(|| {
                std::thread::sleep(std::time::Duration::from_millis(20));
                println!("job");
            });
        });
        println!("exit");
    });
    assert!(outcome.status.success(), "{outcome:?}");
    assert_eq!(outcome.stdout, "job\nexit\n");
}
