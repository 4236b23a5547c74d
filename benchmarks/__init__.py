"""Speed and memory, each as a ratio from one run. `make benchmark` runs them all."""
