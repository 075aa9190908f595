# shellcheck shell=bash disable=SC2154
# What the sandbox tests need: a Docker engine, gVisor and the Vercel SDK.
#
# The engine is unpacked, not installed, and runs with its own folders and socket
# and no networking, so that it disturbs no Docker that the machine already has.
apt_install bubblewrap busybox-static libseccomp2

engine="$tools/docker"
if [ ! -x "$engine/usr/sbin/dockerd" ]; then
	mkdir -p "$engine"
	(
		cd "$engine" || exit
		apt-get download -qq docker.io containerd runc runsc 2>/dev/null
		for package in ./*.deb; do dpkg-deb -x "$package" . && rm "$package"; done
	)
fi
command -v docker >/dev/null || ln -sf "$engine/usr/bin/docker" "$tools/bin/docker"

# A short path, since it holds unix sockets.
engine_state=$(mktemp -d /tmp/asrun-engine.XXXXXX)
cat >"$engine_state/daemon.json" <<JSON
{"deprecated-key-path": "$engine_state/key.json",
 "runtimes": {"runsc": {"path": "$engine/usr/bin/runsc", "runtimeArgs": ["--network=none"]}}}
JSON
export DOCKER_HOST="unix://$engine_state/docker.sock"
# In namespaces of its own, whatever it starts, mounts or leaves in /run and /opt
# ends with it. Without a bridge it would delete another engine's, if it saw one.
engine_namespaces=(--mount --pid --fork --kill-child --mount-proc)
[ ! -e /sys/class/net/docker0 ] || engine_namespaces+=(--net)
# shellcheck disable=SC2016
PATH="$engine/usr/sbin:$engine/usr/bin:$PATH" unshare "${engine_namespaces[@]}" \
	sh -c 'for dir in /run /opt; do case $0 in $dir/*) ;; *) mount -t tmpfs tmpfs $dir ;; esac; done; "$@"' "$engine" \
	dockerd --config-file "$engine_state/daemon.json" -H "$DOCKER_HOST" --pidfile "$engine_state/pid" \
	--data-root "$engine_state/data" --exec-root "$engine_state/exec" \
	--bridge=none --iptables=false --ip-forward=false --ip-masq=false >"$engine_state/log" 2>&1 &
at_exit "kill -KILL $!; sleep 1; rm -rf $engine_state"
for _ in $(seq 120); do
	docker version >/dev/null 2>&1 && break
	sleep 0.5
done
docker version >/dev/null || { cat "$engine_state/log"; exit 1; }
export ASRUN_TEST_DOCKER=1

export ASRUN_TEST_VERCEL_SDK="$tools/vercel"
[ -d "$ASRUN_TEST_VERCEL_SDK/node_modules" ] ||
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$ASRUN_TEST_VERCEL_SDK" @vercel/sandbox@3.9.1
