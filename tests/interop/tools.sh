# Finds and installs the outside programs. Sourced by interop.sh, which sets $target.

clients=$target/interop
export NODE_PATH=$clients/node_modules PYTHONPATH=$clients/python
# Debian keeps the servers off a user's path.
PATH=$PATH:/usr/sbin:$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)

declare -A package_of=(
    [curl]=curl [h2load]=nghttp2-client [initdb]=postgresql [nginx]=nginx [nm]=binutils
    [node]=nodejs [openssl]=openssl [psql]=postgresql-client [python3]=python3
    [redis-benchmark]=redis-tools [redis-cli]=redis-tools [wrk]=wrk
)

has() { command -v "$1" >/dev/null; }
has_ws() { node -e 'require("ws")' 2>/dev/null; }
has_grpc() { python3 -c 'import grpc, google.protobuf' 2>/dev/null; }

missing_packages() {
    {
        for program in "${!package_of[@]}"; do has "$program" || echo "${package_of[$program]}"; done
        has_ws || has npm || echo npm
        has_grpc || python3 -m pip --version &>/dev/null || echo python3-pip
    } | sort -u | xargs
}

require_tools() {
    local packages steps=()
    packages=$(missing_packages)
    [[ -z $packages ]] || steps+=("apt-get install $packages")
    has_ws || steps+=("npm install --prefix ${clients@Q} ws")
    has_grpc || steps+=("python3 -m pip install --target ${PYTHONPATH@Q} grpcio protobuf")
    ((${#steps[@]} == 0)) && return
    echo "Some tools are missing. Run 'tests/interop.sh --install', or:" >&2
    printf '    %s\n' "${steps[@]}" >&2
    return 1
}

install_tools() {
    local packages sudo=()
    packages=$(missing_packages)
    ((EUID == 0)) || sudo=(sudo)
    if [[ -n $packages ]]; then
        "${sudo[@]}" bash tests/interop/apt_install.sh $packages || return
        source tests/interop/tools.sh
    fi
    has_ws || npm install --prefix "$clients" --no-audit --no-fund ws@8 || return
    has_grpc || python3 -m pip install --quiet --upgrade --only-binary :all: \
        --target "$PYTHONPATH" grpcio protobuf || return
    require_tools
}
