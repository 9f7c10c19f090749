"""The benchmark of mfed beside its peers. Start it with run.sh."""
