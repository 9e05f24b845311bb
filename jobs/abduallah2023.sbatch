#!/bin/bash
# Abduallah (2023): three filters and four classifiers on ten microarray sets.
#
#   sbatch jobs/abduallah2023.sbatch [key=value ...]
#
# Submit it again after a time limit, and it resumes. Set GRIDRUN if gridrun is not on the PATH.
#SBATCH --job-name=abduallah2023
#SBATCH --time=0:30:00
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --output=%x-%j.log

exec "${GRIDRUN:-gridrun}" +experiment=abduallah2023 output=results/abduallah2023 "$@"
