#[uvrt::main]
fn not_async() {}

#[uvrt::main]
struct NotAFunction {}

#[uvrt::main]
async fn main(port: u16) {}

#[uvrt::test]
async fn with_arguments(port: u16) {}

#[uvrt::test]
#[test]
async fn marked_twice() {}
