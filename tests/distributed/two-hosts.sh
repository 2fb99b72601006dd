#!/usr/bin/env bash
# Trains on two "hosts": network namespaces with their own names, joined only by a virtual cable.
# It needs root and iproute2:  ./dev exec tests/distributed/two-hosts.sh
set -euo pipefail

if [[ ${1:-} == -x ]]; then # mpiexec has called this in place of ssh.
  exec ip netns exec "$SPACE${2##*.}" unshare --uts bash -c "hostname host${2##*.}; ${*:3}"
fi

export SPACE=reverie-$$-
out=$(mktemp -d)
trap 'rm -rf "$out"; ip netns delete "${SPACE}1"; ip netns delete "${SPACE}2"' EXIT
for host in 1 2; do ip netns add "$SPACE$host"; done
ip link add cable netns "${SPACE}1" type veth peer name cable netns "${SPACE}2"
for host in 1 2; do
  ip -n "$SPACE$host" address add "192.0.2.$host/24" dev cable
  for link in lo cable; do ip -n "$SPACE$host" link set "$link" up; done
done
for host in 1 2; do
  until [[ $(ip -n "$SPACE$host" link show cable) == *"state UP"* ]]; do sleep 0.1; done
done

job=(CartPole-v1 --preset quick stop.updates=100 num_learners=2 threads=2 device=cpu)
UCX_TLS=self,tcp UCX_NET_DEVICES=cable ip netns exec "${SPACE}1" \
  mpiexec -launcher ssh -launcher-exec "$(realpath "$0")" -iface cable -hosts 192.0.2.1,192.0.2.2 \
  -n 2 reverie train "${job[@]}" --out "$out/apart"
reverie train "${job[@]}" --out "$out/together" 2>/dev/null

echo "Host 2 sent $(ip netns exec "${SPACE}2" cat /sys/class/net/cable/statistics/tx_bytes) bytes."
cmp "$out"/{apart,together}/checkpoints/latest/weights.safetensors
echo "The weights are those of two learners on one host."
