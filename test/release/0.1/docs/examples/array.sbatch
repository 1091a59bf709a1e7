#!/bin/bash
#SBATCH --array=0-99
#SBATCH --cpus-per-task=8
#SBATCH --gpus=1
set -eu
mkdir -p parts
sluice run clue.toml hits/ --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" -o "parts/$SLURM_ARRAY_TASK_ID.parquet"
