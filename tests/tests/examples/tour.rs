use uvrt_tests::example;

/// The word in the given column of each line under a section's title.
fn column(section: &str, index: usize) -> String {
    let lines = section.lines().skip(1);
    let words = lines.filter_map(|line| line.split_whitespace().nth(index));
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_tour_shows_everything_in_order_and_exits() {
    let printed = example::stdout("tour");
    let [phases, node, pool, tcp] = printed.split("\n\n").collect::<Vec<_>>()[..] else {
        panic!("expected four sections in:\n{printed}");
    };
    let order = "pending idle prepare poll check close timers";
    assert_eq!(column(phases, 0), order);
    assert_eq!(column(node, 1), "1. 2. 3. 4. 5. 6. 7. 8.");
    assert!(pool.ends_with("there are 9592 below 100000"), "{pool}");
    assert!(tcp.ends_with("the client got \"HELLO\"\n"), "{tcp}");
}
