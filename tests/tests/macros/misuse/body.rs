#[uvrt::main]
async fn main() {
    let _port: u16 = "7000";
}

#[uvrt::main]
async fn wrong_result() -> u16 {
    true
}
