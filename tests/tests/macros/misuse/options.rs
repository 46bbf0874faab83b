#[uvrt::main(wait_for_task)]
async fn unknown() {}

#[uvrt::main(spin, spin = false)]
async fn repeated() {}

#[uvrt::main(start_paused = "yes")]
async fn not_a_bool() {}

#[uvrt::main(spin(false))]
async fn malformed() {}

#[uvrt::main(spin =)]
async fn no_value() {}

#[uvrt::main(crate = "my-uvrt")]
async fn not_a_path() {}

#[uvrt::main(crate = "absent")]
async fn wrong_path() {}

fn main() {}
