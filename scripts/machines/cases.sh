#!/usr/bin/env bash
# What scripts/check-machines runs inside a guest. Each case leaves NAME/ (its run), NAME.log,
# NAME.status, and in NAME.use the most threads and KiB of addresses that superlin had.

run_cases() {
  cp superlin amdahl hybrid losses /tmp/
  for name in "$@"; do
    SECONDS=0
    ("$name") >"$name.log" 2>&1
    echo $? >"$name.status"
    cat "$name.out" >>"$name.log"
    [ ! -d "/tmp/$name" ] || cp -r "/tmp/$name" .
    echo "$name: $SECONDS s"
  done
}

# Emulation is as slow as its host is busy, so a run is resumed until every cell has its blocks.
measure() {
  local budget=${BUDGET:-4}
  once "$1" --out "/tmp/$name" --budget "$budget" "${@:2}" || [ $? = 3 ] || return 1
  while grep -Eq '^skipped|too few timings|Too disturbed' "$name.out" && ((budget < 2000)); do
    budget=$((2 * budget))
    once "$1" --resume "/tmp/$name" --budget "$budget" "${@:2}" || [ $? = 3 ] || return 1
  done
}

# Runs superlin as an ordinary user at the default limits.
once() {
  (cd /tmp && exec setpriv --reuid 1000 --regid 1000 --clear-groups /tmp/superlin "$1" \
    --precision 49% --details --no-report "${@:2}") >"$name.out" 2>&1 &
  local pid=$!
  (watch_use "$pid")
  wait "$pid"
}

# The emulator charges a task for other CPUs' turns too, so this would look like a neighbour. It
# therefore keeps to the last CPU, and waits without starting a process.
watch_use() {
  local threads=0 peak=0 key value cpus
  [ ! -f "$name.use" ] || read -r threads peak <"$name.use"
  cpus=$(grep Cpus_allowed_list /proc/self/status)
  taskset -pc "${cpus##*[!0-9]}" "$BASHPID" >/dev/null
  exec 4<> <(:)
  while ! read -rt 1 -u 4 && [ -e "/proc/$1" ]; do
    while read -r key value _; do
      case $key in
        Threads:) threads=$((value > threads ? value : threads)) ;;
        VmPeak:) peak=$((value > peak ? value : peak)) ;;
      esac
    done 2>/dev/null <"/proc/$1/status"
    [ "$SECONDS" -lt "${STOP_AFTER:-99999}" ] || { kill "$1" && break; }
  done
  echo "$threads $peak" >"$name.use"
}

layouts() { measure sweep matvec --sizes 64 --threads 3,8 --layouts tight,loose,smt; }

every_kernel() { measure sweep --sizes 48 --threads 3,8 --layouts tight,loose,smt; }

full_node() {
  # A disk's pages stay cached while it is open. Read on node 1, they fill it and spill over.
  exec 3</dev/vda
  taskset -c 8 dd bs=4M count=140 of=/dev/null status=none <&3
  grep MemFree /sys/devices/system/node/node1/meminfo
  measure sweep dot-reused --sizes 2e6 --threads 2 --layouts loose
}

busy_cpu() {
  taskset -c 0 sh -c 'while :; do :; done' &
  # shellcheck disable=SC2064
  trap "kill $!" EXIT
  # The load must be running when superlin looks for busy cores.
  sleep 3
  measure sweep matvec --sizes 64 --threads 2,5
}

across_sockets() {
  local group=/sys/fs/cgroup/job
  echo +cpuset >/sys/fs/cgroup/cgroup.subtree_control
  mkdir "$group"
  echo 4-11 >"$group/cpuset.cpus"
  echo 1 >"$group/cpuset.mems"
  echo "$BASHPID" >"$group/cgroup.procs"
  measure sweep matvec --sizes 200 --threads 2,4
}

openmp() { OMP_WAIT_POLICY=passive measure run --threads 3 --layouts loose --time 'time: (\S+)' -- ./amdahl 0.1 2; }

mpi() {
  measure run --ranks 3 --threads 2 --time 'time: (\S+)' -- \
    mpirun -n '{ranks}' --map-by 'slot:PE={threads}' --mca btl self,vader --mca pml ob1 ./hybrid 0.1
}

# The serial phase runs four times, so that it outweighs the emulator's own waits.
sampled() {
  echo 2 >/proc/sys/kernel/perf_event_paranoid
  BUDGET=20 OMP_WAIT_POLICY=passive measure run --threads 8 --layouts loose -- ./losses 8 serial even serial serial serial
}

low_limits() {
  ulimit -v 700000
  measure sweep matvec --sizes 64 --threads 8 || return
  rm -r "/tmp/$name"
  ulimit -u 5
  measure sweep matvec --sizes 64 --threads 8
}

stopped_probe() { BUDGET=600 STOP_AFTER=5 measure sweep matvec; }

many_possible_cpus() { measure sweep matvec --sizes 64 --threads 4; }

counters() {
  echo 2 >/proc/sys/kernel/perf_event_paranoid
  BUDGET=120 SUPERLIN_STAND_IN_COUNTERS=1 measure sweep dot-reused --sizes 64000 --threads 64
}

few_descriptors() {
  ulimit -n 512
  SUPERLIN_STAND_IN_COUNTERS=1 measure sweep dot-reused --sizes 64000 --threads 64
}

many_cores() {
  ulimit -v 2000000
  measure sweep matvec --sizes 256 --threads 24,128
}
