"""What a `Graph` runs. Each kernel takes a `Task`, and does that part of its work.

No result depends on how the work is cut up, or on which other rows are in the pass.
"""
