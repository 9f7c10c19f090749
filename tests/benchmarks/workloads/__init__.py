"""One module for each workload. Each defines WORKLOAD, and has a program bench_<module>.cpp."""
