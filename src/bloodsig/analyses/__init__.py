"""What is asked of a fitted signature, and the cross-cohort benchmark."""
