#!/bin/bash
# Sree Devi et al. (2022): grey wolves and forests on Colon.
#
#   sbatch jobs/sreedevi2022.sbatch [key=value ...]
#
# Submit it again after a time limit, and it resumes. Set GRIDRUN if gridrun is not on the PATH.
#SBATCH --job-name=sreedevi2022
#SBATCH --time=0:30:00
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=4G
#SBATCH --output=%x-%j.log

exec "${GRIDRUN:-gridrun}" +experiment=sreedevi2022 output=results/sreedevi2022 "$@"
