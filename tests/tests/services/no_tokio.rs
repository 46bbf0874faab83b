//! Only `tokio-context` starts a tokio runtime. `tests/interop.sh` checks that for each example.

use std::process::Command;

use tokio::runtime::Handle;
use uvrt::Builder;
use uvrt::cluster::Cluster;
use uvrt::hyper::serve;

use crate::support::*;

/// Whether tokio is compiled with feature `rt` for `package`'s examples. Without it, tokio has no
/// runtime that anything could start.
fn has_tokios_runtime(package: &str) -> bool {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--package", package, "--prefix=none", "--format={p} ,{f},"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let tree = String::from_utf8(tree.stdout).unwrap();
    let tokios: Vec<_> = tree.lines().filter(|line| line.starts_with("tokio v")).collect();
    assert!(!tokios.is_empty(), "{tree}");
    tokios.iter().any(|features| features.contains(",rt,"))
}

#[test]
fn tokios_runtime_is_not_even_compiled_into_a_server() {
    assert!(!has_tokios_runtime("uvrt-example-http"));
    assert!(has_tokios_runtime("uvrt-example-tokio-context"));
}

#[test]
fn handlers_and_their_pool_jobs_are_in_tokios_context_only_on_request() {
    for wanted in [false, true] {
        run(async move || {
            let cluster = Cluster::with_loops(2, Builder::new().tokio_context(wanted)).unwrap();
            let (listener, address) = listen().await;
            let service = text(async |_| {
                let is_inside = || Handle::try_current().is_ok();
                format!("{} {}", is_inside(), uvrt::task::spawn_blocking(is_inside).await.unwrap())
            });
            beside(serve(listener, service).on(&cluster), async {
                for client in clients() {
                    let reply = fetch(&client, address, "/").await.unwrap();
                    assert_eq!(reply, format!("{wanted} {wanted}"));
                }
            })
            .await;
        });
    }
}
