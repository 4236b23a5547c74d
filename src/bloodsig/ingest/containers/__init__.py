"""Files that hold expression together with its samples and genes: one module for each format."""
