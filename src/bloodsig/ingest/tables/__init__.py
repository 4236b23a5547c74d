"""Tables as people and tools save them."""
