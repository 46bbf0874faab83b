use uvrt_tests::example;

#[test]
fn idle_counts_to_ten_million_and_closes_its_loop() {
    let expected = "counted to 10000000\nrun returned\nhandle closed\nloop closed\n";
    assert_eq!(example::stdout("idle"), expected);
}
