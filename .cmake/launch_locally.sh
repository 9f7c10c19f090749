#!/usr/bin/env bash
# Usage: .cmake/launch_locally.sh MPIEXEC ARGUMENT...
# Starts MPI ranks for a test or a benchmark: one thread each, on this machine alone, however few
# cores it has, and for five minutes at most. Libraries other than Open MPI ignore its settings.
set -euo pipefail

export OMP_NUM_THREADS=1 MPIEXEC_TIMEOUT=300
# Shared memory and loopback only. Containers often forbid reading another process's memory.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_oob_tcp_if_include=127.0.0.0/8
# Open MPI 4 and 5 name oversubscription differently.
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
if ((EUID == 0)); then
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi
exec "$@"
