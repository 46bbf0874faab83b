#[uvrt::main(flavor = "multi_thread")]
async fn main() {}

#[uvrt::test(worker_threads = 4)]
async fn on_four_threads() {}
