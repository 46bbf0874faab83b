#!/usr/bin/env bash
# Installs Debian packages, as root, without starting their services now or at the next boot.
set -euo pipefail

# Packages ask this program whether they may start a service, and status 101 says no.
policy=/usr/sbin/policy-rc.d
if [[ ! -e $policy ]]; then
    trap 'rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' >"$policy"
    chmod +x "$policy"
fi

new_services=()
for service in nginx postgresql; do
    [[ -e /etc/init.d/$service ]] || new_services+=("$service")
done

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"

for service in "${new_services[@]}"; do
    [[ -e /etc/init.d/$service ]] || continue
    update-rc.d "$service" disable
    # A policy that the machine already had may have let it start.
    invoke-rc.d "$service" stop
done
