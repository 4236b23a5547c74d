"""Quality checks of a prepared cohort. They flag and count; they never drop a sample or change a value."""
