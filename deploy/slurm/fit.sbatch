#!/usr/bin/env bash
# Runs a coordinator, and a worker and a parameter server on each node of its allocation, and leaves
# the model.
#
#   sbatch [SBATCH OPTION]... deploy/slurm/fit.sbatch MODEL TRAIN --label COL [SEARCH FLAG]...
#
# The nodes must share the folder that it is submitted from. A job that is requeued picks up where
# it stopped, and one that nears Slurm's time limit saves its best model so far.
#
#   ACCRETE           the program, if it is not on the PATH
#   ACCRETE_LISTEN    where the coordinator listens; by default a free port on all addresses
#   ACCRETE_SERVERS   the parameter servers on each node; by default 1
#
#SBATCH --job-name=accrete
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@120
set -euo pipefail

if (($# < 2)); then
  echo "Usage: sbatch fit.sbatch MODEL TRAIN --label COL [SEARCH FLAG]..." >&2
  exit 2
fi
model=$1
shift
if [[ -d $model || ! -w $(dirname -- "$model") ]]; then
  echo "Cannot write $model; name a file in a folder that is there." >&2
  exit 2
fi
accrete=${ACCRETE:-accrete}
state=$PWD/accrete-$SLURM_JOB_ID
export ACCRETE_CONNECT=$state/client.json
mkdir -p "$state"
chmod 700 "$state"

"$accrete" coordinator --state "$state" --listen "${ACCRETE_LISTEN:-0.0.0.0:0}" \
  2>>"$state/coordinator.log" &
coordinator=$!
until "$accrete" status &>/dev/null; do
  if ! kill -0 "$coordinator" 2>/dev/null; then
    tail -n 1 "$state/coordinator.log" >&2
    exit 1
  fi
  sleep 0.2
done

is_late=
trap 'is_late=yes' USR1
if [[ ! -s $state/job ]]; then
  "$accrete" submit "$@" --request-id "slurm-$SLURM_JOB_ID" >"$state/job" || {
    outcome=$?
    kill "$coordinator"
    wait "$coordinator"
    rm -r "$state"
    exit "$outcome"
  }
fi
job=$(<"$state/job")

# Each process may use all that the allocation has on its node.
on_each_node() {
  local count=$1
  shift
  exec env -u SLURM_CPUS_PER_TASK -u SLURM_NTASKS_PER_NODE \
    srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks=$((count * SLURM_JOB_NUM_NODES)) \
    --distribution=cyclic --whole --overlap --overcommit --no-kill --kill-on-bad-exit=0 --wait=0 \
    "$accrete" "$@" 2>>"$state/$1.log"
}
servers=()
if ((${ACCRETE_SERVERS:-1} > 0)); then
  on_each_node "${ACCRETE_SERVERS:-1}" ps --connect "$state/ps.json" --listen 0.0.0.0:0 &
  servers=($!)
fi
on_each_node 1 worker --connect "$state/worker.json" &
workers=$!
"$accrete" wait "$job" &
waiting=$!

# A signal ends this too.
outcome=0
[[ -n $is_late ]] || wait -n -p ended "$waiting" "$workers" "$coordinator" || outcome=$?
if [[ ${ended:-} != "$waiting" ]]; then
  if [[ -z $is_late ]]; then
    echo "The workers or the coordinator ended early. Their logs are in $state." >&2
    outcome=1
  else
    echo "Slurm's time limit is near, so the search ends here." >&2
    outcome=0
    "$accrete" cancel "$job"
  fi
fi
"$accrete" download "$job" --out "$model"

kill "$workers" "${servers[@]}" 2>/dev/null || true
wait "$workers" "${servers[@]}" || true
kill "$coordinator"
wait "$coordinator"
((outcome != 0)) || rm -r "$state"
exit "$outcome"
