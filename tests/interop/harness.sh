# Checks, and the servers that they run against. Sourced by interop.sh, which sets $target.
#
# Whatever starts a server sets $server to its process id and $address to its HOST:PORT.

passed=0 failed=0
work=$(mktemp -d) || exit
log=$work/server.log
export no_proxy='*' NO_PROXY='*'

clean_up() {
    for job in $(jobs -pr); do stop "$job"; done
    rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

pass() { ((++passed)); echo "  ok    $1"; }
fail() { ((++failed)); printf '  FAIL  %s\n%s\n' "$1" "${2:0:2000}"; }

# expect NAME OUTPUT COMMAND...: the command succeeds and prints exactly that.
expect() {
    local got
    if got=$("${@:3}" 2>&1) && [[ $got == "$2" ]]; then pass "$1"; else fail "$1" "$got"; fi
}

# match NAME PATTERN COMMAND...: the command succeeds and its output matches.
match() {
    local got
    if got=$("${@:3}" 2>&1) && [[ $got =~ $2 ]]; then pass "$1"; else fail "$1" "$got"; fi
}

# refuses NAME TEXT COMMAND...: the command fails and says that.
refuses() {
    local got
    if ! got=$("${@:3}" 2>&1) && [[ $got == *"$2"* ]]; then pass "$1"; else fail "$1" "$got"; fi
}

client() { timeout 60 "$@"; }
get() { client curl --disable --silent --show-error "$@"; }

# Waits up to 40 seconds for a command to succeed.
eventually() {
    for _ in {1..800}; do
        "$@" &>/dev/null && return
        sleep 0.05
    done
    return 1
}

is_gone() { ! kill -0 "$1" 2>/dev/null; }

# Waits for a process to end, by force at last, and gives its status.
reap() {
    eventually is_gone "$1" || kill -KILL "$1"
    wait "$1"
}

stop() { kill -TERM "$1"; reap "$1"; }

ends_well() {
    if reap "$server"; then pass "exits 0"; else fail "exits 0" "status $?: $(<"$log")"; fi
}

terminate() { kill -TERM "$server"; ends_well; }

# start NAME READY COMMAND...: runs a server, and waits until its log says READY.
start() {
    log=$work/$1.log
    "${@:3}" >"$log" 2>&1 &
    server=$!
    eventually has_settled "$2"
    grep -q "$2" "$log" || { fail "$1 starts" "$(<"$log")"; return 1; }
}

has_settled() { grep -q "$1" "$log" || is_gone "$server"; }

# serve EXAMPLE ARGUMENTS...
serve() {
    start "$1" '^listening on .*:[0-9]' "$target/debug/examples/$1" 127.0.0.1:0 "${@:2}" || return
    address=$(sed -n 's/^listening on //p' "$log")
}

free_address() {
    python3 -c 'import socket; print("%s:%d" % socket.create_server(("127.0.0.1", 0)).getsockname())'
}

start_nginx() {
    address=$(free_address)
    mkdir "$work/www"
    sed "s/@ADDRESS@/$address/" tests/interop/nginx.conf >"$work/nginx.conf"
    start nginx 'nginx/' nginx -e stderr -p "$work" -c nginx.conf || return
    eventually get "http://$address/count" || { fail "nginx answers" "$(<"$log")"; return 1; }
}

# Also sets $password.
start_postgres() {
    local home=$work/postgres run=(env -C "$work/postgres")
    address=$(free_address) password=$(openssl rand -hex 16)
    mkdir -m 700 "$home"
    echo "$password" >"$home/password"
    # PostgreSQL refuses to run as root.
    if ((EUID == 0)); then
        chmod 711 "$work"
        chown -R nobody "$home"
        run+=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
    fi
    "${run[@]}" initdb -D data -U postgres -A scram-sha-256 --pwfile password -E UTF8 --no-locale \
        --no-sync &>"$work/initdb.log" || { fail initdb "$(<"$work/initdb.log")"; return 1; }
    start postgres 'ready to accept connections' \
        "${run[@]}" postgres -D data -h 127.0.0.1 -p "${address#*:}" -k '' -F
}
