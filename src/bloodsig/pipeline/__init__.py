"""Running the steps: `bloodsig run`, and what it shares with the Nextflow workflow."""
