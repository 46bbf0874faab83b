#!/usr/bin/env bash
# Runs the service examples against real clients and servers, all on loopback.
#
#   tests/interop.sh            run the checks
#   tests/interop.sh --install  install what they need, and run nothing
set -uo pipefail
cd "$(dirname "$0")/.." || exit

target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
source tests/interop/tools.sh

case "$*" in
    --install) install_tools; exit ;;
    "") require_tools || exit ;;
    *) echo "usage: tests/interop.sh [--install]" >&2; exit 2 ;;
esac

cargo build --examples -p uvrt-example-http -p uvrt-example-services \
    -p uvrt-example-tokio-context || exit

source tests/interop/harness.sh

axum_app() {
    serve http || return
    local url=http://$address
    expect "curl, HTTP/1.1" "Hello from uvrt"$'\n'"200 1.1" get -w '%{http_code} %{http_version}' "$url/"
    expect "curl, HTTP/2" "Hello from uvrt"$'\n'"200 2" get --http2-prior-knowledge -w '%{http_code} %{http_version}' "$url/"
    match "the peer's address" '^127\.0\.0\.1:([0-9]+).\1$' get -w '%{local_port}' "$url/peer"
    expect "a handler sleeps" "slept 20 ms" get "$url/sleep/20"
    expect "a handler reads a file" "$(<examples/http/src/app.rs)" get "$url/source"
    expect "a handler uses the pool" 1229 get "$url/primes/10000"
    match "a handler uses a socket" '^HTTP/1\.0 200 OK.*Hello from uvrt$' get "$url/relay"
    expect "Node's fetch" ok client node tests/interop/fetch.js "$url"
    expect "every core serves" "$(env -u OMP_NUM_THREADS nproc)" loops_that_answer "$url"
    match "h2load, 5,000 requests" '5000 succeeded, 0 failed.*5000 2xx' client h2load -n 5000 -c 10 -m 20 "$url/"
    expect "wrk, 1,000 connections" "no errors" wrk_verdict "$url/"
    expect "SIGTERM lets a request finish" ok client node tests/interop/in_flight.js "$url" "$server"
    ends_well
}

loops_that_answer() {
    for _ in $(seq $((4 * $(nproc)))); do get "$1/loop"; done | sort -u | grep -c '^uvrt-loop-'
}

wrk_verdict() {
    ulimit -Sn "$(ulimit -Hn)"
    local report
    report=$(client wrk -t 2 -c 1000 -d 3s --timeout 30s "$1")
    if [[ $report =~ [1-9][0-9]{3,}\ requests\ in && ! $report =~ Socket\ errors|Non-2xx ]]; then
        echo "no errors"
    else
        echo "$report"
    fi
}

hyper_client() {
    start_nginx || return
    head -c 5000000 /dev/urandom >"$work/www/large"
    local fetch=$target/debug/examples/fetch url=http://$address
    expect "5 MB arrive intact" "$(cksum <"$work/www/large")" checksum_of "$fetch" "$url/large" 1
    match "the pool reuses a connection" 'request 3' client "$fetch" "$url/count" 10
    refuses "a missing page" "404 Not Found" client "$fetch" "$url/missing" 1
    stop "$server"
}

checksum_of() { client "$@" | cksum; }

rustls_server() {
    local cert=$work/cert.pem key=$work/key.pem
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -out "$cert" \
        -keyout "$key" -subj /CN=uvrt -addext subjectAltName=IP:127.0.0.1 2>/dev/null
    serve https "$cert" "$key" || return
    local curl=(get --cacert "$cert" -w '%{http_version}' "https://$address/")
    refuses "plain HTTP" "curl: (" get "http://$address/"
    expect "curl, HTTP/2 by ALPN" "Hello from uvrt"$'\n'2 "${curl[@]}"
    expect "curl, HTTP/1.1 on TLS 1.2" "Hello from uvrt"$'\n'1.1 "${curl[@]}" --http1.1 --tls-max 1.2
    match "openssl s_client" '200 OK.*Hello from uvrt$' \
        client openssl s_client -quiet -verify_return_error -CAfile "$cert" -connect "$address" \
        <<<$'GET / HTTP/1.1\r\nHost: uvrt\r\nConnection: close\r\n\r'
    terminate
}

websocket_server() {
    serve websocket || return
    expect "ws: text, binary, ping and close" ok client node tests/interop/websocket.js "ws://$address/"
    expect "a plain request gets 400" 400 get -o /dev/null -w '%{http_code}' "http://$address/"
    terminate
}

tonic_server() {
    serve grpc || return
    local call=(client python3 tests/interop/grpc_client.py "$address")
    expect "unary" "Hello, wörld" "${call[@]}" greet wörld
    expect "a status" "INVALID_ARGUMENT: the name is empty" "${call[@]}" greet ""
    expect "a stream of replies" "1 2 3 4 5" "${call[@]}" count 5
    expect "streams both ways, in turns" "ONE TWO THREE" "${call[@]}" shout "one two three"
    terminate
}

key_value_server() {
    serve kv || return
    local at=(-h 127.0.0.1 -p "${address#*:}")
    local cli=(client redis-cli "${at[@]}")
    expect "PING" PONG "${cli[@]}" ping
    expect "SET" OK "${cli[@]}" set "a key" $'two\r\nlines é'
    expect "GET" $'two\r\nlines é' "${cli[@]}" get "a key"
    match "INCR of text" '^ERR the value is not an integer' "${cli[@]}" incr "a key"
    expect "DEL" 1 "${cli[@]}" del "a key"
    expect "GET of nothing" "(nil)" "${cli[@]}" --no-raw get "a key"
    match "an unknown command" '^ERR unknown command' "${cli[@]}" flushall
    seq 200000 >"$work/value"
    expect "SET of 1 MB" OK "${cli[@]}" -x set large <"$work/value"
    expect "GET of 1 MB" "$(<"$work/value")" "${cli[@]}" get large
    match "redis-benchmark -P 16" '"SET","[0-9].*"GET","[0-9].*"INCR","[0-9]' \
        client redis-benchmark "${at[@]}" -P 16 -c 20 -n 32000 -t set,get,incr --csv
    expect "every INCR counted" 32000 "${cli[@]}" get counter:__rand_int__
    terminate
}

postgres_clients() {
    start_postgres || return
    local database=$server database_address=$address
    expect "tokio-postgres" "100 squares add up to 338350" \
        client "$target/debug/examples/postgres" "$address" "user=postgres password=$password"
    tokio_context_service "postgres://postgres:$password@$database_address/postgres"
    stop "$database"
}

tokio_context_service() {
    serve notes "$1" || return
    local url=http://$address
    expect "sqlx writes" "note 1" get --data-binary "it's kept" "$url/notes/600"
    expect "psql finds the row" "it's kept" client psql -XAtc "SELECT text FROM uvrt_notes" "$1"
    expect "a note that expires" "note 2" get --data-binary "gone soon" "$url/notes/0"
    expect "the background job clears it" "1 \"it's kept\"" once_one_line get "$url/notes"
    expect "reqwest" 1 get "$url/count"
    expect "TimeoutLayer lets a quick query by" "waited 1 ms" get "$url/wait/1"
    expect "TimeoutLayer cuts a slow one" 504 get -w '%{http_code}' "$url/wait/3000"
    expect "WebSocket, events and SIGTERM" ok client node tests/interop/notes.js "$address" "$server"
    ends_well
}

once_one_line() {
    for _ in {1..200}; do
        (($("$@" | wc -l) == 1)) && break
        sleep 0.1
    done
    "$@"
}

# Every tokio runtime comes from its builder, which the linker keeps only if something can call it.
tokio_runtimes() {
    for example in http fetch https websocket grpc kv postgres; do
        expect "$example cannot start one" no links_tokios_builder "$example"
    done
    expect "notes can" yes links_tokios_builder notes
}

links_tokios_builder() {
    nm --demangle "$target/debug/examples/$1" >"$work/symbols" || return
    if grep -q 'tokio::runtime::builder::Builder>\?::build' "$work/symbols"; then echo yes; else echo no; fi
}

for suite in axum_app hyper_client rustls_server websocket_server tonic_server key_value_server \
    postgres_clients tokio_runtimes; do
    echo "${suite//_/ }"
    "$suite"
done
echo "$passed passed, $failed failed"
((failed == 0))
