# A SLURM job array: submit, and log out
_target_: gridrun.cluster.slurm.job_array.SlurmArray
partition: null
account: null
jobs: null  # this and the next two, if null, are estimated from a trial
time: null  # of each job: minutes, or in quotes, as "2:30:00"
memory: null  # of each job, as 8G; site asks for none
cores: 4
setup: []  # shell lines, such as "module load python"
directives: []  # for sbatch, such as "--qos=long"
