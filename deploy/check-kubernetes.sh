#!/usr/bin/env bash
# Gives the manifests to a throwaway API server on loopback, as a strict dry run under the
# restricted Pod Security profile. Needs etcd, kube-apiserver and kubectl (all on conda-forge).
set -euo pipefail
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'kill -9 $(jobs -p) 2>/dev/null; wait 2>/dev/null; rm -rf "$work"' EXIT
read -r client peer api < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]
print(*(each.getsockname()[1] for each in sockets))')

etcd --data-dir "$work/etcd" --listen-client-urls "http://127.0.0.1:$client" \
  --advertise-client-urls "http://127.0.0.1:$client" --listen-peer-urls "http://127.0.0.1:$peer" \
  --initial-advertise-peer-urls "http://127.0.0.1:$peer" \
  --initial-cluster "default=http://127.0.0.1:$peer" >"$work/etcd.log" 2>&1 &
token=$(openssl rand -hex 16)
echo "$token,check,check,system:masters" >"$work/tokens.csv"
openssl genrsa -out "$work/account.key" 2048 2>/dev/null
kube-apiserver --etcd-servers "http://127.0.0.1:$client" --bind-address 127.0.0.1 \
  --advertise-address 127.0.0.1 --secure-port "$api" --endpoint-reconciler-type none \
  --cert-dir "$work/certificates" --token-auth-file "$work/tokens.csv" \
  --service-account-key-file "$work/account.key" --service-account-issuer check \
  --service-account-signing-key-file "$work/account.key" \
  --service-cluster-ip-range 10.96.0.0/24 >"$work/api.log" 2>&1 &

touch "$work/kubeconfig"
cluster() {
  kubectl --kubeconfig "$work/kubeconfig" --cache-dir "$work/cache" --token "$token" \
    --server "https://127.0.0.1:$api" --certificate-authority "$work/certificates/apiserver.crt" "$@"
}
for _ in $(seq 60); do cluster get --raw /readyz >/dev/null 2>&1 && break || sleep 1; done
cluster create namespace check
cluster label namespace check pod-security.kubernetes.io/warn=restricted
for folder in kubernetes canary; do
  cluster apply --namespace check --dry-run=server --validate=strict --warnings-as-errors -k "$folder"
done
