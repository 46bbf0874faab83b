//! What the attributes wait for, and how their options change it.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use uvrt::node::set_timeout;
use uvrt::time::{Instant, sleep};

/// A test that waited this long would never be seen to pass.
const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);
const MOMENT: Duration = Duration::from_millis(1);

type Flag = Rc<Cell<bool>>;

fn raise_after(delay: Duration) -> Flag {
    let flag = Flag::default();
    let raised = flag.clone();
    set_timeout(delay, move || raised.set(true));
    flag
}

fn raise_in_a_task() -> Flag {
    let flag = Flag::default();
    let raised = flag.clone();
    uvrt::spawn(async move {
        sleep(MOMENT).await;
        raised.set(true);
    });
    flag
}

#[test]
fn main_waits_for_a_timeout_unless_it_failed() {
    #[uvrt::main]
    async fn plain() -> Flag {
        raise_after(MOMENT)
    }
    #[uvrt::main]
    async fn succeed() -> Result<Flag, ()> {
        Ok(raise_after(MOMENT))
    }
    #[uvrt::main(start_paused)]
    async fn fail() -> Result<(), Flag> {
        Err(raise_after(YEAR))
    }
    assert!(plain().get());
    assert!(succeed().unwrap().get());
    assert!(!fail().unwrap_err().get());
}

#[test]
fn main_waits_for_tasks_only_when_asked() {
    #[uvrt::main]
    async fn by_default() -> Flag {
        raise_in_a_task()
    }
    #[uvrt::main(wait_for_tasks)]
    async fn as_a_flag() -> Flag {
        raise_in_a_task()
    }
    #[uvrt::main(wait_for_tasks = true, spin = false)]
    async fn set_to_true() -> Flag {
        raise_in_a_task()
    }
    #[uvrt::main(wait_for_tasks = false)]
    async fn set_to_false() -> Flag {
        raise_in_a_task()
    }
    let finished = [by_default, as_a_flag, set_to_true, set_to_false].map(|main| main().get());
    assert_eq!(finished, [false, true, true, false]);
}

#[uvrt::test(start_paused)]
async fn a_test_may_start_with_the_clock_paused() {
    let start = Instant::now();
    sleep(YEAR).await;
    assert_eq!(start.elapsed(), YEAR);
}

#[uvrt::test(start_paused = true)]
async fn a_test_does_not_wait_for_callbacks() {
    set_timeout(YEAR, || panic!("the test waited"));
}
