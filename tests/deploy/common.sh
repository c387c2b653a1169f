# shellcheck shell=bash
# What the checks of the deployments share. Each needs root, and runs in network, mount and process
# namespaces of its own, so it reaches nothing outside and leaves nothing running. Its arguments
# are the Debian packages that the check needs.
set -euo pipefail

source_root=$(realpath "$(dirname "$0")/../..")
if [[ -z ${ACCRETE_ISOLATED:-} ]]; then
  "$source_root/scripts/install-missing" iproute2 jq "$@"
  ACCRETE_ISOLATED=yes exec unshare --net --mount --uts --pid --fork --mount-proc --kill-child "$0"
fi
ip link set lo up
# Without a second address, some resolvers take the machine for having no IPv4.
ip address add 127.0.0.2/8 dev lo
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cmake --install "$source_root/build" --prefix "$scratch/installed" >/dev/null
export PATH=$scratch/installed/bin:$PATH

awk 'BEGIN { srand(1); print "a,b,y"; for (i = 0; i < 500; i++) {
  a = rand(); b = rand(); print a "," b "," (a * b + rand() / 5 > 0.35 ? "yes" : "no") } }' >train.csv
echo 'folds: 3' >spec.yaml
search=(train.csv --label y --spec spec.yaml --iterations 3)
accrete fit "${search[@]}" --out expected 2>/dev/null

# From here on, the search needs two parameter servers.
replicate() {
  echo '{folds: 1, placement: {replication: {replicas: 2, servers: 2}},
    generator: {pool: {builders: {name: net, net: {hidden: [16], steps: 200}}}}}' >spec.yaml
  search=(train.csv --label y --spec spec.yaml --iterations 1)
  accrete fit "${search[@]}" --out expected 2>/dev/null
}

name_loopback() {
  echo "127.0.0.1 localhost $*" >hosts
  mount --bind hosts /etc/hosts
}

await() {
  for _ in {1..600}; do
    "$@" &>/dev/null && return
    sleep 0.2
  done
  echo "Gave up waiting for: $*" >&2
  return 1
}

has_workers() { accrete status --json | jq -e ".workers | length == $1"; }

check_a_job() {
  local job
  job=$(accrete submit "${search[@]}" 2>/dev/null)
  timeout 120 accrete wait "$job" 2>/dev/null
  accrete download "$job" --out downloaded 2>/dev/null
  cmp downloaded expected
}
