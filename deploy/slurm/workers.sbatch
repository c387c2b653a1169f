#!/usr/bin/env bash
# Lends its allocation to a standing coordinator, as one worker on each node, until it is cancelled
# or out of time. The workers then hand their tasks back with checkpoints.
#
#   sbatch [SBATCH OPTION]... deploy/slurm/workers.sbatch WORKER_JSON
#
#   ACCRETE   the program, if it is not on the PATH
#
#SBATCH --job-name=accrete-workers
#SBATCH --requeue
#SBATCH --no-kill
#SBATCH --open-mode=append
set -euo pipefail

if (($# != 1)); then
  echo "Usage: sbatch workers.sbatch WORKER_JSON" >&2
  exit 2
fi
# Each worker takes all that the allocation has on its node.
unset SLURM_CPUS_PER_TASK SLURM_NTASKS_PER_NODE
srun --nodes="$SLURM_JOB_NUM_NODES" --ntasks="$SLURM_JOB_NUM_NODES" --whole --no-kill \
  --kill-on-bad-exit=0 --wait=0 "${ACCRETE:-accrete}" worker --connect "$1"
