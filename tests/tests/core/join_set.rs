//! Sets of tasks.

use uvrt::task::{self, JoinSet};
use uvrt::time::{sleep, timeout};
use uvrt_tests::support::Drops;

use crate::{hold, ms, run, run_paused};

#[test]
fn results_come_in_the_order_of_finishing() {
    run_paused(async |_| {
        let nap = async |time| {
            sleep(ms(time)).await;
            time
        };
        let mut set: JoinSet<_> = [30, 10, 20].into_iter().map(nap).collect();
        let early = uvrt::spawn(async { 0 });
        assert!(set.try_join_next().is_none());
        assert!(timeout(ms(1), set.join_next()).await.is_err());
        set.insert(early);
        set.spawn_blocking(|| 1);
        assert_eq!(set.len(), 5);
        assert_eq!(set.join_all().await, [0, 1, 10, 20, 30]);
    });
}

#[test]
fn a_panic_or_an_abort_is_reported_with_the_id_of_its_task() {
    run(async |_| {
        let mut set = JoinSet::new();
        let panicking = set.spawn(async { panic!("boom") }).id();
        let aborted = set.spawn(hold(()));
        let fine = set.spawn(async {}).id();
        aborted.abort();
        let error = set.join_next().await.unwrap().unwrap_err();
        assert_eq!((error.is_panic(), error.id()), (true, panicking));
        let error = set.join_next().await.unwrap().unwrap_err();
        assert_eq!((error.is_cancelled(), error.id()), (true, aborted.id()));
        assert_eq!(set.join_next_with_id().await.unwrap().unwrap(), (fine, ()));
        assert!(set.join_next().await.is_none());
    });
}

#[test]
fn dropping_and_shutting_down_abort_but_detaching_does_not() {
    run(async |_| {
        let drops = Drops::new();
        let fill = || (0..3).map(|_| hold(drops.guard())).collect::<JoinSet<_>>();
        let (mut detached, mut shut_down) = (fill(), fill());
        detached.detach_all();
        drop(detached);
        shut_down.shutdown().await;
        assert_eq!((drops.count(), shut_down.len()), (3, 0));
        drop(fill());
        task::yield_now().await;
        assert_eq!(drops.count(), 6);
    });
}

#[test]
fn a_detached_task_is_not_taken_for_the_next_member() {
    run_paused(async |_| {
        let mut set = JoinSet::new();
        set.spawn(async { "detached" });
        set.detach_all();
        set.spawn(async {
            sleep(ms(1)).await;
            "member"
        });
        assert_eq!(set.join_all().await, ["member"]);
    });
}
