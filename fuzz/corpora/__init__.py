"""The generators of seeds, by where their material comes from."""
