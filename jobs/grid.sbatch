#!/bin/bash
# Your own grid. Give its overrides as arguments, or copy this file and write them below.
#
#   sbatch jobs/grid.sbatch dataset=file dataset.path=counts.csv selector=anova,mrmr
#
# Submit it again after a time limit, and it resumes. Set GRIDRUN if gridrun is not on the PATH.
#SBATCH --job-name=gridrun
#SBATCH --time=2:00:00
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --output=%x-%j.log

exec "${GRIDRUN:-gridrun}" "$@"
