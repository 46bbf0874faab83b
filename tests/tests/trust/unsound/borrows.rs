// Whatever the loop keeps may outlive the caller, and so must borrow nothing from it.
fn main() {
    let event_loop = uvrt::Loop::new().unwrap();
    let [a, b, c, d, e] = [0; 5];
    uvrt::spawn(async { println!("{a}") });
    event_loop.spawn(async { println!("{b}") });
    event_loop.remote().spawn(async { println!("{c}") });
    uvrt::node::spawn(async { println!("{d}") });
    uvrt::task::spawn_blocking(|| println!("{e}"));
}
