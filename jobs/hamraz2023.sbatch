#!/bin/bash
# Hamraz et al. (2023): five selectors on eight sets, with 500 splits of each.
#
#   sbatch jobs/hamraz2023.sbatch [key=value ...]
#
# Submit it again after a time limit, and it resumes. Set GRIDRUN if gridrun is not on the PATH.
#SBATCH --job-name=hamraz2023
#SBATCH --time=4:00:00
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=16
#SBATCH --mem=16G
#SBATCH --output=%x-%j.log

exec "${GRIDRUN:-gridrun}" +experiment=hamraz2023 output=results/hamraz2023 "$@"
