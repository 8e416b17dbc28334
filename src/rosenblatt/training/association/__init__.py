"""Association units: a group is an oblivious tree with fixed splits (tests), and a unit is a leaf.

The leaves' weights are learned together with those of a linear model (the line).
"""
